"""The `review` command, which looks for mistakes in a table of pairs."""

import logging
from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, printable
from seqling.jobs.base.protocols import Reviews, require
from seqling.results import Doubt

log = logging.getLogger(__name__)


def review(arguments: list[str], summary: str) -> None:
    """Print the rows that the model doubts, most suspect first."""
    parser = Parser(
        "review",
        summary,
        "MODEL FILE",
        details="Each row is printed with the model's own suggestion and a doubt, which is higher "
        "the more the model prefers that suggestion. The most suspect rows come first.",
        example="seqling review fr.seqling lexicon.tsv > doubtful.tsv",
    )
    parser.add_model("pairs model")
    parser.add_argument(
        "file", metavar="FILE", help="the data to check: the training file, or one laid out like it"
    )
    parser.add_targets("the data")
    parser.add_options("review")
    args, options = parser.parse(arguments)

    model = require(load(args.model), Reviews, "review")
    rows = model.review(args.file, targets=args.targets, **options)
    log.info("Rows to check: %s.", f"{len(rows):,}")
    if args.json:
        print(as_json({"rows": [asdict(row) for row in rows]}))
    elif rows:
        _print_table(rows)


def _print_table(rows: list[Doubt]) -> None:
    source_column_count = rows[0].source.count("\t") + 1
    further_sources = [f"column {number}" for number in range(2, source_column_count + 1)]
    print("source", *further_sources, "target", "suggestion", "doubt", sep="\t")
    for row in rows:
        print(printable(f"{row.source}\t{row.target}\t{row.suggestion}\t{row.doubt:.2f}"))
