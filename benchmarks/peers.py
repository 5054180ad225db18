"""Compares seqling with Phonetisaurus. Whole processes take turns, on the same data and cores."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median

from benchmarks.harness import Bench, Measurement, Pairs, run_seqling, write_lines
from benchmarks.models import FRENCH
from benchmarks.phonetisaurus_peer import predict_with_phonetisaurus, train_phonetisaurus
from seqling.text.units import composed

# Takes the path of a model and some words, and returns their pronunciations and a measurement.
Predict = Callable[[Path, list[str]], tuple[list[str], Measurement]]


def _predict_with_seqling(model_path: Path, words: list[str]) -> tuple[list[str], Measurement]:
    input_file = write_lines(model_path.with_name("words"), words)
    run = run_seqling("predict", model_path, "--input", input_file)
    return run.stdout.splitlines(), run


def _distinct_words(pairs: Pairs) -> list[str]:
    return list(dict.fromkeys(word for word, _ in pairs))


def _wer(predict: Predict, model_path: Path, test_pairs: Pairs) -> float:
    """Return the word error rate of either tool. Any of a word's pronunciations is right."""
    references = {(word, composed(phones)) for word, phones in test_pairs}
    words = _distinct_words(test_pairs)
    answers, _ = predict(model_path, words)
    return 100 * fmean(
        (word, composed(answer)) not in references
        for word, answer in zip(words, answers, strict=True)
    )


def _speedup(label: str, model_path: Path, peer_path: Path, words: list[str], turns: int) -> float:
    """Time both tools on the words, and return Phonetisaurus's median time over seqling's."""
    seqling_runs, peer_runs = [], []
    for _ in range(turns):
        _, run = _predict_with_seqling(model_path, words)
        seqling_runs.append(run)
        _, run = predict_with_phonetisaurus(peer_path, words)
        peer_runs.append(run)
    seconds = {}
    for tool, runs in (("seqling", seqling_runs), ("Phonetisaurus", peer_runs)):
        seconds[tool] = median(run.seconds for run in runs)
        print(f"  {label}, {tool}: {seconds[tool]:.3f} s, {runs[0].megabytes:.0f} MB")
    return seconds["Phonetisaurus"] / seconds["seqling"]


def _report_time_to_peer_wer(bench: Bench, dataset: str, seeds: int, max_ratio: float) -> Path:
    """Report how long seqling trains to reach Phonetisaurus's WER. Return the peer model's path.

    The budget rises by a third at a time, until seqling is as accurate or has become the slower.
    """
    test_pairs = bench.pairs(dataset, "test")
    peer_path = bench.model_path(dataset).with_suffix(".fst")
    peer_run = train_phonetisaurus(bench.pairs(dataset, "train"), peer_path)
    peer_wer = _wer(predict_with_phonetisaurus, peer_path, test_pairs)
    _print_training("Phonetisaurus", peer_wer, peer_run.seconds, peer_run.megabytes)

    budget = peer_run.seconds * max_ratio / 4
    while True:
        paths, runs = [], []
        for seed in range(seeds):
            flags = "--time", round(budget, 1), "--seed", seed
            path, run = bench.train("pairs", dataset, *flags, tag=f"-short-{seed}")
            paths.append(path)
            runs.append(run)
        wer = fmean(_wer(_predict_with_seqling, path, test_pairs) for path in paths)
        seconds = fmean(run.seconds for run in runs)
        _print_training(f"--time {budget:.1f}", wer, seconds, runs[0].megabytes)
        if wer <= peer_wer or seconds > peer_run.seconds:
            break
        budget *= 4 / 3
    label = "time to Phonetisaurus's WER, over its time"
    bench.report(label, seconds / peer_run.seconds, at_most=max_ratio)
    return peer_path


def _print_training(label: str, wer: float, seconds: float, megabytes: float) -> None:
    print(f"  {label}: WER {wer:.1f} after {seconds:.1f} s, in {megabytes:.0f} MB")


def french(bench: Bench) -> None:
    """Compare the tools on French: training time, and the time for 10,000 words and for one."""
    peer_path = _report_time_to_peer_wer(bench, FRENCH, seeds=3, max_ratio=0.75)
    test_pairs = bench.pairs(FRENCH, "test")
    words = [word for split in ("train", "dev", "test") for word in bench.sources(FRENCH, split)]

    path, run = bench.train("pairs", FRENCH, tag="-default")
    wer = _wer(_predict_with_seqling, path, test_pairs)
    print(f"  seqling, with no budget given: WER {wer:.1f} after {run.seconds:.1f} s")
    speedup = _speedup("10,000 words", path, peer_path, words, turns=7)
    bench.report("speed over Phonetisaurus's", speedup, at_least=1.25)
    speedup = _speedup("one word", path, peer_path, words[:1], turns=21)
    bench.report("time over Phonetisaurus's", 1 / speedup, at_most=1.1)

    path, _ = bench.train("pairs", FRENCH, "--ensemble", 1, tag="-single")
    wer = _wer(_predict_with_seqling, path, test_pairs)
    speedup = _speedup("10,000 words", path, peer_path, words, turns=7)
    bench.report(f"with --ensemble 1, at WER {wer:.1f}: speed over Phonetisaurus's", speedup)


def cmudict(bench: Bench) -> None:
    """Compare the tools on CMUdict: training time, and the time for the test words."""
    peer_path = _report_time_to_peer_wer(bench, "cmudict", seeds=1, max_ratio=0.25)
    test_pairs = bench.pairs("cmudict", "test")
    path = bench.reuse_or_train("pairs", "cmudict", "--time", "10m", tag="-10m-0")
    print(f"  seqling, --time 10m: WER {_wer(_predict_with_seqling, path, test_pairs):.1f}")
    speedup = _speedup("the test words", path, peer_path, _distinct_words(test_pairs), turns=3)
    bench.report("speed over Phonetisaurus's", speedup, at_least=1.5)


def peers(bench: Bench) -> None:
    """Compare the tools on French, and then on CMUdict."""
    french(bench)
    cmudict(bench)


ROWS = {"peers": peers, "peers-french": french}
