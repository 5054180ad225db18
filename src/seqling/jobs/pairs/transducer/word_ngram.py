"""An n-gram over whole edited words, for a model that edits sentences.

An n-gram over letters cannot tell a word that follows its neighbour from one that only begins like
it. A word here is the joints between two source symbols that are not letters or digits. It is known
by a rolling hash of their ids, which the search can keep up as it goes.
"""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, RESERVED, UNKNOWN, Bools, Ids
from seqling.runtime.graph import Graph
from seqling.runtime.ngram import NGramScorer, binary_search
from seqling.text.ngram import NGram, Tables, count_ngrams, merge_counts
from seqling.text.vocabulary import Vocabulary

_ORDER = 3
# The product of these two stays within int64.
_HASH_BASE = 100_003
_HASH_MODULUS = 2**45 - 55
_LINE_END = -1  # Stands among the hashes, and sorts before them all.

_UNSEEN_WORD_COST = 2.0  # In nats.
_LETTER_WEIGHT = 0.15  # The share of its letters' cost that a finished word still pays.
_FIXED_POINT = 1000.0  # A search's state is whole numbers, so it counts thousandths of a nat.


def is_word_boundary(source: Vocabulary) -> Bools:
    """Return, for each source id, whether it parts words: END, or no letter, digit or mark."""
    categories = (unicodedata.category(symbol[0]) for symbol in source.symbols)
    is_boundary = [not category.startswith(("L", "N", "M")) for category in categories]
    return np.array([True, False, *is_boundary])  # END and UNKNOWN come first.


def count_word_ngrams(ids: NDArray[np.int32], ends_word: Bools, old: Tables) -> Tables:
    """Return the word n-gram's tables and its words' `hashes`, added to the counts in `old`.

    `ids` are those of the joint n-gram, and `ends_word` marks the ones that pass a word boundary.
    """
    hashes, ranks = np.unique(_hash_words(ids, ends_word), return_inverse=True)
    hashes = hashes[1:]  # Rank 0 is _LINE_END.
    word_ids = np.where(ranks > 0, RESERVED + ranks - 1, END).astype(np.int32)
    new = {"hashes": hashes, **count_ngrams(word_ids, RESERVED + len(hashes), _ORDER)}
    if not old:
        return new
    hashes = np.union1d(new["hashes"], old["hashes"])
    parts = []
    for tables in (new, old):
        merged_ids = np.append([END, UNKNOWN], RESERVED + hashes.searchsorted(tables["hashes"]))
        parts.append((tables, merged_ids))
    return {"hashes": hashes, **merge_counts(parts, RESERVED + len(hashes), _ORDER)}


def _hash_words(ids: NDArray[np.int32], ends_word: Bools) -> list[int]:
    """Return the hash of each word in turn, with _LINE_END after each line's last."""
    hashes = []
    word_hash = 0
    for token, is_word_end in zip(ids.tolist(), ends_word.tolist(), strict=True):
        if is_word_end:
            hashes.append(word_hash)
            word_hash = 0
            if token == END:
                hashes.append(_LINE_END)
        else:
            word_hash = (word_hash * _HASH_BASE + token) % _HASH_MODULUS
    return hashes


class WordNGramScorer:
    """Rescores each word as the search finishes it.

    The joint n-gram guides the search through a word's letters. At the word's end, most of what
    they cost is refunded, and the word n-gram's cost is paid instead. A hypothesis's state is the
    hash of its unfinished word, what its letters have cost, and then the word n-gram's state.
    """

    def __init__(self, tables: Tables) -> None:
        self._hashes = tables["hashes"]
        self._ngram = NGramScorer(NGram(tables))

    def initial_state(self) -> Ids:
        """Return the state [W] at the start of a line."""
        return np.append([0, 0], self._ngram.initial_state())

    def step(
        self, g: Graph, state: str, ids: str, letter_log_probs: str, ends_word: str
    ) -> tuple[str, str]:
        """Return revised log-probabilities for the joints `ids` [R, C], and states [R, C, W]."""
        word_hash = g.slice(state, 0, 1)
        letter_cost = g.slice(state, 1, 2)
        history = g.slice(state, 2)
        word_log_prob, history_with_word = self._score_word(g, word_hash, history)

        scaled_log_probs = g.cast(g.op("Mul", letter_log_probs, _FIXED_POINT), np.int64)
        letter_cost = g.op("Sub", letter_cost, scaled_log_probs)
        refund = g.op("Mul", g.cast(letter_cost, np.float32), (1 - _LETTER_WEIGHT) / _FIXED_POINT)
        correction = g.op("Where", ends_word, g.op("Add", word_log_prob, refund), 0.0)

        # A candidate that ends the word starts the next one afresh.
        word_hash = g.op("Mod", g.op("Add", g.op("Mul", word_hash, _HASH_BASE), ids), _HASH_MODULUS)
        history = g.op(
            "Where", g.unsqueeze(ends_word, 2), history_with_word, g.unsqueeze(history, 1)
        )
        log_probs = g.op("Add", letter_log_probs, correction)
        word_hash = g.unsqueeze(g.op("Where", ends_word, 0, word_hash), 2)
        letter_cost = g.unsqueeze(g.op("Where", ends_word, 0, letter_cost), 2)
        return log_probs, g.concat(word_hash, letter_cost, history)

    def _score_word(self, g: Graph, word_hash: str, history: str) -> tuple[str, str]:
        """Return each word's log-probability [R, 1] if it ended here, and the history after it."""
        word_count = len(self._hashes)
        index, is_known = binary_search(g, self._hashes, word_hash, -1, word_count - 1, word_count)
        word_id = g.op("Where", is_known, g.op("Add", index, RESERVED), UNKNOWN)
        log_prob, history = self._ngram.step(g, history, word_id)
        return g.op("Sub", log_prob, g.op("Where", is_known, 0.0, _UNSEEN_WORD_COST)), history
