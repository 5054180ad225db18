"""The `review` command, which looks for mistakes in pairs or labelled sentences."""

import logging
from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, printable
from seqling.jobs.base.protocols import Reviews, require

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
    parser.add_model("pairs or tags model")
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
        _print_table([row.as_row() for row in rows])


def _print_table(rows: list[dict[str, object]]) -> None:
    print(*rows[0], sep="\t")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print(printable("\t".join(cells)))
