"""Defines a list of strings with weights, and how a model file holds one."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from seqling.ids import Doubles, Ids
from seqling.modelfile.storage import Arrays

_LAST_CHARACTER = "\U0010ffff"


class WeightedWords(NamedTuple):
    """Strings in sorted order, each with a weight. None has a line break."""

    words: list[str]
    weights: Doubles

    @classmethod
    def of(cls, weights: Mapping[str, float]) -> Self:
        """Make the list from each string's weight, at the precision that a file has."""
        words = sorted(weights)
        return cls(words, np.array([weights[word] for word in words], np.float32).astype(float))

    @classmethod
    def from_tables(cls, tables: Arrays, name: str) -> Self:
        """Read the list of this name from a model's tables. It is empty if they lack it."""
        if f"{name}.words" not in tables:
            return cls.of({})
        words = tables[f"{name}.words"].tobytes().decode().split("\n")
        return cls(words, tables[f"{name}.weights"].astype(float))

    def to_tables(self, name: str) -> Arrays:
        """Return the list as tables of this name, or no tables if it is empty."""
        if not self.words:
            return {}
        text = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        return {f"{name}.words": text, f"{name}.weights": self.weights.astype(np.float32)}

    def as_dict(self) -> dict[str, float]:
        """Return each string's weight."""
        return dict(zip(self.words, self.weights.tolist(), strict=True))


def starting_with(words: Sequence[str], prefix: str) -> slice:
    """Return the stretch of a sorted list whose strings start with `prefix`."""
    return slice(bisect_left(words, prefix), bisect_left(words, prefix + _LAST_CHARACTER))


def likeliest(probs: Doubles, count: int, ids: Ids) -> list[int]:
    """Return the indices of the `count` highest `probs`, best first. A tie goes to the lower id."""
    # A threshold avoids sorting a whole vocabulary.
    threshold = np.partition(probs, -count)[-count] if len(probs) > count else 0
    indices = np.flatnonzero(probs >= threshold)
    return indices[np.lexsort((ids[indices], -probs[indices]))[:count]].tolist()
