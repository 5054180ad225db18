"""Reads a table that has a word on each row, as in CoNLL 2003."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from seqling.jobs.tags.reading.columns import id_places, label_names, word_place
from seqling.jobs.tags.reading.sentence import Sentence, label_or_none
from seqling.reading.rows import Row

_DOCUMENT_START = "-DOCSTART-"
_SETTING = re.compile(r"#\s*(?:[\w .-]{1,40} = |newdoc\b|newpar\b)")  # Such as `# sent_id = 3`.


def is_setting(line: str) -> bool:
    """Return whether a line is a comment of the kind that treebanks have."""
    return bool(_SETTING.match(line))


def is_no_word(cells: Sequence[str], width: int) -> bool:
    """Return whether a row is empty, a comment or the start of a document. `#` may be a word."""
    if not cells or cells[0].startswith(_DOCUMENT_START):
        return True
    return cells[0].startswith("#") and (len(cells) != width or is_setting(" ".join(cells)))


def read_word_rows(
    rows: list[Row], width: int, names: list[str], chosen: str | None, damaged: dict[int, str]
) -> list[Sentence]:
    """Return the sentences, without those that have a row noted in `damaged`.

    `names` is the header, if there is one, and `chosen` is the user's column of words.
    """
    whole_rows = [cells for _, cells in rows if len(cells) == width]
    columns = [[cells[place] for cells in whole_rows] for place in range(width)]
    words = word_place(names, columns, chosen)
    ids_at = id_places(names, columns, words)
    if names and any(names[place].startswith("sent") for place in ids_at):
        rows = [row for row in rows if row[1]]  # The ids say where sentences end.
    places = [
        place
        for place in range(width)
        if place not in (words, *ids_at) and any(columns[place]) and not _counts_up(columns[place])
    ]
    places_by_name = dict(zip(label_names(names, places), places, strict=True))

    sentences = []
    for block in _blocks(rows, width, ids_at):
        wrong = [(number, cells) for number, cells in block if len(cells) != width]
        for number, cells in wrong:
            damaged[number] = (
                f"this row has the wrong number of labels. It has {len(cells) - 1}, and the others "
                f"have {width - 1}. Write _ for a missing label."
            )
        block = [] if wrong else [(number, cells) for number, cells in block if cells[words]]
        if block:
            labels = {
                name: [label_or_none(cells[place]) for _, cells in block]
                for name, place in places_by_name.items()
            }
            lines = [number for number, _ in block]
            sentences.append(Sentence([cells[words] for _, cells in block], labels, lines))
    return sentences


def _counts_up(column: list[str]) -> bool:
    """Return whether a column numbers the words, and so holds no labels."""
    rising = sum(a.isdecimal() and b == str(int(a[:18]) + 1) for a, b in pairwise(column))
    return 3 * rising > 2 * len(column)


def _blocks(rows: list[Row], width: int, ids_at: list[int]) -> Iterator[list[Row]]:
    """Yield each sentence's rows. An empty row ends one, and so does a new sentence id."""
    block: list[Row] = []
    sentence_id: list[str] = []
    for number, cells in rows:
        is_break = is_no_word(cells, width)
        row_id = [cells[place] for place in ids_at] if len(cells) == width else []
        if is_break or (any(row_id) and row_id != sentence_id):
            yield block
            block, sentence_id = [], row_id
        if not is_break:
            block.append((number, cells))
    yield block
