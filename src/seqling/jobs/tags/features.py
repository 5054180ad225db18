"""Describes each word by hashes of its letters, its shape, its prefixes and its suffixes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import Ids
from seqling.jobs.tags.characters import Alphabet, code_points, hashes
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph

MAX_PREFIX = 5
MAX_SUFFIX = 6
# The place of each feature among a word's hashes.
SHAPE_FEATURES = 2  # These come first.
WHOLE_WORD = 2
PREFIXES = range(3, 3 + MAX_PREFIX)
SUFFIXES = range(PREFIXES.stop, PREFIXES.stop + MAX_SUFFIX)
FEATURE_COUNT = SUFFIXES.stop
ABSENT = 0  # In place of the hash of an affix that is longer than its word.

_HASH_MODULUS = 2**31 - 1
_END_LENGTH = 10  # A longer word is known by so many letters at each end, and by its length.
_SHAPED_LENGTH = 2
_WORDS_PER_RUN = 16_384


def add_word_hashes(g: Graph, alphabet: Alphabet) -> str:
    """Add the inputs `characters` and `word_lengths`. Return the hashes [W, FEATURE_COUNT]."""
    letters, shapes = alphabet.read(g, g.input("characters", np.int32, ["N"]))
    lengths = g.unsqueeze(g.input("word_lengths", np.int32, ["W"]), 1)
    ends = g.op("CumSum", lengths, 0)

    def at_both_ends(values: str, count: int) -> list[str]:
        """Return each word's first values, and its last ones backwards, padded with zeros."""
        offsets = np.arange(count, dtype=np.int32)
        exists = g.cast(g.op("Less", offsets, lengths), np.int32)
        places = g.op("Add", g.op("Sub", ends, lengths), offsets), g.op("Sub", ends, offsets + 1)
        return [g.op("Mul", g.gather(values, g.op("Mul", at, exists)), exists) for at in places]

    capped_lengths = g.op("Min", lengths, np.array(100, np.int32))
    values = g.concat(
        *at_both_ends(letters, _END_LENGTH), capped_lengths, *at_both_ends(shapes, _SHAPED_LENGTH)
    )
    first_shape = 2 * _END_LENGTH + 1
    width = first_shape + 2 * _SHAPED_LENGTH
    prefixes = [range(length) for length in range(1, MAX_PREFIX + 1)]
    suffixes = [range(_END_LENGTH, _END_LENGTH + length) for length in range(1, MAX_SUFFIX + 1)]
    whole = [range(first_shape, first_shape + 1), range(first_shape, width), range(first_shape)]
    word_hashes = hashes(g, values, width, [*whole, *prefixes, *suffixes], _HASH_MODULUS)
    min_lengths = np.array([0] * len(whole) + [*map(len, prefixes + suffixes)], dtype=np.int32)
    return g.op("Mul", word_hashes, g.cast(g.op("GreaterOrEqual", lengths, min_lengths), np.int64))


def word_inputs(words: Sequence[str]) -> dict[str, NDArray[Any]]:
    """Return the inputs of `add_word_hashes` for these words, which are in NFC."""
    lengths = np.fromiter(map(len, words), np.int32, len(words))
    # The space gives the graph something to read, even if every word is empty.
    return {"characters": code_points("".join(words) + " "), "word_lengths": lengths}


def hash_words(words: Sequence[str], alphabet: Alphabet) -> Ids:
    """Return the hashes [words, FEATURE_COUNT] of at least one word."""
    graph = Graph()
    graph.output("hashes", add_word_hashes(graph, alphabet), np.int64, ["W", FEATURE_COUNT])
    session = open_session(graph.serialized())
    parts = [
        words[start : start + _WORDS_PER_RUN] for start in range(0, len(words), _WORDS_PER_RUN)
    ]
    return np.concatenate([session.run(None, word_inputs(part))[0] for part in parts])


def symbols_of(feature_hashes: Ids) -> list[str]:
    """Return features as a model's source symbols, which must be in rising order."""
    return [f"{feature:08x}" for feature in feature_hashes.tolist()]


def hashes_of(symbols: Sequence[str]) -> NDArray[np.int32]:
    """Return the features that `symbols_of` spelt."""
    return np.frombuffer(bytes.fromhex("".join(symbols)), dtype=">i4").astype(np.int32)
