"""Finds the words outside the network's vocabulary that a typed text may stand for."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from seqling.ids import Doubles, Ids
from seqling.jobs.words.keyboard.word_list import WordList
from seqling.jobs.words.open_vocabulary.spelling import BOUNDARY
from seqling.jobs.words.open_vocabulary.weighted import likeliest
from seqling.jobs.words.runtime import WordsRuntime

# A made-up form may be no word at all, so it needs this share of the completions.
MIN_FORM_PROB = 0.002
_TRIED_PER_OFFER = 4  # Some of the likeliest words may be blocked.

Offers = list[tuple[str, float]]  # Spellings, each with its probability.


class Matches(NamedTuple):
    """The likeliest unknown words for a typed text. A probability is a share of UNKNOWN's."""

    exact: Offers  # The listed word that was typed.
    completions: Offers  # Of listed words, with the exact one.
    corrections: Offers  # To listed words, less the cost of the typos.
    forms: Offers
    completions_total: float  # Of all listed words and forms that start as typed, offered or not.
    rest_total: float  # Of all corrections, and of any other word that starts as typed.


class UnknownWords:
    """The listed words and the made-up forms of one model."""

    def __init__(self, runtime: WordsRuntime) -> None:
        self._open = runtime.open_vocabulary
        self._vocabulary = runtime.vocabulary
        self._casing = runtime.text.casing

    @cached_property
    def word_list(self) -> WordList:
        """The listed words, whose ids are their positions in the open vocabulary."""
        words, probs = self._open.listed
        return WordList(words, np.arange(len(words)), np.log(probs), self._casing)

    def can_offer(self, word: str) -> bool:
        """Return whether a word may be among them."""
        return self._open.can_offer(word)

    def next_words(self, count: int, is_allowed: Callable[[str], bool]) -> Offers:
        """Return the likeliest listed words."""
        ids = self._commonest_ids[: _TRIED_PER_OFFER * count]
        return self._offers(ids, self._listed_probs[ids], count, is_allowed)

    def match(
        self, partial: str, count: int, max_cost: float, is_allowed: Callable[[str], bool]
    ) -> Matches:
        """Return up to `count` words of each kind. A correction's typos cost at most `max_cost`."""
        weights, lowered = self._open.weights, self._casing.lower(partial)
        ids, costs, exact_ids = self.word_list.candidates(partial, max_cost > 0)
        probs = self._listed_probs[ids] * np.exp(-costs)
        is_completion = costs == 0
        is_correction = ~is_completion & (costs <= max_cost)

        forms = self._open.forms.complete(lowered, count)
        form_offers = [
            (form, weights.forms * prob)
            for form, prob in forms.best.items()
            if form not in self._vocabulary.ids and is_allowed(form)
        ]
        return Matches(
            self._offers(exact_ids, self._listed_probs[exact_ids], 1, is_allowed),
            self._offers(ids[is_completion], probs[is_completion], count, is_allowed),
            self._offers(ids[is_correction], probs[is_correction], count, is_allowed),
            form_offers,
            float(probs[is_completion].sum() + weights.forms * forms.total_prob),
            float(probs[~is_completion].sum() + self._spelt_prob(lowered)),
        )

    def unlisted_prob(self, word: str) -> float:
        """Return the probability of a finished word that is neither known nor listed."""
        lowered = self._casing.lower(word)
        form_prob = self._open.forms.complete(lowered, 0).exact_prob
        return self._open.weights.forms * form_prob + self._spelt_prob(lowered + BOUNDARY)

    def _spelt_prob(self, start: str) -> float:
        return self._open.weights.spelling * self._open.spelling.probability(start)

    @cached_property
    def _listed_probs(self) -> Doubles:
        return self._open.weights.listed * self._open.listed.weights

    @cached_property
    def _commonest_ids(self) -> Ids:
        return np.argsort(-self._listed_probs, kind="stable")

    def _offers(
        self, ids: Ids, probs: Doubles, count: int, is_allowed: Callable[[str], bool]
    ) -> Offers:
        """Return the likeliest of these listed words that are allowed."""
        if not len(ids):
            return []
        words = self._open.listed.words
        best: Iterable[tuple[str, float]] = (
            (words[ids[index]], float(probs[index]))
            for index in likeliest(probs, _TRIED_PER_OFFER * count, ids)
        )
        return list(islice((offer for offer in best if is_allowed(offer[0])), count))
