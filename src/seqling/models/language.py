"""What the chars and words jobs share: reading text of any length in bounded memory."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from seqling.modelfile import Contents
from seqling.models.base import Model, in_batches, strings
from seqling.options import Given, SampleOptions, accept
from seqling.runtime.language import LanguageStepper, TextState, language_stepper
from seqling.step import END, UNKNOWN, Doubles, Floats, Ids
from seqling.vocabulary import Rows, Vocabulary

# UNKNOWN stands for every unseen symbol at once, so one of them gets only a share of its
# probability. Otherwise a line of gibberish would score better than a line of rare words.
UNSEEN_COST = math.log(100_000)
_MOST_LOG_PROBS = 1 << 21
_LONGEST_WINDOW = 512


class LanguageModel(Model):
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

    def network_log_probs(self, rows: Rows) -> Doubles:
        """The network's log-probability of each of `rows.ids`."""

        def work(batch: list[int]) -> list[Floats]:
            targets = rows.padded(np.array(batch))
            found = self.forced(np.vstack([np.full(len(batch), END), targets[:-1]]), targets)
            return [found[: rows.lengths[row], column] for column, row in enumerate(batch)]

        each = in_batches(work, rows.lengths.tolist(), 1024)
        return np.concatenate([np.zeros(0), *each], dtype=np.float64)

    @staticmethod
    def row_totals(log_probs: Doubles, rows: Rows) -> list[float]:
        charged = log_probs - UNSEEN_COST * (rows.ids == UNKNOWN)
        return np.add.reduceat(charged, rows.ends - rows.lengths).tolist() if len(rows) else []

    def generate(self, prompt: str = "", **options: Any) -> Any:
        """Return the prompt and its continuation; with `count`, a list of that many."""
        texts = [prompt + "".join(pieces) for pieces in self.stream(prompt, **options)]
        return texts[0] if options.get("count") is None else texts

    def stream(self, prompt: str = "", **options: Any) -> Iterator[Iterator[str]]:
        """Give each continuation as an iterator over its pieces, made as they are asked for."""
        return (pieces for pieces in self.attempts(prompt, options) if pieces is not None)

    def attempts(self, prompt: str, options: Given) -> Iterator[Iterator[str] | None]:
        """`stream`, with a None for each step that shows nothing yet, so a caller can pause."""
        sampling = SampleOptions(**accept(options, self.job, SampleOptions))
        return self.continuations(
            strings([prompt])[0], sampling, np.random.default_rng(sampling.seed)
        )

    @abstractmethod
    def continuations(
        self, prompt: str, options: SampleOptions, rng: np.random.Generator
    ) -> Iterator[Iterator[str] | None]: ...
