"""Finds a table's header and its column of words, and names its columns of labels."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import groupby

from seqling.errors import OptionError
from seqling.reading.rows import Row

# In order of preference, since a table may have both a sentence's tokens and its text.
_WORD_NAMES = ("tokens", "token", "words", "word", "forms", "form", "text", "sentence", "source")
_ID_NAME = re.compile(r"(?:sent|sentence|doc|document)[ _.-]*(?:#|id|idx|no|nr|number)?")
ONLY_COLUMN = "label"
_SPAN_LABEL = re.compile(r"[BIESLU]-\w")
_MIN_RUNS = 10
_MIN_RUN_LENGTH = 3
_SEARCHED_ROWS = 5
_MAX_SHARE_OF_SINGLETONS = 0.005


def find_header(
    rows: Sequence[Row], width: int, has_header: bool | None, labels: Container[str] = ()
) -> int | None:
    """Return the index of the row that names the columns, if there is one. No row may be empty.

    A name is not used again as a label. That is sign enough if nearly every true label is, and
    otherwise one of the names must be a usual one for the words. No name is among `labels`.
    """
    candidates = [i for i, (_, cells) in enumerate(rows[:_SEARCHED_ROWS]) if len(cells) == width]
    if has_header is not None or not candidates:
        return candidates[0] if has_header and candidates else None
    counts = [
        Counter(item for _, cells in rows if len(cells) == width for item in cells[place].split())
        for place in range(width)
    ]

    def new_names(index: int) -> list[bool]:
        return [
            all(column[item] == 1 for item in name.split())
            and not (name in labels or _SPAN_LABEL.match(name))
            for name, column in zip(rows[index][1], counts, strict=True)
        ]

    for index in candidates:
        names = zip(rows[index][1], new_names(index), strict=True)
        others = [is_new for name, is_new in names if name.lower() not in _WORD_NAMES]
        if 0 < len(others) < width and all(others):
            return index
        if all(rows[index][1]) and len(set(rows[index][1])) > 1:
            break  # A title has empty cells, or one that is spread over all. This row is data.
    is_header = candidates[0] == 0 and all(new_names(0)) and any(map(_is_closed_set, counts))
    return 0 if is_header else None


def _is_closed_set(counts: Counter[str]) -> bool:
    singletons = sum(count == 1 for count in counts.values())
    return singletons <= _MAX_SHARE_OF_SINGLETONS * counts.total()


def word_place(names: list[str], columns: Sequence[Iterable[str]], chosen: str | None) -> int:
    """Return the index of the column of words. `names` is empty if there is no header."""
    if chosen is not None:
        return place_of(chosen, names, len(columns), "word_column")
    for name in _WORD_NAMES:
        if name in names:
            return names.index(name)
    # Words come first, unless a later column has far more kinds of item. Numbers are ids.
    kinds = [sum(not item.isdecimal() for item in set(column)) for column in columns]
    return next(place for place, count in enumerate(kinds) if 2 * count >= max(kinds))


def place_of(chosen: str, names: list[str], width: int, option: str) -> int:
    """Return the index of a column that the user gave by its name or number."""
    if chosen.lower() in names:
        return names.index(chosen.lower())
    if chosen.isdecimal() and 1 <= int(chosen) <= width:
        return int(chosen) - 1
    choices = ", ".join(names) or f"a number from 1 to {width}"
    raise OptionError(f"There is no column {chosen!r}. Give {choices}.", option)


def id_places(names: list[str], columns: Sequence[Sequence[str]], words_at: int) -> list[int]:
    """Return the indices of the columns that number the sentences or the documents."""
    return [
        place
        for place, column in enumerate(columns)
        if place != words_at and ((names and _ID_NAME.fullmatch(names[place])) or _has_runs(column))
    ]


def _has_runs(column: Sequence[str]) -> bool:
    """Return whether a column's many values come in runs and never come back, as no label does."""
    runs = [value for value, _ in groupby(filter(None, column))]
    return _MIN_RUNS <= len(runs) == len(set(runs)) <= len(column) / _MIN_RUN_LENGTH


def label_names(names: list[str], places: list[int]) -> list[str]:
    """Return what to call the columns of labels at these indices."""
    if not names and len(places) == 1:
        return [ONLY_COLUMN]
    is_usable = [names and names[place] and names.count(names[place]) == 1 for place in places]
    return [
        names[place] if usable else f"column{place + 1}"
        for place, usable in zip(places, is_usable, strict=True)
    ]
