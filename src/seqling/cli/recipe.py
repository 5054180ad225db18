"""`recipe`: a tutorial's settings and data, through the ordinary trainer."""

from importlib.resources import as_file

from seqling.cli.arguments import Parser
from seqling.cli.console import as_json
from seqling.cli.train import add_run_flags, train_with_display
from seqling.errors import OptionError
from seqling.machine import is_leader
from seqling.recipes import RECIPES


def recipe(arguments: list[str], summary: str) -> None:
    parser = Parser("recipe", summary, f"{'|'.join(RECIPES)} [--data FILE] -o MODEL")
    parser.add_argument("name", choices=RECIPES, metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--data", metavar="FILE", help="your data, for couplets and shakespeare")
    add_run_flags(parser)
    parser.add_argument("--show", action="store_true", help="print the recipe's TOML and stop")
    parser.add_options("train", only=["time", "steps", "seed", "threads", "device"])
    args, given = parser.parse(arguments)
    chosen = RECIPES[args.name]
    if args.show:
        print(chosen.config.read_text(encoding="utf-8"), end="")
        return
    if args.output is None:
        parser.error("give -o MODEL, the file to save the model in")
    data, dev = args.data, args.dev
    if chosen.make_data is None:
        if data is None:
            raise OptionError(f"The {args.name} recipe trains on your file. Give --data FILE.")
    elif data or dev or args.targets:
        raise OptionError(f"The {args.name} recipe makes its own data. Give it no file.")
    else:
        data, dev = chosen.make_data()
    with as_file(chosen.config) as config:
        given |= {
            "dev": dev,
            "targets": args.targets,
            "dev_targets": args.dev_targets,
            "config": config,
            "resume": args.resume,
        }
        model = train_with_display(chosen.job, data, args.output, **given)
    if not is_leader():
        return
    results = chosen.results(model)
    if args.json:
        print(as_json({**model.training, "results": results, "tutorial": chosen.tutorial}))
    else:
        print(f"Tutorial: {chosen.tutorial}", *(f"This run: {line}" for line in results), sep="\n")
