"""Runs commands, measures their time and memory, and compares figures with their targets."""

import json
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqling.machine import usable_cores
from seqling.reading.lines import read_lines

Pairs = list[tuple[str, str]]

SEQLING = [sys.executable, "-m", "seqling"]
# A process's peak memory starts at its parent's, so this small program starts each command. After
# the command's own stderr, it writes a NUL, the exit status, the seconds and the peak memory.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
_, wait_status, usage = os.wait4(pid, 0)
seconds = time.perf_counter() - started
print("\\0", os.waitstatus_to_exitcode(wait_status), seconds, usage.ru_maxrss, file=sys.stderr)
"""
_BYTES_PER_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Measurement:
    """What one command printed, with its wall-clock time and its peak memory."""

    stdout: str
    stderr: str
    seconds: float
    megabytes: float

    @property
    def json(self) -> Any:
        """The standard output, parsed as JSON."""
        return json.loads(self.stdout)


def run_command(*command: object, status: int = 0, **subprocess_options: Any) -> Measurement:
    """Run a command and return its measurement. Raise an error unless it exits with `status`."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    process = subprocess.run(launcher, capture_output=True, text=True, **subprocess_options)
    stderr, _, usage = process.stderr.rpartition("\0")
    exit_status, seconds, maxrss = map(float, usage.split())
    if exit_status != status:
        raise RuntimeError(f"{command} ended with {exit_status:g}:\n{stderr}")
    return Measurement(process.stdout, stderr, seconds, maxrss * _BYTES_PER_MAXRSS_UNIT / 1e6)


def run_seqling(*arguments: object, **options: Any) -> Measurement:
    """Run the `seqling` command, and return its measurement. `options` go to `run_command`."""
    return run_command(*SEQLING, *arguments, **options)


def seconds_of(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """Call a function in this process, and return the seconds that it took."""
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    """Write the lines to a UTF-8 file, and return its path."""
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def describe_machine() -> str:
    """Return a line that names the CPU, counts the usable cores, and says whether it has bf16."""
    probe = "from seqling.training.backend import has_bf16; print('with' if has_bf16() else 'no')"
    with_or_no = run_command(sys.executable, "-c", probe).stdout.strip()
    return f"{_cpu_name()} (name, family), {usable_cores()} cores, {with_or_no} bf16"


def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    if not cpuinfo.exists():
        return platform.processor()
    fields = {}
    for line in cpuinfo.read_text().splitlines():
        key, _, value = line.partition(":")
        fields[key.strip()] = value.strip()
    return f"{fields.get('model name', '')} {fields.get('cpu family', '')}"


@dataclass
class Bench:
    """What every row works with: the data sets, a folder to write in, and the count of misses.

    A `dataset` is a folder inside `data`, such as "g2p-2021/fre". A `split` is the name of one of
    its files without the extension, such as "train". A `tag` tells its models apart.
    """

    data: Path
    scratch: Path
    missed_targets: int = 0

    def file(self, dataset: str, split: str) -> Path | None:
        """Return the file of a split, or None if the data set has no such split."""
        folder = self.data / dataset
        if not folder.is_dir():
            raise SystemExit(f"There is no folder {folder}. See docs/benchmarks.md.")
        return next(folder.glob(f"{split}.*"), None)

    def lines(self, dataset: str, split: str) -> list[str]:
        """Return the lines of a split."""
        lines, _encoding = read_lines(self.file(dataset, split))
        return lines

    def pairs(self, dataset: str, split: str) -> Pairs:
        """Return the first two columns of each line of a split."""
        return [tuple(line.split("\t")[:2]) for line in self.lines(dataset, split)]

    def sources(self, dataset: str, split: str) -> list[str]:
        """Return the first column of each line of a split."""
        return [line.partition("\t")[0] for line in self.lines(dataset, split)]

    def model_path(self, dataset: str, tag: str = "") -> Path:
        """Return the path at which `train` saves a model."""
        return self.scratch / f"{dataset.replace('/', '-')}{tag}.seqling"

    def train(
        self, job: str, dataset: str, *flags: object, tag: str = "", split: str = "train"
    ) -> tuple[Path, Measurement]:
        """Train on a data set, with its dev file if it has one. Return the model's path and run."""
        path = self.model_path(dataset, tag)
        dev_file = self.file(dataset, "dev")
        if dev_file:
            flags = (*flags, "--dev", dev_file)
        run = run_seqling("train", job, self.file(dataset, split), "-o", path, "--json", *flags)
        return path, run

    def reuse_or_train(self, job: str, dataset: str, *flags: object, tag: str = "") -> Path:
        """Return the path of a model, which is trained now unless an earlier row left it."""
        path = self.model_path(dataset, tag)
        if not path.exists():
            self.train(job, dataset, *flags, tag=tag)
        return path

    def test_figures(self, model_path: Path, dataset: str) -> dict[str, Any]:
        """Return what `seqling evaluate` reports for a data set's test file."""
        return run_seqling("evaluate", model_path, self.file(dataset, "test"), "--json").json

    def report(
        self,
        label: str,
        value: float,
        *,
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        """Print a figure. If it has a target, `at_most` or `at_least`, say whether it is met."""
        line = f"  {label}: {value:.5g}"
        if at_most is not None:
            line += self._verdict(f"at most {at_most:g}", value <= at_most)
        if at_least is not None:
            line += self._verdict(f"at least {at_least:g}", value >= at_least)
        print(line, flush=True)

    def _verdict(self, target: str, is_met: bool) -> str:
        """Return the note to print beside a figure, and count the target if it is missed."""
        if is_met:
            return f"  ({target}: met)"
        self.missed_targets += 1
        return f"  ({target}: MISSED)"
