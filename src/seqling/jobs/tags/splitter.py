"""Splits raw text into tokens, with a linear classifier of the place before each character."""

from collections.abc import Iterator
from unicodedata import normalize

import numpy as np
import regex
from numpy.typing import NDArray

from seqling.ids import Ids
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.tags.characters import SHAPES, Alphabet, code_points, hashes
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph, ints
from seqling.text.units import composed

REACH = 6  # No character farther than this from a place has a say in it.
MARGIN = "\n" * REACH  # Stands around each line.
CHARACTERS_PER_RUN = 8192
ADDRESS = regex.compile(
    r"(?:https?://|www\.)[!#-;=?-~]*[A-Za-z0-9/]"
    r"|(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
)
SPACE, START, INSIDE = range(3)  # What the graph says of a character.

# Each feature is a range of letters and a range of shapes. 0 is the character after the place.
# Training sets the weights of the first five before it reads any data.
_FEATURES = [
    (0, 0, -1, 1), (0, 0, -1, 2), (0, 0, -2, 1), (0, 1, -1, 0), (-1, 0, 0, 1),
    (0, 0, -2, 2), (0, 0, -4, 3), (-2, -1, -1, 1), (1, 2, -1, 1),
    (-1, 0, -2, 2), (0, 1, -2, 3), (0, 1, -5, 3),
    (-1, 1, 0, 0), (-2, 0, 0, 1), (0, 2, -1, 0), (-2, 1, 0, 0), (-1, 2, 0, 0),
    (0, 3, 0, 0), (1, 3, -1, 1), (0, 4, -1, 0), (-3, 1, 0, 0), (-4, 1, 0, 0), (-6, 1, 0, 0),
]  # fmt: skip


def add_features(g: Graph, alphabet: Alphabet, table_size: int) -> tuple[str, str, str]:
    """Add the input `text`, which has REACH more code points at each end than the N to judge.

    Return the hashed features [N, F], and the shape [N] of each character and of the one before.
    """
    text = g.input("text", np.int32, ["N"])
    letters, shapes = alphabet.read(g, text)
    positions = g.op("Range", REACH, g.op("Sub", g.size(text, 0), REACH), 1)
    windows = g.op("Add", g.unsqueeze(positions, 1), np.arange(-REACH, REACH))
    shapes = g.gather(shapes, windows)
    values = g.concat(g.gather(letters, windows), shapes)
    templates = [
        [*range(REACH + first, REACH + stop), *range(3 * REACH + left, 3 * REACH + right)]
        for first, stop, left, right in _FEATURES
    ]
    features = hashes(g, values, 4 * REACH, templates, table_size)
    shape, previous_shape = (g.gather(shapes, place, axis=1) for place in (REACH, REACH - 1))
    return features, g.cast(shape, np.int64), g.cast(previous_shape, np.int64)


def add_splitter(g: Graph, alphabet: Alphabet, weights: NDArray[np.int8]) -> None:
    """Add the graph whose output `places` has SPACE, START or INSIDE for each character."""
    features, shape, previous_shape = add_features(g, alphabet, len(weights))
    votes = g.cast(g.gather(weights, features), np.float32)
    is_cut = g.op("Greater", g.op("ReduceSum", votes, ints(1), keepdims=0), 0.0)
    for side, name in ((shape, "mark"), (shape, "joiner"), (previous_shape, "joiner")):
        is_cut = g.op("And", is_cut, g.op("Not", g.op("Equal", side, SHAPES[name])))
    is_start = g.op("Or", is_cut, g.op("Equal", previous_shape, SHAPES["space"]))
    places = g.op("Where", is_start, START, INSIDE)
    places = g.op("Where", g.op("Equal", shape, SHAPES["space"]), SPACE, places)
    g.output("places", places, np.int64, ["M"])


def pieces(text: str) -> Iterator[dict[str, NDArray[np.int32]]]:
    """Yield the graph's input for each part of a text, with its margins."""
    padded = code_points(MARGIN + text + MARGIN)
    for start in range(0, len(text), CHARACTERS_PER_RUN):
        yield {"text": padded[start : start + CHARACTERS_PER_RUN + 2 * REACH]}


class Splitter:
    """Runs the graph of `add_splitter`."""

    def __init__(self, alphabet: Alphabet, weights: NDArray[np.int8]) -> None:
        graph = Graph()
        add_splitter(graph, alphabet, weights)
        self._session = open_session(graph.serialized())

    def token_bounds(self, text: str) -> tuple[Ids, Ids]:
        """Return the offset at which each token starts, and the offset at which each ends."""
        normal = composed(text)
        inputs = list(pieces(_with_plain_addresses(normal)))
        parts = in_batches(
            lambda batch: [self._session.run(None, inputs[index])[0] for index in batch],
            [1] * len(inputs),
            max_tokens=1,
        )
        places = np.concatenate([*parts, [SPACE]])
        ends = np.flatnonzero((places[:-1] != SPACE) & (places[1:] != INSIDE)) + 1
        starts = np.flatnonzero(places == START)
        if normal == text:
            return starts, ends
        # Both spellings decompose alike, which leads from a place in one to that in the other.
        offsets, normal_offsets = _decomposed_offsets(text), _decomposed_offsets(normal)
        return offsets.searchsorted(normal_offsets[starts]), offsets.searchsorted(
            normal_offsets[ends]
        )


def _with_plain_addresses(text: str) -> str:
    """Return a text with a word of the same length in place of each address, to keep it whole."""
    if not any(sign in text for sign in ("@", "://", "www.")):
        return text
    return ADDRESS.sub(lambda address: "x" * len(address[0]), text)


def _decomposed_offsets(text: str) -> Ids:
    return np.cumsum([0, *(len(normalize("NFD", character)) for character in text)])
