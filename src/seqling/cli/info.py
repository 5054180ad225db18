"""The `info` command, which describes a model file."""

from typing import Any

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import print_figures

_ONLY_IN_JSON = ("history", "fingerprints")  # Parts of the record of training.


def info(arguments: list[str], summary: str) -> None:
    """Print a model's sizes and settings, and the record of its training."""
    parser = Parser(
        "info",
        summary,
        "MODEL",
        details="This includes its job, its size, its settings and its results on the dev set.",
        example="seqling info fr.seqling",
    )
    parser.add_model()
    args, _ = parser.parse(arguments)

    facts = load(args.model).info()
    print_figures(facts if args.json else _flattened(facts), args.json)


def _flattened(facts: dict[str, Any]) -> dict[str, Any]:
    """Return the facts with a row for each part of the training record, and no setting twice."""
    rows = dict(facts)
    training = dict(rows.pop("training"))
    settings = training.pop("settings")
    rows["settings"] = {name: settings[name] for name in settings if name not in facts["network"]}
    return rows | {name: value for name, value in training.items() if name not in _ONLY_IN_JSON}
