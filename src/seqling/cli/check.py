"""`check`."""

from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, printable
from seqling.jobs.base.protocols import Checks, require


def check(arguments: list[str], summary: str) -> None:
    parser = Parser("check", summary, "MODEL UPPER LOWER")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("upper", metavar="UPPER", type=typed_text, help="the upper line (上联)")
    parser.add_argument("lower", metavar="LOWER", type=typed_text, help="the lower line (下联)")
    parser.add_options("check")
    args, given = parser.parse(arguments)
    model = require(load(args.model), Checks, "check")
    verdict = model.check(args.upper, args.lower, **given)
    print(as_json(asdict(verdict)) if args.json else printable(str(verdict)))
