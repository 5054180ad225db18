"""What every model offers. A method that its job lacks raises an error that names those it has."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

from seqling.errors import DataError, ModelError
from seqling.jobs.base.job import AnyJob
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, TextSettings, pack_model, unpack_model, write_model
from seqling.modelfile.record import filled_fields
from seqling.options import Given
from seqling.reading.frames import frame_rows, is_frame, is_listed
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Answer, Doubt, Explanation, Score, Suggestion, Verdict

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch

log = logging.getLogger(__name__)
# Each text as the pieces of its continuation, with a None for work that has shown nothing yet.
Attempts = Iterator[Iterator[str] | None]


@dataclass(frozen=True)
class Predictor:
    """`predict` with its options checked and its files read, ready for any number of inputs."""

    answer_all: Callable[[Sequence[str]], list[Answer]]
    rows: int  # That are searched for one input.
    longest: int = 0  # The length limit, if the caller set one.
    reads_words: bool = False  # Each word of a line is searched alone.
    display: Callable[[Answer], str] | None = None  # In place of the usual line.


class PersonalLayer(ABC):
    @abstractmethod
    def learn(self, text: str) -> None: ...

    @abstractmethod
    def learn_from(self, data: TextData, **options: Any) -> int:
        """Learn from files, read as `train` reads them. Return the number of sentences."""

    @abstractmethod
    def forget(self, word: str) -> None: ...

    @abstractmethod
    def suggest(self, text: str, n: int = 3, **options: Any) -> list[Suggestion]: ...

    @abstractmethod
    def save(self) -> None: ...


class Model(ABC):
    kind: ClassVar[AnyJob]
    text_class: ClassVar[type[TextSettings]]
    commands: ClassVar[tuple[str, ...]]

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    def __repr__(self) -> str:
        weights = self.contents.layout.weight_count() * len(self.contents.members)
        facts = [f"{weights:,} weights"]
        if record := self.contents.training:
            name = "wer" if "wer" in record.dev else "perplexity"
            facts += [f"{record.examples:,} examples", f"dev {name} {record.dev[name]:.3g}"]
        return f"<{type(self).__name__}: {', '.join(facts)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets what a file would hold, and opens its own sessions."""
        return type(self)._unpacked, (pack_model(self.contents),)

    @classmethod
    def _unpacked(cls, packed: storage.Packed) -> Self:
        return cls(unpack_model(Path("The pickled model"), packed, lambda _: cls.text_class))

    @property
    def job(self) -> str:
        return self.contents.job

    @cached_property
    def training(self) -> dict[str, Any]:
        """The figures of the run that made the model. `train` adds the timings."""
        return filled_fields(self.contents.record)

    def save(self, path: FilePath) -> None:
        storage.check_destination(storage.destination(path))
        write_model(Path(path), self.contents)

    def info(self) -> dict[str, Any]:
        contents, text = self.contents, self.contents.text
        sizes = {"source": len(contents.source_symbols), "target": len(contents.target_symbols)}
        return {
            "job": self.job,
            "format": contents.format,
            "weights": contents.layout.weight_count() * len(contents.members),
            "vocabulary": {side: size for side, size in sizes.items() if size},
            "network": self.kind.network.among(asdict(contents.network)),
            "text": {
                f.name: getattr(text, f.name)
                for f in fields(text)
                if f.name not in text.long_fields
            },
            "training": filled_fields(contents.training) if contents.training else {},
        }

    def description(self) -> dict[str, Any]:
        """What a page needs to know to draw a form for it."""
        return {}

    @overload
    def score(self, text: str | tuple[str, ...]) -> Score: ...
    @overload
    def score(self, text: list[str] | list[tuple[str, str]]) -> list[Score]: ...
    def score(self, text: Any) -> Score | list[Score]:
        """Give a text's log-probability. A pair is `source TAB target`, or a tuple."""
        is_one = is_single(text) or (isinstance(text, tuple) and bool(self.contents.source_symbols))
        rows = [text] if is_one else frame_rows(text) if is_frame(text) else text
        joined = ("\t".join(strings(t)) if is_listed(t) else t for t in rows)
        scores = self.score_all(strings(joined))
        return scores[0] if is_one else scores

    @abstractmethod
    def score_all(self, texts: Sequence[str]) -> list[Score]: ...

    @abstractmethod
    def batch_log_prob(self, batch: "Batch") -> float:
        """Score a training batch from a zero state, to compare with torch."""

    @abstractmethod
    def evaluate(
        self, data: Any, *, targets: FilePath | None = None, **options: Any
    ) -> dict[str, Any]:
        """Measure the model on held-out data, given in any form that `train` takes."""

    @overload
    def predict(self, text: str, **options: Any) -> Answer: ...
    @overload
    def predict(self, text: Iterable[str], **options: Any) -> list[Answer]: ...
    def predict(self, text: str | Iterable[str], **options: Any) -> Answer | list[Answer]:
        """Answer one string, or each of a list."""
        answers = self.predictor(options).answer_all(
            self.inputs_of([text] if is_single(text) else text)
        )
        for notice in dict.fromkeys(n for answer in answers for n in self.notices(answer)):
            log.warning("%s", notice)
        return answers[0] if is_single(text) else answers

    def inputs_of(self, texts: Iterable[Any]) -> list[str]:
        if is_frame(texts):
            return ["\t".join(cells) for cells in frame_rows(texts)]
        return strings(texts)

    def with_lexicon(self, lexicon: Any) -> Self:
        """The same model, answering from this table first."""
        raise self._cannot("predict")

    def lexicon(self, corpus: TextData, output: FilePath, **options: Any) -> dict[str, int]:
        """Write a dictionary of a corpus's words, and count what went into it."""
        raise self._cannot("lexicon")

    def review(self, data: Any, *, targets: FilePath | None = None, **options: Any) -> list[Doubt]:
        """The rows of a table that deserve a second look, most suspect first."""
        raise self._cannot("review")

    def predictor(self, options: Given) -> Predictor:
        raise self._cannot("predict")

    def notices(self, answer: Answer) -> list[str]:
        """What a person should know about this answer."""
        return []

    def explain(self, source: str, target: str, options: Given, most_cells: int) -> Explanation:
        raise self._cannot("predict")

    def check(self, upper: str, lower: str, **options: Any) -> Verdict:
        """Name the faults of a writer's own couplet, and offer replacements."""
        raise self._cannot("check")

    def shown(self, verdict: Verdict) -> str:
        """What `check` prints."""
        raise self._cannot("check")

    @overload
    def suggest(self, text: str, n: int = 3, **options: Any) -> list[Suggestion]: ...
    @overload
    def suggest(
        self, text: list[str] | tuple[str, ...], n: int = 3, **options: Any
    ) -> list[list[Suggestion]]: ...
    def suggest(
        self, text: str | Sequence[str], n: int = 3, **options: Any
    ) -> list[Suggestion] | list[list[Suggestion]]:
        """Suggest the next word after a space, or completions inside a word."""
        found = self.suggest_all(self.inputs_of([text] if is_single(text) else text), n, options)
        return found[0] if is_single(text) else found

    def suggest_all(self, texts: Sequence[str], n: int, options: Given) -> list[list[Suggestion]]:
        raise self._cannot("suggest")

    def personal(self, path: FilePath | None = None) -> PersonalLayer:
        """A layer that learns over this model, which never changes. Its file need not exist."""
        raise self._cannot("learn")

    @overload
    def generate(self, prompt: str = "", *, count: None = None, **options: Any) -> str: ...
    @overload
    def generate(self, prompt: str = "", *, count: int, **options: Any) -> list[str]: ...
    def generate(
        self, prompt: str = "", *, count: int | None = None, **options: Any
    ) -> str | list[str]:
        """Return the prompt and its continuation; with `count`, a list of that many."""
        texts = [prompt + "".join(own) for own in self.stream(prompt, count=count, **options)]
        return texts[0] if count is None else texts

    def stream(self, prompt: str = "", **options: Any) -> Iterator[Iterator[str]]:
        """Give each continuation as an iterator over its pieces, made as they are asked for."""
        return (pieces for pieces in self.attempts(prompt, options) if pieces is not None)

    def attempts(self, prompt: str, options: Given) -> Attempts:
        """`stream`, in steps between which a caller can pause."""
        raise self._cannot("generate")

    @property
    def writes_paragraphs(self) -> bool:
        """Whether a generated text may have several lines."""
        return False

    def _cannot(self, command: str) -> ModelError:
        *others, last = self.commands
        return ModelError(
            f"A {self.job} model has no `{command}`. Use {', '.join(others)} or {last}."
        )


def is_single(text: object) -> bool:
    return isinstance(text, str | bytes) or not (isinstance(text, Iterable) or is_frame(text))


def strings(texts: Iterable[object]) -> list[str]:
    found = []
    for text in texts:
        if not isinstance(text, str):
            raise DataError(f"An input is {text!r:.60}. Give a string, or a list of strings.")
        found.append(text)
    return found
