"""Train small LSTM sequence models on your own text, and run them without PyTorch."""

from typing import TYPE_CHECKING

from seqling.api import export, load, report, train
from seqling.errors import Interrupted, SeqlingError
from seqling.jobs.common.model import Model
from seqling.jobs.table import JOBS as _JOBS
from seqling.results import Answer, Output, Score, Suggestion, Word

if TYPE_CHECKING:
    from seqling.jobs.chars.model import CharsModel
    from seqling.jobs.couplets.model import CoupletsModel
    from seqling.jobs.pairs.model import PairsModel
    from seqling.jobs.words.model import WordsModel
else:

    def __getattr__(name: str) -> type[Model]:
        """A job's model class is imported when it is asked for."""
        for job in _JOBS.values():
            if name.endswith("Model") and job.model_class().__name__ == name:
                return job.model_class()
        raise AttributeError(f"module 'seqling' has no attribute {name!r}")


__all__ = [
    "Answer", "CharsModel", "CoupletsModel", "Interrupted", "Model", "Output", "PairsModel",
    "Score", "SeqlingError", "Suggestion", "Word", "WordsModel", "export", "load", "report",
    "train",
]  # fmt: skip
