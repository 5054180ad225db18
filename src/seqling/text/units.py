"""Split a pair's text into token units, and choose the unit that suits a column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

# Only these count as blank. str.strip() would also take U+00A0 and U+2028, which are data.
BLANKS = " \t\r\n"
# What stands between two tokens of each unit.
SEPARATORS = {"characters": "", "symbols": " ", "tags": ";", "subwords": " "}
_MIN_WORDS_PER_SENTENCE = 4
_MAX_LETTERS_PER_SYMBOL = 2.5
_SURROGATE = re.compile("[\ud800-\udfff]")


def composed(text: str) -> str:
    """Return a text in Unicode's composed normal form, NFC."""
    return unicodedata.normalize("NFC", text)


def without_surrogates(text: str) -> str:
    """Return a text without lone surrogates, which UTF-8 cannot encode."""
    return _SURROGATE.sub("", text)


def split_at_blanks(text: str) -> list[str]:
    """Split a line at its blanks. `str.split` would also cut `10 000` at its U+00A0."""
    spaced = text.replace("\t", " ").replace("\r", " ").replace("\n", " ")
    return [part for part in spaced.split(" ") if part]


def split(text: str, unit: str) -> list[str]:
    """Split a text into tokens of this unit.

    Characters are decomposed, so that é shares its e, and a Korean syllable its letters.
    Subwords need a learnt table. Here, without one, a sentence is split into its words.
    """
    if unit == "characters":
        return list(unicodedata.normalize("NFD", text.strip(" ")))
    tokens = (token.strip(" ") for token in composed(text).split(SEPARATORS[unit]))
    return [token for token in tokens if token]


def join(tokens: Iterable[str], unit: str) -> str:
    """Join tokens of this unit into a text in NFC."""
    return composed(SEPARATORS[unit].join(tokens))


def looks_like_symbols(texts: Sequence[str]) -> bool:
    """Return whether spaces separate phone-like symbols: short ones, or a small, much used set."""
    if sum(" " in text for text in texts) < len(texts) / 2:
        return False
    counts = Counter(symbol for text in texts for symbol in split(text, "symbols"))
    symbol_count = counts.total()
    letter_count = sum(count * _length_without_marks(symbol) for symbol, count in counts.items())
    are_short = letter_count <= _MAX_LETTERS_PER_SYMBOL * symbol_count
    are_few = len(counts) <= min(500, symbol_count / 10)
    return are_short or are_few


def _length_without_marks(symbol: str) -> int:
    return sum(not unicodedata.combining(character) for character in symbol)


def has_many_words(texts: Sequence[str]) -> bool:
    """Return whether the texts have enough words, on average, to be sentences."""
    return sum(len(text.split()) for text in texts) >= _MIN_WORDS_PER_SENTENCE * len(texts)


def choose_unit(texts: Sequence[str], *, one_of_several: bool = False) -> str:
    """Return the token unit that suits a sample of one column.

    A column that is `one_of_several` source columns may hold features, if it has few values.
    """
    if sum(";" in text and " " not in text for text in texts) >= len(texts) / 2:
        return "tags"
    if looks_like_symbols(texts):
        return "symbols"
    if has_many_words(texts):
        return "subwords"
    if one_of_several and len(set(texts)) <= min(50, len(texts) / 20):
        return "tags"
    return "characters"
