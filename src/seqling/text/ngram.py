"""An n-gram language model with interpolated, modified Kneser-Ney smoothing.

The smoothing is that of Chen and Goodman (1998). END both opens a sentence's context and closes
its tokens.

The n-grams form a trie, in which each has a node number among the n-grams of its order. A
unigram's node is its token id. A longer n-gram has the key `parent node * V + last token id`,
where V is the vocabulary size, and its node is the index of that key among the sorted keys.

The trie is stored as tables that are indexed by the nodes of order N:

- `counts.N`: the Kneser-Ney count of each n-gram.
- `children.N`: how many n-grams of order N + 1 extend it.
- `ids.N`, from N = 2: its last token id.
- `uses.N`, optional: how often it occurred.
- `dropped.N`, optional: how many of its extensions were pruned.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, Bools, Doubles, Floats, Ids, floats

Tables = dict[str, NDArray[Any]]

_FALLBACK_DISCOUNTS = (0, 0.5, 1.0, 1.5)  # For counts of 0, 1, 2, and 3 or more.
_MIN_DISCOUNT = 0.1
_EM_ITERATIONS = 30


def count_ngrams(
    ids: NDArray[np.int32], vocab_size: int, max_order: int, with_uses: bool = False
) -> Tables:
    """Return the n-gram tables of sentences laid end to end, each closed by END.

    Every table takes the narrowest type that holds it. `with_uses` adds the raw counts.
    """
    stream = np.concatenate([[END], ids]).astype(np.int32)
    tables: Tables = {}
    # For each position, the node of the n-gram of order - 1 that ends there, or -1.
    shorter_nodes = stream
    raw_counts = np.bincount(ids, minlength=vocab_size)  # By node of order - 1.
    for order in range(2, max_order + 1):
        ends = np.flatnonzero(_has_context(stream, shorter_nodes, order)).astype(np.int32) + 1
        keys = shorter_nodes[ends - 1].astype(np.int64) * vocab_size + stream[ends]
        distinct_keys = np.unique(keys)
        nodes = np.full(len(stream), -1, dtype=np.int32)
        nodes[ends] = distinct_keys.searchsorted(keys)
        del keys  # The largest array here.

        # Below the highest order, an n-gram has its continuation count: the number of distinct
        # tokens seen before it. One that opens a sentence has none, and keeps its raw count.
        suffix_nodes = np.zeros(len(distinct_keys), dtype=np.int32)
        suffix_nodes[nodes[ends]] = shorter_nodes[ends]
        continuation_counts = np.bincount(suffix_nodes, minlength=len(raw_counts))
        tables[f"counts.{order - 1}"] = narrow(
            np.where(continuation_counts > 0, continuation_counts, raw_counts)
        )
        tables[f"children.{order - 1}"] = narrow(
            np.bincount(distinct_keys // vocab_size, minlength=len(raw_counts))
        )
        tables[f"ids.{order}"] = narrow(distinct_keys % vocab_size)

        shorter_nodes = nodes
        raw_counts = np.bincount(nodes[ends], minlength=len(distinct_keys))
        if with_uses:
            tables[f"uses.{order}"] = narrow(raw_counts)
    tables[f"counts.{max_order}"] = narrow(raw_counts)
    return tables


def merge_counts(
    parts: Sequence[tuple[Tables, Ids]],
    vocab_size: int,
    max_order: int,
    is_dropped: Callable[[Tables, int], Bools] | None = None,
) -> Tables:
    """Return the sum of several sets of n-gram tables, over a new vocabulary.

    Each part comes with the new id of each of its tokens, or -1 for a token to leave out.
    `is_dropped(tables, order)` marks the n-grams of one order to prune, and each context then
    records how many extensions it lost.
    """
    # For each part, the merged node of each of its n-grams of the last order merged, or -1.
    new_nodes = [new_ids for _, new_ids in parts]
    unigram_counts = [tables["counts.1"] for tables, _ in parts]
    merged = {"counts.1": _sum_by_node(new_nodes, unigram_counts, vocab_size)}
    for order in range(2, max_order + 1):
        context_count = len(merged[f"counts.{order - 1}"])
        new_keys = []  # For each part, the merged key of each of its n-grams, or -1.
        dropped_counts = []  # For each part, how many extensions each of its contexts has lost.
        for (tables, new_ids), new_context_nodes in zip(parts, new_nodes, strict=True):
            child_counts = tables[f"children.{order - 1}"]
            parents = _parent_nodes(child_counts)
            new_parents = new_context_nodes[parents]
            last_ids = new_ids[tables[f"ids.{order}"]]
            is_pruned = is_dropped(tables, order) if is_dropped else np.zeros(len(parents), bool)
            is_kept = ~is_pruned & (new_parents >= 0) & (last_ids >= 0)
            new_keys.append(np.where(is_kept, new_parents * vocab_size + last_ids, -1))
            dropped_now = np.bincount(parents[is_pruned], minlength=len(child_counts))
            dropped_counts.append(dropped_now + tables.get(f"dropped.{order - 1}", 0))

        distinct_keys = np.unique(np.concatenate([keys[keys >= 0] for keys in new_keys]))
        child_counts = np.bincount(distinct_keys // vocab_size, minlength=context_count)
        merged[f"children.{order - 1}"] = narrow(child_counts)
        if is_dropped:
            merged[f"dropped.{order - 1}"] = _sum_by_node(new_nodes, dropped_counts, context_count)
        merged[f"ids.{order}"] = narrow(distinct_keys % vocab_size)
        new_nodes = [np.where(keys >= 0, distinct_keys.searchsorted(keys), -1) for keys in new_keys]
        counts = [tables[f"counts.{order}"] for tables, _ in parts]
        merged[f"counts.{order}"] = _sum_by_node(new_nodes, counts, len(distinct_keys))
    return merged


def _sum_by_node(
    nodes_by_part: list[Ids], counts_by_part: Sequence[NDArray[Any]], node_count: int
) -> NDArray[Any]:
    """Return the total count [node_count] of each node over all parts, leaving out node -1."""
    totals = [
        np.bincount(nodes[nodes >= 0], weights=counts[nodes >= 0], minlength=node_count)
        for nodes, counts in zip(nodes_by_part, counts_by_part, strict=True)
    ]
    return narrow(np.sum(totals, axis=0).astype(np.int64))


def narrow(array: NDArray[Any]) -> NDArray[Any]:
    """Return an array of integers, none negative, in the smallest type that holds them."""
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def _parent_nodes(child_counts: NDArray[Any]) -> Ids:
    """Return the parent node of each n-gram, from the number of children that each parent has."""
    return np.arange(len(child_counts)).repeat(child_counts)


def _has_context(stream: NDArray[Any], shorter_nodes: NDArray[Any], order: int) -> Bools:
    """Return, for each token but the first, whether it has a context of order - 1 tokens.

    A context lies within one sentence. END may open it, so only a bigram's context ends in END.
    """
    return (shorter_nodes[:-1] >= 0) & ((stream[:-1] != END) | (order == 2))


def _discounts(counts: NDArray[Any], dropped_singletons: int = 0) -> Floats:
    """Return the discount of each count: Chen and Goodman's estimate, or a fixed one on tiny data.

    The names `n` and `y` are those of their formula, where n[k] n-grams have the count k.
    """
    capped_counts = np.minimum(counts, 5)
    n = np.bincount(capped_counts, minlength=5)
    n[1] += dropped_singletons
    discounts = floats(_FALLBACK_DISCOUNTS)
    if n[1:5].all():
        y = n[1] / (n[1] + 2 * n[2])
        discounts[1:] = [max(k - (k + 1) * y * n[k + 1] / n[k], _MIN_DISCOUNT) for k in (1, 2, 3)]
    return discounts[np.minimum(capped_counts, 3)]


@dataclass(frozen=True)
class Level:
    """The n-grams of one order above 1.

    P(token | context) is the n-gram's discounted probability, plus the context's backoff weight
    times P(token | the context without its first token).
    """

    keys: Ids  # Sorted.
    discounted_probs: Floats  # The discounted probability of each n-gram.
    backoff_weights: Floats  # The backoff weight of each context, by its node in the order below.

    def find(self, keys: Ids) -> Ids:
        """Return the node of each key, or -1 for an n-gram that was not seen."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        nodes = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[nodes] == keys, nodes, -1)


def _smoothed_level(tables: Tables, order: int, vocab_size: int) -> Level:
    """Return the discounted probabilities and backoff weights of one order."""
    counts = tables[f"counts.{order}"]
    child_counts = tables[f"children.{order - 1}"]
    context_count = len(child_counts)
    # For each context, the n-grams of count 1 that were pruned. All their mass goes to backoff.
    dropped = tables.get(f"dropped.{order - 1}", np.zeros(1, np.uint8))
    parents = _parent_nodes(child_counts)
    discounts = _discounts(counts, int(dropped.sum()))
    context_totals = np.bincount(parents, weights=counts, minlength=context_count) + dropped
    context_totals = np.maximum(context_totals, 1)
    backoff_mass = np.bincount(parents, weights=discounts, minlength=context_count) + dropped
    backoff_weights = np.where(child_counts > 0, backoff_mass / context_totals, 1)
    discounted_probs = ((counts - discounts) / context_totals[parents]).astype(np.float32)
    # The parents become the keys in place, which spares a large array.
    keys = parents
    keys *= vocab_size
    keys += tables[f"ids.{order}"]
    return Level(keys, discounted_probs, backoff_weights.astype(np.float32))


class NGram:
    """The smoothed model that a set of n-gram tables defines."""

    def __init__(self, tables: Tables) -> None:
        counts = tables["counts.1"]
        self._vocab_size = len(counts)
        discounts = _discounts(counts).astype(np.float64)
        # Unigrams back off to the uniform distribution.
        self.unigram = (counts - discounts + discounts.sum() / self._vocab_size) / counts.sum()
        self.order = sum(name.startswith("counts.") for name in tables)
        self.levels = [
            _smoothed_level(tables, order, self._vocab_size) for order in range(2, self.order + 1)
        ]

    def distribution(self, context: Sequence[int]) -> Doubles:
        """Return the next token's probabilities [V], after these first tokens of a sentence."""
        history = [END, *context[1 - self.order :]]
        probs = self.unigram.copy()
        for context_length, level in enumerate(self.levels[: len(history)], 1):
            node = self._find_node(history[-context_length:])
            if node is None:  # No longer context was seen either.
                break
            first_key = node * self._vocab_size
            start, stop = level.keys.searchsorted((first_key, first_key + self._vocab_size))
            seen_tokens = level.keys[start:stop] - first_key
            probs *= level.backoff_weights[node]
            probs[seen_tokens] += level.discounted_probs[start:stop]
        return probs

    def _find_node(self, ngram: Sequence[int]) -> int | None:
        """Walk the trie along `ngram` and return its node, or None if it was not seen."""
        node, *later_tokens = ngram
        for level, token in zip(self.levels, later_tokens, strict=False):
            key = node * self._vocab_size + token
            node = int(level.keys.searchsorted(key))
            if node == len(level.keys) or level.keys[node] != key:
                return None
        return node

    def probabilities(self, ids: NDArray[np.int32]) -> Doubles:
        """Return the probability of each token of sentences laid end to end."""
        stream = np.concatenate([[END], ids]).astype(np.int64)
        probs = self.unigram[ids]
        # For each position in `stream`, the node of the n-gram of order - 1 that ends there, or -1.
        # The one at position i is the context of ids[i].
        shorter_nodes = stream
        for order, level in enumerate(self.levels, 2):
            positions = np.flatnonzero(_has_context(stream, shorter_nodes, order))
            contexts = shorter_nodes[positions]
            nodes = level.find(contexts * self._vocab_size + stream[positions + 1])
            is_seen = nodes >= 0
            probs[positions] *= level.backoff_weights[contexts]
            probs[positions[is_seen]] += level.discounted_probs[nodes[is_seen]]
            shorter_nodes = np.full(len(stream), -1)
            shorter_nodes[positions + 1] = nodes
        return probs


def mix(ngram_weight: float, ngram_probs: Doubles, lstm_probs: Doubles) -> Doubles:
    """Return the linear interpolation of the two models' probabilities."""
    return ngram_weight * ngram_probs + (1 - ngram_weight) * lstm_probs


def fit_weights(probs: Doubles, prior_tokens: float = 0.0) -> Doubles:
    """Return the weights [K] of the likeliest mixture of K models, by expectation-maximisation.

    `probs` [K, N] are theirs for N tokens. Each model is credited with `prior_tokens` more.
    """
    weights = np.full(len(probs), 1 / len(probs))
    for _ in range(_EM_ITERATIONS):
        joint_probs = weights[:, None] * probs
        responsibilities = joint_probs / np.maximum(joint_probs.sum(axis=0), np.finfo(float).tiny)
        weights = responsibilities.sum(axis=1) + prior_tokens
        weights /= weights.sum()
    return weights


def fit_mix(ngram_probs: Doubles, lstm_probs: Doubles) -> float:
    """Return the n-gram weight that makes these tokens likeliest."""
    weight, _ = fit_weights(np.array([ngram_probs, lstm_probs])).tolist()
    # A small dev set is not evidence enough to drop either model.
    return min(max(weight, 0.01), 0.99)
