"""Running the real command, and holding figures to their targets."""

import json
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqling.machine import usable_cores

SEQLING = [sys.executable, "-m", "seqling"]
# A process's peak memory starts at its parent's, so a small one starts each command.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, ending, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - started
print("\\0", os.waitstatus_to_exitcode(ending), seconds, usage.ru_maxrss, file=sys.stderr)
"""


def machine() -> str:
    cpu, listing = platform.processor(), Path("/proc/cpuinfo")
    if listing.exists():
        facts = dict(line.partition(":")[::2] for line in listing.read_text().splitlines())
        cpu = " ".join(facts.get(key, "").strip() for key in ("model name\t", "cpu family\t"))
    probe = "from seqling.training.backend import has_bf16; print('with' if has_bf16() else 'no')"
    bf16 = measure(sys.executable, "-c", probe).output.strip()
    return f"{cpu} (name, family), {usable_cores()} cores, {bf16} bf16"


@dataclass(frozen=True)
class Measured:
    output: str
    errors: str
    seconds: float
    megabytes: float

    @property
    def json(self) -> dict[str, Any]:
        return json.loads(self.output)


def measure(*command: object, status: int = 0, **settings: Any) -> Measured:
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, capture_output=True, text=True, **settings)
    errors, _, usage = done.stderr.rpartition("\0")
    ending, seconds, memory = map(float, usage.split())
    if ending != status:
        raise RuntimeError(f"{command} ended with {ending:g}:\n{errors}")
    return Measured(
        done.stdout, errors, seconds, memory * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def seqling(*arguments: object, **settings: Any) -> Measured:
    return measure(*SEQLING, *arguments, **settings)


def seconds_of(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


@dataclass
class Bench:
    data: Path
    scratch: Path
    missed: int = 0

    def file(self, name: str, split: str) -> Path | None:
        if not (self.data / name).is_dir():
            raise SystemExit(f"There is no folder {self.data / name}. See docs/benchmarks.md.")
        return next((self.data / name).glob(f"{split}.*"), None)

    def pairs(self, name: str, split: str) -> list[tuple[str, str]]:
        lines = self.file(name, split).read_text(encoding="utf-8").splitlines()
        return [tuple(line.split("\t")[:2]) for line in lines]

    def train(
        self, job: str, name: str, *flags: object, tag: str = "", split: str = "train"
    ) -> tuple[Path, Measured]:
        """Train on a set's own training file, with its dev file if it has one."""
        model, dev = self.scratch / f"{name.replace('/', '-')}{tag}.seqling", self.file(name, "dev")
        flags = (*flags, "--dev", dev) if dev else flags
        return model, seqling("train", job, self.file(name, split), "-o", model, "--json", *flags)

    def kept(self, job: str, name: str, *flags: object, tag: str = "") -> Path:
        """A model that an earlier row left, or else a new one."""
        model = self.scratch / f"{name.replace('/', '-')}{tag}.seqling"
        return model if model.exists() else self.train(job, name, *flags, tag=tag)[0]

    def test(self, model: Path, name: str) -> dict[str, Any]:
        return seqling("evaluate", model, self.file(name, "test"), "--json").json

    def report(
        self, what: str, value: float, *, most: float | None = None, least: float | None = None
    ) -> None:
        verdict = ""
        if most is not None or least is not None:
            is_met = (most is None or value <= most) and (least is None or value >= least)
            self.missed += not is_met
            target = f"at most {most:g}" if least is None else f"at least {least:g}"
            verdict = f"  ({target}: {'met' if is_met else 'MISSED'})"
        print(f"  {what}: {value:.5g}{verdict}", flush=True)
