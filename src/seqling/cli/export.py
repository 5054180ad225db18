"""The `export` command, which writes a model as an ONNX file or as a web site."""

import logging
import shlex

from seqling import api
from seqling.cli.arguments import Parser
from seqling.cli.console import print_figures

log = logging.getLogger(__name__)


def export(arguments: list[str], summary: str) -> None:
    """Write an export, and print how its answers compare with the model's."""
    parser = Parser(
        "export",
        summary,
        "MODEL -o OUTPUT",
        details="ONNX is a standard format that phones, browsers and most programming languages "
        "can run. Options such as --beam are fixed in the export. Without --nbest, it gives as "
        "many answers as --beam.",
        example="seqling export fr.seqling -o fr.onnx",
    )
    parser.add_model()
    parser.add_argument(
        "-o", "--output", required=True, help="the ONNX file to write, or with --page the folder"
    )
    parser.add_argument(
        "--page",
        action="store_true",
        help="write a web site where anyone can try the model; this needs npm",
    )
    parser.add_argument(
        "--int8",
        action="store_true",
        help="store the weights in 8 bits, for about a quarter of the size; a few answers may "
        "change",
    )
    parser.add_argument(
        "--check",
        metavar="FILE",
        help="compare the export's answers with the model's on this file of pairs, in place of "
        "made-up inputs",
    )
    parser.add_targets("--check")
    parser.add_options("export")
    args, options = parser.parse(arguments)

    figures = api.export(
        args.model,
        args.output,
        int8=args.int8,
        page=args.page,
        check=args.check,
        targets=args.targets,
        **options,
    )
    if not args.json:
        del figures["not_carried"]  # Each has been named in a warning.
    print_figures(figures, args.json)
    log.info("Checked and saved as %s.", args.output)
    if args.page:
        folder = shlex.quote(args.output)
        log.info("Try it with: python3 -m http.server --bind 127.0.0.1 --directory %s", folder)
