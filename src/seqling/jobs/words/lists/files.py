"""Reads a list of words, with their counts if it has them."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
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
from seqling.reading.account import Account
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
_ANDROID_WORD = re.compile(r"\s*word=([^,]+),(?:.*,)?f=(\d+)")
_ANDROID_UNWANTED = re.compile(r"\bf=0\b|(?:not_a_word|possibly_offensive|blacklisted)=true")

_Entry = tuple[str, float | None]  # A word, and any number that orders it.


class _Row(NamedTuple):
    """The cells of one line."""

    word: str  # The first that is no number. It may be empty, or several words.
    numbers: list[str]


def read_word_list(path: str, encoding: str | None) -> dict[str, float]:
    """Return the weight of each word in a list, from the commonest to the rarest."""
    file = Path(path)
    if file.suffix == ".aff" or (file.suffix == ".dic" and _is_hunspell(file)):
        account = Account(path, {"format": "Hunspell"})
        words = list(map(composed, hunspell_words(file, limits.LISTED_WORDS + 1)))
        scores = [-float(len(word)) for word in words]
    else:
        document = read_document(file, encoding)
        account = document.account
        entries = _entries_of(document.lines, account)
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
    for index in np.argsort(negated, kind="stable")[: limits.LISTED_WORDS].tolist():
        entry = words[index]
        if _WORD.fullmatch(entry) and not is_secret(entry):
            # An entry is typed, and blocked, as the words that the tokenizer finds in it.
            elided = ELIDED.match(entry) if "'" in entry or "’" in entry else None
            for word in filter(None, entry[elided.end() if elided else 0 :].split("-")):
                weights.setdefault(word, 1 / (ranks[index] + _RANK_OFFSET))
    if len(weights) <= account.skipped_count:
        raise DataError(
            f"{path} is not a list of words. Give a file with one word on each line, and its count "
            "if you have that."
        )
    account.warn_of_skips()
    return weights


def looks_like_word_list(lines: Sequence[str]) -> bool:
    """Return whether a text is any kind of list that `read_word_list` reads."""
    sample = [line.strip() for line in lines[:_SNIFFED_LINES] if line.strip()]
    if any(_ANDROID_WORD.match(line[:200]) for line in sample[:5]):
        return True
    separator = _separator_of(sample)
    counted = [line for line in sample if _is_counted_word(line, separator)]
    if len(sample) >= _MIN_COUNTED_LINES and len(counted) > 0.9 * len(sample):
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
    word, numbers = _row_of(line, separator)
    return bool(numbers) and len(word.split()) == 1


def _is_hunspell(file: Path) -> bool:
    """Return whether a .dic file has an .aff file, or needs one. Word's is a plain list."""
    if file.with_suffix(".aff").exists() or not file.is_file():
        return True
    with file.open("rb") as stream:
        return b"/" in stream.read(10_000)


def _entries_of(lines: Sequence[str], account: Account) -> list[_Entry]:
    """Return each line's word and number. A line with no single word is skipped."""
    if any(_ANDROID_WORD.match(line[:200]) for line in lines[:_SNIFFED_LINES]):
        wanted = (line[:200] for line in lines if not _ANDROID_UNWANTED.search(line))
        return [
            (word[1], float(word[2])) for word in filter(None, map(_ANDROID_WORD.match, wanted))
        ]
    separator = _separator_of(lines)
    rows = {
        line_number: _row_of(line, separator)
        for line_number, line in enumerate(lines, 1)
        if line.strip() and not line.startswith("#")
    }
    has_counts = sum(bool(row.numbers) for row in rows.values()) > len(rows) / 2
    kept: list[_Row] = []
    for line_number, row in rows.items():
        if has_counts and not row.numbers and not kept:  # A title or a header.
            continue
        if len(row.word.split()) == 1:
            kept.append(row)
        else:
            account.skipped["not one word"].append(line_number)
    counts = _counts_of(kept, account.name) if has_counts else {}
    return [(row.word, counts.get(index)) for index, row in enumerate(kept)]


def _separator_of(lines: Sequence[str]) -> str:
    sample = [line.strip() for line in lines[:_SNIFFED_LINES] if line.strip()]
    return next(
        (mark for mark in "\t; ," if sum(mark in line for line in sample) > len(sample) / 2), "\t"
    )


def _row_of(line: str, separator: str) -> _Row:
    words, numbers = [], []
    for cell in line.split(separator):
        cell = cell.strip().strip('",')
        if _GROUPED_NUMBER.fullmatch(cell) or _NUMBER.fullmatch(cell.replace(",", ".")):
            numbers.append(cell)
        elif cell:
            words.append(cell)
    return _Row(" ".join(words) if separator in " ," else next(iter(words), ""), numbers)


def _counts_of(rows: Sequence[_Row], name: str) -> dict[int, float]:
    """Return the numbers of the column that is most like counts, by the index of their row."""
    widths = Counter(len(row.numbers) for row in rows if row.numbers)
    if not widths:
        return {}
    [(width, _)] = widths.most_common(1)
    columns = [_column(rows, position) for position in range(width)]
    if width == 1:
        return columns[0]
    likenesses = [_likeness_to_counts(list(column.values())) for column in columns]
    best, *rivals = (
        column
        for column, likeness in zip(columns, likenesses, strict=True)
        if likeness == max(likenesses)
    )
    for rival in rivals:
        pairs = sorted((best[index], rival[index]) for index in best.keys() & rival.keys())
        if not _never_fall([number for _, number in pairs]):
            raise DataError(
                f"{name} has {width} columns of numbers, and it is not clear which holds the "
                "counts. Keep only the words and their counts."
            )
    return best


def _column(rows: Sequence[_Row], position: int) -> dict[int, float]:
    """Return the number at this position in each row that has one, by the index of the row."""
    cells = {
        index: row.numbers[position]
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
