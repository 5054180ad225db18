"""Chooses each word's lemma, from those of the training data and from the network's edits."""

from collections.abc import Sequence

import numpy as np

from seqling.ids import Doubles, Ids
from seqling.jobs.tags.labels import Column
from seqling.text.units import composed

KNOWN_LEMMA_ODDS = 30.0  # A lemma of the training data is so many times as likely as a new one.
LOOKUP_CONFIDENCE = 0.99  # Before calibration, of the only lemma of a word and tag in training.
COMMONEST_LEMMA_BONUS = 0.1  # Added to the probability of the commonest, where it had several.
MIN_EDIT_PROB = 0.002  # A less likely edit is not tried.
Lookup = dict[str, dict[str, list[str]]]  # By tag and then by word, the commonest lemma first.


class Lemmatiser:
    """Chooses the labels in one column of edits."""

    def __init__(self, column: Column, lookup: Lookup) -> None:
        self._column = column
        self._lookup = lookup
        self._known = {
            lemma for by_word in lookup.values() for lemmas in by_word.values() for lemma in lemmas
        }

    def choose(
        self, words: Sequence[str], tags: Sequence[str], edits: Ids, probs: Doubles
    ) -> tuple[list[str], Doubles]:
        """Return each word's lemma and its probability, given its best edits [N, K] and theirs."""
        no_words: dict[str, list[str]] = {}
        words = [*map(composed, words)]
        pairs = zip(words, tags, strict=True)
        untagged = self._lookup.get("", no_words)
        seen = [
            self._lookup.get(tag, no_words).get(word) or untagged.get(word, ())
            for word, tag in pairs
        ]
        lemmas = [choices[0] if len(choices) == 1 else "" for choices in seen]
        confidences = np.full(len(words), LOOKUP_CONFIDENCE)
        unsure = [index for index, lemma in enumerate(lemmas) if not lemma]
        rows = zip(unsure, edits[unsure].tolist(), probs[unsure].tolist(), strict=True)
        for at, word_edits, word_probs in rows:
            candidates: dict[str, float] = {}
            for edit, prob in zip(word_edits, word_probs, strict=True):
                if prob < MIN_EDIT_PROB:
                    break
                if lemma := self._column.lemma_of(words[at], edit):
                    candidates[lemma] = candidates.get(lemma, 0) + prob
            lemmas[at], confidences[at] = self._best(words[at], candidates, seen[at])
        return lemmas, confidences

    def _best(
        self, word: str, candidates: dict[str, float], seen: Sequence[str]
    ) -> tuple[str, float]:
        """Return the best of a word's lemmas in training, or else of the network's candidates."""
        rest = 1 - sum(candidates.values())
        if seen:
            weights = {lemma: candidates.get(lemma, 0.0) for lemma in seen}
            weights[seen[0]] += COMMONEST_LEMMA_BONUS
        else:
            weights = {
                lemma: prob * KNOWN_LEMMA_ODDS if lemma in self._known else prob
                for lemma, prob in candidates.items()
            }
        if not weights:
            return word, 0.0
        best = max(weights, key=weights.__getitem__)
        return best, weights[best] / (sum(weights.values()) + rest)
