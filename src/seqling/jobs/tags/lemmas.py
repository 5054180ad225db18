"""Describes a lemma as an edit of its word, so that a few hundred classes cover a language."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from seqling.ids import Doubles, Ids
from seqling.text.units import composed

KNOWN_LEMMA_ODDS = 30.0  # A lemma of the training data is so many times as likely as a new one.
LOOKUP_CONFIDENCE = 0.99  # Before calibration, of the lemma that training gave this word and tag.
MIN_EDIT_PROB = 0.002  # A less likely edit is not tried.
_MAX_CUT_START = 4
_MIN_STEM_AFTER_CUT = 3


class Edit(NamedTuple):
    """What turns a word into its lemma. What it cuts is in lower case, and may be in any."""

    case: str  # "lower", "keep" or "title", for the letters that stay.
    cut_start: str
    cut_end: str
    new_start: str
    new_end: str

    @classmethod
    def between(cls, word: str, lemma: str) -> Self:
        """Return the edit that changes the fewest letters."""
        from rapidfuzz.distance import Prefix  # Answering does not need it.

        lower_word, lower_lemma = _lower(word), _lower(lemma)
        stems = [
            (Prefix.similarity(lower_word[cut:], lower_lemma[added:]), -cut - added, cut, added)
            for cut in range(_MAX_CUT_START + 1)
            for added in range(_MAX_CUT_START + 1)
            if cut + added == 0 or lower_word[cut : cut + 1] == lower_lemma[added : added + 1]
        ]
        length, _, cut, added = max(
            stem for stem in stems if stem[0] >= _MIN_STEM_AFTER_CUT or stem[1] == 0
        )
        for case in ("lower", "keep", "title"):
            cuts = lower_word[:cut], lower_word[cut + length :]
            edit = cls(case, *cuts, lemma[:added], lemma[added + length :])
            if edit.apply(word) == lemma:
                return edit
        return cls("lower", "", lower_word, "", lemma)

    @classmethod
    def parse(cls, label: str) -> Self:
        """Return the edit that `str` spelt so."""
        return cls(*json.loads(label))

    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False)

    def apply(self, word: str) -> str | None:
        """Return the lemma, or None if the word lacks what is to be cut."""
        case, cut_start, cut_end, new_start, new_end = self
        lower = _lower(word)
        start, stop = len(cut_start), len(word) - len(cut_end)
        if start > stop or not (lower.startswith(cut_start) and lower.endswith(cut_end)):
            return None
        stem = word[start:stop] if case == "keep" else lower[start:stop]
        if case == "title":
            stem = stem[:1].upper() + stem[1:]
        return new_start + stem + new_end or None


KEEP = Edit("keep", "", "", "", "")


class Lemmatiser:
    """Looks a word's lemma up, or else chooses it among the network's best edits."""

    def __init__(self, edits: list[Edit], lookup: dict[str, dict[str, str]]) -> None:
        self._edits = edits
        self._lookup = lookup  # By tag, and then by word.
        self._known = {lemma for by_word in lookup.values() for lemma in by_word.values()}

    def choose(
        self, words: Sequence[str], tags: Sequence[str], edits: Ids, probs: Doubles
    ) -> tuple[list[str], Doubles]:
        """Return each word's lemma and its probability, given its best edits [N, K] and theirs."""
        no_words: dict[str, str] = {}
        words = [*map(composed, words)]
        lemmas = [
            self._lookup.get(tag, no_words).get(word, "")
            for word, tag in zip(words, tags, strict=True)
        ]
        confidences = np.full(len(words), LOOKUP_CONFIDENCE)
        unseen = [index for index, lemma in enumerate(lemmas) if not lemma]
        choices = zip(unseen, edits[unseen].tolist(), probs[unseen].tolist(), strict=True)
        for index, word_edits, word_probs in choices:
            lemmas[index], confidences[index] = self._edited(words[index], word_edits, word_probs)
        return lemmas, confidences

    def _edited(self, word: str, edits: list[int], probs: list[float]) -> tuple[str, float]:
        weights: dict[str, float] = {}
        for edit, prob in zip(edits, probs, strict=True):
            if prob >= MIN_EDIT_PROB and (lemma := self._edits[edit].apply(word)):
                weight = prob * KNOWN_LEMMA_ODDS if lemma in self._known else prob
                weights[lemma] = weights.get(lemma, 0) + weight
        if not weights:
            return word, 0.0
        best = max(weights, key=weights.__getitem__)
        return best, weights[best] / (sum(weights.values()) + 1 - sum(probs))


def _lower(word: str) -> str:
    """Return a word in lower case with its length unchanged, which İ alone would change."""
    return word.replace("İ", "i").lower()
