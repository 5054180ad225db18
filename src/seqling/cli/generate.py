"""`generate`."""

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, printable
from seqling.jobs.base.protocols import Generates, require


def generate(arguments: list[str], summary: str) -> None:
    parser = Parser("generate", summary, "MODEL")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "--prompt", default="", metavar="TEXT", type=typed_text, help="how to start"
    )
    parser.add_options("generate")
    args, given = parser.parse(arguments)
    model = require(load(args.model), Generates, "generate")
    sampler = model.sampler(**given)
    for number, pieces in enumerate(sampler.stream(args.prompt)):
        if args.json:
            rest = "".join(pieces)
            print(as_json({"text": args.prompt + rest, "continuation": rest}), flush=True)
            continue
        print("\n" * (sampler.writes_paragraphs and number > 0) + printable(args.prompt), end="")
        for piece in pieces:
            print(printable(piece), end="", flush=True)
        print(flush=True)
