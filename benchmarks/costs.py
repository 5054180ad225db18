"""Measures training speed, beside the first release and on more cores, and an install's size."""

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
from typing import TYPE_CHECKING, NamedTuple

from benchmarks.harness import Bench, run_command, seconds_of
from benchmarks.models import ENGLISH

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch
    from seqling.training.backend import Engine
    from seqling.training.plan import Plan

_REPOSITORY = Path(__file__).parents[1]
_FIRST_RELEASE = "915400b"
_MAX_TRAINING_LINES = 150_000
# Each job's data set, and the network that the first release chose for its usual budget.
_PAIRS_NETWORK = {"attention": "monotonic", "hidden": 192, "encoder_layers": 2, "ensemble": 1}
_TIMED_RUNS = {
    "pairs": ("cmudict", _PAIRS_NETWORK | {"batch_size": 256}),
    "couplets": ("couplets", {"hidden": 320, "batch_size": 256}),
    "words": (ENGLISH, {"hidden": 384, "batch_size": 256}),
    "chars": ("shakespeare", {"hidden": 192, "batch_size": 64}),
}
# Prints the steps per second from step 30 to step 130 of a long run, before its first dev check.
_PRINT_STEPS_PER_SECOND = """
import json, os, sys, time, seqling
job, data, network = sys.argv[1:]
steps, times = [], []
def on_progress(progress):
    if progress.step >= 30:
        steps.append(progress.step)
        times.append(time.perf_counter())
    if progress.step >= 130:
        print((steps[-1] - steps[0]) / (times[-1] - times[0]), flush=True)
        os._exit(0)
options = json.loads(network) | {"optimizer": "muon", "dropout": 0.1, "steps": 5000}
seqling.train(job, data, progress=on_progress, **options)
"""


def training_speed(bench: Bench) -> None:
    """Compare each job's training speed with the first release's, on the same network.

    Both versions take the same rows in a step, so steps per second compare as tokens would.
    """
    speedups = []
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(
            ["git", "archive", _FIRST_RELEASE, "src"], cwd=_REPOSITORY
        )
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        old_environment = os.environ | {"PYTHONPATH": f"{folder}/src"}
        data = Path(folder) / "data.txt"
        for job, (dataset, network) in _TIMED_RUNS.items():
            _copy_first_lines(bench.file(dataset, "train"), data, _MAX_TRAINING_LINES)
            command = sys.executable, "-c", _PRINT_STEPS_PER_SECOND, job, data, json.dumps(network)
            old_speeds, new_speeds = [], []
            for _ in range(2):
                old_speeds.append(float(run_command(*command, env=old_environment).stdout))
                new_speeds.append(float(run_command(*command).stdout))
            speed = fmean(new_speeds)
            speedup = speed / fmean(old_speeds)
            speedups.append(speedup)
            print(f"  {job}: {speed:.1f} steps a second, {speedup:.2f} times", flush=True)
    bench.report(f"mean over commit {_FIRST_RELEASE}'s", fmean(speedups), at_least=1.4)


def _copy_first_lines(source: Path, destination: Path, count: int) -> None:
    open_file = gzip.open if source.suffix == ".gz" else open
    with open_file(source, "rb") as lines:
        destination.write_bytes(b"".join(islice(lines, count)))


class _StepParts(NamedTuple):
    """The seconds that the parts of a training step take on one thread."""

    shards: dict[int, float]  # The gradient of one shard, by the number of shards in a batch.
    update: float  # Of all the weights.
    python: float  # The longest that one shard can hold Python's global interpreter lock.

    def step_seconds(self, threads: int, waits_for_lock: bool) -> float:
        """Estimate the time of a step that several threads share."""
        gradients = self.shards[threads]
        if waits_for_lock:
            gradients = max(gradients, threads * self.python)
        return gradients + self.update / threads


def cores(bench: Bench) -> None:
    """Estimate the speed of training on 4 and 8 cores, from a step's parts timed on one thread."""
    parts = _time_step_parts(bench.file("cmudict", "train"), budget_seconds=600)
    named_parts = {f"shard of {count}": seconds for count, seconds in parts.shards.items()}
    named_parts |= {"update": parts.update, "python": parts.python}
    print("  ms:", ", ".join(f"{name} {1000 * time:.1f}" for name, time in named_parts.items()))
    for threads in (4, 8):
        low, high = (
            parts.step_seconds(2, waits_for_lock) / parts.step_seconds(threads, waits_for_lock)
            for waits_for_lock in (True, False)
        )
        print(f"  estimated speed on {threads} cores, over 2: {low:.1f} to {high:.1f}")


def _time_step_parts(path: Path, budget_seconds: int) -> _StepParts:
    """Time the parts of a step of the pairs network that 2 cores would get for this budget."""
    from seqling.jobs.base.sizing import Budget, Overrides
    from seqling.jobs.table import JOBS
    from seqling.reading.inputs import Inputs
    from seqling.training.plan import Plan, data_request
    from seqling.training.settings import Settings

    job = JOBS["pairs"]
    data = job.training().prepare(data_request(job, Inputs(path), {}, None))
    budget = Budget(work=2 * budget_seconds)
    network, training = job.training().choose(data, budget, Overrides(ensemble=1))
    values = network.to_values() | training.to_values() | {"threads": 1}

    def plan_with(**changes: int) -> Plan:
        settings = Settings.from_values(job, values | changes)
        return Plan(job, data, dev=None, settings=settings, base=None, dev_work=0, fingerprints={})

    plan = plan_with()
    batches = list(islice(data.batches(plan.settings.training, 0), 8))
    batch_size = plan.settings.training.batch_size
    with closing(_new_engine(plan)) as engine:
        shards = {
            count: _gradient_seconds(engine, batches, batch_size // count) for count in (2, 4, 8)
        }
        # A step on one row is an update, and a small gradient whose time is then subtracted.
        one_row_steps = [
            seconds_of(engine.step, batch.part(slice(0, 1)), step=0, rate=0.001, updates=updates)
            for updates, batch in enumerate(batches, 9)
        ]
        update = fmean(one_row_steps) - _gradient_seconds(engine, batches, row_count=1)

    # A network too small to compute anything spends all of its time in Python.
    with closing(_new_engine(plan_with(hidden=4, encoder_hidden=4))) as engine:
        python = _gradient_seconds(engine, batches, row_count=1)
    return _StepParts(shards, update, python)


def _new_engine(plan: "Plan") -> "Engine":
    from seqling.training.backend import Engine
    from seqling.training.group import ProcessGroup
    from seqling.training.initial import random_weights

    target_counts = plan.data.target_counts
    members = [random_weights(plan.layout, target_counts, seed=0, member=0)]
    tokens_per_step = 1000  # Only scales the gradient, so any number will do.
    options = plan.settings.training
    return Engine(plan.layout, members, options, target_counts, tokens_per_step, ProcessGroup())


def _gradient_seconds(engine: "Engine", batches: list["Batch"], row_count: int) -> float:
    """Return the mean time of a forward and backward pass over the first rows of a batch."""

    def time_batches() -> list[float]:
        rows = slice(0, row_count)
        return [seconds_of(engine._gradient, 0, batch, rows, step=0) for batch in batches]

    time_batches()  # To warm up.
    return fmean(time_batches())


def install(bench: Bench) -> None:
    """Measure the size of a new virtual environment with seqling-runtime in it."""
    with tempfile.TemporaryDirectory() as folder:
        run_command(sys.executable, "-m", "venv", folder)
        run_command(f"{folder}/bin/pip", "install", _REPOSITORY / "runtime")
        run_command(f"{folder}/bin/seqling", "--version")
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        megabytes = sum(path.stat().st_size for path in files if not path.is_symlink()) / 1e6
    bench.report("a new environment with seqling-runtime, MB", megabytes, at_most=350)


ROWS = {"training-speed": training_speed, "cores": cores, "install": install}
