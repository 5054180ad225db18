"""Which row of a table, if any, names its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from seqling.text.units import choose_unit, composed, split

SOURCE_NAMES = ("source", "src", "input")
TARGET_NAMES = ("target", "tgt", "trg", "output")
_USUAL_NAMES = """
    word headword entry spelling orthography grapheme text sentence pronunciation
    pron phone phoneme phonetic ipa arpabet transcription lemma form inflected
    inflection feature tag msd pos gloss translation transliteration romanization
    romanisation original reading upper lower line first second id note comment
    column col mot prononciation wort aussprache palabra pronunciación 上联 下联 上聯 下聯
    english french german spanish chinese russian latin singular plural infinitive
    present past base stem root noun verb wrong right correct correction misspelling
    before after old new question answer name native roman count weight probability
    prob 出句 对句 對句 上句 下句 原文 译文 汉字 拼音 einzahl mehrzahl
"""
_LANGUAGE_CODES = """
    ar bg cs da de el en es fa fi fr he hi hu it ja ko nl no pl pt ro ru sv th tr uk
    vi zh eng deu ger fra fre spa ita por rus zho cmn jpn kor
"""
_NAME_WORDS = {*SOURCE_NAMES, *TARGET_NAMES, *_USUAL_NAMES.split()}
_LANGUAGES = set(_LANGUAGE_CODES.split())
_PLAIN_NAME = re.compile(r"[^\W\d_]{2}[\w ()/.-]{0,40}")
_ENOUGH_ROWS = 8


def find_header(rows: Sequence[Sequence[str]], names: Iterable[str]) -> int | None:
    """A title may have several cells too, so the header may not be the first of `rows`."""
    wanted, found = {composed(name).casefold() for name in names}, None
    for index, cells in enumerate(rows[:5]):
        if wanted and wanted <= {cell.casefold() for cell in cells}:
            return index
        if found is None and _is_header(cells, rows[:index], rows[index + 1 :]):
            found = index
    return 0 if wanted and found is None else found


def _is_header(
    cells: Sequence[str], above: Sequence[Sequence[str]], below: Sequence[Sequence[str]]
) -> bool:
    """It is one if it holds the usual names, or a name unlike anything else in its column.

    Under rows that could be data it needs both, since they would be skipped as titles.
    """
    filled = [cell.lower() for cell in cells if cell]
    is_named = sum(map(_is_usual_name, filled)) >= max(2, len(filled) / 2)
    is_named |= len(filled) > 1 and set(filled) <= _LANGUAGES
    is_named &= len({cell.removesuffix("s") for cell in filled}) == len(filled)
    stands_out = all(map(_PLAIN_NAME.fullmatch, filled)) and any(
        _stands_out(cell, [row[index] for row in below if index < len(row) and row[index]])
        for index, cell in enumerate(cells)
    )
    if any(sum(map(bool, row)) == len(filled) for row in above):
        return is_named and (stands_out or {"source", "target"} <= set(filled))
    return is_named or (not above and (stands_out or _is_titled(cells, below)))


def _is_titled(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Each cell is one capitalised word, and no row below is like that."""

    def is_like(row: Sequence[str]) -> bool:
        return all(
            cell.isalpha() and cell[0].isupper() and cell[1:].islower() for cell in row if cell
        )

    return len(below) >= 2 * _ENOUGH_ROWS and is_like(cells) and not any(map(is_like, below))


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
