"""The held-out examples that a run checks its model on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from seqling.jobs.base.data import sample
from seqling.jobs.base.model import Model
from seqling.modelfile.contents import Contents
from seqling.results import Figures

OwnModel = TypeVar("OwnModel", bound=Model)
_REPORTED_IN_A_HURRY = 300


@dataclass(frozen=True)
class Check:
    loss: float
    error: float | None = None  # A percentage.
    samples: list[str] = field(default_factory=list)
    noise: float = 0.0  # The standard error of `error`.
    network_loss: float | None = None  # Where `loss` has parts that the training loss lacks.
    recites: bool = False  # Such a network gives private text away, so any other beats it.

    @property
    def rank(self) -> list[float]:
        return [self.error or 0.0, self.loss + 1000 * self.recites]

    def beats(self, rank: list[float]) -> bool:
        """Errors within noise of each other would choose by luck, so then the loss decides."""
        error, loss = self.rank
        return loss <= rank[1] if abs(error - rank[0]) <= self.noise else error < rank[0]


class DevSet(ABC, Generic[OwnModel]):
    """As much of the dev data as one run can afford."""

    reported: Sequence[Any]  # The examples that the closing figures cover.
    closing_cost: float  # The time that `finish` and `report` take, in calls to `check`.

    @abstractmethod
    def check(self, model: OwnModel) -> Check: ...

    def finish(self, model: OwnModel) -> Contents:
        """Add whatever is fitted once the network is trained."""
        return model.contents

    def report(self, model: OwnModel, is_hurried: bool) -> Figures:
        examples = sample(self.reported, _REPORTED_IN_A_HURRY) if is_hurried else self.reported
        return self.measure(model, examples)

    @abstractmethod
    def measure(self, model: OwnModel, examples: Sequence[Any]) -> Figures: ...
