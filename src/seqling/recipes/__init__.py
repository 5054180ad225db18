"""Four tutorial experiments. Each is a TOML file of ordinary options, its data, and its report."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Any

import numpy as np

from seqling.jobs.base.model import Model

if TYPE_CHECKING:
    from seqling.jobs.chars.model import CharsModel
    from seqling.jobs.words.model import WordsModel

LOREM = (
    "Lorem ipsum dolor sit amet consectetur adipisicing elit sed do eiusmod tempor incididunt ut "
    "labore et dolore magna aliqua Ut enim ad minim veniam quis nostrud exercitation"
)
_COPY_SEQUENCES = 6001 * 10  # Steps times batch size: no sequence is drawn for two batches.


@dataclass(frozen=True)
class Recipe:
    name: str
    job: str
    tutorial: str
    results: Callable[[Any], list[str]]  # Takes a model of the recipe's job.
    make_data: Callable[[], tuple[Any, Any]] | None = None  # Gives the training and dev data.

    @property
    def config(self) -> Traversable:
        return files(__name__) / f"{self.name}.toml"


def _copy_data() -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 9, _COPY_SEQUENCES + 1000)
    texts = [" ".join(map(str, rng.integers(1, 9, length))) for length in lengths]
    pairs = [(text, text) for text in texts]
    return pairs[:_COPY_SEQUENCES], pairs[_COPY_SEQUENCES:]


def _copy_results(model: Model) -> list[str]:
    dev = model.training["dev"]
    return [
        f"training loss {model.training['train_loss']:.4f}",
        f"on fresh sequences, loss {dev['loss']:.4f} and {100 - dev['wer']:.1f}% copied exactly",
    ]


def _next_word_results(model: "WordsModel") -> list[str]:
    words = list(re.finditer(r"\w+", LOREM))[1:]
    right = sum(model.suggest(LOREM[: word.start()], 1)[0].text == word[0] for word in words)
    return [
        f"{right} of {len(words)} right; training loss {model.training['train_loss']:.5f}",
        "this is memorising: the test is the training sentence, and nothing is held out",
    ]


def _couplets_results(model: Model) -> list[str]:
    dev = model.training["dev"]
    return [
        f"dev perplexity {dev['perplexity']:.1f}; character counts alone (a unigram model) give "
        f"{dev['unigram_perplexity']:.1f}"
    ]


def _shakespeare_results(model: "CharsModel") -> list[str]:
    run = model.training
    return [
        f"training loss {run['train_loss']:.3f}; held-out loss {run['dev']['loss']:.3f}",
        "a sample:\n" + model.generate("we ", length=200, seed=0),
    ]


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("copy", "pairs", "last batch's loss 0.0375", _copy_results, _copy_data),
        Recipe(
            "next-word",
            "words",
            "26 of 26 right; training loss 0.00005",
            _next_word_results,
            lambda: ([LOREM], [LOREM]),
        ),
        Recipe("couplets", "couplets", "no result given", _couplets_results),
        Recipe("shakespeare", "chars", "training loss about 1.27", _shakespeare_results),
    )
}
