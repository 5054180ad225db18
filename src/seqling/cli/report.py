"""`report`."""

import logging

from seqling import api
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json

log = logging.getLogger(__name__)


def report(arguments: list[str], summary: str) -> None:
    parser = Parser("report", summary, "MODEL [FILE] -o FILE.html")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("file", metavar="FILE", nargs="?", help="test data, as for evaluate")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="page to write")
    parser.add_argument("--targets", metavar="FILE", help="targets, parallel to FILE's sources")
    parser.add_options("report")
    args, given = parser.parse(arguments)
    summed_up = api.report(args.model, args.output, args.file, targets=args.targets, **given)
    log.info("Saved as %s. Open it in a browser.", args.output)
    print(as_json(summed_up) if args.json else summed_up["advice"])
