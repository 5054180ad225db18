"""Defines the working parts of a trained model, which users do not call themselves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from seqling.modelfile.contents import Contents, TextSettings
from seqling.results import Score

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch


class Runtime(ABC):
    """A model's vocabularies and ONNX sessions. A session is opened when it is first needed.

    Answering, evaluating, exporting and the dev checks of a run all work on a runtime.
    """

    text_class: ClassVar[type[TextSettings]]

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    def description(self) -> dict[str, Any]:
        """Return what the playground needs to know to draw a form for this model."""
        return {}

    @abstractmethod
    def score(self, texts: Sequence[str]) -> list[Score]:
        """Return the log-probability of each text. A pair is its source, a tab and its target."""

    @abstractmethod
    def batch_log_prob(self, batch: "Batch") -> float:
        """Return a training batch's log-probability from a zero state, to compare with torch's."""
