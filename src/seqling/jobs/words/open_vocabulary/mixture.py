"""Divides the probability of UNKNOWN among listed words, made-up forms and all other words."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqling.ids import RESERVED, UNKNOWN, Doubles
from seqling.jobs.words.open_vocabulary.forms import Forms
from seqling.jobs.words.open_vocabulary.spelling import SpellingModel
from seqling.jobs.words.open_vocabulary.weighted import WeightedWords, starting_with
from seqling.jobs.words.text import WordText
from seqling.modelfile.storage import Arrays

LIST_BY_ID = "listed.by_id"  # The name of a table.


class OpenWeights(NamedTuple):
    """The weights that the dev set fits. The defaults are those of a model that has none."""

    # The next token is drawn from the model, or with these probabilities from two other sources.
    unknown_floor: float = 0.0  # It is UNKNOWN.
    whole_list: float = 0.0  # It is any word of the --word-list, known or not.
    # The shares of UNKNOWN's probability.
    listed: float = 0.0
    forms: float = 0.0
    spelling: float = 1.0


class OpenVocabulary:
    """What a model knows of the words that its network lacks."""

    def __init__(self, text: WordText, tables: Arrays, known_spellings: Sequence[str]) -> None:
        self.weights = OpenWeights(**text.open_weights)
        self._text = text
        self._tables = tables
        self._known_spellings = known_spellings

    @cached_property
    def listed(self) -> WeightedWords:
        """The listed words that the network lacks, with probabilities that add up to 1."""
        words, weights = WeightedWords.from_tables(self._tables, "listed")
        return WeightedWords(words, weights / weights.sum())

    @cached_property
    def list_probs_by_id(self) -> Doubles | None:
        """The list's probability of each of the network's words. UNKNOWN has all the others."""
        return self._tables[LIST_BY_ID].astype(np.float64) if LIST_BY_ID in self._tables else None

    @cached_property
    def listed_probs(self) -> dict[str, float]:
        """The probabilities of `listed`, by each word in lower case."""
        lowered = self._text.casing.lower("\n".join(self.listed.words)).split("\n")
        return dict(zip(lowered, self.listed.weights.tolist(), strict=False))

    @cached_property
    def forms(self) -> Forms:
        """The stems and endings."""
        return Forms.from_tables(self._tables)

    @cached_property
    def spelling(self) -> SpellingModel:
        """A model of the spelling of the words that are known or listed."""
        return SpellingModel([*self._known_spellings, *self.listed.words], self._text.casing)

    @property
    def model_weight(self) -> float:
        """The weight of the network and the n-gram, beside `added_probs`."""
        return 1 - self.weights.unknown_floor - self.weights.whole_list

    @cached_property
    def added_probs(self) -> Doubles:
        """What is added to the next token's probabilities [V] in any context.

        UNKNOWN has a floor, because new text has more unknown words than the training text had.
        """
        probs = np.zeros(RESERVED + len(self._known_spellings))
        probs[UNKNOWN] = self.weights.unknown_floor
        if self.list_probs_by_id is not None:
            probs += self.weights.whole_list * self.list_probs_by_id
        return probs

    def listed_share(self, word: str) -> float:
        """Return the share of UNKNOWN's probability that a word has for being listed, or 0."""
        return self.weights.listed * self.listed_probs.get(self._text.casing.lower(word), 0.0)

    def can_offer(self, word: str) -> bool:
        """Return whether a word is listed, is a stem, or is made of a stem and an ending."""
        lowered = self._text.casing.lower(word)
        if lowered in self.listed_probs or self.forms.complete(lowered, 0).exact_prob > 0:
            return True
        stems = self.forms.stems.words
        return stems[starting_with(stems, lowered)][:1] == [lowered]
