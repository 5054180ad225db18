"""Characters and words: accuracy in three minutes, and the speed of answers."""

from statistics import median

import seqling
from benchmarks.harness import Bench, seconds_of
from benchmarks.harness import seqling as command
from seqling.modelfile.contents import Contents

_WORD_FIGURES = ("perplexity", "unknown_rate", "top1", "top3", "keystroke_savings")


def shakespeare(bench: Bench) -> None:
    path, _ = bench.train("chars", "shakespeare", "--time", "3m")
    bench.report("test loss", bench.test(path, "shakespeare")["loss"], most=1.45)
    print(seqling.load(path).generate("ROMEO:", length=300, temperature=0.8, seed=0))


def shakespeare_10m(bench: Bench) -> None:
    path, _ = bench.train("chars", "shakespeare", "--time", "10m", tag="-10m")
    bench.report("test loss", bench.test(path, "shakespeare")["loss"], most=1.40)


def generation(bench: Bench) -> None:
    if not (path := bench.scratch / "shakespeare.seqling").exists():
        shakespeare(bench)
    model, length = seqling.load(path), 2000
    both = [
        (seconds_of(model.generate, length=length), _torch_seconds(model.contents, length))
        for _ in range(5)
    ]
    ours, theirs = map(median, zip(*both, strict=True))
    bench.report("characters a second", length / ours)
    bench.report("times as fast as a torch step loop", theirs / ours, least=3)


def _torch_seconds(contents: Contents, length: int) -> float:
    """The usual loop: an nn.LSTM for each layer, a softmax and a multinomial draw."""
    import torch

    weights = {name: torch.tensor(weight) for name, weight in contents.members[0].items()}
    layers = []
    for number in range(contents.network.layers):
        input, hidden, bias = (weights[f"lstm.{number}.{p}"] for p in ("input", "hidden", "bias"))
        layers.append(torch.nn.LSTM(input.shape[1], hidden.shape[1]))
        layers[-1].load_state_dict(
            {
                "weight_ih_l0": input,
                "weight_hh_l0": hidden,
                "bias_ih_l0": bias,
                "bias_hh_l0": 0 * bias,
            }
        )

    @torch.inference_mode()
    def loop() -> None:
        token, states = torch.zeros(1, 1, dtype=torch.long), [None] * len(layers)
        for _ in range(length):
            x = weights["target.embedding"][token]
            for number, layer in enumerate(layers):
                y, states[number] = layer(x, states[number])
                x = x + y if number and contents.network.residual else y
            logits = torch.nn.functional.linear(
                x[0], weights["output.weight"], weights["output.bias"]
            )
            token = torch.multinomial(logits.softmax(dim=1), 1)

    times = []
    for threads in (1, 2):  # torch gets whichever suits it.
        torch.set_num_threads(threads)
        times.append(seconds_of(loop))
    return min(times)


def _words(bench: Bench, name: str, typed: list[str], *flags: str) -> None:
    path, run = bench.train("words", name, "--time", "1m", *flags, tag="".join(flags))
    figures, model = bench.test(path, name), seqling.load(path)
    print(" ", *flags, {key: round(figures[key], 2) for key in _WORD_FIGURES})
    bench.report("training tokens a second", run.json["tokens_per_second"])
    for text in typed:
        print(f"  {text}_", [suggestion.text for suggestion in model.suggest(text)])
    print(" ", *model.generate(count=3, temperature=0.8, seed=0), sep="\n  ")


def bidirectional(bench: Bench) -> None:
    for flag in ("--no-bidirectional", "--bidirectional"):
        _words(bench, "tatoeba/en", ["I don't want to "], flag)


def chinese(bench: Bench) -> None:
    _words(bench, "tatoeba/zh", ["我想", "他昨天去了", "你喜", "今天的天气"])


def wikitext(bench: Bench) -> None:
    _words(bench, "wikitext-2", ["The album was ", "He was born in ", "the United St"])


def names(bench: Bench) -> None:
    model, data = bench.scratch / "names.seqling", bench.file("names", "names")
    run = command("train", "chars", data, "-o", model, "--time", "30s", "--json")
    bench.report("held-out loss", run.json["dev"]["loss"])
    made = command("generate", model, "--count", 20, "--seed", 0)
    print(" ", *made.output.split(), "\n ", made.errors.strip())


ROWS = {
    row.__name__: row for row in (shakespeare, generation, bidirectional, chinese, wikitext, names)
} | {"shakespeare-10m": shakespeare_10m}
