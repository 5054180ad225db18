"""`suggest` and `generate`."""

from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json
from seqling.models.language import LanguageModel
from seqling.options import SampleOptions


def suggest(arguments: list[str], summary: str) -> None:
    parser = Parser("suggest", summary, "MODEL TEXT")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "text", metavar="TEXT", type=typed_text, help="end it with a space for the next word"
    )
    parser.add_argument("-n", type=int, default=3, metavar="N", help="suggestions to give (3)")
    parser.add_options(SampleOptions, only=["block"])
    args, given = parser.parse(arguments)
    suggestions = load(args.model).suggest(args.text, args.n, **given)
    if args.json:
        print(as_json({"suggestions": [asdict(suggestion) for suggestion in suggestions]}))
        return
    for suggestion in suggestions:
        print(f"{suggestion.text}\t{suggestion.probability:.4f}")


def generate(arguments: list[str], summary: str) -> None:
    parser = Parser("generate", summary, "MODEL")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "--prompt", default="", metavar="TEXT", type=typed_text, help="how to start"
    )
    parser.add_options(SampleOptions)
    args, given = parser.parse(arguments)
    model = load(args.model)
    if not isinstance(model, LanguageModel):
        raise model.cannot("generate")
    is_running_text = model.contents.text.get("read_as") == "text"
    for number, pieces in enumerate(model.stream(args.prompt, **given)):
        if args.json:
            rest = "".join(pieces)
            print(as_json({"text": args.prompt + rest, "continuation": rest}), flush=True)
            continue
        print("\n" * (is_running_text and number > 0) + args.prompt, end="")
        for piece in pieces:
            print(piece, end="", flush=True)
        print(flush=True)
