"""Measures the time and memory of the pairs commands, also on a busy or an older machine."""

import subprocess
import sys
from statistics import fmean, median

from benchmarks.harness import SEQLING, Bench, run_command, run_seqling
from benchmarks.models import FRENCH


def french(bench: Bench) -> None:
    """Measure the cost of a one-minute training command, and the time to a first answer."""
    path, run = bench.train("pairs", FRENCH, "--time", "60s")
    bench.report("whole command, s", run.seconds, at_most=72)
    bench.report("peak memory, MB", run.megabytes, at_most=1000)

    predict_times, import_times = [], []
    for _ in range(15):
        predict_times.append(run_seqling("predict", path, "oiseau").seconds)
        import_times.append(run_command(sys.executable, "-c", "import onnxruntime").seconds)
    seconds = median(predict_times)
    bench.report("predict of one word, s", seconds)
    bench.report("that, over importing onnxruntime", seconds / median(import_times), at_most=3)


def laptop(bench: Bench) -> None:
    """Time the same 400 training steps alone, beside a busy process, and with AVX2 only."""
    path = bench.scratch / "laptop.seqling"
    command = *SEQLING, "train", "pairs", bench.file(FRENCH, "train"), "-o", path

    def training_seconds(*prefix: str) -> float:
        return run_command(*prefix, *command, "--steps", 400, "--json").json["seconds"]

    alone_before = training_seconds()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy_process:
        try:
            beside_busy = training_seconds()
        finally:
            busy_process.kill()
    avx2_only = training_seconds("env", "ONEDNN_MAX_CPU_ISA=AVX2", "ATEN_CPU_CAPABILITY=avx2")
    alone_after = training_seconds()
    alone = fmean([alone_before, alone_after])
    bench.report("slowdown beside one busy process", beside_busy / alone, at_most=2.5)
    bench.report("slowdown with AVX2 only", avx2_only / alone, at_most=2.5)


def processes(bench: Bench) -> None:
    """Time the same training steps on one thread, on two, and on two processes under torchrun."""
    path = bench.scratch / "processes.seqling"
    flags = "--steps", 200, "--hidden", 192, "--batch-size", 256, "--ensemble", 1, "--json"
    train = "-m", "seqling", "train", "pairs", bench.file("cmudict", "train"), "-o", path, *flags
    torchrun = "-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--nproc-per-node", 2

    def tokens_per_second(*launcher: object, threads: int) -> float:
        run = run_command(sys.executable, *launcher, *train, "--threads", threads)
        return run.json["tokens_per_second"]

    one_thread = tokens_per_second(threads=1)
    two_threads = tokens_per_second(threads=2)
    two_processes = tokens_per_second(*torchrun, threads=1)
    bench.report("two threads, speed over one", two_threads / one_thread)
    bench.report("two processes, speed over one", two_processes / one_thread)


ROWS = {"french": french, "laptop": laptop, "processes": processes}
