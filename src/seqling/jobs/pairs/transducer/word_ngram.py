"""For a model that edits sentences: an n-gram over whole edited words.

An n-gram over letters cannot tell a word that follows its neighbour from one that only begins like
it. A word here is the joints between two source symbols that are not letters or digits. It is known
by a hash of their ids, which the search can keep up as it goes.
"""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, RESERVED, UNKNOWN, Bools, Ids
from seqling.runtime.graph import Graph
from seqling.runtime.ngram import NGramWalk, search_sorted
from seqling.text.ngram import NGram, Tables, added_counts, count_ngrams
from seqling.text.vocabulary import Vocabulary

_ORDER = 3
_BASE, _MODULUS = 100_003, 2**45 - 55  # A product stays within int64.

_UNSEEN_WORD_COST = 2.0
_KEPT_OF_LETTERS = 0.15


def parts_words(source: Vocabulary) -> Bools:
    kinds = (unicodedata.category(symbol[0])[0] for symbol in source.symbols)
    return np.array([True, False, *(own not in "LNM" for own in kinds)])


def count_words(ids: NDArray[np.int32], ends_word: Bools, old: Tables) -> Tables:
    """`ids` are the letter n-gram's, and `ends_word` marks those that pass between two words."""
    words, own = [], 0
    for token, is_end in zip(ids.tolist(), ends_word.tolist(), strict=True):
        if is_end:
            words += [own, -1] if token == END else [own]
        own = 0 if is_end else (own * _BASE + token) % _MODULUS
    hashes, places = np.unique(words, return_inverse=True)  # The first is the -1 of a line's end.
    stream = np.where(places, RESERVED + places - 1, END).astype(np.int32)
    new = {"hashes": hashes[1:], **count_ngrams(stream, RESERVED + len(hashes) - 1, _ORDER)}
    if not old:
        return new
    hashes = np.union1d(new["hashes"], old["hashes"])
    parts = [
        (own, np.append([END, UNKNOWN], RESERVED + hashes.searchsorted(own["hashes"])))
        for own in (new, old)
    ]
    return {"hashes": hashes, **added_counts(parts, RESERVED + len(hashes), _ORDER)}


class WordWalk:
    """The letters' n-gram guides the search through a word, and at its end gives way to the words'.

    A row's state is the hash of its unfinished word, the thousandths of a nat that its letters
    have cost, and the n-gram's own state.
    """

    def __init__(self, tables: Tables) -> None:
        self._hashes, self._walk = tables["hashes"], NGramWalk(NGram(tables))

    def start(self) -> Ids:
        return np.append([0, 0], self._walk.start())

    def step(self, g: Graph, state: str, ids: str, letters: str, ends_word: str) -> tuple[str, str]:
        """Revise the log-probabilities `letters` of `ids` [R, C], and give the states [R, C, W]."""
        own, spent, history = g.slice(state, 0, 1), g.slice(state, 1, 2), g.slice(state, 2)
        count = len(self._hashes)
        place, is_known = search_sorted(g, self._hashes, own, -1, count - 1, count)
        word = g.op("Where", is_known, g.op("Add", place, RESERVED), UNKNOWN)
        log_prob, after = self._walk.step(g, history, word)
        log_prob = g.op("Sub", log_prob, g.op("Where", is_known, 0.0, _UNSEEN_WORD_COST))
        spent = g.op("Sub", spent, g.cast(g.op("Mul", letters, 1000.0), np.int64))
        refund = g.op("Mul", g.cast(spent, np.float32), (1 - _KEPT_OF_LETTERS) / 1000)
        at_end = g.op("Where", ends_word, g.op("Add", log_prob, refund), 0.0)
        longer = g.op("Mod", g.op("Add", g.op("Mul", own, _BASE), ids), _MODULUS)
        running = (g.unsqueeze(g.op("Where", ends_word, 0, x), 2) for x in (longer, spent))
        history = g.op("Where", g.unsqueeze(ends_word, 2), after, g.unsqueeze(history, 1))
        return g.op("Add", letters, at_end), g.join(*running, history)
