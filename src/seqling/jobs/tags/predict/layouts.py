"""Recognises an input that has a word on each line, and decides where its labels are to go."""

from dataclasses import dataclass

from seqling.jobs.tags.labels import Column
from seqling.jobs.tags.matching import match_columns
from seqling.jobs.tags.reading import treebank
from seqling.jobs.tags.reading.columns import find_header, label_names, word_place
from seqling.jobs.tags.reading.sentence import label_or_none
from seqling.jobs.tags.reading.word_rows import is_no_word
from seqling.reading import tagged
from seqling.text.units import split_at_blanks

_MIN_EVEN_SHARE = 0.9


@dataclass(frozen=True)
class FileLayout:
    """Where a file has its words, and where each of the model's columns goes."""

    has_tabs: bool
    width: int
    word_place: int
    places: dict[str, int]  # Those from `width` on are added to each row.
    is_treebank: bool = False
    header_line: int = 0  # Counted from 1. The lines above it are a title.


def cells_of(line: str, has_tabs: bool) -> list[str]:
    """Return the cells of a line, or none if it is blank."""
    if not has_tabs:
        return split_at_blanks(line)
    return line.split("\t") if line.strip() else []


def find_layout(lines: list[str], known: list[Column], wanted: list[Column]) -> FileLayout | None:
    """Return the layout of a file that begins with these lines, or None if they are plain text.

    `known` are all the model's columns, and `wanted` those to fill in.
    """
    lines = lines[: tagged.SNIFFED_LINES]
    has_tabs = tagged.has_tabs(lines)
    if not tagged.is_treebank(lines):
        return _column_layout(lines, has_tabs, known, wanted)
    places = {column.name: treebank.PLACES.get(column.name, treebank.MISC) for column in wanted}
    return FileLayout(has_tabs, tagged.TREEBANK_WIDTH, treebank.FORM, places, is_treebank=True)


def _column_layout(
    lines: list[str], has_tabs: bool, known: list[Column], wanted: list[Column]
) -> FileLayout | None:
    """Return the layout of a file of columns, if that is borne out.

    Its rows must be even, and have either labels to fill in or blank lines after their sentences.
    """
    rows = [(number, cells_of(line, has_tabs)) for number, line in enumerate(lines, 1)]
    width = tagged.commonest_width(cells for _, cells in rows)
    rows = [(number, cells) for number, cells in rows if not is_no_word(cells, width)]
    even_rows = [cells for _, cells in rows if len(cells) == width]
    if len(even_rows) < max(2, _MIN_EVEN_SHARE * len(rows)):
        return None
    header = find_header(rows, width, None) if width > 1 else None
    names = [] if header is None else [name.strip().lower() for name in rows[header][1]]
    cells = [[row[place].strip() for row in even_rows[bool(names) :]] for place in range(width)]
    words_at = word_place(names, cells, None)
    words = cells[words_at]
    if 2 * sum(" " in word for word in words) >= len(words):
        return None

    others = [place for place in range(width) if place != words_at]
    places = dict(zip(label_names(names, others), others, strict=True))
    found = {
        name: [pair for pair in zip(words, cells[place], strict=True) if label_or_none(pair[1])]
        for name, place in places.items()
    }
    matches = match_columns(known, found)
    empty = [places[name] for name in found if not found[name] and name not in matches.values()]
    has_tabs = has_tabs or width == 1
    if not (matches or empty or (has_tabs and tagged.has_sentence_blocks(lines))):
        return None
    free_places = iter([*empty, *range(width, width + len(wanted))])
    targets = {
        name: places[matches[name]] if name in matches else next(free_places)
        for name in (column.name for column in wanted)
    }
    header_line = 0 if header is None else rows[header][0]
    return FileLayout(has_tabs, width, words_at, targets, header_line=header_line)
