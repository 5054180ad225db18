"""Measures chars and words models: their accuracy after a fixed time, and generation speed."""

from statistics import median
from typing import TYPE_CHECKING, Any

import seqling
from benchmarks.harness import Bench, run_seqling, seconds_of
from benchmarks.models import ENGLISH
from seqling.modelfile.contents import Contents

if TYPE_CHECKING:
    import torch


def shakespeare(bench: Bench) -> None:
    """Measure a chars model's test loss after three minutes, and print a sample."""
    path, _ = bench.train("chars", "shakespeare", "--time", "3m")
    bench.report("test loss", bench.test_figures(path, "shakespeare")["loss"], at_most=1.45)
    print(seqling.load(path).generate("ROMEO:", length=300, temperature=0.8, seed=0))


def shakespeare_10m(bench: Bench) -> None:
    """Measure a chars model's test loss after ten minutes."""
    path, _ = bench.train("chars", "shakespeare", "--time", "10m", tag="-10m")
    bench.report("test loss", bench.test_figures(path, "shakespeare")["loss"], at_most=1.40)


def generation(bench: Bench) -> None:
    """Compare the speed of `generate` with that of a plain torch loop over the same weights."""
    path = bench.model_path("shakespeare")
    if not path.exists():
        shakespeare(bench)
    model = seqling.load(path)
    length = 2000
    seqling_times, torch_times = [], []
    for _ in range(5):
        seqling_times.append(seconds_of(model.generate, length=length))
        torch_times.append(_torch_loop_seconds(model.contents, length))
    seconds = median(seqling_times)
    bench.report("characters a second", length / seconds)
    bench.report("times as fast as a torch step loop", median(torch_times) / seconds, at_least=3)


def _torch_loop_seconds(contents: Contents, length: int) -> float:
    """Time the usual sampling loop: an nn.LSTM for each layer, a softmax and a multinomial draw."""
    import torch

    weights = {name: torch.tensor(weight) for name, weight in contents.members[0].items()}
    lstms = [_torch_lstm(weights, layer) for layer in range(contents.network.layers)]

    @torch.inference_mode()
    def generate() -> None:
        token = torch.zeros(1, 1, dtype=torch.long)
        states = [None] * len(lstms)
        for _ in range(length):
            features = weights["target.embedding"][token]
            for layer, lstm in enumerate(lstms):
                output, states[layer] = lstm(features, states[layer])
                features = features + output if layer > 0 and contents.network.residual else output
            logits = torch.nn.functional.linear(
                features[0], weights["output.weight"], weights["output.bias"]
            )
            token = torch.multinomial(logits.softmax(dim=1), 1)

    times = []
    for threads in (1, 2):  # torch gets whichever suits it.
        torch.set_num_threads(threads)
        times.append(seconds_of(generate))
    return min(times)


def _torch_lstm(weights: dict[str, "torch.Tensor"], layer: int) -> "torch.nn.LSTM":
    """Return an nn.LSTM with the weights of one of a model's layers."""
    import torch

    input_weight = weights[f"lstm.{layer}.input"]
    hidden_weight = weights[f"lstm.{layer}.hidden"]
    bias = weights[f"lstm.{layer}.bias"]
    lstm = torch.nn.LSTM(input_weight.shape[1], hidden_weight.shape[1])
    lstm.load_state_dict(
        {
            "weight_ih_l0": input_weight,
            "weight_hh_l0": hidden_weight,
            "bias_ih_l0": bias,
            "bias_hh_l0": torch.zeros_like(bias),  # The model file holds the sum of the two.
        }
    )
    return lstm


def word_figures(figures: dict[str, Any]) -> dict[str, float]:
    """Return the main figures of a words model's `evaluate`, rounded for printing."""
    shown = "perplexity", "unknown_rate", "top1", "top3", "keystroke_savings"
    return {name: round(figures[name], 2) for name in shown}


def _show_words_model(bench: Bench, dataset: str, prompts: list[str], *flags: str) -> None:
    """Train a words model for a minute. Print its figures, its suggestions and some samples."""
    path, run = bench.train("words", dataset, "--time", "1m", *flags, tag="".join(flags))
    print(" ", *flags, word_figures(bench.test_figures(path, dataset)))
    bench.report("training tokens a second", run.json["tokens_per_second"])
    model = seqling.load(path)
    for prompt in prompts:
        print(f"  {prompt}_", [suggestion.text for suggestion in model.suggest(prompt)])
    print(" ", *model.generate(count=3, temperature=0.8, seed=0), sep="\n  ")


def bidirectional(bench: Bench) -> None:
    """Compare English words models with and without --bidirectional."""
    for flag in ("--no-bidirectional", "--bidirectional"):
        _show_words_model(bench, ENGLISH, ["I don't want to "], flag)


def chinese(bench: Bench) -> None:
    """Measure a words model of Chinese sentences."""
    _show_words_model(bench, "tatoeba/zh", ["我想", "他昨天去了", "你喜", "今天的天气"])


def wikitext(bench: Bench) -> None:
    """Measure a words model of WikiText-2."""
    _show_words_model(bench, "wikitext-2", ["The album was ", "He was born in ", "the United St"])


def names(bench: Bench) -> None:
    """Measure the held-out loss of a chars model of first names, and print some new names."""
    path = bench.scratch / "names.seqling"
    data = bench.file("names", "names")
    training = run_seqling("train", "chars", data, "-o", path, "--time", "30s", "--json")
    bench.report("held-out loss", training.json["dev"]["loss"])
    samples = run_seqling("generate", path, "--count", 20, "--seed", 0)
    print(" ", *samples.stdout.split(), "\n ", samples.stderr.strip())


ROWS = {
    "shakespeare": shakespeare,
    "generation": generation,
    "bidirectional": bidirectional,
    "chinese": chinese,
    "wikitext": wikitext,
    "names": names,
    "shakespeare-10m": shakespeare_10m,
}
