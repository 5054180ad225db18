"""Measures killed runs, large data, and files past the limits. These rows make their own data."""

import gzip
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, run_seqling

_KILLS = 20
_LETTERS = "abcdefghijklmnop"
_MAX_TRAINING_MEGABYTES = 2000
# The `seqling` command with a checkpoint at every step, so that many kills land inside a write.
_SEQLING_ALWAYS_SAVING = """
from seqling.cli.main import main
from seqling.training import loop
loop._CHECKPOINT_SECONDS = 0
main()
"""


def _write_pairs(path: Path, count: int) -> None:
    """Write random words, each paired with its own letters as capitals."""
    rng = random.Random(0)
    words = ("".join(rng.choices(_LETTERS, k=rng.randint(4, 12))) for _ in range(count))
    with path.open("w") as file:
        file.writelines(f"{word}\t{' '.join(word.upper())}\n" for word in words)


def _write_text(
    path: Path, byte_count: int, vocabulary: list[str], space: str = " ", full_stop: str = "."
) -> None:
    """Write sentences of 12 words, until the file has at least `byte_count` bytes.

    The words have Zipf frequencies but a random order, which makes the n-gram as large as it gets.
    """
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, len(vocabulary) + 1)
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < byte_count:
            sentences = rng.choice(len(vocabulary), (1000, 12), p=weights / weights.sum())
            for indices in sentences.tolist():
                file.write(space.join(vocabulary[index] for index in indices) + full_stop + "\n")


def kills(bench: Bench) -> None:
    """Kill runs at random moments, and count those that resume to an unbroken run's model file."""
    rng = random.Random(0)
    data = bench.scratch / "kills.tsv"
    _write_pairs(data, 2000)
    train = ["train", "pairs", str(data), "--steps", "150", "--hidden", "32", "--dropout", "0.1"]
    unbroken_path = bench.scratch / "unbroken.seqling"
    unbroken_seconds = run_seqling(*train, "-o", unbroken_path).seconds

    identical = 0
    resumed_steps = []
    for number in range(_KILLS):
        path = bench.scratch / f"killed-{number}.seqling"
        path.unlink(missing_ok=True)
        command = [sys.executable, "-c", _SEQLING_ALWAYS_SAVING, *train, "-o", str(path)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(rng.uniform(0.15, 0.85) * unbroken_seconds)
            process.kill()
        summary = run_seqling(*train, "-o", path, "--resume", "--json").json
        resumed_steps.append(summary["resumed_from_step"])
        if path.read_bytes() == unbroken_path.read_bytes():
            identical += 1
    print("  resumed from steps", sorted(resumed_steps))
    bench.report("runs that end with the unbroken run's file", identical, at_least=_KILLS)


def scale(bench: Bench) -> None:
    """Check that reading large data takes linear time, and measure the memory of training on it."""
    rng = random.Random(0)
    words = ["".join(rng.choices(_LETTERS, k=rng.randint(2, 7))) for _ in range(40_000)]
    write_text = partial(_write_text, vocabulary=words)
    data = bench.scratch / "scale.txt"
    model_path = bench.scratch / "scale.seqling"

    def report_job(job: str, write_data: Callable[[Path, int], None], size: int) -> None:
        write_data(data, size // 10)
        tenth_seconds = run_seqling("train", job, data, "--dry-run").seconds
        write_data(data, size)
        seconds = run_seqling("train", job, data, "--dry-run").seconds
        bench.report(f"{job}: reading {size:,}, s", seconds)
        bench.report(f"{job}: that, over reading a tenth", seconds / tenth_seconds, at_most=13)
        run = run_seqling("train", job, data, "-o", model_path, "--time", f"{seconds + 25:.0f}")
        label = f"{job}: peak memory in training, MB"
        bench.report(label, run.megabytes, at_most=_MAX_TRAINING_MEGABYTES)

    report_job("pairs", _write_pairs, 1_000_000)
    report_job("chars", write_text, 50_000_000)
    report_job("words", write_text, 50_000_000)

    characters = [chr(ord("一") + offset) for offset in range(6000)]
    _write_text(data, 10_000_000, characters, space="", full_stop="。")
    run = run_seqling("train", "chars", data, "-o", model_path, "--time", "10s")
    label = "10 MB of Chinese: peak memory in training, MB"
    bench.report(label, run.megabytes, at_most=_MAX_TRAINING_MEGABYTES)


def _cap_memory_at_2_gb() -> None:
    cap = 2 * 10**9
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def limits(bench: Bench) -> None:
    """Check that a 10 MB line, and a gzip file of 5 GB, are refused before they fill the memory."""
    long_line = bench.scratch / "line.tsv"
    long_line.write_text("a" * 10**7 + "\tb\n")
    gzip_bomb = bench.scratch / "bomb.tsv.gz"
    gzip_bomb.write_bytes(gzip.compress(b"ab\tc\n" * 10**6) * 1000)
    model_path = bench.scratch / "never.seqling"
    for data, max_seconds in ((long_line, 2), (gzip_bomb, None)):
        run = run_seqling(
            "train", "pairs", data, "-o", model_path, status=1, preexec_fn=_cap_memory_at_2_gb
        )
        assert "limit" in run.stderr, run.stderr
        bench.report(f"{data.name} refused under a 2 GB cap, s", run.seconds, at_most=max_seconds)


ROWS = {"kills": kills, "scale": scale, "limits": limits}
