"""Pairs: the cost of the command, and the time to a first answer."""

import subprocess
import sys
from statistics import fmean, median

from benchmarks.harness import Bench, measure, seqling


def french(bench: Bench) -> None:
    name = "g2p-2021/fre"
    model, run = bench.train("pairs", name, "--time", "60s")
    bench.report("whole command, s", run.seconds, most=72)
    bench.report("peak memory, MB", run.megabytes, most=1000)
    both = [
        (
            seqling("predict", model, "oiseau").seconds,
            measure(sys.executable, "-c", "import onnxruntime").seconds,
        )
        for _ in range(15)
    ]
    ours, bare = map(median, zip(*both, strict=True))
    bench.report("predict of one word, s", ours)
    bench.report("that, over importing onnxruntime", ours / bare, most=3)


def laptop(bench: Bench) -> None:
    """The same 400 steps: alone, beside a busy process, and with AVX2 only."""
    model, data = bench.scratch / "laptop.seqling", bench.file("g2p-2021/fre", "train")

    def seconds(*prefix: str) -> float:
        command = (sys.executable, "-m", "seqling", "train", "pairs", data, "-o", model)
        return measure(*prefix, *command, "--steps", 400, "--json").json["seconds"]

    before = seconds()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = seconds()
        finally:
            busy.kill()
    narrow = seconds("env", "ONEDNN_MAX_CPU_ISA=AVX2", "ATEN_CPU_CAPABILITY=avx2")
    alone = fmean([before, seconds()])
    bench.report("slowdown beside one busy process", beside / alone, most=2.5)
    bench.report("slowdown with AVX2 only", narrow / alone, most=2.5)


def processes(bench: Bench) -> None:
    """The same steps of one network: on two threads, and on two processes under torchrun."""
    model, data = bench.scratch / "processes.seqling", bench.file("cmudict", "train")
    flags = "--steps", 200, "--hidden", 192, "--batch-size", 256, "--ensemble", 1, "--json"
    command = "-m", "seqling", "train", "pairs", data, "-o", model, *flags
    launcher = "-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--nproc-per-node", 2
    one, two, both = (
        measure(sys.executable, *prefix, *command, "--threads", threads).json["tokens_per_second"]
        for prefix, threads in (((), 1), ((), 2), (launcher, 1))
    )
    bench.report("two threads, speed over one", two / one)
    bench.report("two processes, speed over one", both / one)


ROWS = {"french": french, "laptop": laptop, "processes": processes}
