"""seqling beside OpenNMT-py and Phonetisaurus on French pronunciation: same data, cores and run."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median

from benchmarks import peer_tools
from benchmarks.harness import Bench, Measured, seqling
from benchmarks.peer_tools import Pairs, Trained
from seqling.text.units import composed

_DATA = "g2p-2021/fre"
_PEER_SECONDS = (15, 30, 60, 120, 150, 180)
_HEADLINE_SECONDS = 15
_SEEDS_FOR_SECONDS = {4: 1, 8: 1, _HEADLINE_SECONDS: 3, 30: 1, 60: 1}
Answer = Callable[[Path, list[str]], tuple[list[str], Measured]]
Curve = list[tuple[float, float]]  # Seconds of training, and test WER.


def _answer_seqling(model: Path, words: list[str]) -> tuple[list[str], Measured]:
    asked = peer_tools.write_lines(model.with_name("asked"), words)
    run = seqling("predict", model, "--input", asked, "--beam", 5)
    return run.output.splitlines(), run


def _errors(answer: Answer, model: Path, *sets: Pairs) -> list[float]:
    """One scorer for every tool."""
    answers = iter(answer(model, [word for pairs in sets for word, _ in pairs])[0])
    return [
        100 * fmean(composed(next(answers)) != composed(phones) for _, phones in pairs)
        for pairs in sets
    ]


def _report_costs(bench: Bench, tool: str, answer: Answer, own: Trained, words: list[str]) -> float:
    start_up = median(answer(own.model, words[:1])[1].seconds for _ in range(3))
    bulk = answer(own.model, words)[1]
    speed = len(words) / (bulk.seconds - start_up)
    for what, value in {
        "answers a second": speed,
        "one word, whole process, s": start_up,
        "peak memory training, MB": own.megabytes,
        "peak memory answering, MB": bulk.megabytes,
        "model file, MB": own.model.stat().st_size / 1e6,
    }.items():
        bench.report(f"{tool}: {what}", value)
    return speed


def _opennmt_curve(saved: list[Trained], dev: Pairs, test: Pairs) -> Curve:
    """At each time, the test error of the checkpoint that has done best on dev so far."""
    curve, errors = [], []
    for seconds in _PEER_SECONDS:
        own = next(checkpoint for checkpoint in saved if checkpoint.seconds >= seconds)
        errors.append(_errors(peer_tools.answer_opennmt, own.model, dev, test))
        curve.append((own.seconds, min(errors, key=lambda both: both[0])[1]))
    return curve


def peers(bench: Bench) -> None:
    train, dev, test = (bench.pairs(_DATA, split) for split in ("train", "dev", "test"))
    words = [word for word, _ in train + dev + test]
    curves: dict[str, Curve] = {"seqling": []}
    with tempfile.TemporaryDirectory() as scratch:
        counted = peer_tools.train_phonetisaurus(train, Path(scratch))
        [error] = _errors(peer_tools.answer_phonetisaurus, counted.model, test)
        curves["Phonetisaurus"] = [(counted.seconds, error)]
        _report_costs(bench, "Phonetisaurus", peer_tools.answer_phonetisaurus, counted, words)

        saved = peer_tools.train_opennmt(train, Path(scratch), _PEER_SECONDS[-1])
        curves["OpenNMT-py"] = _opennmt_curve(saved, dev, test)
        last = Trained(saved[-1].model, saved[-1].seconds, max(own.megabytes for own in saved))
        theirs = _report_costs(bench, "OpenNMT-py", peer_tools.answer_opennmt, last, words)

    for seconds, seeds in _SEEDS_FOR_SECONDS.items():
        runs = [
            bench.train(
                "pairs", _DATA, "--time", seconds, "--seed", seed, tag=f"-{seconds}s-{seed}"
            )
            for seed in range(seeds)
        ]
        errors = [_errors(_answer_seqling, model, test)[0] for model, _ in runs]
        curves["seqling"].append((fmean(run.json["seconds"] for _, run in runs), fmean(errors)))
        if seconds == _HEADLINE_SECONDS:
            print("  seqling: test WER of each seed:", [round(error, 2) for error in errors])
            bench.report("their mean", fmean(errors), most=curves["OpenNMT-py"][-1][1])
        if seconds >= _HEADLINE_SECONDS and seconds != 30:
            own = Trained(runs[0][0], seconds, runs[0][1].megabytes)
            ours = _report_costs(bench, f"seqling after {seconds} s", _answer_seqling, own, words)
            bench.report("answers a second, over OpenNMT-py's", ours / theirs, least=2)
    for tool, curve in curves.items():
        print(f"  {tool}: test WER", ", ".join(f"{wer:.1f} at {at:.0f} s" for at, wer in curve))
    plot(curves, bench.scratch / "peers.png")


def plot(curves: dict[str, Curve], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for (tool, curve), marker in zip(curves.items(), "oDs", strict=True):
        axes.plot(*zip(*curve, strict=True), marker=marker, label=tool)
    axes.set(xscale="log", yscale="log", title="French pronunciation, 8,000 training words")
    axes.set(xlabel="seconds of training", ylabel="test words wrong, %")
    for axis, ticks in (
        (axes.xaxis, (4, 8, 15, 30, 60, 120, 180)),
        (axes.yaxis, (8, 10, 15, 20, 30, 50, 70)),
    ):
        axis.set_ticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)


ROWS = {"peers": peers}
