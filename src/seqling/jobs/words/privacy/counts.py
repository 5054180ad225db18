"""The n-gram's tables, without any run of three tokens or more that was written only once."""

import numpy as np

from seqling.ids import END, UNKNOWN, Bools
from seqling.modelfile.contents import Contents, with_prefix
from seqling.text.ngram import Tables, count_ngrams, merge_counts
from seqling.text.vocabulary import Sequences, Vocabulary

ORDER = 4
_SHORTEST_PRIVATE = 3
_PAIRS_WORTH_THINNING = 50_000


def private_counts(rows: Sequences, target: Vocabulary, base: Contents | None) -> Tables:
    """A continued model's counts are added in, less those of words that it has lost."""
    parts = [(count_ngrams(rows.ids, len(target), ORDER, with_uses=True), np.arange(len(target)))]
    if base and (old := with_prefix(base.tables, "ngram")):
        renumbered = [END, UNKNOWN, *(target.ids.get(symbol, -1) for symbol in base.target_symbols)]
        parts.append((old, np.array(renumbered)))
    return merge_counts(parts, len(target), ORDER, _written_once)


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


def thinned(tables: Tables) -> Tables:
    """Without the pairs that follow only one word and start no longer run, if there are many."""

    def is_rare(own: Tables, order: int) -> Bools:
        counts = own[f"counts.{order}"]
        if order > 2 or len(counts) < _PAIRS_WORTH_THINNING:
            return np.zeros(len(counts), dtype=bool)
        return (counts == 1) & (own["children.2"] == 0)

    size = len(tables["counts.1"])
    return merge_counts([(tables, np.arange(size))], size, ORDER, is_rare)
