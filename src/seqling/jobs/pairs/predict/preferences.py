"""Reads the list of real words that --prefer names, and reranks answers to favour them."""

import math
import os
import re
from collections import defaultdict
from functools import lru_cache
from statistics import fmean, median

from seqling.errors import DataError
from seqling.jobs.pairs.predict.beam import Hypothesis
from seqling.reading.lines import FilePath, read_lines
from seqling.text.units import BLANKS, composed

# A word, perhaps in quotes, and perhaps a count after it.
_ENTRY = re.compile(r'"?(.+?)"?(?:(?:\s*[\t,;]\s*|\s+)(\d+[.,]?\d*(?:[eE][-+]?\d+)?))?[\t,;]*')
_COUNT_FIRST = re.compile(r"(\d+)\s+(\D.*)")  # As `uniq -c` prints.
_LISTED_BONUS = 5.0  # In nats, for a word of median frequency.
_FREQUENCY_BONUS = 0.3  # For each nat by which a word is commoner than that.


class Preferences:
    """A bonus for each word of a list."""

    def __init__(self, path: FilePath) -> None:
        counts = _read_counts(path)
        median_count = median([count for count in counts.values() if count] or [1.0])
        self._bonuses = {}
        for word, count in counts.items():
            log_ratio = math.log((count or median_count) / median_count)
            bonus = _LISTED_BONUS + _FREQUENCY_BONUS * log_ratio
            self._bonuses[word] = max(bonus, _LISTED_BONUS / 3)

    def rerank(self, candidates: dict[str, Hypothesis]) -> dict[str, Hypothesis]:
        """Add each answer's bonus to its score, and return the answers in their new order."""
        rescored = {
            text: hypothesis._replace(score=hypothesis.score + self._bonus(text))
            for text, hypothesis in candidates.items()
        }
        return {
            text: rescored[text]
            for text in sorted(rescored, key=lambda text: -rescored[text].score)
        }

    def _bonus(self, text: str) -> float:
        key = _key(text)
        if key in self._bonuses:
            return self._bonuses[key]
        # A phrase that is not listed whole gets the mean of its words' bonuses.
        words = [word.strip(".,;:!?") for word in key.split()]
        return fmean(self._bonuses.get(word, 0.0) for word in words) if len(words) > 1 else 0.0


def _read_counts(path: FilePath) -> dict[str, float]:
    """Return each word's count, which is 0 where the list gives none."""
    lines = [line.strip(BLANKS) for line in read_lines(path)[0] if line.strip(BLANKS)]
    if not lines:
        raise DataError(f"{path} has no words. Write one a line, with or without a count.")
    if all(map(_COUNT_FIRST.fullmatch, lines)):
        lines = [_COUNT_FIRST.sub(r"\2\t\1", line) for line in lines]
    entries = [match.groups() for match in map(_ENTRY.fullmatch, lines) if match]
    # In a plain list, a number at the end of an entry is part of it.
    if sum(count is not None for _, count in entries) <= len(entries) / 2:
        entries = [(line.strip('",;'), None) for line in lines]
    counts: dict[str, float] = defaultdict(float)
    for word, count in entries:
        counts[_key(word)] += float(count.replace(",", ".")) if count else 0.0
    return counts


def _key(text: str) -> str:
    return composed(text).casefold()


def read_preferences(path: str) -> Preferences:
    """Return the preferences in a file. A list may be long, so it is cached until it changes."""
    try:
        status = os.stat(path)
    except OSError:
        return Preferences(path)  # Raises an error that gives the cause.
    return _cached(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _cached(path: str, _version: tuple[int, ...]) -> Preferences:
    return Preferences(path)
