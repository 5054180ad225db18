"""Pairs: accuracy on published sets, with default settings and a fixed time."""

import random
import unicodedata
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

import seqling as library
from benchmarks.harness import Bench, seconds_of
from seqling.jobs.base.seq2seq.text import group_targets

_INFLECTED = [f"inflection/{own}" for own in ("german", "finnish", "turkish")]
_LEMMA_AND_TAGS = "--source-column", "1,3", "--target-column", 2


def _mean_error(
    bench: Bench, names: list[str], time: str, *flags: object, seeds: int = 1, split: str = "train"
) -> float:
    errors = []
    for name in names:
        for seed in range(seeds):
            own = "--time", time, "--seed", seed, *flags
            model, run = bench.train("pairs", name, *own, tag=f"-{time}-{seed}", split=split)
            errors.append(bench.test(model, name)["wer"])
            dev, steps = run.json["dev"]["wer"], run.json["steps"]
            what = f"{name}, seed {seed} ({steps:,} steps in {run.seconds:.0f} s, dev {dev:.1f})"
            bench.report(f"{what}: test WER", errors[-1])
            if len(names) == 1:
                bench.report("  confidence gap", _confidence_gap(bench, model, name), most=3)
    return fmean(errors)


def _confidence_gap(bench: Bench, path: Path, name: str) -> float:
    """Between mean confidence and accuracy, averaged over ten equal bands of confidence."""
    model = library.load(path)
    references = group_targets(bench.pairs(name, "test"))
    answers = model.predict(references)
    chances = np.array([own.outputs[0].confidence for own in answers])
    is_right = np.array([own in references[own.input] for own in answers])
    bands = np.array_split(np.argsort(chances), 10)
    return 100 * fmean(abs(chances[band].mean() - is_right[band].mean()) for band in bands)


def french_1m(bench: Bench) -> None:
    bench.report("mean test WER", _mean_error(bench, ["g2p-2021/fre"], "1m", seeds=3), most=7.8)


def languages(bench: Bench) -> None:
    names = [f"g2p-2020/{own}" for own in ("arm", "fre", "geo", "hun", "jpn", "kor", "rum", "vie")]
    bench.report("mean test WER", _mean_error(bench, names, "2m"), most=10.9)


def little_data(bench: Bench) -> None:
    names = [f"g2p-2021/{own}" for own in ("ita", "rum", "wel_sw")]
    bench.report("mean test WER", _mean_error(bench, names, "1m"), most=16)


def cmudict(bench: Bench) -> None:
    bench.report("test WER", _mean_error(bench, ["cmudict"], "10m"), most=20.5)


def _inflection(split: str, time: str, least: float, bench: Bench) -> None:
    error = _mean_error(bench, _INFLECTED, time, *_LEMMA_AND_TAGS, split=split)
    bench.report("mean test accuracy", 100 - error, least=least)


def hindi(bench: Bench) -> None:
    from wordfreq import get_frequency_dict

    path, _ = bench.train("pairs", "dakshina-hi", "--time", "90s", "--weight-column", 3)
    words = bench.scratch / "hindi-words.tsv"
    listed = get_frequency_dict("hi").items()
    words.write_text("".join(f"{word}\t{share}\n" for word, share in listed), encoding="utf-8")
    sources, targets = zip(*bench.pairs("dakshina-hi", "test"), strict=True)
    for what, prefer, least in (("rows right", None, 53), ("with --prefer", words, 60)):
        answers = library.load(path).predict(sources, prefer=prefer)
        bench.report(what, 100 * np.mean(np.array(answers) == targets), least=least)
    bench.report("confidence gap", _confidence_gap(bench, path, "dakshina-hi"), most=3)


def marks(bench: Bench) -> None:
    def bare(text: str) -> str:
        letters = unicodedata.normalize("NFD", text).translate({ord("đ"): "d", ord("Đ"): "D"})
        return "".join(own for own in letters if not unicodedata.combining(own))

    path, run = bench.train("pairs", "vietnamese-marks", "--time", "2m")
    sources, targets = zip(*bench.pairs("vietnamese-marks", "test"), strict=True)
    model = library.load(path)
    answers = model.predict(sources)
    bench.report("training, s", run.json["seconds"])
    changed = sum(bare(own) != bare(own.input) for own in answers)
    bench.report("lines with a changed letter", changed, most=0)
    words = zip(" ".join(answers).split(), " ".join(targets).split(), strict=True)
    bench.report("words right", 100 * fmean(got == wanted for got, wanted in words), least=82)
    short, long = (seconds_of(model.predict, " ".join(sources[:count])) for count in (80, 800))
    bench.report("one line ten times as long: time", long / short, most=15)


def long_inputs(bench: Bench) -> None:
    """Test words joined into one, 2 to 10 at a time, for both kinds of decoder."""
    name, rng = "g2p-2021/fre", random.Random(0)
    words = [word for word, _ in bench.pairs(name, "test")]
    inputs = ["".join(rng.sample(words, rng.randint(2, 10))) for _ in range(1000)]
    for attention in ("stepping", "monotonic"):
        flags = "--time", "15s", "--attention", attention
        model = library.load(bench.train("pairs", name, *flags, tag=attention)[0])
        both = zip(model.predict(inputs), model.predict(inputs, beam=1), strict=True)
        short = sum(len(own) < len(greedy) / 2 for own, greedy in both)
        bench.report(f"{attention}: answers under half as long as greedy's", short, most=0)


def multi30k(bench: Bench) -> None:
    model, _ = bench.train("pairs", "multi30k", "--time", "20m")
    figures = bench.test(model, "multi30k")
    bench.report("test BLEU, lower-cased", figures["bleu_lowercased"], least=30)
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
    "inflection-100": partial(_inflection, "train-100", "15s", 47),
    "inflection-1000": partial(_inflection, "train-1000", "1m", 87.5),
    "inflection": partial(_inflection, "train", "3m", 95.8),
    "multi30k": multi30k,
}
