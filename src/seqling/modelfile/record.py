"""The record of a training run that is saved in its model file.

The record holds no file name, and under --steps no time, so that the same run always writes the
same bytes.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from seqling.options import OptionValues
from seqling.results import Figures


@dataclass(frozen=True, kw_only=True)
class HistoryEntry:
    """The losses at one check of the model on the dev set."""

    step: int
    seconds: float | None = None
    train_loss: float
    dev_loss: float
    dev_error: float | None = None  # The percentage of dev examples wrong, if the job has one.
    network_loss: float | None = None  # Where `dev_loss` has parts that the training loss lacks.


@dataclass(frozen=True, kw_only=True)
class Record:
    """How a model was trained, and how it did on the dev set."""

    steps: int
    best_step: int  # The step whose weights were saved.
    epochs: float | None = None  # The earliest files lack it.
    examples: int
    skipped: int
    train_loss: float
    settings: OptionValues
    history: list[HistoryEntry]
    fingerprints: dict[str, str]  # Hashes of the data.
    finished: bool  # False if the run was stopped early.
    dev: Figures
    dev_before: Figures | None = None  # The --from model's, on the same examples.
    earlier_examples: int | None = None  # Those of the --from model, and of any before that.

    @property
    def all_examples(self) -> int:
        """The number of examples in this run and in all the runs that it continues."""
        return self.examples + (self.earlier_examples or 0)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Return the record that a model file's header holds."""
        history = [HistoryEntry(**check) for check in stored["history"]]
        return cls(**{**stored, "history": history})


def filled_fields(instance: Any) -> dict[str, Any]:
    """Return a dataclass as a dict, without the fields that are None at any depth."""

    def without_none(fields: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name: value for name, value in fields if value is not None}

    return asdict(instance, dict_factory=without_none)
