"""The `evaluate` command, which measures a model on held-out data."""

from typing import Any

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, escape_controls, format_figure, print_figures

_MAX_LABELS = 25


def evaluate(arguments: list[str], summary: str) -> None:
    """Print a model's figures on a test file, then any tables of groups, differences or labels."""
    parser = Parser(
        "evaluate",
        summary,
        "MODEL FILE",
        details="For pairs, the main figure is wer, the percentage of sources whose answer is "
        "wrong. For tags it is accuracy, or f1 for spans. For the other jobs it is perplexity, "
        "where lower is better.",
        example="seqling evaluate fr.seqling test.tsv",
    )
    parser.add_model()
    parser.add_argument("file", metavar="FILE", help="test data, laid out like the training file")
    parser.add_targets("the test data")
    parser.add_options("evaluate", only=["by", "against", "author", "as_you_go"], on_top=True)
    parser.add_options("evaluate")
    args, options = parser.parse(arguments)

    figures = load(args.model).evaluate(args.file, targets=args.targets, **options)
    if args.json:
        print(as_json(figures))
        return
    groups = figures.pop("by", {})
    differences = figures.pop("differences", [])
    comparison = figures.pop("against", {})
    columns = figures.pop("columns", {})
    by_kind = {noun: figures.pop(f"{noun}s", {}) for noun in ("span", "label")}
    print_figures(figures | comparison, in_json=False)
    _print_table([{"column": name, **column} for name, column in columns.items()])
    for noun, tables in by_kind.items():
        for name, table in tables.items():
            rows = [{f"{noun} in {name}": kind, **row} for kind, row in table.items()]
            _print_table(rows[:_MAX_LABELS])
            if len(rows) > _MAX_LABELS:
                print(f"({len(rows) - _MAX_LABELS:,} rarer ones are shown with --json)")
    _print_table([{options["by"]: label, **group} for label, group in groups.items()])
    _print_table(differences)


def _print_table(rows: list[dict[str, Any]]) -> None:
    """Print rows of figures as TSV, after a blank line and a header."""
    if not rows:
        return
    print()
    names = list(dict.fromkeys(name for row in rows for name in row))
    print("\t".join(map(escape_controls, names)))
    for row in rows:
        print("\t".join(format_figure(name, row.get(name, "")) for name in names))
