"""Defines the methods that the models of all jobs have."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

from seqling.errors import DataError, ModelError
from seqling.jobs.base.options import JobOptions
from seqling.jobs.base.runtime import Runtime
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, pack_model, unpack_model, write_model
from seqling.modelfile.record import filled_fields
from seqling.reading.frames import frame_rows, is_frame, is_list_like
from seqling.reading.lines import FilePath
from seqling.results import Score

# The commands that use a model, and the methods that go with each.
_METHODS_BY_COMMAND = {
    "predict": ("predict", "predictor", "with_lexicon", "fill"),
    "check": ("check",),
    "lexicon": ("lexicon",),
    "review": ("review",),
    "suggest": ("suggest",),
    "learn": ("personal",),
    "generate": ("generate", "stream", "sampler"),
    "score": ("score",),
    "evaluate": ("evaluate",),
}
_HEADLINE_FIGURES = ("wer", "f1", "accuracy", "perplexity")


class WrongJobError(ModelError, AttributeError):
    """A model was asked for something that only another job's models do."""


class Model(ABC):
    """A trained model. Each job's subclass adds methods such as `predict` or `generate`."""

    _options: ClassVar[JobOptions[Any, Any, Any]]
    _runtime_class: ClassVar[type[Runtime]]
    _scores_pairs: ClassVar[bool] = False

    def __init__(self, contents: Contents) -> None:
        self.contents = contents  # All that the model's file holds.
        self._runtime = self._runtime_class(contents)

    @property
    def job(self) -> str:
        """The name of the model's job, such as "pairs"."""
        return self.contents.job

    @cached_property
    def training(self) -> dict[str, Any]:
        """The figures of the run that made the model. `train` adds the run's timings."""
        return filled_fields(self.contents.record)

    def save(self, path: FilePath) -> None:
        """Write the model to a file. A file that is not a model is never replaced."""
        storage.check_kind_at(storage.destination(path), "model")
        write_model(Path(path), self.contents)

    def info(self) -> dict[str, Any]:
        """Return the model's sizes and settings, and the record of its training."""
        contents, text = self.contents, self.contents.text
        sizes = {"source": len(contents.source_symbols), "target": len(contents.target_symbols)}
        shown = [field.name for field in fields(text) if field.name not in text.long_fields]
        return {
            "job": self.job,
            "format": contents.format,
            "weights": self._weight_count(),
            "vocabulary": {side: size for side, size in sizes.items() if size},
            "network": self._options.network.select(asdict(contents.network)),
            "text": {name: getattr(text, name) for name in shown},
            "training": filled_fields(contents.training) if contents.training else {},
        }

    @overload
    def score(self, text: str | tuple[str, ...]) -> Score: ...
    @overload
    def score(self, text: list[str] | list[tuple[str, str]]) -> list[Score]: ...
    def score(self, text: Any) -> Score | list[Score]:
        """Return the log-probability of a text, or of each text in a list.

        A pair is a tuple, or a string with a tab between its source and its target.
        """
        is_pair = isinstance(text, tuple) and self._scores_pairs
        if is_pair or is_single(text):
            return self.score([text])[0]
        rows = frame_rows(text) if is_frame(text) else text
        lines = ("\t".join(require_strings(row)) if is_list_like(row) else row for row in rows)
        return self._runtime.score(require_strings(lines))

    @abstractmethod
    def evaluate(
        self, data: Any, *, targets: FilePath | None = None, **options: Any
    ) -> dict[str, Any]:
        """Measure the model on held-out data, given in any form that `train` takes."""

    def _weight_count(self) -> int:
        return self.contents.layout.weight_count() * len(self.contents.members)

    def __repr__(self) -> str:
        facts = [f"{self._weight_count():,} weights"]
        if record := self.contents.training:
            metric = next(name for name in _HEADLINE_FIGURES if name in record.dev)
            facts += [f"{record.examples:,} examples", f"dev {metric} {record.dev[metric]:.3g}"]
        return f"<{type(self).__name__}: {', '.join(facts)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process gets what a file would hold, and opens sessions of its own.
        return type(self)._unpacked, (pack_model(self.contents),)

    @classmethod
    def _unpacked(cls, packed: storage.Packed) -> Self:
        text_class = cls._runtime_class.text_class
        return cls(unpack_model(Path("The pickled model"), packed, lambda _: text_class))

    if not TYPE_CHECKING:  # A type checker would take it to mean that every attribute exists.

        def __getattr__(self, name: str) -> Any:
            if any(name in methods for methods in _METHODS_BY_COMMAND.values()):
                raise wrong_job(self, name, in_python=True)
            return object.__getattribute__(self, name)  # Raises the usual AttributeError.


def runtime_of(model: Model) -> Any:
    """Return the runtime behind a model's methods. Its class depends on the model's job."""
    return model._runtime


def wrong_job(model: Model, missing: str, in_python: bool = False) -> WrongJobError:
    """Return the error for a command or method that this model lacks, naming those that it has."""
    *others, last = (
        method if in_python else command
        for command, (method, *_) in _METHODS_BY_COMMAND.items()
        if hasattr(type(model), method)
    )
    return WrongJobError(
        f"A {model.job} model has no `{missing}`. Use {', '.join(others)} or {last}."
    )


def is_single(text: object) -> bool:
    """Return whether a method was given one input, and not a collection of them."""
    return isinstance(text, str | bytes) or not (isinstance(text, Iterable) or is_frame(text))


def require_strings(texts: Iterable[object]) -> list[str]:
    """Return a caller's inputs as a list, and refuse any that is not a string."""
    strings = []
    for text in texts:
        if not isinstance(text, str):
            raise DataError(f"An input is {text!r:.60}. Give a string in its place.")
        strings.append(text)
    return strings
