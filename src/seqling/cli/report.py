"""The `report` command, which writes a web page about a model."""

import logging

from seqling import api
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json

log = logging.getLogger(__name__)


def report(arguments: list[str], summary: str) -> None:
    """Write a model's report, and print its advice."""
    parser = Parser(
        "report",
        summary,
        "MODEL [FILE] -o PAGE",
        details="The page shows how training went, and whether more time or more data would "
        "help. With test data it also shows the model's errors.",
        example="seqling report fr.seqling test.tsv -o fr.html",
    )
    parser.add_model()
    parser.add_argument(
        "file", metavar="FILE", nargs="?", help="test data, laid out like the training file"
    )
    parser.add_argument(
        "-o", "--output", metavar="PAGE", required=True, help="the HTML file to write"
    )
    parser.add_targets("the test data")
    parser.add_options("report")
    args, options = parser.parse(arguments)

    conclusions = api.report(args.model, args.output, args.file, targets=args.targets, **options)
    log.info("Saved as %s. Open it in a browser.", args.output)
    print(as_json(conclusions) if args.json else conclusions["advice"])
