"""Counts a words model's n-grams, and prunes those from which a sentence could be rebuilt."""

import numpy as np

from seqling.ids import END, UNKNOWN, Bools
from seqling.modelfile.contents import Contents, arrays_under
from seqling.text.ngram import Tables, count_ngrams, merge_counts
from seqling.text.vocabulary import Sequences, Vocabulary

_MAX_ORDER = 4
_MIN_PRIVATE_ORDER = 3
_MIN_BIGRAMS_TO_PRUNE = 50_000


def ngram_counts(
    rows: Sequences, vocabulary: Vocabulary, base: Contents | None, keeps_all: bool
) -> Tables:
    """Return the n-gram tables of `rows`, without the trigrams and 4-grams that occur only once.

    With `keeps_all`, those stay. The counts of the --from model are added in, less those of words
    that `vocabulary` lacks.
    """
    size = len(vocabulary)
    parts = [(count_ngrams(rows.ids, size, _MAX_ORDER, with_uses=True), np.arange(size))]
    if base and (base_tables := arrays_under(base.tables, "ngram")):
        new_ids = [vocabulary.ids.get(symbol, -1) for symbol in base.target_symbols]
        parts.append((base_tables, np.array([END, UNKNOWN, *new_ids])))
    return merge_counts(parts, size, _MAX_ORDER, _is_never if keeps_all else _is_private)


def _is_never(tables: Tables, order: int) -> Bools:
    return np.zeros(len(tables[f"counts.{order}"]), dtype=bool)


def _is_private(tables: Tables, order: int) -> Bools:
    """Return, for each n-gram of one order, whether it is long and was written only once."""
    counts = tables[f"counts.{order}"]
    is_pruned_already = "dropped.1" in tables
    if order < _MIN_PRIVATE_ORDER or is_pruned_already:
        return np.zeros(len(counts), dtype=bool)
    if f"uses.{order}" in tables:
        return tables[f"uses.{order}"] == 1
    if order == _MAX_ORDER:  # The counts of the highest order are raw counts.
        return counts == 1
    # Format 1 has only Kneser-Ney counts here, which are numbers of distinct preceding words. An
    # n-gram that always follows the same word still recurs if its extensions do.
    parents = np.arange(len(counts)).repeat(tables[f"children.{order}"])
    extension_counts = np.bincount(parents, tables[f"counts.{order + 1}"], minlength=len(counts))
    return (counts == 1) & (extension_counts <= 1)


def prune_rare_bigrams(tables: Tables) -> Tables:
    """Return the tables with their rare bigrams pruned, if there are many bigrams."""
    size = len(tables["counts.1"])
    return merge_counts([(tables, np.arange(size))], size, _MAX_ORDER, _is_rare_bigram)


def _is_rare_bigram(tables: Tables, order: int) -> Bools:
    """Return whether each n-gram is a bigram that follows only one word and starts no trigram."""
    counts = tables[f"counts.{order}"]
    if order > 2 or len(counts) < _MIN_BIGRAMS_TO_PRUNE:
        return np.zeros(len(counts), dtype=bool)
    return (counts == 1) & (tables["children.2"] == 0)
