"""`export`."""

import logging
import shlex

from seqling import api
from seqling.cli.arguments import Parser
from seqling.cli.console import print_figures

log = logging.getLogger(__name__)


def export(arguments: list[str], summary: str) -> None:
    parser = Parser("export", summary, "MODEL -o FILE.onnx | -o FOLDER --page")
    parser.epilog = "The file gives as many answers as its beam is wide, unless --nbest is given."
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="file to write")
    parser.add_argument("--int8", action="store_true", help="store the weights in 8 bits")
    parser.add_argument("--page", action="store_true", help="write a static web site to a folder")
    parser.add_argument("--check", metavar="FILE", help="compare answers on these pairs")
    parser.add_argument("--targets", metavar="FILE", help="targets, parallel to --check's sources")
    parser.add_options("export")
    args, given = parser.parse(arguments)
    given |= {"int8": args.int8, "check": args.check, "targets": args.targets}
    figures = api.export(args.model, args.output, page=args.page, **given)
    if not args.json:
        del figures["not_carried"]  # Each has been named in a warning.
    print_figures(figures, args.json)
    log.info("Checked and saved as %s.", args.output)
    if args.page:
        folder = shlex.quote(args.output)
        log.info("Try it with: python3 -m http.server --bind 127.0.0.1 --directory %s", folder)
