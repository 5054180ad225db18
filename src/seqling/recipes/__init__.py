"""Defines four tutorial experiments, each with a TOML file of ordinary options."""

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
# The steps times the batch size of copy.toml, so that no sequence is drawn for two batches.
_COPY_TRAINING_SEQUENCES = 6001 * 10
_COPY_DEV_SEQUENCES = 1000


@dataclass(frozen=True)
class Recipe:
    """One tutorial's experiment."""

    name: str
    job: str
    tutorial_result: str  # What the tutorial itself reports.
    results: Callable[[Any], list[str]]  # Describes the trained model, in lines to print.
    # Returns the training data and the dev data. Without it, the user gives the data.
    make_data: Callable[[], tuple[Any, Any]] | None = None

    @property
    def config(self) -> Traversable:
        """The TOML file of the recipe's options."""
        return files(__name__) / f"{self.name}.toml"


def _copy_data() -> tuple[Any, Any]:
    """Return random sequences of 3 to 8 digits from 1 to 8, each paired with itself."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 9, _COPY_TRAINING_SEQUENCES + _COPY_DEV_SEQUENCES)
    texts = [" ".join(map(str, rng.integers(1, 9, length))) for length in lengths]
    pairs = [(text, text) for text in texts]
    return pairs[:_COPY_TRAINING_SEQUENCES], pairs[_COPY_TRAINING_SEQUENCES:]


def _copy_results(model: Model) -> list[str]:
    dev = model.training["dev"]
    return [
        f"training loss {model.training['train_loss']:.4f}",
        f"on fresh sequences, loss {dev['loss']:.4f} and {100 - dev['wer']:.1f}% copied exactly",
    ]


def _next_word_data() -> tuple[Any, Any]:
    return [LOREM], [LOREM]


def _next_word_results(model: "WordsModel") -> list[str]:
    words = list(re.finditer(r"\w+", LOREM))[1:]  # The tutorial does not predict the first word.
    right_count = 0
    for word in words:
        best = model.suggest(LOREM[: word.start()], n=1)[0]
        if best.text == word.group():
            right_count += 1
    return [
        f"{right_count} of {len(words)} right; training loss {model.training['train_loss']:.5f}",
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
            _next_word_data,
        ),
        Recipe("couplets", "couplets", "no result given", _couplets_results),
        Recipe("shakespeare", "chars", "training loss about 1.27", _shakespeare_results),
    )
}
