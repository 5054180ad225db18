"""The token units of a pair's text: characters, symbols, tags, and when subwords suit better."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

# Only these count as blank. str.strip() would also take U+00A0 and U+2028, which are data.
BLANKS = " \t\r\n"
_WORDS_IN_A_SENTENCE = 4
SEPARATORS = {"characters": "", "symbols": " ", "tags": ";", "subwords": " "}


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def split(text: str, unit: str) -> list[str]:
    """Characters are decomposed, so that é shares its e, and a Korean syllable its letters.

    Subwords need a learnt table. Here, without one, a sentence is split into its words.
    """
    if unit == "characters":
        return list(unicodedata.normalize("NFD", text.strip(" ")))
    pieces = (piece.strip(" ") for piece in composed(text).split(SEPARATORS[unit]))
    return [piece for piece in pieces if piece]


def join(tokens: Iterable[str], unit: str) -> str:
    return composed(SEPARATORS[unit].join(tokens))


def looks_like_symbols(texts: Sequence[str]) -> bool:
    """Whether spaces part phone-like symbols: short ones, or a small set used again and again."""
    counts = Counter(symbol for text in texts for symbol in split(text, "symbols"))
    total = counts.total()
    if sum(" " in text for text in texts) < len(texts) / 2:
        return False
    letters = sum(n * sum(not unicodedata.combining(c) for c in s) for s, n in counts.items())
    return letters <= 2.5 * total or len(counts) <= min(500, total / 10)


def has_many_words(texts: Sequence[str]) -> bool:
    return sum(len(text.split()) for text in texts) >= _WORDS_IN_A_SENTENCE * len(texts)


def choose_unit(texts: Sequence[str], *, one_of_several: bool = False) -> str:
    """Choose from a sample of one column. `one_of_several` source columns may hold features."""
    if sum(";" in text and " " not in text for text in texts) >= len(texts) / 2:
        return "tags"
    if looks_like_symbols(texts):
        return "symbols"
    if has_many_words(texts):
        return "subwords"
    if one_of_several and len(set(texts)) <= min(50, len(texts) / 20):
        return "tags"
    return "characters"
