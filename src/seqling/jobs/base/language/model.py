"""What the chars and words jobs share: reading text of any length in bounded memory."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from seqling.ids import END, IGNORED, UNKNOWN, Doubles, Floats, Ids
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.model import Attempts, Model, strings
from seqling.modelfile.contents import Contents
from seqling.options import FileOptions, Given, SampleOptions
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import Document, TextData, read_texts
from seqling.results import Figures
from seqling.runtime.language import LanguageStepper, TextState, language_stepper
from seqling.text.vocabulary import Sequences, Vocabulary

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch

# UNKNOWN stands for every unseen symbol at once, so one of them gets only a share of its
# probability. Otherwise a line of gibberish would score better than a line of rare words.
UNSEEN_COST = math.log(100_000)
_MOST_LOG_PROBS = 1 << 21
_LONGEST_WINDOW = 512


Sampling = TypeVar("Sampling", bound=SampleOptions)


class LanguageModel(Model, Generic[Sampling]):
    sampling_class: type[Sampling]

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.vocabulary = Vocabulary(contents.target_symbols)

    @cached_property
    def stepper(self) -> LanguageStepper:
        return language_stepper(self.contents.layout, self.contents.members[0])

    def windows(self, state: TextState, tokens: Ids) -> Iterator[tuple[slice, Floats, TextState]]:
        """Read `tokens` [T, B] a few steps at a time, so that T x V is never held at once."""
        size = _MOST_LOG_PROBS // (tokens.shape[1] * len(self.vocabulary))
        size = min(max(size, 1), _LONGEST_WINDOW)
        for start in range(0, len(tokens), size):
            log_probs, state = self.stepper.read(state, tokens[start : start + size])
            yield slice(start, start + size), log_probs, state

    def read(self, state: TextState, tokens: Sequence[int]) -> tuple[Floats, TextState]:
        """Read one row's tokens, at least one. Return what comes next, [V], and the new state."""
        for _, log_probs, after in self.windows(state, np.array(tokens, dtype=np.int64)[:, None]):
            last = log_probs[-1, 0], after
        return last

    def forced(self, inputs: Ids, targets: Ids) -> Floats:
        """The network's log-probability of each of `targets` [T, B], from a zero state."""
        found = np.empty(targets.shape, dtype=np.float32)
        for span, log_probs, _ in self.windows(self.stepper.start(inputs.shape[1]), inputs):
            found[span] = np.take_along_axis(log_probs, targets[span, :, None], axis=2)[:, :, 0]
        return found

    def network_log_probs(self, rows: Sequences) -> Doubles:
        """The network's log-probability of each of `rows.ids`."""

        def work(batch: list[int]) -> list[Floats]:
            targets = rows.padded(np.array(batch))
            found = self.forced(np.vstack([np.full(len(batch), END), targets[:-1]]), targets)
            return [found[: rows.lengths[row], column] for column, row in enumerate(batch)]

        each = in_batches(work, rows.lengths.tolist(), 1024)
        return np.concatenate([np.zeros(0), *each], dtype=np.float64)

    @staticmethod
    def row_totals(log_probs: Doubles, rows: Sequences) -> list[float]:
        charged = log_probs - UNSEEN_COST * (rows.ids == UNKNOWN)
        return np.add.reduceat(charged, rows.ends - rows.lengths).tolist() if len(rows) else []

    def batch_log_prob(self, batch: "Batch") -> float:
        found = self.forced(batch.inputs, np.maximum(batch.targets, END))
        return float(found[batch.targets != IGNORED].sum())

    def evaluate(
        self, data: TextData, *, targets: FilePath | None = None, **options: Any
    ) -> Figures:
        given = self.kind.accept(options, "evaluate")
        return self.measure(self.read_examples(Inputs(data, targets), given))

    @abstractmethod
    def read_examples(self, inputs: Inputs, given: Given) -> list[str]: ...

    @abstractmethod
    def measure(self, examples: Sequence[str]) -> Figures: ...

    def attempts(self, prompt: str, options: Given) -> Attempts:
        sampling = self.sampling_class.pick(self.kind.accept(options, "generate"))
        return self.continuations(
            strings([prompt])[0], sampling, np.random.default_rng(sampling.seed)
        )

    @abstractmethod
    def continuations(
        self, prompt: str, options: Sampling, rng: np.random.Generator
    ) -> Attempts: ...


def read_documents(inputs: Inputs | None, given: Given, job: str) -> list[Document]:
    if inputs is None:
        return []
    return read_texts(inputs.without_targets(job), FileOptions.pick(given).encoding)
