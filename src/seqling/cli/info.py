"""`info`."""

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import print_figures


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
