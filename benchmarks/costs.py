"""What training and installing cost: beside the first release, on more cores, and on disk."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import fmean

from benchmarks.harness import Bench, measure, seconds_of

_ROOT, _RELEASE = Path(__file__).parents[1], "915400b"
# What that release chose for each set's usual budget.
_PAIRS = {"attention": "monotonic", "hidden": 192, "encoder_layers": 2, "ensemble": 1}
_NETWORKS = {
    "pairs": ("cmudict", _PAIRS | {"batch_size": 256}),
    "couplets": ("couplets", {"hidden": 320, "batch_size": 256}),
    "words": ("tatoeba/en", {"hidden": 384, "batch_size": 256}),
    "chars": ("shakespeare", {"hidden": 192, "batch_size": 64}),
}
# It times steps 30 to 130 of a long run, before the first dev check.
_TIMED_STEPS = """
import json, os, sys, time, seqling
marks = []
def note(progress):
    if progress.step >= 30:
        marks.append((progress.step, time.perf_counter()))
    if progress.step >= 130:
        print((marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1]), flush=True)
        os._exit(0)
options = json.loads(sys.argv[3]) | {"optimizer": "muon", "dropout": 0.1, "steps": 5000}
seqling.train(sys.argv[1], sys.argv[2], progress=note, **options)
"""


def training_speed(bench: Bench) -> None:
    """Both versions take the same rows a step, so their steps a second compare as tokens do."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", _RELEASE, "src"], cwd=_ROOT)
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        ratios, old = [], os.environ | {"PYTHONPATH": f"{folder}/src"}
        for job, (name, options) in _NETWORKS.items():
            path, data = bench.file(name, "train"), Path(folder) / "data.txt"
            with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
                data.write_bytes(b"".join(islice(lines, 150_000)))
            command = sys.executable, "-c", _TIMED_STEPS, job, data, json.dumps(options)
            before, now = (
                fmean(float(own.output) for own in runs)
                for runs in zip(
                    *([measure(*command, env=env) for env in (old, os.environ)] for _ in range(2)),
                    strict=True,
                )
            )
            ratios.append(now / before)
            print(f"  {job}: {now:.1f} steps a second, {ratios[-1]:.2f} times", flush=True)
    bench.report(f"mean over commit {_RELEASE}'s", fmean(ratios), least=1.4)


def cores(bench: Bench) -> None:
    """Time a step's parts on one thread, and add them up as more threads would share them."""
    parts = _step_parts(bench.file("cmudict", "train"), 600)
    print("  ms:", ", ".join(f"{name} {1000 * own:.1f}" for name, own in parts.items()))

    def step(count: int, is_locked: bool) -> float:
        waiting = count * parts["python"] * is_locked
        return max(parts[f"shard of {count}"], waiting) + parts["update"] / count

    for count in (4, 8):
        low, high = (step(2, is_locked) / step(count, is_locked) for is_locked in (True, False))
        print(f"  estimated speed on {count} cores, over 2: {low:.1f} to {high:.1f}")


def _step_parts(path: Path, seconds: int) -> dict[str, float]:
    """A network too small to compute anything shows the most time that can hold Python's lock."""
    from seqling.jobs.base.sizing import Budget, Overrides
    from seqling.jobs.table import JOBS
    from seqling.reading.inputs import Inputs
    from seqling.training import backend, initial
    from seqling.training.group import ProcessGroup
    from seqling.training.plan import Plan, data_request
    from seqling.training.settings import Settings

    job, parts = JOBS["pairs"], {}
    data = job.training().prepare(data_request(job, Inputs(path), {}, None))
    network, training = job.training().choose(data, Budget(2 * seconds), Overrides(ensemble=1))
    chosen = network.to_values() | training.to_values() | {"threads": 1}
    for is_tiny in (False, True):
        settings = Settings.from_values(
            job, chosen | ({"hidden": 4, "encoder_hidden": 4} if is_tiny else {})
        )
        layout = Plan(job, data, None, settings, None, 0).layout
        weights = [initial.random_weights(layout, data.target_counts, 0, 0)]
        batches, size = (
            list(islice(data.batches(settings.training, 0), 8)),
            settings.training.batch_size,
        )
        made = backend.Engine(
            layout, weights, settings.training, data.target_counts, 1000, ProcessGroup()
        )
        with closing(made) as engine:

            def shard(rows: int, engine: backend.Engine = engine, batches: list = batches) -> float:
                times = [seconds_of(engine._gradient, 0, b, slice(0, rows), 0) for b in batches * 2]
                return fmean(times[len(batches) :])

            if is_tiny:
                parts["python"] = shard(1)
                continue
            parts = {f"shard of {n}": shard(size // n) for n in (2, 4, 8)}
            steps = [
                seconds_of(engine.step, b.part(slice(0, 1)), 0, 0.001, n + 9)
                for n, b in enumerate(batches)
            ]
            parts["update"] = fmean(steps) - shard(1)
    return parts


def install(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(sys.executable, "-m", "venv", folder)
        measure(f"{folder}/bin/pip", "install", _ROOT / "runtime")
        measure(f"{folder}/bin/seqling", "--version")
        files = (own for own in Path(folder).rglob("*") if own.is_file() and not own.is_symlink())
        size = sum(own.stat().st_size for own in files) / 1e6
    bench.report("a new environment with seqling-runtime, MB", size, most=350)


ROWS = {"training-speed": training_speed, "cores": cores, "install": install}
