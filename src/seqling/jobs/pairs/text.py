"""Holds a pairs model's text settings, and splits its text into symbols of any token unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seqling import limits
from seqling.ids import COLUMN_MARK
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.options import OptionValues
from seqling.text import subwords, units

_LONGEST_PHRASE = 60  # In tokens. Longer sources are taken to be sentences.
LENGTH_ALLOWANCE = 1.5  # `length_ratio` is this many times the ratio of the training pairs.


@dataclass(frozen=True)
class PairText(Seq2SeqText):
    """What a pairs model knows about its text. The model file holds these fields."""

    longest_source: int = 0  # In tokens. Format 1 lacks it.
    joins_sentences: bool = False  # Training sources often have several sentences.
    sorts_tags: bool = False  # Tags are put in one order before the encoder reads them.
    edits_only: bool = False  # An answer is its source, with only such changes as training has.
    # Targets are split into whole letters, so that a letter gets its accent in one step.
    composes_targets: bool = False
    longest_run: int = 0  # The most symbols that the transducer writes without advancing.
    takes_phrases: bool = True  # Many sources have spaces. If not, a line is read word by word.
    example: str = ""  # If there are tags, a training source with the commonest ones.
    ngram_weight: float = 0.0  # Of the joint n-gram's log-probability, in a hypothesis's score.
    calibration: Sequence[float] = ()  # The fields of `confidence.Calibration`.

    @property
    def edits_sentences(self) -> bool:
        """Whether the model edits whole sentences, and not single words or phrases."""
        return self.edits_only and self.longest_source > _LONGEST_PHRASE

    @property
    def has_sentences(self) -> bool:
        """Whether the targets are sentences."""
        if self.edits_only:
            return self.edits_sentences
        # The sentences of a script without spaces are read as characters.
        is_unspaced = self.target_unit == "characters" and "subwords" in self.source_units
        return self.target_unit == "subwords" or (is_unspaced and self.length_ratio >= 1)

    @property
    def keeps_case(self) -> bool:
        """Whether letter case is kept, as it must be when an answer is its source, edited."""
        return self.edits_only

    @property
    def max_characters(self) -> int:
        """The length of the longest input. An editing model takes a long line in chunks."""
        return limits.LINE_CHARACTERS if self.edits_only else limits.PAIR_CHARACTERS

    def fixed_options(self) -> OptionValues:
        """Return the token units, which a run with --from cannot change."""
        return {
            "source_unit": ",".join(self.source_units),
            "target_unit": self.target_unit,
            "copy_unseen": self.copy_unseen,
        }

    def split_source(self, source: str) -> list[str]:
        """Split a source into symbols, with COLUMN_MARK between its columns."""
        if len(self.source_units) == 1:
            return self._split(source, self.source_units[0])
        return list(self._split_columns(source.split("\t")))

    def _split_columns(self, cells: list[str]) -> Iterator[str]:
        for column, (cell, unit) in enumerate(zip(cells, self.source_units, strict=True)):
            if column > 0:
                yield COLUMN_MARK
            symbols = self._split(cell, unit)
            # The mark keeps the tag N apart from the letter N, and keeps it from being copied.
            if unit == "tags" or (self.copy_unseen and unit != self.target_unit):
                symbols = [COLUMN_MARK + symbol for symbol in symbols]
            if unit == "tags" and self.sorts_tags:
                symbols.sort()
            yield from symbols

    def split_target(self, target: str) -> list[str]:
        """Split a target into symbols."""
        if self.composes_targets:
            return list(units.composed(target.strip(" ")))
        return self._split(target, self.target_unit)

    def join_target(self, symbols: Sequence[str]) -> str:
        """Join a target's symbols into text."""
        if self.target_unit == "subwords":
            return units.composed(subwords.join(symbols))
        return units.join(symbols, self.target_unit)

    def error_tokens(self, target: str) -> Sequence[str]:
        """Split a target into the units that errors are counted in: letters, symbols or words."""
        if self.target_unit == "characters":
            return target.split(" ") if self.edits_sentences else target
        return units.split(target, self.target_unit)

    def _split(self, cell: str, unit: str) -> list[str]:
        if unit == "subwords":
            return subwords.split(units.composed(cell), self.subwords)
        return units.split(cell, unit)
