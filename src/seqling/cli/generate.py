"""The `generate` command, which samples text from a language model."""

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, printable
from seqling.jobs.base.protocols import Generates, require


def generate(arguments: list[str], summary: str) -> None:
    """Print each generated text as it is made, after its prompt."""
    parser = Parser(
        "generate",
        summary,
        "MODEL",
        details="Each character or word is drawn at random, by the model's probabilities.",
        example="seqling generate names.seqling --prompt Ma --count 20",
    )
    parser.add_model("chars or words model")
    parser.add_argument(
        "--prompt",
        default="",
        metavar="TEXT",
        type=typed_text,
        help="the start of the text, which the model continues",
    )
    parser.add_options("generate")
    args, options = parser.parse(arguments)

    sampler = require(load(args.model), Generates, "generate").sampler(**options)
    for index, pieces in enumerate(sampler.stream(args.prompt)):
        if args.json:
            continuation = "".join(pieces)
            result = {"text": args.prompt + continuation, "continuation": continuation}
            print(as_json(result), flush=True)
            continue
        if index > 0 and sampler.writes_paragraphs:
            print()
        print(printable(args.prompt), end="")
        for piece in pieces:
            print(printable(piece), end="", flush=True)
        print(flush=True)
