"""A pair's text <-> symbols, in any of the token units."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seqling.jobs.common.seq2seq.text import COLUMN_MARK, Seq2SeqText
from seqling.options import Given
from seqling.text import subwords, units


@dataclass(frozen=True)
class PairText(Seq2SeqText):
    def as_options(self) -> Given:
        own = {"source_unit": ",".join(self.source_units), "target_unit": self.target_unit}
        return {**own, "copy_unseen": self.copy_unseen}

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
