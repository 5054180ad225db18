"""Train small LSTM sequence models on your own text, and run them without PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seqling.api import export, load, report, train
    from seqling.errors import Interrupted, SeqlingError
    from seqling.jobs.base.model import Model
    from seqling.jobs.chars.model import CharsModel
    from seqling.jobs.couplets.model import CoupletsModel
    from seqling.jobs.pairs.model import PairsModel
    from seqling.jobs.tags.model import TagsModel
    from seqling.jobs.words.model import WordsModel
    from seqling.results import (
        Answer,
        Output,
        Score,
        Suggestion,
        TaggedSpan,
        TaggedWord,
        Verdict,
        Word,
    )
else:

    def __getattr__(name: str) -> object:
        """Import a public name on its first use, so that the command can tune Python first."""
        if name in __all__:
            for module_name in ("errors", "results", "api"):
                module = import_module(f"seqling.{module_name}")
                if hasattr(module, name):
                    return getattr(module, name)
            for job in import_module("seqling.jobs.table").JOBS.values():
                if job.model_class().__name__ == name:
                    return job.model_class()
        raise AttributeError(f"module 'seqling' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Answer", "CharsModel", "CoupletsModel", "Interrupted", "Model", "Output", "PairsModel",
    "Score", "SeqlingError", "Suggestion", "TaggedSpan", "TaggedWord", "TagsModel", "Verdict",
    "Word", "WordsModel", "export", "load", "report", "train",
]  # fmt: skip
