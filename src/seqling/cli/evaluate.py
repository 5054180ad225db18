"""`evaluate`."""

from typing import Any

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, figure, harmless, print_figures


def evaluate(arguments: list[str], summary: str) -> None:
    parser = Parser("evaluate", summary, "MODEL FILE")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("file", metavar="FILE", help="laid out like the training file")
    parser.add_argument("--targets", metavar="FILE", help="targets, parallel to FILE's sources")
    parser.add_options("evaluate")
    args, given = parser.parse(arguments)
    figures = load(args.model).evaluate(args.file, targets=args.targets, **given)
    if args.json:
        print(as_json(figures))
        return
    groups, differences = figures.pop("by", {}), figures.pop("differences", [])
    against = figures.pop("against", {})
    print_figures(figures | against, in_json=False)
    _print_table([{given["by"]: label, **own} for label, own in groups.items()])
    _print_table(differences)


def _print_table(rows: list[dict[str, Any]]) -> None:
    if rows:
        print("\n" + "\t".join(map(harmless, rows[0])))
    for row in rows:
        print("\t".join(figure(name, value) for name, value in row.items()))
