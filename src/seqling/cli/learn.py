"""`learn`."""

import logging
from pathlib import Path

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json
from seqling.cli.lines import standard_input
from seqling.errors import DataError
from seqling.jobs.base.protocols import Learns, require
from seqling.reading.lines import UNDECODED

log = logging.getLogger(__name__)


def learn(arguments: list[str], summary: str) -> None:
    parser = Parser("learn", summary, "MODEL [FILE...] --personal FILE")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "files", metavar="FILE", nargs="*", default=[],
        help="writing, as for train; with none and no --forget, standard input is read",
    )  # fmt: skip
    parser.add_argument("--personal", metavar="FILE", required=True, help="the layer's file")
    parser.add_argument(
        "--forget", metavar="WORD", action="append", default=[], type=typed_text,
        help="a word to forget; may be repeated",
    )  # fmt: skip
    parser.add_options("learn")
    args, given = parser.parse(arguments)
    layer, sentences = require(load(args.model), Learns, "learn").personal(args.personal), 0
    if args.files not in ([], ["-"]):
        sentences = layer.learn_from([Path(file) for file in args.files], **given)
    elif args.files or not args.forget:
        lines = [line for block in standard_input(args.encoding).blocks() for line in block]
        if any(map(UNDECODED.search, lines)):
            raise DataError("Standard input is not UTF-8. Name its encoding with --encoding.")
        sentences = layer.learn_from(["\n".join([*lines, ""])], **given)
    for word in args.forget:
        layer.forget(word)
    layer.save()
    log.info(
        "Sentences learnt: %d. Words forgotten: %d. Saved as %s.",
        sentences,
        len(args.forget),
        args.personal,
    )
    if args.json:
        print(as_json({"sentences": sentences, "forgotten": len(args.forget)}))
