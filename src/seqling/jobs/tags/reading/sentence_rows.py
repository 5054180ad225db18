"""Reads a table that has a sentence on each row, with a list of labels for its words."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from seqling.jobs.tags.reading.columns import label_names, word_place
from seqling.jobs.tags.reading.sentence import NO_LABEL, Sentence, label_or_none
from seqling.reading.frames import is_list_like
from seqling.text.units import BLANKS, composed, split_at_blanks

ListRow = tuple[int, list[list[str]]]  # A line number, and the items in each of its cells.


def items_of(cell: Any) -> list[str]:
    """Return the words or labels in a list, in a list's spelling, or in a text with spaces."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]") and "," in cell:
        # This is how pandas writes a list in a CSV file.
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            cell = ast.literal_eval(cell)
    if is_list_like(cell):
        return [NO_LABEL if item is None else composed(str(item).strip(BLANKS)) for item in cell]
    return [] if cell is None else split_at_blanks(composed(str(cell)))


def split_labels(line: str, separator: str, column_count: int = 1) -> list[list[str]]:
    """Return the words of a line such as `The/DET cat/NOUN`, and each column of its labels."""
    words = split_at_blanks(composed(line))
    columns: list[list[str]] = []
    for _ in range(column_count):
        # A label of `_` would otherwise be taken for the separator `_`.
        tokens = [(token, token.rfind(separator, 1, -1)) for token in words]
        words = [token if place < 0 else token[:place] for token, place in tokens]
        columns.insert(0, [token[place + 1 :] for token, place in tokens if place >= 0])
    return [words, *columns]


def read_sentence_rows(
    rows: Sequence[ListRow], names: list[str], chosen: str | None, damaged: dict[int, str]
) -> list[Sentence]:
    """Return the sentences, without those that are noted in `damaged`.

    `names` is the header, if there is one, and `chosen` is the user's column of words.
    """
    width = max((len(cells) for _, cells in rows), default=0)
    if width < 2:
        return []
    rows = [(number, cells + [[]] * (width - len(cells))) for number, cells in rows]
    columns = [[item for _, cells in rows for item in cells[place]] for place in range(width)]
    words = word_place(names, columns, chosen)

    def fitting_rows(place: int) -> int:
        return sum(len(cells[place]) == len(cells[words]) for _, cells in rows)

    # Other columns, such as an id or a translation, do not have an item for each word.
    others = [place for place in range(width) if place != words]
    places = [place for place in others if 2 * fitting_rows(place) > len(rows)]
    places = places or [max(others, key=fitting_rows)]
    places = [place for place in places if columns[place] != columns[words]] or places
    places_by_name = dict(zip(label_names(names, places), places, strict=True))

    sentences = []
    for number, cells in rows:
        count = len(cells[words])
        if wrong := [len(cells[place]) for place in places if len(cells[place]) != count]:
            damaged[number] = (
                f"this row has the wrong number of labels. It has {wrong[0]} for {count} words. "
                "Give each word one, or _ for none."
            )
        elif not all(cells[words]):
            damaged[number] = "this row has an empty word. Remove it, with its label."
        elif count:
            labels = {
                name: [label_or_none(item) for item in cells[place]]
                for name, place in places_by_name.items()
            }
            sentences.append(Sentence(cells[words], labels, [number] * count))
    return sentences
