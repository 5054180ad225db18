"""The `serve` command, which answers over HTTP."""

from importlib.util import find_spec
from pathlib import Path

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.errors import OptionError, SeqlingError
from seqling.jobs.base.protocols import TakesLexicon, require


def serve(arguments: list[str], summary: str) -> None:
    """Load the models, and serve them until the process is stopped."""
    parser = Parser(
        "serve",
        summary,
        "MODEL...",
        details="Open the address that it prints to try the models in a browser. Programs send "
        "JSON to the same address. Ctrl-C stops the server.",
        example="seqling serve fr.seqling mine.seqling",
        offers_json=False,
    )
    parser.add_argument(
        "models",
        metavar="MODEL",
        nargs="+",
        help="models that `seqling train` saved; fr.seqling is served under the name fr",
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on (default: 127.0.0.1, which only this computer can reach)",
    )
    parser.add_argument(
        "--port",
        type=int,
        default=8000,
        help="the port to listen on, or 0 for any free one (default: 8000)",
    )
    parser.add_argument(
        "--lexicon",
        metavar="FILE",
        help="a file of inputs with their right answers, which the first model looks up first",
    )
    args, _ = parser.parse(arguments)
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise SeqlingError(
            'The server needs the `serve` extra. In a clone of seqling, run: pip install ".[serve]"'
        )
    from seqling.serving import server

    names = _model_names(args.models)
    models = [load(path) for path in args.models]
    if args.lexicon:
        models[0] = require(models[0], TakesLexicon, "--lexicon").with_lexicon(args.lexicon)
    server.serve(dict(zip(names, models, strict=True)), args.host, args.port)


def _model_names(paths: list[str]) -> list[str]:
    """Return the name by which requests choose each model. Refuse two that are the same."""
    names = [Path(path).name.removesuffix(".seqling") for path in paths]
    for name in names:
        if names.count(name) > 1:
            raise OptionError(f"Two models would both be named {name}. Rename one file.")
    return names
