"""Pairs: accuracy on published sets, with default settings and a fixed time."""

from statistics import fmean

from benchmarks.harness import Bench


def _mean_error(bench: Bench, names: list[str], time: str, *flags: object, seeds: int = 1) -> float:
    errors = []
    for name in names:
        for seed in range(seeds):
            own = "--time", time, "--seed", seed, *flags
            model, run = bench.train("pairs", name, *own, tag=f"-{time}-{seed}")
            errors.append(bench.test(model, name)["wer"])
            dev, steps = run.json["dev"]["wer"], run.json["steps"]
            bench.report(
                f"{name}, seed {seed} ({steps:,} steps, dev {dev:.1f}): test WER", errors[-1]
            )
    return fmean(errors)


def french_2m(bench: Bench) -> None:
    bench.report("mean test WER", _mean_error(bench, ["g2p-2021/fre"], "2m", seeds=3), most=8.5)


def languages(bench: Bench) -> None:
    names = [f"g2p-2020/{own}" for own in ("arm", "fre", "geo", "hun", "jpn", "kor", "rum", "vie")]
    bench.report("mean test WER", _mean_error(bench, names, "2m"), most=11.5)


def little_data(bench: Bench) -> None:
    names = [f"g2p-2021/{own}" for own in ("ita", "rum", "wel_sw")]
    bench.report("mean test WER", _mean_error(bench, names, "1m"), most=16)


def cmudict(bench: Bench) -> None:
    bench.report("test WER", _mean_error(bench, ["cmudict"], "10m"), most=24.4)


def inflection(bench: Bench) -> None:
    names = [f"inflection/{own}" for own in ("german", "finnish", "turkish")]
    error = _mean_error(bench, names, "3m", "--source-column", "1,3", "--target-column", 2)
    bench.report("mean test accuracy", 100 - error, least=94)


def multi30k(bench: Bench) -> None:
    model, _ = bench.train("pairs", "multi30k", "--time", "20m")
    figures = bench.test(model, "multi30k")
    bench.report("test BLEU, lower-cased", figures["bleu_lowercased"], least=30)
    bench.report("test BLEU", figures["bleu"])
    bench.report("test chrF", figures["chrf"])


ROWS = {
    "french-2m": french_2m,
    "languages": languages,
    "little-data": little_data,
    "cmudict": cmudict,
    "inflection": inflection,
    "multi30k": multi30k,
}
