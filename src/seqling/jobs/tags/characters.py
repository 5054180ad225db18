"""Reads characters in a graph: their letters and shapes, and hashes of groups of them.

Every saved tagger depends on these hashes, so they must never change.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqling.ids import RESERVED, UNKNOWN
from seqling.runtime.graph import Graph

# The first pattern that a character matches gives its shape. 0 is for padding, and 1 for the rest.
SHAPE_PATTERNS = {
    "space": r"[\s\u200b]",
    "mark": r"[\p{M}\p{Emoji_Modifier}]",
    "joiner": r"[\u200c\u200d\u2060\u00ad]",
    "capital": r"[\p{Lu}\p{Lt}]",
    "small letter": r"\p{Ll}",
    "unspaced letter": r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]",
    "other letter": r"[\p{L}\p{Regional_Indicator}]",
    "digit": r"\p{N}",
    "hyphen": r"[-‐‑_]",
    "apostrophe": r"['’]",
    "punctuation": r"\p{P}",
}
SHAPES = {name: shape for shape, name in enumerate(SHAPE_PATTERNS, RESERVED)}
_LAST_CODE_POINT = 0x20000  # A Chinese character, like nearly all that follow it.
_FOLDED_CODE_POINTS = 0x10000
_PLAIN_QUOTES = {**dict.fromkeys("’‘ʼ", "'"), **dict.fromkeys("“”„", '"')}
# A value has at most 21 bits and a multiplier 26, so a float64 holds a sum of 64 products exactly.
_MULTIPLIER_MODULUS = 2**26 - 5
_MULTIPLIER_BASE = 48271


def code_points(text: str) -> NDArray[np.int32]:
    """Return a text as the graphs take it."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<i4")


class Alphabet(NamedTuple):
    """Two tables by code point. A model saves them, since a later Unicode may change them."""

    letters: NDArray[np.uint16]  # The code point in lower case, with all digits and quotes alike.
    shapes: NDArray[np.uint8]

    def read(self, g: Graph, text: str) -> tuple[str, str]:
        """Return the letter and the shape of each of some int32 code points, as int32."""

        def look_up(table: NDArray[np.integer]) -> str:
            index = g.op("Clip", text, np.array(0, np.int32), np.array(len(table) - 1, np.int32))
            return g.cast(g.gather(table, index), np.int32)

        has_entry = g.op("Less", text, np.array(len(self.letters), np.int32))
        return g.op("Where", has_entry, look_up(self.letters), text), look_up(self.shapes)


@cache
def new_alphabet() -> Alphabet:
    """Return the tables for a new model."""
    import regex

    characters = "".join(map(chr, range(_LAST_CODE_POINT + 1)))
    shapes = np.full(len(characters), UNKNOWN, dtype=np.uint8)
    for name, pattern in reversed(SHAPE_PATTERNS.items()):
        for run in regex.finditer(f"{pattern}+", characters):
            shapes[run.start() : run.end()] = SHAPES[name]
    letters = (
        "0" if character.isdecimal() else _PLAIN_QUOTES.get(character) or character.lower()[0]
        for character in characters[:_FOLDED_CODE_POINTS]
    )
    return Alphabet(code_points("".join(letters)).astype(np.uint16), shapes)


def hashes(
    g: Graph, values: str, width: int, templates: Sequence[Iterable[int]], modulus: int
) -> str:
    """Return a hash [N, templates] of each template, which lists columns of `values` [N, width]."""
    powers = [
        pow(_MULTIPLIER_BASE, 1000 + index, _MULTIPLIER_MODULUS)
        for index in range(len(templates) * (width + 1))
    ]
    multipliers = np.array(powers, dtype=np.float64).reshape(len(templates), width + 1)
    is_used = np.array([np.isin(range(width), list(template)) for template in templates])
    matrix, salts = (multipliers[:, :-1] * is_used).T, multipliers[:, -1]
    sums = g.op("Add", g.op("MatMul", g.cast(values, np.float64), matrix), salts)
    return g.op("Mod", g.cast(sums, np.int64), modulus)
