"""Measures a keyboard for a language with little text and many word forms."""

import random
import re
from statistics import fmean

import numpy as np

import seqling
from benchmarks.harness import Bench, seconds_of, write_lines

_TURKISH = "keyboard-tr"
_SURE = 0.9
_LONG_LIST_WORDS = 200_000


def keyboard_tr(bench: Bench) -> None:
    """Measure the keystrokes saved and the false corrections, with and without the two flags."""
    word_list = bench.file(_TURKISH, "word-counts")
    lines = bench.lines(_TURKISH, "test")
    for tag, flags, target in [
        ("default", [], 24),
        ("public", ["--public"], 27.5),
        ("listed", ["--public", "--word-list", word_list], 31),
    ]:
        path, _ = bench.train("words", _TURKISH, "--time", "1m", *flags, tag=f"-{tag}")
        figures = bench.test_figures(path, _TURKISH)
        bench.report(f"{tag}: keystrokes saved", figures["keystroke_savings"], at_least=target)
        bench.report("  by the model's commonest words", figures["baseline_keystroke_savings"])
        corrected = _percent_surely_corrected(seqling.load(path), lines)
        bench.report(f"  % of right words with a correction at {_SURE}", corrected, at_most=1)


def _percent_surely_corrected(model: "seqling.WordsModel", lines: list[str]) -> float:
    typed = [line[: word.end()] for line in lines for word in re.finditer(r"\w+(?:'\w+)?", line)]
    return 100 * fmean(
        any(suggestion.correction and suggestion.probability >= _SURE for suggestion in bar)
        for bar in model.suggest(typed)
    )


def long_list(bench: Bench) -> None:
    """Time each keystroke of the test text, for a model with a very long word list."""
    words = [line.split()[0] for line in bench.lines(_TURKISH, "word-counts")]
    # Made-up words with real starts and endings have as many close neighbours as real ones.
    rng = random.Random(0)
    listed = dict.fromkeys(words)
    while len(listed) < _LONG_LIST_WORDS:
        listed[rng.choice(words) + rng.choice(words)[-rng.randint(2, 4) :]] = None
    word_list = write_lines(bench.scratch / "long-list.txt", listed)
    path, _ = bench.train("words", _TURKISH, "--word-list", word_list, tag="-long-list")

    model = seqling.load(path)
    bench.report("the first correction, s", seconds_of(model.suggest, "Bugün okulda"))
    lines = bench.lines(_TURKISH, "test")[:100]
    times = [
        seconds_of(model.suggest, line[:length]) for line in lines for length in range(len(line))
    ]
    bench.report("one suggestion, median, ms", 1000 * np.median(times))
    bench.report("one suggestion, 99th percentile, ms", 1000 * np.percentile(times, 99), at_most=5)


ROWS = {"keyboard-tr": keyboard_tr, "long-list": long_list}
