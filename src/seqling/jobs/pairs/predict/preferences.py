"""A list of real words, which answers should favour."""

import math
import os
import re
from collections import defaultdict
from functools import lru_cache
from statistics import fmean, median

from seqling.errors import DataError
from seqling.reading.lines import FilePath, read_lines
from seqling.text.units import BLANKS, composed

_ENTRY = re.compile(r'"?(.+?)"?(?:(?:\s*[\t,;]\s*|\s+)(\d+[.,]?\d*(?:[eE][-+]?\d+)?))?[\t,;]*')
_COUNT_FIRST = re.compile(r"(\d+)\s+(\D.*)")  # As `uniq -c` prints.
# In nats: for being listed at all, and for each nat by which a word is commoner than the median.
_LISTED, _COMMONER = 5.0, 0.3


class Preferences:
    def __init__(self, path: FilePath) -> None:
        lines = [own for line in read_lines(path)[0] if (own := line.strip(BLANKS))]
        if not lines:
            raise DataError(f"{path} has no words. Write one a line, with or without a count.")
        if all(map(_COUNT_FIRST.fullmatch, lines)):
            lines = [_COUNT_FIRST.sub(r"\2\t\1", line) for line in lines]
        entries = [found.groups() for found in map(_ENTRY.fullmatch, lines) if found]
        # In a plain list, a number at the end of an entry is part of it.
        if sum(count is not None for _, count in entries) <= len(entries) / 2:
            entries = [(line.strip('",;'), None) for line in lines]
        counts: dict[str, float] = defaultdict(float)
        for word, count in entries:
            counts[_key(word)] += float(count.replace(",", ".")) if count else 0.0
        middle = median([count for count in counts.values() if count] or [1.0])
        self._bonuses = {
            word: max(_LISTED + _COMMONER * math.log((count or middle) / middle), _LISTED / 3)
            for word, count in counts.items()
        }

    def bonus(self, text: str) -> float:
        """A phrase that is not listed whole gets the mean of its words' bonuses."""
        if (whole := self._bonuses.get(key := _key(text))) is not None:
            return whole
        words = [word.strip(".,;:!?") for word in key.split()]
        return fmean(self._bonuses.get(word, 0.0) for word in words) if len(words) > 1 else 0.0


def _key(text: str) -> str:
    return composed(text).casefold()


def read_preferences(path: str) -> Preferences:
    """A list is long, and is read again only if its file has changed."""
    try:
        found = os.stat(path)
    except OSError:
        return Preferences(path)  # Which says what is wrong.
    return _remembered(path, (found.st_ino, found.st_size, found.st_mtime_ns))


@lru_cache(maxsize=2)
def _remembered(path: str, _version: tuple[int, ...]) -> Preferences:
    return Preferences(path)
