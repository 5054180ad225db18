"""Finds the layout of each file or list, and reads them all as one corpus."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from seqling.errors import DataError, OptionError
from seqling.jobs.tags.options import TagFiles
from seqling.jobs.tags.reading import treebank
from seqling.jobs.tags.reading.columns import find_header
from seqling.jobs.tags.reading.sentence import NO_LABEL, Sentence
from seqling.jobs.tags.reading.sentence_rows import items_of, read_sentence_rows, split_labels
from seqling.jobs.tags.reading.word_rows import is_no_word, read_word_rows
from seqling.reading import tagged
from seqling.reading.account import Account
from seqling.reading.frames import column_names, frame_rows, frame_values, is_frame, is_list_like
from seqling.reading.inputs import Inputs
from seqling.reading.json_lines import parse_records
from seqling.reading.lines import FilePath, name_of, read_lines
from seqling.reading.rows import Row, damaged_rows_error, skip_damaged_rows
from seqling.reading.tables import csv_table, is_csv, tsv_rows, workbook_table
from seqling.text.units import BLANKS, composed, split_at_blanks

_TITLE_ROWS = 3  # So many first lines may be a title, if they have no labels.
_JSON_LINE = re.compile(r'\s*(?:\{|\[\s*\[)\s*"')
_JSON_ARRAY = re.compile(r"\s*\[\s*\{")
_LAYOUTS = (
    "Give CoNLL-U, a word and its label on each line with a blank line after each sentence, or "
    "lines such as: The/DET cat/NOUN"
)


@dataclass(frozen=True)
class Document:
    """The sentences of one file or list."""

    sentences: list[Sentence]
    columns: list[str]  # Those in which some word has a label.
    account: Account

    @property
    def is_treebank(self) -> bool:
        """Whether the file is in CoNLL-U."""
        return self.sentences[0].tokens is not None

    def labelled_words(self, column: str) -> list[tuple[str, str]]:
        """Return each word that has a label in this column, with the label."""
        return labelled_words(self.sentences, column)

    def chosen_columns(self, chosen: Sequence[str]) -> list[str]:
        """Return the columns with these names or, if none is given, those to learn."""
        if not chosen:
            return treebank.default_columns(self.columns) if self.is_treebank else self.columns
        if missing := [name for name in chosen if name not in self.columns]:
            raise OptionError(
                f"--labels names {missing[0]}, but {self.account.name} has labels only in "
                f"{', '.join(self.columns)}. Choose from those.",
                "labels",
            )
        return list(chosen)


def labelled_words(sentences: Iterable[Sentence], column: str) -> list[tuple[str, str]]:
    """Return each word that has a label in this column, with the label."""
    return [
        (word, label)
        for sentence in sentences
        for word, label in zip(sentence.words, sentence.labels[column], strict=True)
        if label is not None
    ]


def read_documents(inputs: Inputs, options: TagFiles) -> list[Document]:
    """Return a document for each file or data frame, or one for a list of sentences."""
    data = inputs.without_targets("tags")
    items = [data] if _is_source(data) else list(data)
    if _is_source(data) or (items and all(map(_is_source, items)) and not _are_tagged_lines(items)):
        return [_Reader(item, options).document() for item in items]
    return [_Reader(items, options).document()]


def _is_source(data: object) -> bool:
    return isinstance(data, str | PathLike) or is_frame(data)


def _are_tagged_lines(items: list[Any]) -> bool:
    """Return whether these are lines such as `The/DET cat/NOUN`. A path has slashes too."""
    if not all(isinstance(item, str) and not os.path.exists(item) for item in items):
        return False
    return bool(tagged.label_separator(items)) and any(len(item.split()) > 2 for item in items)


class _Reader:
    """Reads one file, data frame or list."""

    def __init__(self, source: Any, options: TagFiles) -> None:
        self._source = source
        self._options = options
        self._damaged: dict[int, str] = {}
        if isinstance(source, list):
            self._account = Account("the list")
        else:
            self._account = Account("the frame" if is_frame(source) else name_of(source))

    def document(self) -> Document:
        """Return the sentences. Refuse a source that has many damaged rows, or no labels."""
        source, account = self._source, self._account
        if isinstance(source, list):
            sentences = self._read_list(source)
        elif is_frame(source):
            sentences = self._read_frame(source)
        else:
            sentences = self._read_file(source)
        account.examples = len(sentences)
        if len(self._damaged) > max(len(sentences), 1):
            raise DataError(
                f"{damaged_rows_error(account.name, self._damaged)} The layout may be wrong. "
                f"{_LAYOUTS}"
            )
        skip_damaged_rows(account, self._damaged)
        account.warn_of_skips()
        columns = [
            name
            for name in (sentences[0].labels if sentences else ())
            if any(label != NO_LABEL for _, label in labelled_words(sentences, name))
        ]
        if not columns:
            raise DataError(f"{account.name} has no labelled words. {_LAYOUTS}")
        return Document(sentences, columns, account)

    def _read_file(self, path: FilePath) -> list[Sentence]:
        options, facts = self._options, self._account.facts
        if table := workbook_table(path, options):
            facts["format"] = table.format
            return self._read_rows(table.rows)
        lines, facts["encoding"] = read_lines(path, options.encoding)
        sample = [line for line in lines[: tagged.SNIFFED_LINES] if line.strip(BLANKS)]
        if sample and _JSON_ARRAY.match("".join(sample[:2])):
            facts["format"] = "JSON"
            return self._read_list(_json_array(lines, self._account.name))
        if options.format == "jsonl" or 2 * len([*filter(_JSON_LINE.match, sample)]) > len(sample):
            facts["format"] = "JSON Lines"
            return self._read_records(list(parse_records(lines, self._damaged)))
        if separator := tagged.label_separator(lines):
            facts["format"] = f"word{separator}LABEL"
            return self._read_tagged_lines(lines, separator)
        if tagged.has_tabs(lines):
            facts["format"] = "columns with tabs"
            return self._read_rows(tsv_rows(lines, keeps_comments=True))
        if options.format in ("csv", "csv-semicolon") or is_csv(path, sample):
            table = csv_table(path, lines, facts["encoding"], options.format)
            facts["format"] = table.format
            return self._read_rows(table.rows)
        facts["format"] = "columns with spaces"
        return self._read_rows(enumerate(map(split_at_blanks, lines), 1))

    def _read_frame(self, frame: Any) -> list[Sentence]:
        names, rows = column_names(frame), list(frame_values(frame))
        if any(map(is_list_like, rows[0] if rows else ())):
            records = [dict(zip(names, row, strict=True)) for row in rows]
            return self._read_records(list(enumerate(records, 1)))
        return self._read_rows(enumerate([names, *frame_rows(frame)]), has_header=True)

    def _read_list(self, items: list[Any]) -> list[Sentence]:
        if _are_tagged_lines(items):
            return self._read_tagged_lines(items, tagged.label_separator(items) or "/")
        if all(isinstance(item, Mapping) for item in items):
            return self._read_records(list(enumerate(items, 1)))
        for number, item in enumerate(items, 1):
            if not is_list_like(item):
                raise DataError(
                    f"Item {number} of the list is {item!r:.60}. Give each sentence as a list of "
                    "words and a list of labels."
                )
        if _are_lists_of_words(items):
            items = [list(zip(*item, strict=True)) for item in items]
        rows = [(number, [*map(items_of, item)]) for number, item in enumerate(items, 1)]
        return read_sentence_rows(rows, [], self._options.word_column, self._damaged)

    def _read_tagged_lines(self, lines: list[str], separator: str) -> list[Sentence]:
        tokens = " ".join(lines[: tagged.SNIFFED_LINES]).split()
        count = max(tagged.commonest_width(token[1:-1].split(separator) for token in tokens) - 1, 1)
        rows = [(at, split_labels(line, separator, count)) for at, line in enumerate(lines, 1)]
        rows = [(number, cells) for number, cells in rows if cells[1] or number > _TITLE_ROWS]
        return read_sentence_rows(rows, [], "1", self._damaged)

    def _read_records(self, records: list[tuple[int, Mapping[str, Any]]]) -> list[Sentence]:
        keys = list(dict.fromkeys(key for _, record in records[:100] for key in record))
        rows = [(number, [items_of(record.get(key)) for key in keys]) for number, record in records]
        is_array = all(str(key).isdecimal() for key in keys)
        names = [] if is_array else [str(key).lower() for key in keys]
        return read_sentence_rows(rows, names, self._options.word_column, self._damaged)

    def _read_rows(self, given: Iterable[Row], has_header: bool | None = None) -> list[Sentence]:
        """Read a table, which may have a word or a sentence on each row."""
        rows = [(number, _tidy(cells)) for number, cells in given]
        sample = [cells for _, cells in rows[: tagged.SNIFFED_LINES] if cells]
        sample = [cells for cells in sample if not cells[0].startswith("# ")] or sample
        if 2 * sum(map(tagged.is_treebank_row, sample)) > len(sample):
            self._account.facts["format"] = "CoNLL-U"
            return treebank.read_treebank(rows, self._damaged)

        width = tagged.commonest_width(sample)
        if width < 2:
            return []
        filled = [row for row in rows if not is_no_word(row[1], width)]
        header = find_header(filled, width, has_header or self._options.header)
        names = []
        # Whatever stands above the header, or else above the first whole row, is a title.
        first_line = next((line for line, cells in filled if len(cells) == width), 0)
        if header is not None:
            first_line, names = filled[header][0] + 1, [name.lower() for name in filled[header][1]]
            self._account.facts["header"] = ", ".join(names)
        elif titles := [line for line, _ in filled if line < first_line]:
            self._account.skipped["a title, or a row with the wrong number of labels"] += titles
        rows = [(line, cells) for line, cells in rows if line >= first_line]

        chosen = self._options.word_column
        if 2 * sum(sum(" " in cell for cell in cells) > 1 for cells in sample) > len(sample):
            list_rows = [(line, [*map(items_of, cells)]) for line, cells in rows if cells]
            return read_sentence_rows(list_rows, names, chosen, self._damaged)
        return read_word_rows(rows, width, names, chosen, self._damaged)


def _are_lists_of_words(sentences: list[Any]) -> bool:
    """Return whether each sentence is a list of (word, label), as in NLTK, and not two lists."""
    cells = [cell for sentence in sentences for cell in sentence]
    if not all(map(is_list_like, cells)) or len(set(map(len, cells))) != 1:
        return False
    # If all are of one size, either reading fits. A sentence has more words than columns.
    lengths = set(map(len, sentences))
    return len(cells[0]) > 1 and (len(lengths) > 1 or min(lengths) > len(cells[0]))


def _json_array(lines: list[str], file_name: str) -> list[Any]:
    try:
        return list(json.loads("\n".join(lines)))
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{file_name}, line {getattr(error, 'lineno', 1)}: this is not valid JSON. Give a list "
            "of objects, or one object on each line."
        ) from None


def _tidy(cells: list[str]) -> list[str]:
    """Return the cells without blanks around them, in NFC, or no cells if all are empty."""
    cells = [composed(cell.strip(BLANKS)) for cell in cells]
    return cells if any(cells) else []
