"""Recognises an input that has a word on each line, and decides where its labels are to go."""

import re
from dataclasses import dataclass

from seqling.errors import DataError
from seqling.jobs.tags.labels import EDITS, Column
from seqling.jobs.tags.matching import match_columns
from seqling.jobs.tags.reading import treebank
from seqling.jobs.tags.reading.columns import find_header, id_places, label_names, word_place
from seqling.jobs.tags.reading.sentence import label_or_none
from seqling.jobs.tags.reading.word_rows import is_no_word
from seqling.reading import tagged
from seqling.text.units import split_at_blanks

_MIN_EVEN_SHARE = 0.9
_TABLE_SUFFIXES = (".csv", ".json", ".jsonl", ".ndjson")
_LAST_CELL = re.compile(r"(?:[,;/|]|\t(?:.* )?)([^\s,;/|]+)\s*\Z")
_MAX_ENDING = 1000


@dataclass(frozen=True)
class FileLayout:
    """Where a file has its words, and where each of the model's columns goes."""

    has_tabs: bool
    width: int
    word_place: int
    places: dict[str, int]  # Those from `width` on are added to each row.
    is_treebank: bool = False
    id_places: tuple[int, ...] = ()  # A new sentence starts where these cells change.
    header_line: int = 0  # Counted from 1. The lines above it are a title.


def cells_of(line: str, has_tabs: bool) -> list[str]:
    """Return the cells of a line, or none if it is blank."""
    if not has_tabs:
        return split_at_blanks(line)
    return line.split("\t") if line.strip() else []


def find_layout(
    lines: list[str], name: str, known: list[Column], wanted: list[Column]
) -> FileLayout | None:
    """Return the layout of a file that begins with these lines, or None if they are plain text.

    `known` are all the model's columns, and `wanted` those to fill in.
    """
    lines = lines[: tagged.SNIFFED_LINES]
    has_tabs = tagged.has_tabs(lines)
    if tagged.is_treebank(lines):
        places = {column.name: _treebank_place(column, known) for column in wanted}
        return FileLayout(has_tabs, tagged.TREEBANK_WIDTH, treebank.FORM, places, is_treebank=True)
    labels = {label for column in known for label in column.labels}
    layout = _column_layout(lines, has_tabs, known, wanted, labels)
    if not (layout and layout.width > 1) and _is_other_layout(lines, name, labels):
        raise DataError(
            f"{name} is a table or has labels already, in a layout that cannot be filled in. Give "
            "plain text, CoNLL-U, or a word on each line with tabs before any other cells. To "
            "label its lines as they are, add --no-tokenized."
        )
    return layout


def _treebank_place(column: Column, known: list[Column]) -> int:
    has_only_upos = len(known) == 1 and column.labels and treebank.UPOS.issuperset(column.labels)
    return treebank.PLACES.get("upos" if has_only_upos else column.name, treebank.MISC)


def _is_other_layout(lines: list[str], name: str, labels: set[str]) -> bool:
    """Return whether a file is a table by its name, or most lines end in a label after a mark."""
    if name.lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES):
        return True
    endings = [_LAST_CELL.search(line[-_MAX_ENDING:]) for line in lines if line.strip()]
    label_count = sum(ending is not None and ending[1] in labels for ending in endings)
    return label_count > max(len(endings) / 2, 1)


def _column_layout(
    lines: list[str], has_tabs: bool, known: list[Column], wanted: list[Column], labels: set[str]
) -> FileLayout | None:
    """Return the layout of a file of columns, if that is borne out.

    Its rows must be even, and have either labels or blank lines after their sentences.
    """
    rows = [(number, cells_of(line, has_tabs)) for number, line in enumerate(lines, 1)]
    width = tagged.commonest_width(cells for _, cells in rows)
    rows = [(number, cells) for number, cells in rows if not is_no_word(cells, width)]
    even_rows = [cells for _, cells in rows if len(cells) == width]
    if len(even_rows) < max(2, _MIN_EVEN_SHARE * len(rows)):
        return None
    header = find_header(rows, width, None, labels) if width > 1 else None
    names = [] if header is None else [name.strip().lower() for name in rows[header][1]]
    cells = [[row[place].strip() for row in even_rows[bool(names) :]] for place in range(width)]
    words_at = word_place(names, cells, None)
    words = cells[words_at]
    if 2 * sum(" " in word for word in words) >= len(words):
        return None

    ids_at = id_places(names, cells, words_at)
    others = [place for place in range(width) if place not in (words_at, *ids_at)]
    places = dict(zip(label_names(names, others), others, strict=True))
    found = {
        name: [pair for pair in zip(words, cells[place], strict=True) if label_or_none(pair[1])]
        for name, place in places.items()
    }
    # Glosses may pass for lemmas, and counts for labels that are numbers, so a header is believed.
    candidates = match_columns(known, found)
    matches = {
        column.name: name
        for column in known
        if (name := candidates.get(column.name))
        and (not names or name == column.name or not all(map(str.isdecimal, column.labels)))
    }
    empty = [places[name] for name in found if not found[name] and name not in matches.values()]

    has_own_labels = any(column.name in matches and column.kind != EDITS for column in known)
    has_labels = bool(matches or (names and has_tabs)) or any(
        _are_tags(words, cells[place]) for place in others
    )
    has_sentences = bool(ids_at) or tagged.has_sentence_blocks(lines)
    has_tabs = has_tabs or width == 1
    # Short lines of plain text may show any one of the last three signs.
    if not (has_own_labels or empty or has_tabs + has_labels + has_sentences >= 2):
        return None
    free_places = iter([*empty, *range(width, width + len(wanted))])
    targets = {
        name: places[matches[name]] if name in matches else next(free_places)
        for name in (column.name for column in wanted)
    }
    header_line = 0 if header is None else rows[header][0]
    return FileLayout(
        has_tabs, width, words_at, targets, id_places=tuple(ids_at), header_line=header_line
    )


def _are_tags(words: list[str], cells: list[str]) -> bool:
    """Return whether a column seems to hold some other tool's labels for these words."""
    are_capitals = 2 * sum(map(str.isupper, cells)) > len(cells)
    return are_capitals or (len(set(cells)) > 1 and tagged.are_labels(words, cells))
