"""The n-gram's tables, without any run of three tokens or more that was written only once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, UNKNOWN, Bools, Ids
from seqling.modelfile.contents import Contents, with_prefix
from seqling.text.ngram import Tables, count_ngrams, narrow
from seqling.text.vocabulary import Sequences, Vocabulary

ORDER = 4
_SHORTEST_PRIVATE = 3


def private_counts(rows: Sequences, target: Vocabulary, base: Contents | None) -> Tables:
    """A continued model's counts are added in, less those of words that it has lost."""
    parts = [(count_ngrams(rows.ids, len(target), ORDER, with_uses=True), np.arange(len(target)))]
    if base and (old := with_prefix(base.tables, "ngram")):
        renumbered = [END, UNKNOWN, *(target.ids.get(symbol, -1) for symbol in base.target_symbols)]
        parts.append((old, np.array(renumbered)))
    nodes = [ids for _, ids in parts]  # Each part's n-grams' new numbers, or -1.
    unigrams = [tables["counts.1"] for tables, _ in parts]
    merged, contexts = {"counts.1": _added(nodes, unigrams, len(target))}, len(target)
    for order in range(2, ORDER + 1):
        keys, dropped = [], []
        for (tables, ids), numbers in zip(parts, nodes, strict=True):
            children = tables[f"children.{order - 1}"]
            parents, last = np.arange(len(children)).repeat(children), ids[tables[f"ids.{order}"]]
            is_once = _written_once(tables, order)
            is_kept = ~is_once & (numbers[parents] >= 0) & (last >= 0)
            keys.append(np.where(is_kept, numbers[parents] * len(target) + last, -1))
            earlier = tables.get(f"dropped.{order - 1}", 0)
            dropped.append(np.bincount(parents[is_once], minlength=len(children)) + earlier)
        distinct = np.unique(np.concatenate([own[own >= 0] for own in keys]))
        children = np.bincount(distinct // len(target), minlength=contexts)
        merged[f"children.{order - 1}"] = narrow(children)
        merged[f"dropped.{order - 1}"] = _added(nodes, dropped, contexts)
        merged[f"ids.{order}"] = narrow(distinct % len(target))
        nodes = [np.where(own >= 0, distinct.searchsorted(own), -1) for own in keys]
        counts, contexts = [tables[f"counts.{order}"] for tables, _ in parts], len(distinct)
        merged[f"counts.{order}"] = _added(nodes, counts, contexts)
    return merged


def _written_once(tables: Tables, order: int) -> Bools:
    counts = tables.get(f"uses.{order}", tables[f"counts.{order}"])
    is_private_already = "dropped.1" in tables
    if order < _SHORTEST_PRIVATE or is_private_already:
        return np.zeros(len(counts), dtype=bool)
    if f"uses.{order}" in tables or order == ORDER:
        return counts == 1
    # Format 1 counts kinds of context here. A run also recurs if a longer one does.
    parents = np.arange(len(counts)).repeat(tables[f"children.{order}"])
    return (counts == 1) & (np.bincount(parents, tables[f"counts.{order + 1}"], len(counts)) <= 1)


def _added(places: list[Ids], counts: Sequence[NDArray[Any]], size: int) -> NDArray[Any]:
    both = zip(places, counts, strict=True)
    totals = [np.bincount(at[at >= 0], own[at >= 0], size) for at, own in both]
    return narrow(np.sum(totals, axis=0).astype(np.int64))
