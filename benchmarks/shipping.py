"""Measures the French model as an ONNX export, and behind the server."""

import json
import random
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import onnxruntime
import psutil

import seqling
from benchmarks.harness import SEQLING, Bench, run_seqling, seconds_of
from benchmarks.models import FRENCH, french_model
from seqling.ids import END
from seqling.jobs.base.model import runtime_of
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.text.vocabulary import Sequences

_MAX_SCORE_GAP = 1e-3
_CLIENTS = 8
_REQUESTS = 5000
# The number of words in a request, and the percentage of requests that have that many.
_REQUEST_SIZES = {1: 60, 2: 15, 5: 15, 20: 9, 200: 1}


def _best_outputs(model_path: Path, words: list[str]) -> list[dict]:
    """Return the best output that `seqling predict --json` gives for each word."""
    lines = run_seqling("predict", model_path, "--json", "--", *words).stdout.splitlines()
    return [json.loads(line)["outputs"][0] for line in lines]


def _batches(sources: list[Source], size: int) -> list[list[Source]]:
    return [sources[start : start + size] for start in range(0, len(sources), size)]


def _run_export(
    session: onnxruntime.InferenceSession, runtime: PairsRuntime, batch: list[Source]
) -> tuple[list[str], list[float]]:
    """Return the export's best answer to each source, and the log probabilities of the answers."""
    source_ids = Sequences.of(source.ids for source in batch).padded(
        np.arange(len(batch))
    )  # [S, B]
    ids, log_probs, _truncated = session.run(None, {"source": source_ids.T})
    texts = [
        runtime.codec.decode(best_ids[best_ids != END], source)
        for best_ids, source in zip(ids[:, 0], batch, strict=True)
    ]
    return texts, list(log_probs[:, 0])


def export(bench: Bench) -> None:
    """Compare an export's answers and speed with the model's, and measure what --int8 changes."""
    path = french_model(bench)
    export_path = bench.scratch / "french.onnx"
    run_seqling("export", path, "-o", export_path)
    session_options = onnxruntime.SessionOptions()
    session_options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(export_path, session_options)

    words = bench.sources(FRENCH, "test")
    runtime = runtime_of(seqling.load(path))
    sources = [runtime.codec.encode_source(word) for word in words]
    search = Search(runtime, PairSearch(nbest=5))  # With `nbest` it does not prune, like an export.
    expected_texts = [output["text"] for output in _best_outputs(path, words)]
    expected_log_probs = [
        hypotheses[0].log_prob for hypotheses in search.in_batches(sources, search.hypotheses)
    ]

    for size in (1, 3, 11):
        texts, log_probs = [], []
        for batch in _batches(sources, size):
            batch_texts, batch_log_probs = _run_export(session, runtime, batch)
            texts += batch_texts
            log_probs += batch_log_probs
        changed = sum(text != other for text, other in zip(texts, expected_texts, strict=True))
        bench.report(f"batches of {size}: other strings", changed, at_most=0)
        gap = np.abs(np.subtract(log_probs, expected_log_probs)).max()
        label = "  largest gap from the score that seqling's search finds"
        bench.report(label, gap, at_most=_MAX_SCORE_GAP)

    for size in (1, 50):
        batches = _batches(sources, size)
        export_seconds = sum(seconds_of(_run_export, session, runtime, batch) for batch in batches)
        search_seconds = sum(seconds_of(search.hypotheses, batch) for batch in batches)
        label = f"batches of {size}: the graph's time over seqling's search's"
        bench.report(label, export_seconds / search_seconds)

    _report_int8(bench, path, full_size=export_path.stat().st_size)


def _report_int8(bench: Bench, model_path: Path, full_size: int) -> None:
    int8_path = bench.scratch / "french-int8.onnx"
    flags = "--int8", "--check", bench.file(FRENCH, "test"), "--json"
    figures = run_seqling("export", model_path, "-o", int8_path, *flags).json
    bench.report("--int8, % of the size", 100 * int8_path.stat().st_size / full_size, at_most=35)
    bench.report("--int8, change in WER", abs(figures["wer"] - figures["model_wer"]), at_most=0.5)
    bench.report("--int8, % of answers changed", figures["answers_changed"])


@contextmanager
def _serving(model_path: Path) -> Iterator[tuple[str, psutil.Popen]]:
    """Run `seqling serve` on a free port, and yield its address and its process."""
    command = [*SEQLING, "serve", model_path, "--port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            _, _, after_at = process.stderr.readline().partition(" at ")
            yield after_at.split()[0], process
        finally:
            process.terminate()


def _is_same_output(output: dict, expected: dict) -> bool:
    score_gap = abs(output["log_prob"] - expected["log_prob"])
    return output["text"] == expected["text"] and score_gap < _MAX_SCORE_GAP


def server(bench: Bench) -> None:
    """Load the server from several clients. Check its answers, and that it leaks nothing."""
    path = french_model(bench)
    words = bench.sources(FRENCH, "test")
    expected = dict(zip(words, _best_outputs(path, words), strict=True))
    rng = random.Random(0)
    sizes = rng.choices(list(_REQUEST_SIZES), list(_REQUEST_SIZES.values()), k=_REQUESTS)
    requests = [rng.sample(words, size) for size in sizes]

    failures = 0
    megabytes, thread_counts = [], []
    with (
        _serving(path) as (url, process),
        httpx.Client(base_url=url, trust_env=False) as client,
        ThreadPoolExecutor(_CLIENTS) as pool,
    ):

        def is_answered_right(inputs: list[str]) -> bool:
            reply = client.post("predict", json={"inputs": inputs})
            return reply.is_success and all(
                _is_same_output(result["outputs"][0], expected[word])
                for word, result in zip(inputs, reply.json()["results"], strict=True)
            )

        started = time.perf_counter()
        for is_right in pool.map(is_answered_right, requests):
            if not is_right:
                failures += 1
            megabytes.append(process.memory_info().rss / 1e6)
            thread_counts.append(process.num_threads())
    bench.report("requests a second", len(requests) / (time.perf_counter() - started))
    bench.report("errors, or answers unlike the command's", failures, at_most=0)
    _report_growth(bench, "memory, MB", megabytes)
    _report_growth(bench, "threads", thread_counts)


def _report_growth(bench: Bench, name: str, readings: list[float]) -> None:
    """Report whether the readings, one for each request, are still growing in their last fifth."""
    peaks = [round(float(fifth.max())) for fifth in np.array_split(np.array(readings), 5)]
    print(f"  highest {name} in each 1,000 requests:", peaks)
    growth = peaks[-1] / max(peaks[:3])
    bench.report("  the last over the highest of the first three", growth, at_most=1.2)


ROWS = {"export": export, "server": server}
