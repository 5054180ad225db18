"""seqling beside Phonetisaurus: whole processes, on the same data and cores, taking turns."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median

from benchmarks import peer_tools
from benchmarks.harness import Bench, Measured, seqling
from benchmarks.peer_tools import Pairs, answer_phonetisaurus
from seqling.text.units import composed

Answer = Callable[[Path, list[str]], tuple[list[str], Measured]]


def _answer_seqling(model: Path, words: list[str]) -> tuple[list[str], Measured]:
    asked = peer_tools.write_lines(model.with_name("asked"), words)
    run = seqling("predict", model, "--input", asked)
    return run.output.splitlines(), run


def _error(answer: Answer, model: Path, test: Pairs) -> float:
    """One scorer for both tools. Any of a word's pronunciations is right."""
    words, right = list(dict(test)), {(word, composed(phones)) for word, phones in test}
    answers = zip(words, map(composed, answer(model, words)[0]), strict=True)
    return 100 * fmean(own not in right for own in answers)


def _race(bench: Bench, what: str, ours: Path, theirs: Path, words: list[str], turns: int) -> float:
    """Give Phonetisaurus's median time over seqling's."""
    runs = [
        (_answer_seqling(ours, words)[1], answer_phonetisaurus(theirs, words)[1])
        for _ in range(turns)
    ]
    seconds = []
    for tool, own in zip(("seqling", "Phonetisaurus"), zip(*runs, strict=True), strict=True):
        seconds.append(median(run.seconds for run in own))
        print(f"  {what}, {tool}: {seconds[-1]:.3f} s, {own[0].megabytes:.0f} MB")
    return seconds[1] / seconds[0]


def _time_to_its_error(bench: Bench, name: str, seeds: int, most: float) -> Path:
    """Raise the budget by a third at a time, until seqling is as accurate."""
    test, theirs = bench.pairs(name, "test"), bench.scratch / f"{name.replace('/', '-')}.fst"
    run = peer_tools.train_phonetisaurus(bench.pairs(name, "train"), theirs)
    wanted = _error(answer_phonetisaurus, theirs, test)
    print(f"  Phonetisaurus: WER {wanted:.1f} after {run.seconds:.1f} s, in {run.megabytes:.0f} MB")
    budget = run.seconds * most / 4
    while True:
        runs = [
            bench.train(
                "pairs", name, "--time", round(budget, 1), "--seed", seed, tag=f"-short-{seed}"
            )
            for seed in range(seeds)
        ]
        error = fmean(_error(_answer_seqling, model, test) for model, _ in runs)
        seconds, megabytes = fmean(own.seconds for _, own in runs), runs[0][1].megabytes
        print(
            f"  --time {budget:.1f}: WER {error:.1f} after {seconds:.1f} s, in {megabytes:.0f} MB"
        )
        if error <= wanted or seconds > run.seconds:
            bench.report("time to its WER, over its time", seconds / run.seconds, most=most)
            return theirs
        budget *= 4 / 3


def french(bench: Bench) -> None:
    name = "g2p-2021/fre"
    theirs = _time_to_its_error(bench, name, seeds=3, most=0.75)
    ours, run = bench.train("pairs", name, tag="-default")
    error = _error(_answer_seqling, ours, bench.pairs(name, "test"))
    print(f"  seqling, with no budget given: WER {error:.1f} after {run.seconds:.1f} s")
    words = [word for split in ("train", "dev", "test") for word, _ in bench.pairs(name, split)]
    bench.report("speed over its", _race(bench, "10,000 words", ours, theirs, words, 7), least=1.25)
    bench.report(
        "time over its", 1 / _race(bench, "one word", ours, theirs, words[:1], 21), most=1.1
    )
    single = bench.train("pairs", name, "--ensemble", 1, tag="-single")[0]
    error = _error(_answer_seqling, single, bench.pairs(name, "test"))
    ratio = _race(bench, "10,000 words", single, theirs, words, 7)
    bench.report(f"with --ensemble 1, at WER {error:.1f}: speed over its", ratio)


def cmudict(bench: Bench) -> None:
    theirs, test = (
        _time_to_its_error(bench, "cmudict", seeds=1, most=0.25),
        bench.pairs("cmudict", "test"),
    )
    ours = bench.kept("pairs", "cmudict", "--time", "10m", tag="-10m-0")
    print(f"  seqling, --time 10m: WER {_error(_answer_seqling, ours, test):.1f}")
    ratio = _race(bench, "the test words", ours, theirs, list(dict(test)), 3)
    bench.report("speed over its", ratio, least=1.5)


def peers(bench: Bench) -> None:
    french(bench)
    cmudict(bench)


ROWS = {"peers": peers, "peers-french": french}
