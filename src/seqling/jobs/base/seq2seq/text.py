"""Defines how a model's pairs are laid out in files, and how they are split into symbols."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from seqling import limits
from seqling.modelfile.contents import TextSettings
from seqling.options import TableOptions
from seqling.reading.columns import TrainedColumns
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import Pair, PairCorpus, read_pairs

References = dict[str, list[str]]  # The right targets of each source.


def group_targets(pairs: Iterable[Pair]) -> References:
    """Return each source's distinct targets, in the order of the pairs."""
    references: References = {}
    for source, target in dict.fromkeys(pairs):
        references.setdefault(source, []).append(target)
    return references


@dataclass(frozen=True)
class Seq2SeqText(TextSettings, ABC):
    """The text settings that pairs and couplets share."""

    long_fields: ClassVar[tuple[str, ...]] = ("subwords", "corrections")

    source_units: list[str]  # The token unit of each source column.
    target_unit: str
    columns: list[int]  # Where the training file had the sources and the target, from 0.
    copy_unseen: bool = False  # UNKNOWN in an answer stands for an unseen symbol of the source.
    # An answer may have this many tokens for each token of its source, plus the slack.
    length_ratio: float = 1.0
    length_slack: int = 0
    chosen_columns: list[str] = field(default_factory=list)  # As the user named them, if at all.
    subwords: str = ""  # One SentencePiece model for every column whose unit is subwords.
    # The model's lexicon, from `with_lexicon` or from the corrections of a run with --from.
    corrections: References = field(default_factory=dict)

    @staticmethod
    def normalize(cell: str) -> str:
        """Return a source or a target in the form that the job learns."""
        return cell

    @staticmethod
    def reason_to_skip(source: str, target: str) -> str | None:
        """Return why the job cannot learn from this pair, or None if it can."""
        return None

    @property
    def keeps_case(self) -> bool:
        """Whether a letter must never be read as the same letter in the other case."""
        return False

    @property
    def max_characters(self) -> int:
        """The length of the longest input that the model takes."""
        return limits.PAIR_CHARACTERS

    @property
    def trained_columns(self) -> TrainedColumns:
        """The columns of the training file, which later files are taken to have too."""
        return TrainedColumns(tuple(self.columns), tuple(self.chosen_columns))

    @classmethod
    def read(cls, inputs: Inputs, files: TableOptions, trained: TrainedColumns) -> PairCorpus:
        """Read pairs from the columns that `files` names, or else from those in `trained`."""
        corpus = read_pairs(inputs.data, files, inputs.targets, trained, cls.reason_to_skip)
        corpus.pairs = [
            (cls.normalize(source), cls.normalize(target)) for source, target in corpus.pairs
        ]
        return corpus

    @abstractmethod
    def split_source(self, source: str) -> list[str]:
        """Split a source into symbols. Tabs separate its columns."""

    @abstractmethod
    def split_target(self, target: str) -> list[str]:
        """Split a target into symbols."""

    @abstractmethod
    def join_target(self, symbols: Sequence[str]) -> str:
        """Join a target's symbols into text."""
