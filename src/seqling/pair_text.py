"""A pair's text <-> symbols <-> ids, the same for training and for answering."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from seqling import limits, subwords, units
from seqling.errors import DataError
from seqling.step import UNKNOWN
from seqling.vocabulary import Vocabulary

# No cell can hold a tab, so it parts the columns, and keeps the tag N apart from the letter N.
COLUMN_MARK = "\t"


@dataclass(frozen=True)
class PairText:
    """The `text` entry of a pairs model's file."""

    source_units: list[str]
    target_unit: str
    columns: list[int]  # Where the training file had the sources and the target, from 0.
    copy_unseen: bool = False  # UNKNOWN in an answer stands for an unseen symbol of the source.
    length_ratio: float = 1.0
    length_slack: int = 0
    chosen_columns: list[str] = field(default_factory=list)  # As the user named them, if at all.
    subwords: str = ""  # One table for every column whose unit is subwords.

    @staticmethod
    def tidy(cell: str) -> str:
        return cell

    @staticmethod
    def objection(source: str, target: str) -> str | None:
        """The reason to skip a pair, if the job has one."""
        return None

    def split_source(self, source: str) -> list[str]:
        if len(self.source_units) == 1:
            return self._split(source, self.source_units[0])
        return list(self._split_columns(source.split("\t")))

    def _split_columns(self, cells: list[str]) -> Iterator[str]:
        for index, (cell, unit) in enumerate(zip(cells, self.source_units, strict=True)):
            if index:
                yield COLUMN_MARK
            is_features = unit == "tags" or (self.copy_unseen and unit != self.target_unit)
            mark = COLUMN_MARK if is_features else ""
            yield from (mark + symbol for symbol in self._split(cell, unit))

    def split_target(self, target: str) -> list[str]:
        return self._split(target, self.target_unit)

    def join_target(self, symbols: Sequence[str]) -> str:
        if self.target_unit == "subwords":
            return units.composed(subwords.join(symbols))
        return units.join(symbols, self.target_unit)

    def _split(self, cell: str, unit: str) -> list[str]:
        if unit == "subwords":
            return subwords.split(units.composed(cell), self.subwords)
        return units.split(cell, unit)

    @property
    def has_sentences(self) -> bool:
        """Whether targets are sentences. A script without spaces has them as characters."""
        is_unspaced = self.target_unit == "characters" and "subwords" in self.source_units
        return self.target_unit == "subwords" or (is_unspaced and self.length_ratio >= 1)

    def max_length(self, source_length: int) -> int:
        return math.ceil(round(self.length_ratio * source_length, 2)) + self.length_slack


@dataclass(frozen=True)
class Source:
    ids: list[int]
    unknown: list[str]
    copied: list[str]  # What each UNKNOWN in an answer stands for, in order.

    @property
    def length(self) -> int:
        return len(self.ids)


class PairCodec:
    def __init__(self, text: PairText, source: Vocabulary, target: Vocabulary) -> None:
        self.text, self.source, self.target = text, source, target
        # Where case is copied through, an unseen capital must stay a capital.
        letters = Vocabulary(s for s in source.symbols if not s.startswith(COLUMN_MARK))
        self.ignores_case = letters.has_one_case()
        self.either_case = self.ignores_case or not text.copy_unseen

    def tidy_source(self, source: str) -> str:
        """Return the one spelling of an input; refuse one that the model cannot take."""
        cells = [cell.strip(units.BLANKS) for cell in units.composed(source).split("\t")]
        wanted = len(self.text.source_units)
        if not any(cells):
            return ""
        if len(cells) < wanted or any(cells[wanted:]):
            raise DataError(
                f"The model takes {wanted} source column{'s, parted by tabs' * (wanted > 1)}, "
                f"but this input has {len(cells)}. Give each of them, and no target."
            )
        return within_limit("\t".join(cells[:wanted]))

    def read_symbols(self, source: str) -> list[str]:
        """The symbols that `encode_source` gives an id, in order."""
        symbols = self.text.split_source(source)
        ids = self.source.encode(symbols, either_case=self.either_case)
        return [s for s, token in zip(symbols, ids, strict=True) if not self._is_dropped(s, token)]

    def _is_dropped(self, symbol: str, token: int) -> bool:
        """The network would take an unknown tag for something to copy."""
        return token == UNKNOWN and self.text.copy_unseen and symbol.startswith(COLUMN_MARK)

    def encode_source(self, source: str) -> Source:
        symbols = self.text.split_source(source)
        ids, unknown, copied = [], [], []
        tokens = self.source.encode(symbols, either_case=self.either_case)
        for symbol, token in zip(symbols, tokens, strict=True):
            if token == UNKNOWN:
                unknown.append(symbol.removeprefix(COLUMN_MARK))
                if self._is_dropped(symbol, token):
                    continue
                copied += [symbol] * self.text.copy_unseen
            ids.append(token)
        return Source(ids, unknown, copied)

    def encode_target(self, target: str, source: Source) -> tuple[list[int], list[str]]:
        """Return the ids, and the symbols that the model can neither write nor copy."""
        symbols = self.text.split_target(within_limit(target, 100))
        ids = self.target.encode(symbols)
        copied = set(source.copied)
        ids = [UNKNOWN if s in copied else token for s, token in zip(symbols, ids, strict=True)]
        pairs = zip(symbols, ids, strict=True)
        return ids, [s for s, token in pairs if token == UNKNOWN and s not in copied]

    def decode(self, ids: Sequence[int], source: Source) -> str:
        copied = iter(source.copied)
        return self.text.join_target(
            [next(copied) if token == UNKNOWN else self.target[token] for token in ids]
        )


def within_limit(text: str, times: int = 1) -> str:
    if len(text) > (limit := times * limits.PAIR_CHARACTERS):
        raise DataError(f"This text is past the limit of {limit:,} characters. Split it up.")
    return text
