"""The `learn` command, which keeps a person's words in a personal layer over a words model."""

import logging
from pathlib import Path

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json
from seqling.jobs.base.protocols import Learns, require
from seqling.reading.lines import STANDARD_INPUT

log = logging.getLogger(__name__)


def learn(arguments: list[str], summary: str) -> None:
    """Add text to a personal layer, remove the words to forget, and save it."""
    parser = Parser(
        "learn",
        summary,
        "MODEL [FILE...] --personal FILE",
        details="The model does not change: the words go into a separate file, which you then "
        "give to `seqling suggest --personal`.",
        example="seqling learn mine.seqling letters.txt --personal me.personal",
    )
    parser.add_model("words model")
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        default=[],
        help="files or folders of the person's writing; without these or --forget, the text is "
        "read from standard input",
    )
    parser.add_argument(
        "--personal",
        metavar="FILE",
        required=True,
        help="the file that keeps the person's words; it is made if it does not exist",
    )
    parser.add_argument(
        "--forget",
        metavar="WORD",
        action="append",
        default=[],
        type=typed_text,
        help="stop suggesting this word; repeat the flag for more words",
    )
    parser.add_options("learn", on_top=True)
    args, options = parser.parse(arguments)

    is_new = not Path(args.personal).exists()
    layer = require(load(args.model), Learns, "learn").personal(args.personal)
    sentence_count = 0
    if args.files or not args.forget:
        files = [Path(file) for file in args.files or [STANDARD_INPUT]]
        sentence_count = layer.learn_from(files, **options)
    for word in args.forget:
        layer.forget(word)
    layer.save()

    log.info(
        "Sentences learnt: %d. Words forgotten: %d. Saved %s %s.",
        sentence_count,
        len(args.forget),
        "a new layer as" if is_new else "as",
        args.personal,
    )
    if args.json:
        print(as_json({"sentences": sentence_count, "forgotten": len(args.forget)}))
