"""Detect which row of a table, if any, is the header that names its columns."""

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
_PLAUSIBLE_NAME = re.compile(r"[^\W\d_]{2}[\w ()/.-]{0,40}")
_SEARCHED_ROWS = 5
_MIN_ROWS_TO_COMPARE = 8


def find_header(rows: Sequence[Sequence[str]], chosen_names: Iterable[str]) -> int | None:
    """Return the index of the header among `rows`, or None if there is no header.

    A title may have several cells too, so the header need not be the first row. A row that has all
    the column names that the user chose is preferred to one that only looks like a header.
    """
    names = {composed(name).casefold() for name in chosen_names}
    header_index = None
    for index, cells in enumerate(rows[:_SEARCHED_ROWS]):
        if names and names <= {cell.casefold() for cell in cells}:
            return index
        if header_index is None and _is_header(cells, rows[:index], rows[index + 1 :]):
            header_index = index
    if names and header_index is None:
        return 0  # Choosing a column by name implies a header.
    return header_index


def _is_header(
    cells: Sequence[str], above: Sequence[Sequence[str]], below: Sequence[Sequence[str]]
) -> bool:
    """Return whether a row has the usual column names, or a name unlike the rest of its column."""
    names = [cell.lower() for cell in cells if cell]
    has_usual_names = _are_usual_names(names)
    stands_out = all(map(_PLAUSIBLE_NAME.fullmatch, names)) and any(
        _stands_out(cell, _filled_cells_in_column(below, index)) for index, cell in enumerate(cells)
    )
    # Rows above a header are skipped as titles. If they could be data, both signs are needed.
    could_follow_data = any(sum(map(bool, row)) == len(names) for row in above)
    if could_follow_data:
        return has_usual_names and (stands_out or {"source", "target"} <= set(names))
    if has_usual_names:
        return True
    return not above and (stands_out or _is_only_capitalised_row(cells, below))


def _are_usual_names(names: list[str]) -> bool:
    """Return whether at least half of these are usual column names, or all are language codes."""
    # A row such as "form, forms" is an example of inflection.
    if len({name.removesuffix("s") for name in names}) < len(names):
        return False
    if len(names) > 1 and set(names) <= _LANGUAGES:
        return True
    return sum(map(_is_usual_name, names)) >= max(2, len(names) / 2)


def _is_usual_name(cell: str) -> bool:
    words = re.findall(r"[^\W\d_]+", cell.lower())
    return bool(words) and all({word, word.removesuffix("s")} & _NAME_WORDS for word in words)


def _is_only_capitalised_row(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Return whether each cell is one capitalised word, while no row below is like that."""
    if len(below) < 2 * _MIN_ROWS_TO_COMPARE:
        return False
    return _is_capitalised(cells) and not any(map(_is_capitalised, below))


def _is_capitalised(row: Sequence[str]) -> bool:
    return all(cell.isalpha() and cell[0].isupper() and cell[1:].islower() for cell in row if cell)


def _filled_cells_in_column(rows: Sequence[Sequence[str]], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and row[index]]


def _stands_out(name: str, column: list[str]) -> bool:
    """Return whether `name` shares no token with its column, while 99% of the cells share one."""
    if len(column) < _MIN_ROWS_TO_COMPARE or not name:
        return False
    unit = choose_unit(column)
    name_tokens = set(split(name, unit))
    column_tokens = [set(split(cell, unit)) for cell in column]
    cell_counts = Counter(token for tokens in (name_tokens, *column_tokens) for token in tokens)

    def shares_nothing(tokens: set[str]) -> bool:
        return all(cell_counts[token] == 1 for token in tokens)

    name_length = len(name) if unit == "characters" else max(map(len, name_tokens))
    outlier_count = sum(map(shares_nothing, column_tokens))
    return shares_nothing(name_tokens) and name_length > 3 and outlier_count <= len(column) / 100
