"""Runs the four recipes against their targets. Each leaves its loss plot beside its model."""

from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, run_seqling


def _model_path(bench: Bench, recipe: str) -> Path:
    return bench.scratch / f"recipe-{recipe}.seqling"


def _run_recipe(bench: Bench, recipe: str, *flags: object) -> dict[str, Any]:
    """Run a recipe, print its results and plot its losses. Return the summary of its run."""
    # Imported first, so that a missing package is noticed before the training and not after it.
    from matplotlib.figure import Figure

    path = _model_path(bench, recipe)
    summary = run_seqling("recipe", recipe, "-o", path, "--json", *flags).json
    print(" ", *summary["results"], f"{summary['seconds']:.0f} s", sep="\n  ")

    history = summary["history"]
    steps = [check["step"] for check in history]
    figure = Figure((5, 2.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(steps, [check["train_loss"] for check in history], "o-", label="training")
    if recipe != "next-word":  # That recipe's dev set is its training sentence.
        axes.plot(steps, [check["dev_loss"] for check in history], "s--", label="held out")
    axes.set(xlabel="step", ylabel="loss, nats a token", title=f"seqling recipe {recipe}", xlim=0)
    axes.set_yscale("log" if recipe in ("copy", "next-word") else "linear")
    axes.legend(frameon=False)
    figure.savefig(path.with_suffix(".png"), dpi=110)
    return summary


def copy(bench: Bench) -> None:
    """Measure how well the copy recipe copies fresh sequences."""
    dev = _run_recipe(bench, "copy")["dev"]
    bench.report("loss on fresh sequences", dev["loss"], at_most=0.08)
    bench.report("copied exactly, %", 100 - dev["wer"], at_least=85)


def next_word(bench: Bench) -> None:
    """Measure how well the next-word recipe memorises its sentence."""
    summary = _run_recipe(bench, "next-word")
    right_count, _, _ = summary["results"][0].partition(" of ")  # As in "26 of 26 right".
    bench.report("right of 26", int(right_count), at_least=26)
    bench.report("training loss", summary["train_loss"], at_most=0.001)


def couplets(bench: Bench) -> None:
    """Compare the couplets recipe with a unigram model and the default model, after two minutes."""
    dev_file = bench.file("couplets", "dev")
    data_flags = "--data", bench.file("couplets", "train"), "--dev", dev_file
    summary = _run_recipe(bench, "couplets", *data_flags, "--time", "2m")
    default_path, _ = bench.train("couplets", "couplets", "--time", "2m", tag="-2m")

    def dev_perplexity(path: Path) -> float:
        return run_seqling("evaluate", path, dev_file, "--beam", 1, "--json").json["perplexity"]

    bench.report(
        "dev perplexity of the recipe",
        dev_perplexity(_model_path(bench, "couplets")),
        at_most=summary["dev"]["unigram_perplexity"] / 2,
    )
    bench.report("dev perplexity of the default model", dev_perplexity(default_path))


def shakespeare(bench: Bench) -> None:
    """Measure the training loss of the shakespeare recipe."""
    summary = _run_recipe(bench, "shakespeare", "--data", bench.file("shakespeare", "train"))
    bench.report("training loss", summary["train_loss"], at_most=1.30)


ROWS = {
    "recipe-copy": copy,
    "recipe-next-word": next_word,
    "recipe-couplets": couplets,
    "recipe-shakespeare": shakespeare,
}
