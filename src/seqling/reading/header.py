"""Whether a table's first full row names its columns."""

import re
from collections import Counter
from collections.abc import Sequence

from seqling.text.units import choose_unit, split

SOURCE_NAMES = ("source", "src", "input")
TARGET_NAMES = ("target", "tgt", "trg", "output")
_NAME_WORDS = {
    *SOURCE_NAMES,
    *TARGET_NAMES,
    *("word", "headword", "entry", "spelling", "orthography", "grapheme", "text", "sentence"),
    *("pronunciation", "pron", "phone", "phoneme", "phonetic", "ipa", "arpabet", "transcription"),
    *("lemma", "form", "inflected", "inflection", "feature", "tag", "msd", "pos", "gloss"),
    *("translation", "transliteration", "romanization", "romanisation", "original", "reading"),
    *("upper", "lower", "line", "first", "second", "id", "note", "comment", "column", "col"),
    *("mot", "prononciation", "wort", "aussprache", "palabra", "pronunciación", "上联", "下联"),
    *("上聯", "下聯", "english", "french", "german", "spanish", "chinese", "russian", "latin"),
}
_PLAIN_NAME = re.compile(r"[^\W\d_]{2}[\w ()/.-]{0,40}")
_ENOUGH_ROWS = 8


def is_header(
    cells: Sequence[str], above: Sequence[Sequence[str]], below: Sequence[Sequence[str]]
) -> bool:
    """It is one if it holds the usual names, or a name unlike anything else in its column.

    Under rows that could be data it needs both, since they would be skipped as titles.
    """
    filled = [cell.lower() for cell in cells if cell]
    is_named = sum(map(_is_usual_name, filled)) >= max(2, len(filled) / 2)
    is_named &= len({cell.removesuffix("s") for cell in filled}) == len(filled)
    stands_out = all(map(_PLAIN_NAME.fullmatch, filled)) and any(
        _stands_out(cell, [row[index] for row in below if index < len(row) and row[index]])
        for index, cell in enumerate(cells)
    )
    if any(sum(map(bool, row)) == len(filled) for row in above):
        return is_named and (stands_out or {"source", "target"} <= set(filled))
    return is_named or (stands_out and not above)


def _is_usual_name(cell: str) -> bool:
    words = re.findall(r"[^\W\d_]+", cell.lower())
    return bool(words) and all({word, word.removesuffix("s")} & _NAME_WORDS for word in words)


def _stands_out(cell: str, column: list[str]) -> bool:
    if len(column) < _ENOUGH_ROWS or not cell:
        return False
    unit = choose_unit(column)
    rows = [set(split(text, unit)) for text in (cell, *column)]
    counts = Counter(token for row in rows for token in row)
    is_alien = [all(counts[token] == 1 for token in row) for row in rows]
    is_long = len(cell) > 3 if unit == "characters" else max(map(len, rows[0])) > 3
    return is_alien[0] and is_long and sum(is_alien[1:]) <= len(column) / 100
