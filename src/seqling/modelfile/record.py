"""What a model file keeps of the run that made it.

It names no file, and under --steps no time, so that the same run always writes the same bytes.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from seqling.options import OptionValues
from seqling.results import Figures


@dataclass(frozen=True, kw_only=True)
class Checked:
    """One dev check."""

    step: int
    seconds: float | None = None
    train_loss: float
    dev_loss: float
    dev_error: float | None = None
    network_loss: float | None = None  # Where `dev_loss` has parts that the training loss lacks.


@dataclass(frozen=True, kw_only=True)
class Record:
    steps: int
    best_step: int
    epochs: float | None = None  # The earliest files lack it.
    examples: int
    skipped: int
    train_loss: float
    settings: OptionValues
    history: list[Checked]
    fingerprints: dict[str, str]
    finished: bool
    dev: Figures
    dev_before: Figures | None = None  # The --from model's, on the same examples.
    earlier_examples: int | None = None  # Those of the --from model, and of its own forebears.

    @property
    def all_examples(self) -> int:
        return self.examples + (self.earlier_examples or 0)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "history": [Checked(**check) for check in stored["history"]]})


def filled_fields(value: Any) -> dict[str, Any]:
    """A dataclass's fields, at any depth, without those that are None."""
    return asdict(value, dict_factory=lambda items: {k: v for k, v in items if v is not None})
