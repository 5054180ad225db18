"""How a model's pairs are laid out in files, and split into symbols."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from seqling import limits
from seqling.modelfile.contents import TextSettings
from seqling.options import TableOptions
from seqling.reading.columns import TrainedColumns
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import PairCorpus, read_pairs


@dataclass(frozen=True)
class Seq2SeqText(TextSettings, ABC):
    long_fields: ClassVar[tuple[str, ...]] = ("subwords",)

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

    @property
    def keeps_case(self) -> bool:
        """Whether a symbol must never be read as its twin in the other letter case."""
        return False

    @property
    def most_characters(self) -> int:
        return limits.PAIR_CHARACTERS

    @property
    def trained(self) -> TrainedColumns:
        return TrainedColumns(tuple(self.columns), tuple(self.chosen_columns))

    @classmethod
    def read(cls, inputs: Inputs, files: TableOptions, trained: TrainedColumns) -> PairCorpus:
        """Read examples to train or test on. Files are laid out as `trained`, unless told."""
        corpus = read_pairs(inputs.data, files, inputs.targets, trained, cls.objection)
        corpus.pairs = [(cls.tidy(source), cls.tidy(target)) for source, target in corpus.pairs]
        return corpus

    @abstractmethod
    def split_source(self, source: str) -> list[str]: ...

    @abstractmethod
    def split_target(self, target: str) -> list[str]: ...

    @abstractmethod
    def join_target(self, symbols: Sequence[str]) -> str: ...
