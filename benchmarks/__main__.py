"""Measure some targets, one after another. Nothing else should run on the machine meanwhile."""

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
    timings,
)
from benchmarks.harness import Bench, machine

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
    couplets,
    recipes,
    survival,
)
ROWS = {name: row for module in MODULES for name, row in module.ROWS.items()}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="data folder, laid out as in docs/benchmarks.md")
parser.add_argument("rows", nargs="+", choices=[*ROWS, "all"], metavar="ROW", help=", ".join(ROWS))
parser.add_argument("--keep", type=Path, help="folder to keep the models in")
args = parser.parse_args()

logging.getLogger("seqling").setLevel(logging.ERROR)
compileall.compile_dir(Path(seqling.__file__).parent, quiet=1)  # As pip does when it installs.
print(machine(), flush=True)
with tempfile.TemporaryDirectory() as scratch:
    bench = Bench(args.data, args.keep or Path(scratch))
    bench.scratch.mkdir(parents=True, exist_ok=True)
    for row in ROWS if "all" in args.rows else args.rows:
        print(f"\n{row}", flush=True)
        ROWS[row](bench)
raise SystemExit(1 if bench.missed else 0)
