"""`evaluate` and `info`."""

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import print_figures
from seqling.options import BeamOptions, FileOptions


def evaluate(arguments: list[str], summary: str) -> None:
    parser = Parser("evaluate", summary, "MODEL FILE")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("file", metavar="FILE", help="laid out like the training file")
    parser.add_argument("--targets", metavar="FILE", help="targets, parallel to FILE's sources")
    parser.add_options(BeamOptions, FileOptions)
    args, given = parser.parse(arguments)
    print_figures(load(args.model).evaluate(args.file, targets=args.targets, **given), args.json)


def info(arguments: list[str], summary: str) -> None:
    parser = Parser("info", summary, "MODEL")
    parser.add_argument("model", metavar="MODEL")
    args, _ = parser.parse(arguments)
    facts = load(args.model).info()
    if not args.json:
        training = dict(facts.pop("training"))
        facts["settings"] = {
            k: v for k, v in training.pop("settings").items() if k not in facts["network"]
        }
        facts |= {k: v for k, v in training.items() if k not in ("history", "fingerprints")}
    print_figures(facts, args.json)
