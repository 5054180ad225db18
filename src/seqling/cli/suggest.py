"""The `suggest` command, which offers words as a phone's keyboard does."""

from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, escape_controls
from seqling.jobs.base.protocols import Suggests, require


def suggest(arguments: list[str], summary: str) -> None:
    """Print the likeliest words to type next, each with its probability."""
    parser = Parser(
        "suggest",
        summary,
        "MODEL TEXT",
        details="Each line of output is a word and its probability.",
        example='seqling suggest mine.seqling "Thank you for "',
    )
    parser.add_model("words model")
    parser.add_argument(
        "text",
        metavar="TEXT",
        type=typed_text,
        help="what has been typed so far; if it ends in a space you get the next word, and "
        "otherwise its last word is completed",
    )
    parser.add_argument(
        "-n", type=int, default=3, metavar="N", help="how many words to suggest (default: 3)"
    )
    parser.add_options("suggest", on_top=True)
    args, options = parser.parse(arguments)

    model = require(load(args.model), Suggests, "suggest")
    suggestions = model.suggest(args.text, args.n, **options)
    if args.json:
        print(as_json({"suggestions": [asdict(suggestion) for suggestion in suggestions]}))
        return
    for suggestion in suggestions:
        print(f"{escape_controls(suggestion.text)}\t{suggestion.probability:.4f}")
