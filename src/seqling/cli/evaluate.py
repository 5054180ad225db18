"""`evaluate`."""

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import print_figures


def evaluate(arguments: list[str], summary: str) -> None:
    parser = Parser("evaluate", summary, "MODEL FILE")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("file", metavar="FILE", help="laid out like the training file")
    parser.add_argument("--targets", metavar="FILE", help="targets, parallel to FILE's sources")
    parser.add_options("evaluate")
    args, given = parser.parse(arguments)
    print_figures(load(args.model).evaluate(args.file, targets=args.targets, **given), args.json)
