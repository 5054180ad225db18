"""Measures the accuracy of pairs models on published data sets, after a fixed training time."""

import random
import unicodedata
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

import seqling
from benchmarks.harness import Bench, seconds_of, write_lines
from benchmarks.models import FRENCH
from seqling.jobs.base.seq2seq.text import group_targets

_CONFIDENCE_BINS = 10
_MAX_CONFIDENCE_GAP = 3


def _mean_test_wer(
    bench: Bench,
    datasets: list[str],
    time: str,
    *flags: object,
    seeds: int = 1,
    split: str = "train",
) -> float:
    """Train on each data set with each seed. Report every test WER, and return their mean."""
    wers = []
    for dataset in datasets:
        for seed in range(seeds):
            all_flags = "--time", time, "--seed", seed, *flags
            path, run = bench.train(
                "pairs", dataset, *all_flags, tag=f"-{time}-{seed}", split=split
            )
            wer = bench.test_figures(path, dataset)["wer"]
            wers.append(wer)
            summary = run.json
            training = (
                f"{summary['steps']:,} steps in {run.seconds:.0f} s, "
                f"dev {summary['dev']['wer']:.1f}"
            )
            bench.report(f"{dataset}, seed {seed} ({training}): test WER", wer)
            if len(datasets) == 1:
                gap = _confidence_gap(bench, path, dataset)
                bench.report("  confidence gap", gap, at_most=_MAX_CONFIDENCE_GAP)
    return fmean(wers)


def _confidence_gap(bench: Bench, model_path: Path, dataset: str) -> float:
    """Return the expected calibration error on the test set, in points, with bins of equal size."""
    references = group_targets(bench.pairs(dataset, "test"))
    answers = seqling.load(model_path).predict(references)
    confidences = np.array([answer.outputs[0].confidence for answer in answers])
    is_right = np.array([answer in references[answer.input] for answer in answers])
    bins = np.array_split(np.argsort(confidences), _CONFIDENCE_BINS)
    return 100 * fmean(abs(confidences[rows].mean() - is_right[rows].mean()) for rows in bins)


def french_1m(bench: Bench) -> None:
    """Measure the WER of French pronunciation after one minute, as a mean of three seeds."""
    bench.report("mean test WER", _mean_test_wer(bench, [FRENCH], "1m", seeds=3), at_most=7.8)


def languages(bench: Bench) -> None:
    """Measure the mean WER of pronunciation in eight languages, after two minutes each."""
    codes = "arm", "fre", "geo", "hun", "jpn", "kor", "rum", "vie"
    datasets = [f"g2p-2020/{code}" for code in codes]
    bench.report("mean test WER", _mean_test_wer(bench, datasets, "2m"), at_most=10.9)


def little_data(bench: Bench) -> None:
    """Measure the mean WER of pronunciation in three languages with 800 training words each."""
    datasets = [f"g2p-2021/{code}" for code in ("ita", "rum", "wel_sw")]
    bench.report("mean test WER", _mean_test_wer(bench, datasets, "1m"), at_most=16)


def cmudict(bench: Bench) -> None:
    """Measure the WER of English pronunciation after ten minutes."""
    bench.report("test WER", _mean_test_wer(bench, ["cmudict"], "10m"), at_most=20.5)


def inflection(bench: Bench, split: str, time: str, min_accuracy: float) -> None:
    """Measure the mean accuracy of inflection in three languages, from one size of training set."""
    datasets = [f"inflection/{language}" for language in ("german", "finnish", "turkish")]
    columns = "--source-column", "1,3", "--target-column", 2  # Lemma, inflected form, tags.
    wer = _mean_test_wer(bench, datasets, time, *columns, split=split)
    bench.report("mean test accuracy", 100 - wer, at_least=min_accuracy)


def hindi(bench: Bench) -> None:
    """Measure transliteration into Devanagari, with and without a list of preferred words."""
    from wordfreq import get_frequency_dict

    dataset = "dakshina-hi"
    path, _ = bench.train("pairs", dataset, "--time", "90s", "--weight-column", 3)
    word_list = write_lines(
        bench.scratch / "hindi-words.tsv",
        (f"{word}\t{frequency}" for word, frequency in get_frequency_dict("hi").items()),
    )
    sources, targets = zip(*bench.pairs(dataset, "test"), strict=True)

    def accuracy(prefer: Path | None) -> float:
        answers = seqling.load(path).predict(sources, prefer=prefer)
        return 100 * np.mean(np.array(answers) == targets)

    bench.report("rows right", accuracy(prefer=None), at_least=53)
    bench.report("with --prefer", accuracy(prefer=word_list), at_least=60)
    gap = _confidence_gap(bench, path, dataset)
    bench.report("confidence gap", gap, at_most=_MAX_CONFIDENCE_GAP)


def _without_marks(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", text).replace("đ", "d").replace("Đ", "D")
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def marks(bench: Bench) -> None:
    """Measure how well Vietnamese diacritics are restored, and the time that a long line takes."""
    path, run = bench.train("pairs", "vietnamese-marks", "--time", "2m")
    sources, targets = zip(*bench.pairs("vietnamese-marks", "test"), strict=True)
    model = seqling.load(path)
    answers = model.predict(sources)
    bench.report("training, s", run.json["seconds"])

    changed = sum(_without_marks(answer) != _without_marks(answer.input) for answer in answers)
    bench.report("lines with a changed letter", changed, at_most=0)
    word_pairs = zip(" ".join(answers).split(), " ".join(targets).split(), strict=True)
    accuracy = 100 * fmean(predicted == target for predicted, target in word_pairs)
    bench.report("words right", accuracy, at_least=82)

    short_seconds = seconds_of(model.predict, " ".join(sources[:80]))
    long_seconds = seconds_of(model.predict, " ".join(sources[:800]))
    bench.report("one line ten times as long: time", long_seconds / short_seconds, at_most=15)


def long_inputs(bench: Bench) -> None:
    """Count the answers that stop early, for inputs of 2 to 10 test words joined into one."""
    rng = random.Random(0)
    words = bench.sources(FRENCH, "test")
    inputs = ["".join(rng.sample(words, rng.randint(2, 10))) for _ in range(1000)]
    for attention in ("stepping", "monotonic"):
        flags = "--time", "15s", "--attention", attention
        path, _ = bench.train("pairs", FRENCH, *flags, tag=attention)
        model = seqling.load(path)
        answers = zip(model.predict(inputs), model.predict(inputs, beam=1), strict=True)
        too_short = sum(len(by_beam) < len(greedy) / 2 for by_beam, greedy in answers)
        bench.report(f"{attention}: answers under half as long as greedy's", too_short, at_most=0)


def multi30k(bench: Bench) -> None:
    """Measure the translation of German captions into English, after twenty minutes."""
    path, _ = bench.train("pairs", "multi30k", "--time", "20m")
    figures = bench.test_figures(path, "multi30k")
    bench.report("test BLEU, lower-cased", figures["bleu_lowercased"], at_least=30)
    bench.report("test BLEU", figures["bleu"])
    bench.report("test chrF", figures["chrf"])


ROWS = {
    "french-1m": french_1m,
    "languages": languages,
    "little-data": little_data,
    "cmudict": cmudict,
    "hindi": hindi,
    "marks": marks,
    "long-inputs": long_inputs,
    "inflection-100": partial(inflection, split="train-100", time="15s", min_accuracy=47),
    "inflection-1000": partial(inflection, split="train-1000", time="1m", min_accuracy=87.5),
    "inflection": partial(inflection, split="train", time="3m", min_accuracy=95.8),
    "multi30k": multi30k,
}
