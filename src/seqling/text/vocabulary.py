"""Symbols <-> ids, and whole corpora as compact arrays of ids."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from seqling.errors import DataError
from seqling.ids import END, RESERVED, UNKNOWN, Ids


class Vocabulary:
    """The special ids have no spelling, so any text at all can be a symbol."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self.ids = dict(zip(dict.fromkeys(symbols), count(RESERVED)))
        self.symbols = list(self.ids)

    def __len__(self) -> int:
        return RESERVED + len(self.symbols)

    def __getitem__(self, token: int) -> str:
        assert token >= RESERVED
        return self.symbols[token - RESERVED]

    def encode(self, symbols: Iterable[str], *, either_case: bool = False) -> list[int]:
        find = self.ids.get
        if either_case:
            return [find(s) or find(s.lower()) or find(s.upper(), UNKNOWN) for s in symbols]
        return [find(symbol, UNKNOWN) for symbol in symbols]

    def has_one_case(self) -> bool:
        text = "".join(self.symbols)
        return text.islower() or text.isupper()


def by_id(symbols: list[str]) -> list[str]:
    return [*[""] * RESERVED, *symbols]


def commonest(counts: Mapping[str, int], min_count: int) -> list[str]:
    kept = (symbol for symbol, total in counts.items() if total >= min_count)
    if not (symbols := sorted(kept, key=lambda symbol: (-counts[symbol], symbol))):
        raise DataError(
            f"Too little data: nothing appears {min_count} times. Add text, or lower --min-count."
        )
    return symbols


def unknown_among(symbols: Iterable[str], ids: Iterable[int]) -> list[str]:
    return [symbol for symbol, token in zip(symbols, ids, strict=True) if token == UNKNOWN]


@dataclass(frozen=True)
class Sequences:
    """Sequences of ids laid end to end, each closed by END."""

    ids: NDArray[np.int32]

    @classmethod
    def of(cls, sequences: Iterable[Sequence[int]]) -> "Sequences":
        ids = array("i")
        for sequence in sequences:
            ids.extend(sequence)
            ids.append(END)
        return cls(np.frombuffer(ids, dtype=np.int32))

    @cached_property
    def ends(self) -> Ids:
        return np.flatnonzero(self.ids == END) + 1

    @cached_property
    def lengths(self) -> Ids:
        """Each row's length, counting its END."""
        return np.diff(self.ends, prepend=0)

    def __len__(self) -> int:
        return len(self.ends)

    def lists(self) -> list[list[int]]:
        """The rows, without their ENDs."""
        ids = self.ids.tolist()
        return [ids[start : stop - 1] for start, stop in pairwise([0, *self.ends.tolist()])]

    def padded(self, rows: Ids, fill: int = END) -> Ids:
        """Return the chosen rows as columns, [T, B]."""
        lengths = self.lengths[rows]
        steps = np.arange(lengths.max())[:, None]
        found = self.ids.take(self.ends[rows] - lengths + steps, mode="clip")
        return np.where(steps < lengths, found, fill).astype(np.int64)


class Tally:
    """One pass over tokenised text, which gives its counts now and its ids later."""

    def __init__(self, sequences: Iterable[Iterable[str]]) -> None:
        numbers: dict[str, int] = defaultdict(count(RESERVED).__next__)
        self._rows = Sequences.of([*map(numbers.__getitem__, symbols)] for symbols in sequences)
        totals = np.bincount(self._rows.ids, minlength=RESERVED)[RESERVED:]
        self.counts: dict[str, int] = dict(zip(numbers, totals.tolist(), strict=True))

    def rows(self, vocabulary: Vocabulary, symbol_of: Callable[[str], str] = str) -> Sequences:
        ids = vocabulary.encode(map(symbol_of, self.counts))
        renumber = np.array([END, UNKNOWN, *ids], dtype=np.int32)
        return Sequences(renumber[self._rows.ids])
