"""The `recipe` command, which gives a tutorial's settings and data to the ordinary trainer."""

import argparse
from importlib.resources import as_file
from typing import Any

from seqling.cli.arguments import Parser
from seqling.cli.console import as_json
from seqling.cli.train import add_run_flags, add_target_flags, train_with_display
from seqling.errors import OptionError
from seqling.machine import is_leader
from seqling.recipes import RECIPES, Recipe


def recipe(arguments: list[str], summary: str) -> None:
    """Train a recipe's model, and print its results beside the tutorial's."""
    parser = _make_parser(summary)
    args, options = parser.parse(arguments)
    chosen = RECIPES[args.name]
    if args.show:
        print(chosen.config.read_text(encoding="utf-8"), end="")
        return
    if args.output is None:
        parser.error("give -o MODEL, the file to save the model in")

    data, dev = _training_and_dev_data(chosen, args)
    with as_file(chosen.config) as config:
        model = train_with_display(
            chosen.job,
            data,
            args.output,
            dev=dev,
            targets=args.targets,
            dev_targets=args.dev_targets,
            config=config,
            resume=args.resume,
            **options,
        )
    if not is_leader():
        return

    results = chosen.results(model)
    if args.json:
        print(as_json({**model.training, "results": results, "tutorial": chosen.tutorial_result}))
        return
    print(f"Tutorial: {chosen.tutorial_result}")
    for line in results:
        print(f"This run: {line}")


def _make_parser(summary: str) -> Parser:
    parser = Parser(
        "recipe",
        summary,
        "NAME -o MODEL",
        details="This trains a model with the tutorial's settings, and prints its result beside "
        "the tutorial's.",
        example="seqling recipe copy -o copy.seqling",
    )
    parser.add_argument(
        "name",
        choices=RECIPES,
        metavar="NAME",
        help="copy learns to repeat short sequences; next-word memorises one sentence; couplets "
        "trains a translation network on couplets; shakespeare learns to write like a text",
    )
    parser.add_argument(
        "--data", metavar="FILE", help="the data to train on, which couplets and shakespeare need"
    )
    add_run_flags(parser)
    add_target_flags(parser)
    parser.add_argument(
        "--show",
        action="store_true",
        help="do not train; print the recipe's settings, as a file for `seqling train --config`",
    )
    parser.add_options("train", only=["time", "steps", "seed", "threads", "device"])
    return parser


def _training_and_dev_data(chosen: Recipe, args: argparse.Namespace) -> tuple[Any, Any]:
    """Return the recipe's own data if it makes any, and otherwise the user's files."""
    if chosen.make_data is None:
        if args.data is None:
            raise OptionError(f"The {chosen.name} recipe trains on your file. Give --data FILE.")
        return args.data, args.dev
    if args.data or args.dev or args.targets:
        raise OptionError(f"The {chosen.name} recipe makes its own data. Give it no file.")
    return chosen.make_data()
