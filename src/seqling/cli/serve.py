"""`serve`."""

from importlib.util import find_spec
from pathlib import Path

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.errors import OptionError, SeqlingError
from seqling.jobs.base.protocols import Predicts, require


def serve(arguments: list[str], summary: str) -> None:
    parser = Parser("serve", summary, "MODEL...", reports=False)
    parser.add_argument("models", metavar="MODEL", nargs="+", help="each is named by its file")
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (127.0.0.1)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one (8000)")
    parser.add_argument(
        "--lexicon", metavar="FILE", help="answers that come first, for the first model"
    )
    args, _ = parser.parse(arguments)
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise SeqlingError(
            'The server needs an extra. In a clone of seqling, run: pip install ".[serve]"'
        )
    from seqling.serving import server

    names = [Path(path).name.removesuffix(".seqling") for path in args.models]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise OptionError(f"Two models would both be named {repeated[0]}. Rename one file.")
    first, *others = map(load, args.models)
    first = (
        require(first, Predicts, "predict").with_lexicon(args.lexicon) if args.lexicon else first
    )
    server.serve(dict(zip(names, [first, *others], strict=True)), args.host, args.port)
