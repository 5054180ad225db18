"""Run benchmark rows, one after another. Nothing else should run on the machine meanwhile."""

import argparse
import compileall
import logging
import tempfile
from pathlib import Path

import seqling
from benchmarks import (
    accuracy,
    costs,
    couplets,
    dictionary,
    javascript,
    keyboard,
    language,
    pairs,
    peers,
    recipes,
    shipping,
    survival,
    tags,
    timings,
    turkish,
)
from benchmarks.harness import Bench, describe_machine

MODULES = (
    peers,
    pairs,
    costs,
    accuracy,
    dictionary,
    shipping,
    javascript,
    timings,
    language,
    keyboard,
    turkish,
    tags,
    couplets,
    recipes,
    survival,
)
ROWS = {name: row for module in MODULES for name, row in module.ROWS.items()}


def main() -> int:
    """Run the rows that the command line names. Return 1 if any target is missed, or else 0."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="data folder, laid out as in docs/benchmarks.md")
    parser.add_argument(
        "rows", nargs="+", choices=[*ROWS, "all"], metavar="ROW", help=", ".join(ROWS)
    )
    parser.add_argument("--keep", type=Path, help="folder to keep the models in")
    args = parser.parse_args()
    row_names = list(ROWS) if "all" in args.rows else args.rows

    logging.getLogger("seqling").setLevel(logging.ERROR)
    # pip compiles a package when it installs it, so start-up times should not include that.
    compileall.compile_dir(Path(seqling.__file__).parent, quiet=1)
    print(describe_machine(), flush=True)
    with tempfile.TemporaryDirectory() as temporary_folder:
        bench = Bench(args.data, args.keep or Path(temporary_folder))
        bench.scratch.mkdir(parents=True, exist_ok=True)
        for name in row_names:
            print(f"\n{name}", flush=True)
            ROWS[name](bench)
    return 1 if bench.missed_targets else 0


if __name__ == "__main__":
    raise SystemExit(main())
