"""`suggest`."""

from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, harmless
from seqling.jobs.base.protocols import Suggests, require


def suggest(arguments: list[str], summary: str) -> None:
    parser = Parser("suggest", summary, "MODEL TEXT")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "text", metavar="TEXT", type=typed_text, help="end it with a space for the next word"
    )
    parser.add_argument("-n", type=int, default=3, metavar="N", help="suggestions to give (3)")
    parser.add_options("suggest")
    args, given = parser.parse(arguments)
    suggestions = require(load(args.model), Suggests, "suggest").suggest(args.text, args.n, **given)
    if args.json:
        print(as_json({"suggestions": [asdict(suggestion) for suggestion in suggestions]}))
        return
    for suggestion in suggestions:
        print(f"{harmless(suggestion.text)}\t{suggestion.probability:.4f}")
