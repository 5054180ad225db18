"""`review`."""

import logging
from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, printable
from seqling.jobs.base.protocols import Reviews, require

log = logging.getLogger(__name__)


def review(arguments: list[str], summary: str) -> None:
    parser = Parser("review", summary, "MODEL FILE")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("file", metavar="FILE", help="the training file, or one laid out like it")
    parser.add_argument("--targets", metavar="FILE", help="targets, parallel to FILE's sources")
    parser.add_options("review")
    args, given = parser.parse(arguments)
    doubts = require(load(args.model), Reviews, "review").review(
        args.file, targets=args.targets, **given
    )
    log.info("Rows to check: %s.", f"{len(doubts):,}")
    if args.json:
        print(as_json({"rows": [asdict(own) for own in doubts]}))
    elif doubts:
        further = [f"column {n + 2}" for n in range(doubts[0].source.count("\t"))]
        print("source", *further, "target", "suggestion", "doubt", sep="\t")
        for own in doubts:
            print(printable(f"{own.source}\t{own.target}\t{own.suggestion}\t{own.doubt:.2f}"))
