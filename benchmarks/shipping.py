"""The French model as an export, and behind the server."""

import json
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import onnxruntime
import psutil

import seqling
from benchmarks.harness import SEQLING, Bench, seconds_of
from benchmarks.harness import seqling as command
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.search import Search
from seqling.jobs.table import runtime_of
from seqling.text.vocabulary import Sequences

_DATA = "g2p-2021/fre"


def _french(bench: Bench) -> tuple[Path, list[str], list[dict]]:
    """The model of the `french-1m` row, the test words, and the command's answers."""
    if not (model := bench.scratch / "g2p-2021-fre-1m-0.seqling").exists():
        bench.train("pairs", _DATA, "--time", "1m", tag="-1m-0")
    words = [word for word, _ in bench.pairs(_DATA, "test")]
    lines = command("predict", model, "--json", "--", *words).output.splitlines()
    return model, words, [json.loads(line) for line in lines]


def export(bench: Bench) -> None:
    path, words, expected = _french(bench)
    exported, small = bench.scratch / "french.onnx", bench.scratch / "french-int8.onnx"
    command("export", path, "-o", exported)
    runtime = runtime_of(seqling.load(path).contents)
    best = [line["outputs"][0] for line in expected]
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported, settings)
    sources = [runtime.codec.encode_source(word) for word in words]

    def run(batch: list[Source]) -> list[tuple[str, float]]:
        rows = Sequences.of(source.ids for source in batch).padded(np.arange(len(batch)))
        ids, log_probs, _ = session.run(None, {"source": rows.T})
        texts = (runtime.codec.decode(r[r > 0], s) for r, s in zip(ids[:, 0], batch, strict=True))
        return list(zip(texts, log_probs[:, 0], strict=True))

    search = Search(runtime, PairSearch(nbest=5))
    searched = search.in_batches(sources, search.hypotheses)
    for size in (1, 3, 11):
        found = [own for at in range(0, len(words), size) for own in run(sources[at : at + size])]
        both = list(zip(found, best, strict=True))
        bench.report(
            f"batches of {size}: other strings", sum(a[0] != b["text"] for a, b in both), most=0
        )
        gaps = (
            abs(own[1] - wanted[0].log_prob) for own, wanted in zip(found, searched, strict=True)
        )
        bench.report(
            "  largest gap from the score that seqling's search finds", max(gaps), most=1e-3
        )
    for size in (1, 50):
        batches = [sources[at : at + size] for at in range(0, len(words), size)]
        inside = sum(seconds_of(run, batch) for batch in batches)
        outside = sum(seconds_of(search.hypotheses, batch) for batch in batches)
        bench.report(
            f"batches of {size}: the graph's time over seqling's search's", inside / outside
        )

    test = bench.file(_DATA, "test")
    figures = command("export", path, "-o", small, "--int8", "--check", test, "--json").json
    bench.report(
        "--int8, % of the size", 100 * small.stat().st_size / exported.stat().st_size, most=35
    )
    bench.report("--int8, change in WER", abs(figures["wer"] - figures["model_wer"]), most=0.5)
    bench.report("--int8, % of answers changed", figures["answers_changed"])


def server(bench: Bench) -> None:
    path, words, expected = _french(bench)
    rng = random.Random(0)
    sizes = rng.choices((1, 2, 5, 20, 200), (60, 15, 15, 9, 1), k=5000)
    requests = [rng.sample(range(len(words)), size) for size in sizes]
    serving = [*SEQLING, "serve", path, "--port", "0"]
    with psutil.Popen(serving, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split(" at ")[1].split()[0]
            with (
                httpx.Client(base_url=url, trust_env=False) as client,
                ThreadPoolExecutor(8) as pool,
            ):

                def is_right(asked: list[int]) -> bool:
                    reply = client.post("predict", json={"inputs": [words[n] for n in asked]})
                    return reply.is_success and all(
                        _agree(found["outputs"][0], expected[n]["outputs"][0])
                        for n, found in zip(asked, reply.json()["results"], strict=True)
                    )

                started, failures, memory, threads = time.perf_counter(), 0, [], []
                for verdict in pool.map(is_right, requests):
                    failures += not verdict
                    memory.append(process.memory_info().rss / 1e6)
                    threads.append(process.num_threads())
        finally:
            process.terminate()
    bench.report("requests a second", len(requests) / (time.perf_counter() - started))
    bench.report("errors, or answers unlike the command's", failures, most=0)
    for name, series in (("memory, MB", memory), ("threads", threads)):
        peaks = [round(float(part.max())) for part in np.array_split(np.array(series), 5)]
        print(f"  highest {name} in each 1,000 requests:", peaks)
        bench.report(
            "  the last over the highest of the first three", peaks[-1] / max(peaks[:3]), most=1.2
        )


def _agree(one: dict, other: dict) -> bool:
    return one["text"] == other["text"] and abs(one["log_prob"] - other["log_prob"]) < 1e-3


ROWS = {"export": export, "server": server}
