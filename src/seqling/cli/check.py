"""The `check` command, which finds the faults of a couplet."""

from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, printable
from seqling.jobs.base.protocols import Checks, require


def check(arguments: list[str], summary: str) -> None:
    """Print a couplet's faults and weak places, with characters to try in their place."""
    parser = Parser(
        "check",
        summary,
        "MODEL UPPER LOWER",
        details="The check covers length, punctuation, repeated characters and tones.",
        example="seqling check couplets.seqling 爆竹声中辞旧岁 梅花香里报新春",
    )
    parser.add_model("couplets model")
    parser.add_argument("upper", metavar="UPPER", type=typed_text, help="the upper line (上联)")
    parser.add_argument("lower", metavar="LOWER", type=typed_text, help="the lower line (下联)")
    parser.add_options("check", on_top=True)
    args, options = parser.parse(arguments)

    model = require(load(args.model), Checks, "check")
    verdict = model.check(args.upper, args.lower, **options)
    print(as_json(asdict(verdict)) if args.json else printable(str(verdict)))
