"""Reads a list of words, with their counts if it has them."""

import logging
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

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
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d\xad'’·׳״-]{0,39}")
_UNSPACED_SENTENCE = regex.compile(rf"[{UNSPACED_SCRIPTS}\p{{M}}]{{5}}")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:[,.'\s]\d{3})+")
_PLAIN_DECIMAL = re.compile(r"0[.,]\d+|\d+[.,](?:\d\d?|\d{4,})")
_ANDROID_WORD = re.compile(r"\s*word=([^,]+),(?:.*,)?f=(\d+)")
_ANDROID_UNWANTED = re.compile(r"\bf=0\b|(?:not_a_word|possibly_offensive|blacklisted)=true")

_Entry = tuple[str, float | None]  # A word, and any number that orders it.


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
    """Return whether a text is a plain list of words, or Hunspell's or Android's kind of list."""
    sample = [line.strip() for line in lines[:_SNIFFED_LINES] if line.strip()]
    if any(_ANDROID_WORD.match(line[:200]) for line in sample[:5]):
        return True
    words = {line.partition("/")[0] for line in sample}
    entries = [
        word for word in words if _WORD.fullmatch(word) and not _UNSPACED_SENTENCE.match(word)
    ]
    return len(entries) >= max(_MIN_LIST_LINES, 0.8 * len(sample))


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
    sample = [line.strip() for line in lines[:_SNIFFED_LINES] if line.strip()]
    separator = next(
        (mark for mark in "\t; ," if sum(mark in line for line in sample) > len(sample) / 2), "\t"
    )
    cells = [cell.strip() for line in sample for cell in line.split(separator)]
    has_decimals = any(map(_PLAIN_DECIMAL.fullmatch, cells))  # Then 4.781 is one too.
    entries: dict[int, _Entry] = {}  # By the number of the line.
    for line_number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#"):
            entries[line_number] = _entry_of(line, separator, has_decimals)
    has_counts = sum(number is not None for _, number in entries.values()) > len(entries) / 2
    kept: list[_Entry] = []
    for line_number, (word, number) in entries.items():
        if has_counts and number is None and not kept:  # A title or a header.
            continue
        if not word or len(word.split()) > 1:
            account.skipped["not one word"].append(line_number)
        else:
            kept.append((word, number if has_counts else None))
    return kept


def _entry_of(line: str, separator: str, has_decimals: bool) -> _Entry:
    """Return a line's first cell that is no number, and its last number, which is its count."""
    words, numbers = [], []
    for cell in line.split(separator):
        cell = cell.strip().strip('",')
        if _GROUPED_NUMBER.fullmatch(cell) and not has_decimals:
            numbers.append(float(re.sub(r"\D", "", cell)))
        elif _NUMBER.fullmatch(cell.replace(",", ".")):
            numbers.append(float(cell.replace(",", ".")))
        elif cell:
            words.append(cell)
    word = " ".join(words) if separator in " ," else next(iter(words), "")
    return word, numbers[-1] if numbers else None


def _scores_of(entries: Sequence[_Entry]) -> list[float]:
    """Return numbers that are higher for commoner words."""
    numbers = [number for _, number in entries if number is not None]
    # Counts in rising order would have many ties, and end far above the length of the list.
    never_fall = all(first <= second for first, second in pairwise(numbers))
    are_ranks = numbers[:1] in ([0], [1]) and never_fall and numbers[-1] <= 2 * len(set(numbers))
    if numbers and not are_ranks:
        lowest = min(numbers)
        return [lowest if number is None else number for _, number in entries]
    words = [word.casefold() for word, _ in entries]
    sorted_count = sum(first <= second for first, second in pairwise(words))
    if sorted_count >= _MIN_SORTED_SHARE * (len(words) - 1):  # Short words are the commoner ones.
        return [-float(len(word)) for word in words]
    return [-float(position) for position in range(len(words))]
