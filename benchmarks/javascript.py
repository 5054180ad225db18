"""The JavaScript package beside Python, and its speed in Chromium."""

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
from seqling.jobs.couplets.characters import TRADITIONAL, converted
from seqling.reading.lines import read_lines

_INPUTS = 1000


@contextmanager
def _chromium(bench: Bench, model: Path) -> Iterator[Callable]:
    from playwright.sync_api import sync_playwright

    seqling.export(model, site := bench.scratch / "site", page=True)
    with parity.static_host(site) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        yield partial(parity.in_chromium, page, site, url)


def _column(bench: Bench, name: str, split: str) -> list[str]:
    return [line.partition("\t")[0] for line in read_lines(bench.file(name, split))[0]]


def javascript(bench: Bench) -> None:
    french, english = _column(bench, "g2p-2021/fre", "test"), _column(bench, "tatoeba/en", "test")
    phrases = [" ".join(french[at : at + 3]).capitalize() + "." for at in range(100)]
    uppers = _column(bench, "couplets", "test")[:_INPUTS]
    uppers[::4] = [converted(own, TRADITIONAL) for own in uppers[::4]]
    pairs = bench.kept("pairs", "g2p-2021/fre", "--time", "1m", tag="-1m-0")
    words = bench.kept("words", "tatoeba/en", "--time", "3m")
    jobs = {
        pairs: french[: _INPUTS - len(phrases)] + phrases,
        bench.kept("couplets", "couplets", "--time", "10m"): uppers,
        words: english[:_INPUTS],
        bench.kept("chars", "shakespeare", "--time", "3m"): [
            *filter(None, _column(bench, "shakespeare", "test"))
        ][:_INPUTS],
    }
    with _chromium(bench, pairs) as in_chromium:
        for path, texts in jobs.items():
            model, export = seqling.load(path), path.with_suffix(".onnx")
            seqling.export(model, export)
            cases = parity.cases_for(model, texts)
            expected = parity.in_python(model, cases, bench.scratch)
            for name, answer in (("Node", parity.in_node), ("Chromium", in_chromium)):
                wrong = parity.differences(cases, expected, answer(export, cases))
                bench.report(
                    f"{model.job}, {len(cases):,} calls in {name}: other answers",
                    len(wrong),
                    most=0,
                )
                for difference in wrong[:3]:
                    print("   ", difference)

        times = [
            ms
            for _, ms in in_chromium(
                pairs.with_suffix(".onnx"), [("predict", own, {}) for own in french]
            )
        ]
        bench.report("a French word in Chromium, mean ms", fmean(times), most=10)
        # Every keystroke of a novel, whose unknown words are all searched for typos.
        novel = holmes_sentences(seqling.load(words), bench)[100:140]
        typed = [("suggest", own[:length], {}) for own in novel for length in range(len(own))]
        times = [ms for _, ms in in_chromium(words.with_suffix(".onnx"), typed)]
        bench.report("a suggestion in Chromium, median ms", median(times))
        bench.report("  99th percentile", np.percentile(times, 99), most=10)


def small_words(bench: Bench) -> None:
    path, export = bench.kept("words", "tatoeba/en", "--time", "3m"), bench.scratch / "int8.onnx"
    bench.report("--int8, MB", seqling.export(path, export, int8=True)["bytes"] / 1e6, most=3.5)
    lines = _column(bench, "tatoeba/en", "test")
    words = [
        (line[: own.start()], own[0]) for line in lines for own in re.finditer(r"\w[\w']*", line)
    ]
    cases = [("suggest", before, {}) for before, _ in words]
    full = parity.in_python(seqling.load(path), cases, bench.scratch)
    top3 = [
        100
        * fmean(
            word.lower() in (own["text"].lower() for own in bar)
            for (_, word), bar in zip(words, bars, strict=True)
        )
        for bars in (full, [bar for bar, _ in parity.in_node(export, cases)])
    ]
    bench.report(f"top-3 lost, of the model's {top3[0]:.2f}", top3[0] - top3[1], most=0.5)


ROWS = {"javascript": javascript, "small-words": small_words}
