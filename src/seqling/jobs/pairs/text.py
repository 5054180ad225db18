"""A pair's text <-> symbols, in any of the token units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from seqling import limits
from seqling.ids import COLUMN_MARK
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.options import Given
from seqling.text import subwords, units

_LONGEST_PHRASE = 60


@dataclass(frozen=True)
class PairText(Seq2SeqText):
    long_fields = ("subwords", "corrections")

    longest_source: int = 0  # In tokens. Format 1 lacks it.
    joins_sentences: bool = False  # Sources often have several sentences.
    sorts_tags: bool = False
    edits_only: bool = False  # An answer is its source, with only such changes as training has.
    composes_targets: bool = False  # Sources have no marks, so a letter takes its own in one step.
    longest_run: int = 0  # Of symbols that a stepping decoder writes without moving on.
    takes_phrases: bool = True  # Many sources have spaces. Otherwise a line is several inputs.
    corrections: dict[str, list[str]] = field(default_factory=dict)  # A lexicon of its own.
    example: str = ""  # Where there are tags: a training source with the commonest ones.
    ngram_weight: float = 0.0
    calibration: Sequence[float] = ()  # See confidence.py.

    @property
    def edits_sentences(self) -> bool:
        return self.edits_only and self.longest_source > _LONGEST_PHRASE

    @property
    def keeps_case(self) -> bool:
        return self.edits_only

    @property
    def most_characters(self) -> int:
        return limits.LINE_CHARACTERS if self.edits_only else limits.PAIR_CHARACTERS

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
            symbols = [mark + symbol for symbol in self._split(cell, unit)]
            yield from sorted(symbols) if unit == "tags" and self.sorts_tags else symbols

    def split_target(self, target: str) -> list[str]:
        if self.composes_targets:
            return list(units.composed(target.strip(" ")))
        return self._split(target, self.target_unit)

    def join_target(self, symbols: Sequence[str]) -> str:
        if self.target_unit == "subwords":
            return units.composed(subwords.join(symbols))
        return units.join(symbols, self.target_unit)

    def join_pieces(self, pieces: Sequence[str], answers: Sequence[str]) -> str:
        """Join the answers to a source's pieces."""
        if self.target_unit != "characters":
            return units.join(filter(None, answers), self.target_unit)
        from seqling.text import prose

        both = zip(pieces, answers, strict=True)
        gaps = (
            (own, piece.endswith(" ") and not prose.is_unspaced(own[-1:])) for piece, own in both
        )
        return units.composed("".join(own + " " * has_gap for own, has_gap in gaps))

    def _split(self, cell: str, unit: str) -> list[str]:
        if unit == "subwords":
            return subwords.split(units.composed(cell), self.subwords)
        return units.split(cell, unit)

    @property
    def has_sentences(self) -> bool:
        """Whether targets are sentences. A script without spaces has them as characters."""
        if self.edits_only:
            return self.edits_sentences
        is_unspaced = self.target_unit == "characters" and "subwords" in self.source_units
        return self.target_unit == "subwords" or (is_unspaced and self.length_ratio >= 1)
