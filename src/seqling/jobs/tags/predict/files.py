"""Fills in the labels of a CoNLL-U file or a file of columns, and leaves the rest as it is."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from seqling.errors import DataError
from seqling.jobs.base.bulk import read_ahead
from seqling.jobs.base.protocols import FileAnswerer
from seqling.jobs.tags.labels import Column
from seqling.jobs.tags.predict.layouts import FileLayout, cells_of
from seqling.jobs.tags.reading import treebank
from seqling.jobs.tags.reading.sentence import label_or_none
from seqling.jobs.tags.reading.word_rows import is_no_word
from seqling.jobs.tags.runtime import TagsRuntime
from seqling.jobs.tags.sentences import given_lengths
from seqling.results import Answer

_CELL = re.compile(r"([^ \t]+)")
_MAX_HELD_LINES = 20_000  # While waiting for a sentence to end.


@dataclass(frozen=True)
class Filler(FileAnswerer):
    """Labels the sentences of a file that has a word on each line."""

    layout: FileLayout
    runtime: TagsRuntime
    columns: list[Column]
    answer_words: Callable[[list[list[str]]], list[Answer]]

    def answers(self, blocks: Iterable[list[str]], name: str) -> Iterator[list[Answer]]:
        """Yield the answers to the sentences in each part of the file."""
        for first_number, lines in _whole_sentences(blocks):
            _, _, sentences = self._read(lines, first_number, name)
            yield self.answer_words(sentences)

    def filled(self, blocks: Iterable[list[str]], name: str) -> Iterator[list[str]]:
        """Yield the lines of each part of the file, with their labels filled in."""
        # The writer of a pipe may wait for an answer before it sends more.
        mapped = read_ahead if os.path.isfile(name) else map
        return mapped(
            lambda part: self._filled_part(part[0], part[1], name), _whole_sentences(blocks)
        )

    def _filled_part(self, first_number: int, lines: list[str], name: str) -> list[str]:
        layout, runtime = self.layout, self.runtime
        indices, rows, sentences = self._read(lines, first_number, name)
        words = [word for sentence in sentences for word in sentence]
        lengths = [length for sentence in sentences for length in given_lengths(sentence)]
        labelled = runtime.label(words, runtime.run(words, lengths), self.columns)
        for column, labels in labelled.labels.items():
            self._write_column(rows, column, labels)
        for at, cells in zip(indices, rows, strict=True):
            lines[at] = "\t".join(cells) if layout.has_tabs else _spaced_like(lines[at], cells)
        if 0 <= (header := layout.header_line - first_number) < len(lines):
            added = [column for column, place in layout.places.items() if place >= layout.width]
            lines[header] = ("\t" if layout.has_tabs else " ").join([lines[header], *added])
        return lines

    def _write_column(self, rows: list[list[str]], column: str, labels: list[str]) -> None:
        place = self.layout.places[column]
        if place >= self.layout.width:
            for cells, label in zip(rows, labels, strict=True):
                cells.append(label)
        elif self.layout.is_treebank and place == treebank.MISC:  # CoNLL-U has no such column.
            for cells, label in zip(rows, labels, strict=True):
                notes = [note for note in cells[place].split("|") if label_or_none(note)]
                notes = [note for note in notes if not note.startswith(f"{column}=")]
                cells[place] = "|".join([*notes, f"{column}={label}"])
        else:
            for cells, label in zip(rows, labels, strict=True):
                cells[place] = label

    def _read(
        self, lines: list[str], first_number: int, name: str
    ) -> tuple[list[int], list[list[str]], list[list[str]]]:
        """Return the indices of the lines that hold a word, their cells, and the sentences."""
        layout = self.layout
        indices: list[int] = []
        rows: list[list[str]] = []
        sentence_id: list[str] = []
        stops = []  # Of each sentence, among the rows.
        for index in range(max(layout.header_line - first_number + 1, 0), len(lines)):
            cells = cells_of(lines[index], layout.has_tabs)
            if is_no_word(cells, layout.width) or (layout.is_treebank and cells[0][:1] == "#"):
                stops.append(len(rows))
            elif len(cells) != layout.width:
                raise DataError(
                    f"{name}, line {first_number + index}: this row has the wrong number of cells. "
                    f"It has {len(cells)}, and the others have {layout.width}. Write _ for a "
                    "missing label."
                )
            elif not layout.is_treebank or cells[0].isdecimal():
                if layout.is_treebank and cells[0] == "1":
                    stops.append(len(rows))
                elif layout.id_places:
                    row_id = [cells[place] for place in layout.id_places]
                    if any(row_id) and row_id != sentence_id:
                        stops.append(len(rows))
                        sentence_id = row_id
                indices.append(index)
                rows.append(cells)
        words = [cells[layout.word_place].strip(" ") for cells in rows]
        bounds = pairwise([0, *stops, len(rows)])
        return indices, rows, [words[start:stop] for start, stop in bounds if start < stop]


def _whole_sentences(blocks: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Yield the lines again, cut after blank lines, each part with its first line's number."""
    held: list[str] = []
    first_number = 1
    for block in blocks:
        blank_lines = (index for index in reversed(range(len(block))) if not block[index].strip())
        last_blank = next(blank_lines, None)
        if last_blank is None and len(held) < _MAX_HELD_LINES:
            held += block
            continue
        stop = len(block) if last_blank is None else last_blank + 1
        lines, held = held + block[:stop], block[stop:]
        yield first_number, lines
        first_number += len(lines)
    if held:
        yield first_number, held


def _spaced_like(line: str, cells: Sequence[str]) -> str:
    """Return the cells with the blanks that the line has between its own."""
    parts = _CELL.split(line)
    count = len(parts) // 2
    parts[1::2] = cells[:count]
    return " ".join(["".join(parts[:-1]), *cells[count:]]) + parts[-1]
