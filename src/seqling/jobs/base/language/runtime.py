"""Runs a language model over text of any length, in bounded memory."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seqling.ids import END, IGNORED, UNKNOWN, Doubles, Floats, Ids
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.runtime import Runtime
from seqling.modelfile.contents import Contents
from seqling.runtime.language import LanguageStepper, TextState, language_stepper
from seqling.text.vocabulary import Sequences, Vocabulary

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch

# UNKNOWN stands for every unseen symbol at once, so one of them gets only a share of its
# probability. Otherwise a line of gibberish would score better than a line of rare words.
UNSEEN_COST = math.log(100_000)
BATCH_TOKENS = 1024
_MAX_LOG_PROBS = 1 << 21  # In one window.
_MAX_WINDOW = 512


class LanguageRuntime(Runtime):
    """The working parts that a words model and a chars model share."""

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.vocabulary = Vocabulary(contents.target_symbols)

    @cached_property
    def stepper(self) -> LanguageStepper:
        """The session that runs the network."""
        return language_stepper(self.contents.layout, self.contents.members[0])

    def windows(self, state: TextState, tokens: Ids) -> Iterator[tuple[slice, Floats, TextState]]:
        """Read `tokens` [T, B] a few steps at a time, so that T x V is never held at once.

        Yield each window's steps, the log-probabilities after them, and the state at its end.
        """
        size = _MAX_LOG_PROBS // (tokens.shape[1] * len(self.vocabulary))
        size = min(max(size, 1), _MAX_WINDOW)
        for start in range(0, len(tokens), size):
            steps = slice(start, start + size)
            log_probs, state = self.stepper.read(state, tokens[steps])
            yield steps, log_probs, state

    def read(self, state: TextState, tokens: Sequence[int]) -> tuple[Floats, TextState]:
        """Read at least one token. Return the next token's log-probabilities [V], and the state."""
        column = np.array(tokens, dtype=np.int64)[:, None]
        for _, log_probs, next_state in self.windows(state, column):
            last = log_probs[-1, 0], next_state
        return last

    def _teacher_forced(self, inputs: Ids, targets: Ids) -> Floats:
        """Return the log-probability of each of `targets` [T, B], from a zero state."""
        target_log_probs = np.empty(targets.shape, dtype=np.float32)
        for steps, log_probs, _ in self.windows(self.stepper.start(inputs.shape[1]), inputs):
            chosen = np.take_along_axis(log_probs, targets[steps, :, None], axis=2)
            target_log_probs[steps] = chosen[:, :, 0]
        return target_log_probs

    def network_log_probs(self, rows: Sequences) -> Doubles:
        """Return the network's log-probability of each of `rows.ids`."""

        def score_batch(batch: list[int]) -> list[Floats]:
            targets = rows.padded(np.array(batch))
            inputs = np.vstack([np.full(len(batch), END), targets[:-1]])
            log_probs = self._teacher_forced(inputs, targets)
            return [log_probs[: rows.lengths[row], column] for column, row in enumerate(batch)]

        by_row = in_batches(score_batch, rows.lengths.tolist(), BATCH_TOKENS)
        return np.concatenate([np.zeros(0), *by_row], dtype=np.float64)

    def batch_log_prob(self, batch: "Batch") -> float:
        """Return the log-probability of a training batch."""
        log_probs = self._teacher_forced(batch.inputs, np.maximum(batch.targets, END))
        return float(log_probs[batch.targets != IGNORED].sum())


def row_totals(log_probs: Doubles, rows: Sequences) -> list[float]:
    """Add up the log-probabilities of each row's tokens, less the cost of its unseen symbols."""
    if not len(rows):
        return []
    charged = np.where(rows.ids == UNKNOWN, log_probs - UNSEEN_COST, log_probs)
    return np.add.reduceat(charged, rows.ends - rows.lengths).tolist()
