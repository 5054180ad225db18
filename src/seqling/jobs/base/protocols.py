"""Describes what the command line and the server may ask of a model, one protocol for each command.

They ask for a protocol and never for a job, so a new job gets every command whose methods it has.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar, runtime_checkable

from seqling.errors import DataError
from seqling.jobs.base.model import Model, is_single, require_strings, wrong_job
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Answer, Doubt, Explanation, LabelDoubt, Suggestion, Verdict

ProtocolT = TypeVar("ProtocolT")
# Each generated text, as an iterator over its pieces. A None means that there is no new text yet,
# and lets a server pause a long search for one.
Attempts = Iterator[Iterator[str] | None]


def require(model: Model, protocol: type[ProtocolT], command: str) -> ProtocolT:
    """Return the model as `protocol`, or raise an error that says it has no such command."""
    if not isinstance(model, protocol):
        raise wrong_job(model, command)
    return model


class FileAnswerer(ABC):
    """Answers a file whose lines are no inputs by themselves. It comes as blocks of lines."""

    @abstractmethod
    def answers(self, blocks: Iterable[list[str]], name: str) -> Iterator[list[Answer]]:
        """Yield the answers to the inputs in the file, some at a time."""

    @abstractmethod
    def filled(self, blocks: Iterable[list[str]], name: str) -> Iterator[list[str]]:
        """Yield the file's own lines with the answers filled in, some at a time."""


class Predictor(ABC):
    """Answers any number of inputs with one set of options, whose files have been read already."""

    # The server estimates the cost of a request from these three.
    hypotheses_per_input: int
    max_length = 0  # The caller's limit on an answer's length, or 0.
    splits_into_words = False

    def predict(self, texts: Iterable[str]) -> list[Answer]:
        """Return an answer for each text."""
        if is_single(texts):
            raise DataError(f"The input is {texts!r:.60}. Give a predictor a list of strings.")
        return self._answer_lines(require_strings(texts))

    @abstractmethod
    def _answer_lines(self, texts: Sequence[str]) -> list[Answer]: ...

    @abstractmethod
    def notices(self, answer: Answer) -> list[str]:
        """Return the warnings that a person should see with this answer."""

    @abstractmethod
    def explain(self, source: str, target: str, max_cells: int) -> Explanation:
        """Split an input and its answer into symbols, and show how the two are related.

        A pair is refused if its attention matrix would have more than `max_cells` cells.
        """

    def display(self, answer: Answer) -> str | None:
        """Return what to print for this answer, if the options ask for a layout of their own."""
        return None

    def needs_more_lines(self, first_lines: list[str]) -> bool:
        """Return whether these lines are too few for `file_answerer` to judge by."""
        return False

    def file_answerer(self, first_lines: list[str], name: str) -> FileAnswerer | None:
        """Return what answers a file that begins so, unless each of its lines is an input."""
        return None


class Sampler(ABC):
    """Generates text with one set of options."""

    writes_paragraphs = False  # Whether a generated text may have several lines.

    @abstractmethod
    def attempts(self, prompt: str) -> Attempts:
        """Return the continuations of `prompt`, which are made as they are asked for."""

    def stream(self, prompt: str = "") -> Iterator[Iterator[str]]:
        """Return each continuation of `prompt` as an iterator over its pieces."""
        [prompt] = require_strings([prompt])
        return (pieces for pieces in self.attempts(prompt) if pieces is not None)

    def generate(self, prompt: str = "") -> list[str]:
        """Return the generated texts, each of which begins with `prompt`."""
        return [prompt + "".join(pieces) for pieces in self.stream(prompt)]


class PersonalLayer(Protocol):
    """What `seqling learn` needs of a personal layer."""

    def learn_from(self, data: TextData, **options: Any) -> int:
        """Learn from files, and return the number of sentences."""

    def forget(self, word: str) -> None:
        """Stop suggesting this word."""

    def save(self) -> None:
        """Write the layer to its file."""


@runtime_checkable
class Predicts(Protocol):
    """A model for `predict`."""

    def predictor(self, **options: Any) -> Predictor:
        """Return an object that answers inputs with these options."""


@runtime_checkable
class TakesLexicon(Protocol):
    """A model for `serve --lexicon`."""

    def with_lexicon(self, lexicon: Any) -> Model:
        """Return a copy of the model that answers from this table first."""


@runtime_checkable
class Checks(Protocol):
    """A model for `check`."""

    def check(self, upper: str, lower: str, **options: Any) -> Verdict:
        """Return the faults of a couplet."""


@runtime_checkable
class WritesLexicon(Protocol):
    """A model for `lexicon`."""

    def lexicon(self, corpus: TextData, output: FilePath, **options: Any) -> dict[str, int]:
        """Write a dictionary of a corpus's words, and return its counts."""


@runtime_checkable
class Reviews(Protocol):
    """A model for `review`."""

    def review(
        self, data: Any, *, targets: FilePath | None = None, **options: Any
    ) -> Sequence[Doubt | LabelDoubt]:
        """Return the rows that may be wrong, most suspect first."""


@runtime_checkable
class Suggests(Protocol):
    """A model for `suggest`."""

    def suggest(self, text: str, n: int = 3, **options: Any) -> list[Suggestion]:
        """Return `n` suggestions for what comes next."""


@runtime_checkable
class Learns(Protocol):
    """A model for `learn`."""

    def personal(self, path: FilePath | None = None) -> PersonalLayer:
        """Return a personal layer over the model."""


@runtime_checkable
class Generates(Protocol):
    """A model for `generate`."""

    def sampler(self, **options: Any) -> Sampler:
        """Return an object that generates text with these options."""
