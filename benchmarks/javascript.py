"""Compares the JavaScript package's answers with Python's, and times them in Chromium."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np

import seqling
from benchmarks import parity
from benchmarks.harness import Bench
from benchmarks.keyboard import holmes_sentences
from benchmarks.models import ENGLISH, FRENCH, couplets_model, english_model, french_model
from benchmarks.parity import Case
from seqling.jobs.couplets.characters import TRADITIONAL, convert_script

# Takes the path of an export and some cases, and returns each result with its milliseconds.
CaseRunner = Callable[[Path, list[Case]], list]

_INPUTS_PER_JOB = 1000


@contextmanager
def _chromium(bench: Bench, model_path: Path) -> Iterator[CaseRunner]:
    """Open a model's exported page in Chromium. Yield a function that runs any export there."""
    from playwright.sync_api import sync_playwright

    site = bench.scratch / "site"
    seqling.export(model_path, site, page=True)
    with parity.static_host(site) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(url)
        yield partial(parity.in_chromium, page, site, url)


def _inputs_by_model(bench: Bench) -> dict[Path, list[str]]:
    """Return a model of each job, with test inputs for it."""
    words = bench.sources(FRENCH, "test")
    phrases = [" ".join(words[start : start + 3]).capitalize() + "." for start in range(100)]
    uppers = bench.sources("couplets", "test")[:_INPUTS_PER_JOB]
    uppers[::4] = [convert_script(upper, TRADITIONAL) for upper in uppers[::4]]
    verses = [line for line in bench.sources("shakespeare", "test") if line]
    return {
        french_model(bench): words[: _INPUTS_PER_JOB - len(phrases)] + phrases,
        couplets_model(bench): uppers,
        english_model(bench): bench.sources(ENGLISH, "test")[:_INPUTS_PER_JOB],
        bench.reuse_or_train("chars", "shakespeare", "--time", "3m"): verses[:_INPUTS_PER_JOB],
    }


def javascript(bench: Bench) -> None:
    """Count the results that differ from Python's, in Node and in Chromium, and time Chromium."""
    inputs_by_model = _inputs_by_model(bench)
    with _chromium(bench, french_model(bench)) as in_chromium:
        for path, texts in inputs_by_model.items():
            _report_differences(bench, path, texts, in_chromium)
        _report_chromium_times(bench, in_chromium)


def _report_differences(
    bench: Bench, model_path: Path, texts: list[str], in_chromium: CaseRunner
) -> None:
    """Export a model beside its file, and report how the export's results differ from its own."""
    model = seqling.load(model_path)
    export = model_path.with_suffix(".onnx")
    seqling.export(model, export)
    cases = parity.cases_for(model, texts)
    expected = parity.in_python(model, cases, bench.scratch)
    for host, run_cases in (("Node", parity.in_node), ("Chromium", in_chromium)):
        differences = parity.differences(cases, expected, run_cases(export, cases))
        label = f"{model.job}, {len(cases):,} calls in {host}: other answers"
        bench.report(label, len(differences), at_most=0)
        for difference in differences[:3]:
            print("   ", difference)


def _report_chromium_times(bench: Bench, in_chromium: CaseRunner) -> None:
    """Time the exports that `_report_differences` wrote."""

    def milliseconds(model_path: Path, cases: list[Case]) -> list[float]:
        return [time for _result, time in in_chromium(model_path.with_suffix(".onnx"), cases)]

    words = [Case("predict", word, {}) for word in bench.sources(FRENCH, "test")]
    times = milliseconds(french_model(bench), words)
    bench.report("a French word in Chromium, mean ms", fmean(times), at_most=10)

    # Every keystroke of a novel, whose unknown words are all searched for typos.
    path = english_model(bench)
    keystrokes = [
        Case("suggest", sentence[:length], {})
        for sentence in holmes_sentences(seqling.load(path), bench)[100:140]
        for length in range(len(sentence))
    ]
    times = milliseconds(path, keystrokes)
    bench.report("a suggestion in Chromium, median ms", median(times))
    bench.report("  99th percentile", np.percentile(times, 99), at_most=10)


def small_words(bench: Bench) -> None:
    """Measure the size of the English model's int8 export, and the top-3 accuracy that it loses."""
    path = english_model(bench)
    export = bench.scratch / "int8.onnx"
    bench.report("--int8, MB", seqling.export(path, export, int8=True)["bytes"] / 1e6, at_most=3.5)

    cases, next_words = [], []
    for line in bench.sources(ENGLISH, "test"):
        for word in re.finditer(r"\w[\w']*", line):
            cases.append(Case("suggest", line[: word.start()], {}))
            next_words.append(word[0])

    def top3(bars: list[list[dict]]) -> float:
        return 100 * fmean(
            word.lower() in (suggestion["text"].lower() for suggestion in bar)
            for word, bar in zip(next_words, bars, strict=True)
        )

    model_top3 = top3(parity.in_python(seqling.load(path), cases, bench.scratch))
    int8_top3 = top3([bar for bar, _time in parity.in_node(export, cases)])
    label = f"top-3 lost, of the model's {model_top3:.2f}"
    bench.report(label, model_top3 - int8_top3, at_most=0.5)


ROWS = {"javascript": javascript, "small-words": small_words}
