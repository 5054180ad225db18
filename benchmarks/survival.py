"""Killed runs, ten times the data, and files past the limits. These make their own data."""

import gzip
import random
import resource
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import SEQLING, Bench, seqling

_KILLS = 20


def _write_pairs(path: Path, count: int) -> Path:
    rng = random.Random(0)
    words = ("".join(rng.choices("abcdefghijklmnop", k=rng.randint(4, 12))) for _ in range(count))
    with path.open("w") as file:
        file.writelines(f"{word}\t{' '.join(word.upper())}\n" for word in words)
    return path


def _write_text(path: Path, size: int, words: list[str], space: str, stop: str) -> Path:
    """Words in Zipf proportions but random order, which makes the n-gram as large as it gets."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, len(words) + 1)
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            for row in rng.choice(len(words), (1000, 12), p=shares / shares.sum()).tolist():
                file.write(space.join(words[index] for index in row) + stop + "\n")
    return path


def kills(bench: Bench) -> None:
    """Checkpoints are written at every step here, so that many kills land inside a write."""
    data, rng = _write_pairs(bench.scratch / "kills.tsv", 2000), random.Random(0)
    flags = ["train", "pairs", str(data), "--steps", "150", "--hidden", "32", "--dropout", "0.1"]
    eager = (
        "import seqling.training.loop as loop; loop._CHECKPOINT_SECONDS = 0;"
        "from seqling.cli.main import main; main()"
    )
    whole = bench.scratch / "unbroken.seqling"
    span, same, steps = seqling(*flags, "-o", whole).seconds, 0, []
    for number in range(_KILLS):
        model = bench.scratch / f"killed-{number}.seqling"
        model.unlink(missing_ok=True)
        command = [SEQLING[0], "-c", eager, *flags, "-o", str(model)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(rng.uniform(0.15, 0.85) * span)
            process.kill()
        steps.append(seqling(*flags, "-o", model, "--resume", "--json").json["resumed_from_step"])
        same += model.read_bytes() == whole.read_bytes()
    print("  resumed from steps", sorted(steps))
    bench.report("runs that end with the unbroken run's file", same, least=_KILLS)


def scale(bench: Bench) -> None:
    rng, data, model = (
        random.Random(0),
        bench.scratch / "scale.txt",
        bench.scratch / "scale.seqling",
    )
    words = ["".join(rng.choices("abcdefghijklmnop", k=rng.randint(2, 7))) for _ in range(40_000)]
    for job, full, write in (
        ("pairs", 1_000_000, lambda size: _write_pairs(data, size)),
        ("chars", 50_000_000, lambda size: _write_text(data, size, words, " ", ".")),
        ("words", 50_000_000, lambda size: _write_text(data, size, words, " ", ".")),
    ):
        small, large = (
            seqling("train", job, write(n), "--dry-run").seconds for n in (full // 10, full)
        )
        bench.report(f"{job}: reading {full:,}, s", large)
        bench.report(f"{job}: that, over reading a tenth", large / small, most=13)
        run = seqling("train", job, data, "-o", model, "--time", f"{large + 25:.0f}")
        bench.report(f"{job}: peak memory in training, MB", run.megabytes, most=2000)
    _write_text(data, 10_000_000, [chr(0x4E00 + n) for n in range(6000)], "", "。")
    run = seqling("train", "chars", data, "-o", model, "--time", "10s")
    bench.report("10 MB of Chinese: peak memory in training, MB", run.megabytes, most=2000)


def limits(bench: Bench) -> None:
    def cap_memory() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)

    line, bomb = bench.scratch / "line.tsv", bench.scratch / "bomb.tsv.gz"
    line.write_text("a" * 10**7 + "\tb\n")
    bomb.write_bytes(gzip.compress(b"ab\tc\n" * 10**6) * 1000)
    for path, most in ((line, 2), (bomb, None)):
        output = bench.scratch / "never.seqling"
        run = seqling("train", "pairs", path, "-o", output, status=1, preexec_fn=cap_memory)
        assert "limit" in run.errors, run.errors
        bench.report(f"{path.name} refused under a 2 GB cap, s", run.seconds, most=most)


ROWS = {"kills": kills, "scale": scale, "limits": limits}
