"""The four recipes against their targets. Each leaves its loss plot beside its model."""

from typing import Any

from benchmarks.harness import Bench, seqling


def _run(bench: Bench, name: str, *flags: object) -> dict[str, Any]:
    from matplotlib.figure import Figure

    run = seqling(
        "recipe", name, "-o", bench.scratch / f"recipe-{name}.seqling", "--json", *flags
    ).json
    print(" ", *run["results"], f"{run['seconds']:.0f} s", sep="\n  ")
    figure = Figure((5, 2.8), layout="constrained")
    axes, steps = figure.subplots(), [check["step"] for check in run["history"]]
    axes.plot(steps, [check["train_loss"] for check in run["history"]], "o-", label="training")
    if name != "next-word":  # Its dev set is its training sentence.
        axes.plot(steps, [check["dev_loss"] for check in run["history"]], "s--", label="held out")
    axes.set(xlabel="step", ylabel="loss, nats a token", title=f"seqling recipe {name}", xlim=0)
    axes.set_yscale("log" if name in ("copy", "next-word") else "linear")
    axes.legend(frameon=False)
    figure.savefig(bench.scratch / f"recipe-{name}.png", dpi=110)
    return run


def copy(bench: Bench) -> None:
    dev = _run(bench, "copy")["dev"]
    bench.report("loss on fresh sequences", dev["loss"], most=0.08)
    bench.report("copied exactly, %", 100 - dev["wer"], least=85)


def next_word(bench: Bench) -> None:
    run = _run(bench, "next-word")
    bench.report("right of 26", int(run["results"][0].split()[0]), least=26)
    bench.report("training loss", run["train_loss"], most=0.001)


def couplets(bench: Bench) -> None:
    train, dev = bench.file("couplets", "train"), bench.file("couplets", "dev")
    run = _run(bench, "couplets", "--data", train, "--dev", dev, "--time", "2m")
    default, _ = bench.train("couplets", "couplets", "--time", "2m", tag="-2m")
    for name, model, most in (
        ("recipe", bench.scratch / "recipe-couplets.seqling", run["dev"]["unigram_perplexity"] / 2),
        ("default model", default, None),
    ):
        figures = seqling("evaluate", model, dev, "--beam", 1, "--json").json
        bench.report(f"dev perplexity of the {name}", figures["perplexity"], most=most)


def shakespeare(bench: Bench) -> None:
    run = _run(bench, "shakespeare", "--data", bench.file("shakespeare", "train"))
    bench.report("training loss", run["train_loss"], most=1.30)


ROWS = {
    "recipe-" + row.__name__.replace("_", "-"): row
    for row in (copy, next_word, couplets, shakespeare)
}
