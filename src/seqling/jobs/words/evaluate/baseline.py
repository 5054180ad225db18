"""Defines the simple keyboard that a model has to beat."""

import logging
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from seqling.jobs.words.open_vocabulary.weighted import starting_with
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.tokenizer import can_be_suggested
from seqling.results import Figures

log = logging.getLogger(__name__)


class PrefixBaseline:
    """Offers the commonest words that start with what has been typed.

    It has the model's words. Only `train` can add `text_words`, which are all those of the training
    text, commonest first: a model does not keep the rare ones.
    """

    def __init__(
        self, runtime: WordsRuntime, bar_size: int, text_words: Iterable[str] = ()
    ) -> None:
        self._lower = runtime.text.casing.lower
        self._bar_size = bar_size
        # The vocabulary runs from common words to rare ones, and listed words come after it.
        listed = runtime.open_vocabulary.listed_probs
        words = [*runtime.vocabulary.symbols, *text_words]
        known = map(self._lower, filter(can_be_suggested, words))
        by_frequency = dict.fromkeys(
            [*known, *sorted(listed, key=listed.__getitem__, reverse=True)]
        )
        self._ranks = {word: rank for rank, word in enumerate(by_frequency)}
        self._words = sorted(self._ranks)
        self._sorted_ranks = np.array([self._ranks[word] for word in self._words])
        self.letters_to_offer = lru_cache(maxsize=None)(self._letters_to_offer)

    def _letters_to_offer(self, word: str) -> int | None:
        """Return how many letters of a word are typed before it is offered, or None if never."""
        word = self._lower(word)
        for length in range(len(word)) if word in self._ranks else ():
            rival_ranks = self._sorted_ranks[starting_with(self._words, word[:length])]
            if np.count_nonzero(rival_ranks < self._ranks[word]) < self._bar_size:
                return length
        return None


def comparison(figures: Figures, is_dev: bool = False) -> str:
    """Return two sentences that compare the keystrokes that the model and the baseline save."""
    model, baseline = figures["keystroke_savings"], figures["baseline_keystroke_savings"]
    verdict = "The model loses to a simple method: it" if model < baseline else "The model"
    source = "the whole training text" if is_dev else "only those that the model keeps"
    return (
        f"{verdict} saves {model:.1f}% of keystrokes. Offering the commonest words that start with "
        f"what is typed, from {source}, would save {baseline:.1f}%."
    )


def warn_if_beaten(figures: Figures, is_dev: bool = False) -> Figures:
    """Log a warning if the baseline saves more keystrokes than the model. Return the figures."""
    if figures["keystroke_savings"] < figures["baseline_keystroke_savings"]:
        log.warning("%s", comparison(figures, is_dev))
    return figures
