"""An interpolated, modified Kneser-Ney n-gram over sentences.

The n-grams form a trie. A 1-gram's number is its id; a longer one's is its place among the sorted
keys `parent * V + last id`. END opens each sentence's context and closes its tokens.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, Bools, Doubles, Floats, Ids, floats

Tables = dict[str, NDArray[Any]]


def count_ngrams(
    ids: NDArray[np.int32], size: int, longest: int, with_uses: bool = False
) -> Tables:
    """Count over sentences laid end to end. Every array takes the narrowest type that holds it.

    A stored count is Kneser-Ney's. `with_uses` adds how often each n-gram was written.
    """
    stream = np.concatenate([[END], ids]).astype(np.int32)
    tables: Tables = {}
    nodes, raw_counts = stream, np.bincount(ids, minlength=size)
    for order in range(2, longest + 1):
        places = np.flatnonzero(_has_context(stream, nodes, order)).astype(np.int32) + 1
        keys = nodes[places - 1].astype(np.int64) * size + stream[places]
        distinct = np.unique(keys)
        longer = np.full(len(stream), -1, dtype=np.int32)
        longer[places] = distinct.searchsorted(keys)
        del keys
        # A shorter n-gram counts the kinds of token before it. One that opens a sentence has none.
        suffixes = np.zeros(len(distinct), dtype=np.int32)
        suffixes[longer[places]] = nodes[places]
        kinds = np.bincount(suffixes, minlength=len(raw_counts))
        tables[f"counts.{order - 1}"] = narrow(np.where(kinds > 0, kinds, raw_counts))
        tables[f"children.{order - 1}"] = narrow(
            np.bincount(distinct // size, minlength=len(kinds))
        )
        tables[f"ids.{order}"] = narrow(distinct % size)
        nodes, raw_counts = longer, np.bincount(longer[places], minlength=len(distinct))
        if with_uses:
            tables[f"uses.{order}"] = narrow(raw_counts)
    return tables | {f"counts.{longest}": narrow(raw_counts)}


def added_counts(
    parts: Sequence[tuple[Tables, Ids]],
    size: int,
    longest: int,
    is_dropped: Callable[[Tables, int], Bools] | None = None,
) -> Tables:
    """Add tables up. Each comes with its ids' new numbers, or -1 for those to lose.

    `is_dropped` picks n-grams of one length to leave out, and each context counts those it lost.
    """
    nodes = [ids for _, ids in parts]  # Each part's n-grams' new numbers, or -1.
    unigrams = [tables["counts.1"] for tables, _ in parts]
    merged, contexts = {"counts.1": _added(nodes, unigrams, size)}, size
    for order in range(2, longest + 1):
        keys, dropped = [], []
        for (tables, ids), numbers in zip(parts, nodes, strict=True):
            children = tables[f"children.{order - 1}"]
            parents, last = np.arange(len(children)).repeat(children), ids[tables[f"ids.{order}"]]
            is_lost = is_dropped(tables, order) if is_dropped else np.zeros(len(last), dtype=bool)
            is_kept = ~is_lost & (numbers[parents] >= 0) & (last >= 0)
            keys.append(np.where(is_kept, numbers[parents] * size + last, -1))
            earlier = tables.get(f"dropped.{order - 1}", 0)
            dropped.append(np.bincount(parents[is_lost], minlength=len(children)) + earlier)
        distinct = np.unique(np.concatenate([own[own >= 0] for own in keys]))
        children = np.bincount(distinct // size, minlength=contexts)
        merged[f"children.{order - 1}"] = narrow(children)
        if is_dropped:
            merged[f"dropped.{order - 1}"] = _added(nodes, dropped, contexts)
        merged[f"ids.{order}"] = narrow(distinct % size)
        nodes = [np.where(own >= 0, distinct.searchsorted(own), -1) for own in keys]
        counts, contexts = [tables[f"counts.{order}"] for tables, _ in parts], len(distinct)
        merged[f"counts.{order}"] = _added(nodes, counts, contexts)
    return merged


def _added(places: list[Ids], counts: Sequence[NDArray[Any]], size: int) -> NDArray[Any]:
    both = zip(places, counts, strict=True)
    totals = [np.bincount(at[at >= 0], own[at >= 0], size) for at, own in both]
    return narrow(np.sum(totals, axis=0).astype(np.int64))


def narrow(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def _has_context(stream: NDArray[Any], nodes: NDArray[Any], order: int) -> NDArray[np.bool_]:
    """For each token after the first: whether the order - 1 before it are in its sentence."""
    return (nodes[:-1] >= 0) & ((stream[:-1] != END) | (order == 2))


def _discounts(counts: NDArray[Any], dropped: int = 0) -> Floats:
    """What is taken off each count: Chen and Goodman's estimates, or fixed ones on tiny data."""
    capped = np.minimum(counts, 5)
    n = np.bincount(capped, minlength=5)
    n[1] += dropped
    amounts = floats([0, 0.5, 1.0, 1.5])
    if n[1:5].all():
        y = n[1] / (n[1] + 2 * n[2])
        amounts[1:] = [max(k - (k + 1) * y * n[k + 1] / n[k], 0.1) for k in (1, 2, 3)]
    return amounts[np.minimum(capped, 3)]


@dataclass(frozen=True)
class Level:
    keys: Ids
    shares: Floats  # For each n-gram: its own part of its context's probability.
    leftovers: Floats  # For each context: the part that it leaves to a shorter one.

    def find(self, keys: Ids) -> Ids:
        """Return each key's number, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, places, -1)


class NGram:
    def __init__(self, tables: Tables) -> None:
        counts = tables["counts.1"]
        self._size, spare = len(counts), _discounts(counts).astype(np.float64)
        self.unigram = (counts - spare + spare.sum() / self._size) / counts.sum()
        self.order = sum(name.startswith("counts.") for name in tables)
        self.levels = []
        for order in range(2, self.order + 1):
            children, counts = tables[f"children.{order - 1}"], tables[f"counts.{order}"]
            # For each context: n-grams of count 1 that were left out. Shorter ones get their share.
            dropped = tables.get(f"dropped.{order - 1}", np.zeros(1, np.uint8))
            parents = np.arange(len(children)).repeat(children)
            taken = _discounts(counts, int(dropped.sum()))
            totals = np.maximum(np.bincount(parents, counts, len(children)) + dropped, 1)
            left = np.bincount(parents, taken, len(children)) + dropped
            leftovers = np.where(children, left / totals, 1)
            shares = ((counts - taken) / totals[parents]).astype(np.float32)
            parents *= self._size
            parents += tables[f"ids.{order}"]
            self.levels.append(Level(parents, shares, leftovers.astype(np.float32)))

    def distribution(self, context: Sequence[int]) -> Doubles:
        """The next token's probabilities [V], after these tokens of a sentence."""
        history, found = [END, *context[1 - self.order :]], self.unigram.copy()
        for length, level in enumerate(self.levels[: len(history)], 1):
            node, *rest = history[-length:]
            for shorter, token in zip(self.levels, rest, strict=False):
                key = node * self._size + token
                node = int(shorter.keys.searchsorted(key))
                if node == len(shorter.keys) or shorter.keys[node] != key:
                    return found
            first = node * self._size
            start, stop = level.keys.searchsorted((first, first + self._size))
            found *= level.leftovers[node]
            found[level.keys[start:stop] - first] += level.shares[start:stop]
        return found

    def probabilities(self, ids: NDArray[np.int32]) -> Doubles:
        """The probability of each token of sentences laid end to end."""
        stream = np.concatenate([[END], ids]).astype(np.int64)
        nodes, found = stream, self.unigram[ids]
        for order, level in enumerate(self.levels, 2):
            places = np.flatnonzero(_has_context(stream, nodes, order))
            longer = level.find(nodes[places] * self._size + stream[places + 1])
            found[places] *= level.leftovers[nodes[places]]
            found[places[longer >= 0]] += level.shares[longer[longer >= 0]]
            nodes = np.full(len(stream), -1)
            nodes[places + 1] = longer
        return found


def mix(weight: float, ngram: Doubles, lstm: Doubles) -> Doubles:
    return weight * ngram + (1 - weight) * lstm


def fit_mix(ngram: Doubles, lstm: Doubles) -> float:
    """The n-gram's weight that makes these tokens likeliest, by expectation-maximisation."""
    weight = 0.5
    for _ in range(30):
        weight = float(np.mean(weight * ngram / mix(weight, ngram, lstm)))
    # Neither model is dropped on the word of a small dev set.
    return min(max(weight, 0.01), 0.99)
