"""Reads a list of words, with their counts if it has them."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from seqling import limits
from seqling.errors import DataError
from seqling.jobs.words.lists.hunspell import hunspell_words
from seqling.jobs.words.privacy.secrets import UNSPACED_SCRIPTS, is_secret
from seqling.jobs.words.tokenize.tokenizer import ELIDED
from seqling.options import SheetOptions
from seqling.reading.account import Account
from seqling.reading.rows import Row, Table, tidy_rows
from seqling.reading.tables import workbook_table
from seqling.reading.texts import read_document
from seqling.text.units import composed

log = logging.getLogger(__name__)
# Counts come on many scales, so only their order is used. By the law of Zipf and Mandelbrot, a
# word's weight is then 1 / (its rank + this).
_RANK_OFFSET = 10
_MIN_SORTED_SHARE = 0.8
_SNIFFED_LINES = 500
_MIN_LIST_LINES = 50
_MIN_COUNTED_LINES = 5
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d\xad'’·׳״-]{0,39}")
_UNSPACED_SENTENCE = regex.compile(rf"[{UNSPACED_SCRIPTS}\p{{M}}]{{5}}")
_SIGN_OF_PROSE = regex.compile(r"\p{L}\W* +\W*\p{L}|[。！？]")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:[,.'\s]\d{3})+")
_PLAIN_DECIMAL = re.compile(r"0[.,]\d+|\d+[.,](?:\d\d?|\d{4,})")
# One that is neither inside a number nor before a space.
_CSV_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")
_WORD_HEADING = re.compile(r"(?i)words?|(?:word.?)?form|token|wort|mot|palabra")
_RANK_HEADING = re.compile(r"(?i)\b(?:rank|ranking|rang|rango)\b|_rank")
_COUNT_HEADING = re.compile(r"(?i)count|freq")
_ANDROID_WORD = re.compile(r"\s*word=([^,]+),(?:.*,)?f=(\d+)")
_ANDROID_UNWANTED = re.compile(r"\bf=0\b|(?:not_a_word|possibly_offensive|blacklisted)=true")

_Entry = tuple[str, float | None]  # A word, and any number that orders it.


class _Row(NamedTuple):
    """The cells of one line that are not empty, each by the index of its column."""

    texts: dict[int, str]
    numbers: dict[int, str]


def read_word_list(
    path: str, encoding: str | None, notes: list[str] | None = None
) -> dict[str, float]:
    """Return the weight of each word in a list, from the commonest to the rarest.

    `notes` is told which columns were used, and how many rows were left out.
    """
    file = Path(path)
    notes = [] if notes is None else notes
    if file.suffix == ".aff" or (file.suffix == ".dic" and _is_hunspell(file)):
        account = Account(path, {"format": "Hunspell"})
        words = list(map(composed, hunspell_words(file, limits.LISTED_WORDS + 1)))
        scores = [-float(len(word)) for word in words]
    else:
        if table := _only_sheet(path):
            account = Account(path)
            entries = _table_entries(list(tidy_rows(table.rows)), "\t", account, notes)
        else:
            document = read_document(file, encoding)
            account = document.account
            entries = _entries_of(document.lines, account, notes)
        words, scores = [word for word, _ in entries], _scores_of(entries)
    if len(words) > limits.LISTED_WORDS:
        log.warning(
            "%s is past the limit of %s words, so the rest are left out.",
            path,
            f"{limits.LISTED_WORDS:,}",
        )

    negated = -np.array(scores)
    ranks = np.sort(negated).searchsorted(negated, "right").tolist()  # Words that tie share a rank.
    weights: dict[str, float] = {}
    left_out = account.skipped_count + max(len(words) - limits.LISTED_WORDS, 0)
    for index in np.argsort(negated, kind="stable")[: limits.LISTED_WORDS].tolist():
        entry = words[index]
        if _WORD.fullmatch(entry) and not is_secret(entry):
            # An entry is typed, and blocked, as the words that the tokenizer finds in it.
            elided = ELIDED.match(entry) if "'" in entry or "’" in entry else None
            for word in filter(None, entry[elided.end() if elided else 0 :].split("-")):
                weights.setdefault(word, 1 / (ranks[index] + _RANK_OFFSET))
        else:
            left_out += 1
    if len(weights) <= account.skipped_count:
        causes = [f" (line {lines[0]}: {cause})" for cause, lines in account.skipped.items()]
        raise DataError(
            f"{path} is not a list of words{''.join(causes)}. Give a file with one word on each "
            "line, and its count if you have that."
        )
    if left_out:
        notes.append(f"{left_out:,} {'row' if left_out == 1 else 'rows'} left out")
    account.warn_of_skips()
    return weights


def looks_like_word_list(lines: Sequence[str]) -> bool:
    """Return whether a text is any kind of list that `read_word_list` reads."""
    sample = [line.strip() for line in lines[:_SNIFFED_LINES] if line.strip()]
    if any(_ANDROID_WORD.match(line[:200]) for line in sample[:5]):
        return True
    separator = _separator_of(sample)
    counted = [line for line in sample if _is_counted_word(line, separator)]
    # The first line may be a header.
    if len(counted) >= _MIN_COUNTED_LINES and len(counted) > 0.9 * (len(sample) - 1):
        return True
    words = {line.partition("/")[0] for line in sample}
    entries = [
        word for word in words if _WORD.fullmatch(word) and not _UNSPACED_SENTENCE.match(word)
    ]
    return len(entries) >= max(_MIN_LIST_LINES, 0.8 * len(sample))


def _is_counted_word(line: str, separator: str) -> bool:
    """Return whether a line has one word and a number, and no sentence in any other column."""
    if len(line) >= 200 or _SIGN_OF_PROSE.search(line):
        return False
    row = _row_of(_cells_of(line, separator))
    return bool(row.numbers) and len(_word_of(row, None, separator in " ,").split()) == 1


def _only_sheet(path: str) -> Table | None:
    """Return the rows of a file if it is a workbook, and otherwise None."""
    try:
        return workbook_table(path, SheetOptions())
    except DataError as error:
        if "--sheet" not in str(error):  # The words job has no such flag.
            raise
        raise DataError(f"{path} has several sheets. Save the list's sheet by itself.") from None


def _is_hunspell(file: Path) -> bool:
    """Return whether a .dic file has an .aff file, or needs one. Word's is a plain list."""
    if file.with_suffix(".aff").exists() or not file.is_file():
        return True
    with file.open("rb") as stream:
        return b"/" in stream.read(10_000)


def _entries_of(lines: Sequence[str], account: Account, notes: list[str]) -> list[_Entry]:
    """Return each line's word and number. A line with no single word is skipped."""
    if any(_ANDROID_WORD.match(line[:200]) for line in lines[:_SNIFFED_LINES]):
        wanted = (line[:200] for line in lines if not _ANDROID_UNWANTED.search(line))
        return [
            (word[1], float(word[2])) for word in filter(None, map(_ANDROID_WORD.match, wanted))
        ]
    separator = _separator_of(lines)
    cell_rows = [
        (line_number, _cells_of(line, separator))
        for line_number, line in enumerate(lines, 1)
        if line.strip() and not line.startswith("#")
    ]
    return _table_entries(cell_rows, separator, account, notes)


def _table_entries(
    cell_rows: Sequence[Row], separator: str, account: Account, notes: list[str]
) -> list[_Entry]:
    """Return each row's word and number, and note which columns they are from."""
    rows = [(line_number, _row_of(cells)) for line_number, cells in cell_rows]
    has_counts = sum(bool(row.numbers) for _, row in rows) > len(rows) / 2
    headings: dict[int, str] = {}
    word_column = None
    if has_counts:
        start = next(index for index, (_, row) in enumerate(rows) if row.numbers)
        # Of the lines above, the last is a header if it is as wide as the table, or else a title.
        if start and len(cell_rows[start - 1][1]) == len(cell_rows[start][1]):
            headings = rows[start - 1][1].texts
        rows = rows[start:]
        if separator != " ":
            word_column = _word_column([row for _, row in rows[:_SNIFFED_LINES]], headings)

    may_be_phrase = separator == " " or (separator == "," and not has_counts)
    words, kept = [], []
    for line_number, row in rows:
        word = _word_of(row, word_column, may_be_phrase)
        if len(word.split()) != 1:
            account.skipped["not one word"].append(line_number)
            continue
        words.append(word)
        kept.append(row)
    if not any(_WORD.fullmatch(word) for word in words) and words:
        account.skipped["no word of letters alone"].append(rows[0][0])
    if not (has_counts and any(row.numbers for row in kept)):
        return [(word, None) for word in words]

    def label(column: int) -> str:
        return f"column {column + 1}" + (f" ({headings[column]})" if column in headings else "")

    column, numbers = _counts_of(kept, headings, account.name)
    heading, values = headings.get(column, ""), list(numbers.values())
    are_ranks = _RANK_HEADING.search(heading) or (
        not _COUNT_HEADING.search(heading) and _is_shuffled_numbering(values)
    )
    notes.append(f"words from {label(word_column or min(kept[0].texts))}")
    if are_ranks:
        notes.append(f"ranks from {label(column)}")
        numbers = {index: -number for index, number in numbers.items()}
    elif not _are_ranks(values):  # Otherwise they only number the lines.
        notes.append(f"counts from {label(column)}")
    return [(word, numbers.get(index)) for index, word in enumerate(words)]


def _separator_of(lines: Sequence[str]) -> str:
    sample = [line.strip() for line in lines[:_SNIFFED_LINES] if line.strip()]

    def is_usual(mark: str) -> bool:
        return sum(mark in line for line in sample) > len(sample) / 2

    # Between such commas, a space is part of a cell.
    is_csv = sum(bool(_CSV_COMMA.search(line)) for line in sample) > len(sample) / 2
    return next(filter(is_usual, "\t;," if is_csv else "\t; ,"), "\t")


def _cells_of(line: str, separator: str) -> list[str]:
    """Split one line. A list may count the quote as a word, so no cell goes on to the next line."""
    if separator == " ":
        return [cell for cell in line.split(" ") if cell]
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    return line.split(separator)


def _row_of(cells: Sequence[str]) -> _Row:
    row = _Row({}, {})
    for column, cell in enumerate(cells):
        cell = cell.strip().strip('",')
        number = cell.removesuffix("%").rstrip()
        if _GROUPED_NUMBER.fullmatch(number) or _NUMBER.fullmatch(number.replace(",", ".")):
            row.numbers[column] = number
        elif cell:
            row.texts[column] = cell
    return row


def _word_column(rows: Sequence[_Row], headings: dict[int, str]) -> int | None:
    """Return the column of the words, or None if they are each row's first text.

    It is the one that the header names, or else the first whose cells vary, as tags do not.
    """
    words: dict[int, set[str]] = {}
    for row in rows:
        for column, text in row.texts.items():
            words.setdefault(column, set()).add(text)
    columns = sorted(words)
    most = max(map(len, words.values()), default=0)
    named = [column for column in columns if _WORD_HEADING.fullmatch(headings.get(column, ""))]
    varied = [column for column in columns if len(words[column]) > most / 2]
    return next((None if column == columns[0] else column for column in named + varied), None)


def _word_of(row: _Row, column: int | None, may_be_phrase: bool) -> str:
    """Return a row's word. It may be empty, or several words."""
    if column is not None:
        return row.texts.get(column, "")
    return " ".join(row.texts.values()) if may_be_phrase else next(iter(row.texts.values()), "")


def _counts_of(
    rows: Sequence[_Row], headings: dict[int, str], name: str
) -> tuple[int, dict[int, float]]:
    """Return the column that is most like counts, and its numbers by the index of their row."""
    [(width, _)] = Counter(len(row.numbers) for row in rows if row.numbers).most_common(1)
    usual_columns = next(row.numbers for row in rows if len(row.numbers) == width)
    columns = {column: _column(rows, position) for position, column in enumerate(usual_columns)}

    def likeness(column: int) -> tuple[bool, bool, int]:
        heading = headings.get(column, "")
        score = _likeness_to_counts(list(columns[column].values()))
        return not _RANK_HEADING.search(heading), bool(_COUNT_HEADING.search(heading)), score

    likenesses = {column: likeness(column) for column in columns}
    best, *rivals = (column for column in columns if likenesses[column] == max(likenesses.values()))
    counts = columns[best]
    for rival in (columns[column] for column in rivals):
        pairs = sorted((counts[index], rival[index]) for index in counts.keys() & rival.keys())
        if not _never_fall([number for _, number in pairs]):
            raise DataError(
                f"{name} has {width} columns of numbers, and it is not clear which holds the "
                "counts. Keep only the words and their counts."
            )
    return best, counts


def _column(rows: Sequence[_Row], position: int) -> dict[int, float]:
    """Return the number at this position in each row that has one, by the index of the row."""
    cells = {
        index: list(row.numbers.values())[position]
        for index, row in enumerate(rows)
        if position < len(row.numbers)
    }
    has_decimals = any(map(_PLAIN_DECIMAL.fullmatch, cells.values()))  # Then 4.781 is one too.

    def number_of(cell: str) -> float:
        decimal = cell.replace(",", ".")
        is_decimal = has_decimals and _NUMBER.fullmatch(decimal)
        if _GROUPED_NUMBER.fullmatch(cell) and not is_decimal:
            return float(re.sub(r"\D", "", cell))
        return float(decimal)

    return {index: number_of(cell) for index, cell in cells.items()}


def _likeness_to_counts(numbers: list[float]) -> int:
    """Return a score for a column. Counts are usually whole, and usually in falling order."""
    distinct = sorted(set(numbers))
    if len(distinct) == 1:
        return -2
    are_whole = all(number.is_integer() for number in distinct)
    do_fall = _never_fall(numbers[::-1])
    are_shuffled_ranks = len(distinct) == len(numbers) and not do_fall and _are_ranks(distinct)
    if are_whole and (_are_ranks(numbers) or are_shuffled_ranks):
        return -1
    return sum([are_whole, do_fall])


def _is_shuffled_numbering(numbers: list[float]) -> bool:
    """Return whether these are 1 to N, less a few that were skipped, and in neither order."""
    ordered = sorted(set(numbers))
    is_numbering = len(ordered) == len(numbers) and ordered[0] == 1
    is_dense = ordered[-1] <= 1.1 * len(ordered) and all(map(float.is_integer, ordered))
    return is_numbering and is_dense and numbers not in (ordered, ordered[::-1])


def _never_fall(numbers: Sequence[float]) -> bool:
    return all(first <= second for first, second in pairwise(numbers))


def _are_ranks(numbers: list[float]) -> bool:
    # Counts in rising order would have many ties, and end far above the length of the list.
    rise_from_first = numbers[:1] in ([0], [1]) and _never_fall(numbers)
    return rise_from_first and numbers[-1] <= 2 * len(set(numbers))


def _scores_of(entries: Sequence[_Entry]) -> list[float]:
    """Return numbers that are higher for commoner words."""
    numbers = [number for _, number in entries if number is not None]
    if numbers and not _are_ranks(numbers):
        lowest = min(numbers)
        return [lowest if number is None else number for _, number in entries]
    words = [word.casefold() for word, _ in entries]
    sorted_count = sum(first <= second for first, second in pairwise(words))
    if sorted_count >= _MIN_SORTED_SHARE * (len(words) - 1):  # Short words are the commoner ones.
        return [-float(len(word)) for word in words]
    return [-float(position) for position in range(len(words))]
