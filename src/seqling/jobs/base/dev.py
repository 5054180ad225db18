"""Defines the held-out examples that a run checks its model on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from seqling.jobs.base.data import sample
from seqling.jobs.base.runtime import Runtime
from seqling.modelfile.contents import Contents
from seqling.results import Figures

RuntimeT = TypeVar("RuntimeT", bound=Runtime)
_REPORTED_WHEN_INTERRUPTED = 300
_MEMORISATION_PENALTY = 1000  # Larger than any loss.


@dataclass(frozen=True)
class DevCheck:
    """The result of one check during training."""

    loss: float
    error: float | None = None  # The percentage of wrong answers, for jobs that have right ones.
    samples: list[str] = field(default_factory=list)  # A few answers, to show.
    standard_error: float = 0.0  # Of `error`.
    network_loss: float | None = None  # Without the n-gram, if `loss` has one mixed in.
    wins_ties: bool = False  # Within the standard error, this check beats an earlier one.
    has_memorised: bool = False  # The network gives private text away, so any other is better.

    @property
    def rank(self) -> list[float]:
        """The error and the loss by which checks are compared. Lower is better."""
        loss = self.loss + _MEMORISATION_PENALTY if self.has_memorised else self.loss
        return [self.error or 0.0, loss]

    def beats(self, best_rank: list[float]) -> bool:
        """Return whether this check is better than the best so far."""
        error, loss = self.rank
        best_error, best_loss = best_rank
        if abs(error - best_error) <= self.standard_error:  # The errors would choose by luck.
            return self.wins_ties or loss <= best_loss
        return error < best_error


class DevSet(ABC, Generic[RuntimeT]):
    """As much of the dev data as one run has time for."""

    reported: Sequence[Any]  # The examples that the final figures cover.
    closing_cost: float  # The time that `finish` and `report` take, in calls to `check`.

    @abstractmethod
    def check(self, runtime: RuntimeT) -> DevCheck:
        """Measure the current weights quickly, on a small sample."""

    def finish(self, runtime: RuntimeT) -> Contents:
        """Return the model's contents, with whatever is fitted after the network is trained."""
        return runtime.contents

    def report(self, runtime: RuntimeT, is_interrupted: bool) -> Figures:
        """Return the final figures. An interrupted run uses fewer examples, to end soon."""
        if is_interrupted:
            return self.measure(runtime, sample(self.reported, _REPORTED_WHEN_INTERRUPTED))
        return self.measure(runtime, self.reported)

    @abstractmethod
    def measure(self, runtime: RuntimeT, examples: Sequence[Any]) -> Figures:
        """Return the figures that `evaluate` would give for these examples."""
