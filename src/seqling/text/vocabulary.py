"""Number symbols with ids, and hold whole corpora as compact arrays of ids."""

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
    """A numbering of symbols, from RESERVED up in the order given.

    The special ids have no spelling, so any text at all can be a symbol.
    """

    def __init__(self, symbols: Iterable[str]) -> None:
        self.ids = dict(zip(dict.fromkeys(symbols), count(RESERVED)))
        self.symbols = list(self.ids)

    def __len__(self) -> int:
        """Return the number of ids, counting the special ones."""
        return RESERVED + len(self.symbols)

    def __getitem__(self, token: int) -> str:
        """Return the symbol of an id that is not special."""
        assert token >= RESERVED
        return self.symbols[token - RESERVED]

    def encode(self, symbols: Iterable[str], *, either_case: bool = False) -> list[int]:
        """Return the id of each symbol, or UNKNOWN.

        With `either_case`, a missing symbol is looked up in lower case and then in upper case.
        """
        id_of = self.ids.get
        if either_case:
            return [
                id_of(symbol) or id_of(symbol.lower()) or id_of(symbol.upper(), UNKNOWN)
                for symbol in symbols
            ]
        return [id_of(symbol, UNKNOWN) for symbol in symbols]

    def has_one_case(self) -> bool:
        """Return whether the symbols have letters, all in lower case or all in upper case."""
        text = "".join(self.symbols)
        return text.islower() or text.isupper()


def symbols_by_id(symbols: list[str]) -> list[str]:
    """Return the symbols as a list that ids can index, with "" for each special id."""
    return [""] * RESERVED + list(symbols)


def commonest(counts: Mapping[str, int], min_count: int) -> list[str]:
    """Return the symbols that appear at least `min_count` times, the commonest first."""
    symbols = [symbol for symbol, total in counts.items() if total >= min_count]
    if not symbols:
        raise DataError(
            f"Too little data: nothing appears {min_count} times. Add text, or lower --min-count."
        )
    return sorted(symbols, key=lambda symbol: (-counts[symbol], symbol))


def unknown_among(symbols: Iterable[str], ids: Iterable[int]) -> list[str]:
    """Return the symbols that were encoded as UNKNOWN."""
    return [symbol for symbol, token in zip(symbols, ids, strict=True) if token == UNKNOWN]


@dataclass(frozen=True)
class Sequences:
    """Sequences of ids laid end to end, each closed by END. Each is called a row."""

    ids: NDArray[np.int32]

    @classmethod
    def of(cls, sequences: Iterable[Sequence[int]]) -> "Sequences":
        """Return these sequences packed into one array, with END added after each."""
        ids = array("i")
        for sequence in sequences:
            ids.extend(sequence)
            ids.append(END)
        return cls(np.frombuffer(ids, dtype=np.int32))

    @cached_property
    def ends(self) -> Ids:
        """The index just after each row's END."""
        return np.flatnonzero(self.ids == END) + 1

    @cached_property
    def lengths(self) -> Ids:
        """Each row's length, counting its END."""
        return np.diff(self.ends, prepend=0)

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(self.ends)

    def lists(self) -> list[list[int]]:
        """Return the rows as lists, without their ENDs."""
        ids = self.ids.tolist()
        return [ids[start : stop - 1] for start, stop in pairwise([0, *self.ends.tolist()])]

    def padded(self, rows: Ids, fill: int = END) -> Ids:
        """Return the chosen rows as a time-major batch [T, B], padded with `fill`."""
        lengths = self.lengths[rows]  # [B]
        starts = self.ends[rows] - lengths  # [B]
        steps = np.arange(lengths.max())[:, None]  # [T, 1]
        batch = self.ids.take(starts + steps, mode="clip")  # [T, B]
        return np.where(steps < lengths, batch, fill).astype(np.int64)


class Tally:
    """Counts the symbols of a corpus in one pass, and encodes it once a vocabulary is chosen."""

    def __init__(self, sequences: Iterable[Iterable[str]]) -> None:
        # Each symbol gets the next free id when it is first seen.
        provisional_ids: dict[str, int] = defaultdict(count(RESERVED).__next__)
        self._rows = Sequences.of(
            [*map(provisional_ids.__getitem__, symbols)] for symbols in sequences
        )
        totals = np.bincount(self._rows.ids, minlength=RESERVED)[RESERVED:]
        self.counts: dict[str, int] = dict(zip(provisional_ids, totals.tolist(), strict=True))

    def rows(self, vocabulary: Vocabulary, symbol_of: Callable[[str], str] = str) -> Sequences:
        """Return the corpus in the ids of `vocabulary`, where `symbol_of` respells each symbol."""
        ids = vocabulary.encode(map(symbol_of, self.counts))
        final_ids = np.array([END, UNKNOWN, *ids], dtype=np.int32)  # By provisional id.
        return Sequences(final_ids[self._rows.ids])
