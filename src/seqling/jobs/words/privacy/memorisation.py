"""Tests whether a network has memorised its training sentences, which a dev loss does not show."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from seqling.ids import END, UNKNOWN, Ids
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.language.runtime import BATCH_TOKENS, LanguageRuntime
from seqling.text.vocabulary import Sequences

_MIN_SENTENCE_TOKENS = 9
_BITS_PER_ID = 21  # Three ids then fit into one int64.
_SIGNIFICANT_STANDARD_ERRORS = 1.5


class MemorisationTest:
    """Has a network complete the first halves of training sentences and of held-out ones.

    The second half of each sentence has a trigram that is nowhere else in the training text, so
    that common phrases are not enough to complete it.
    """

    def __init__(self, train: Sequences, dev: Sequences, max_tokens: int) -> None:
        train_trigrams = np.sort(_trigram_keys(np.append(train.ids, [END] * 3)))
        # A training sentence itself accounts for one occurrence of each of its trigrams.
        self._train = _sample_rare(train, train_trigrams, max_tokens, max_count=1)
        self._dev = _sample_rare(dev, train_trigrams, max_tokens, max_count=0)

    def has_memorised(self, runtime: LanguageRuntime) -> bool:
        """Return whether the network completes clearly more training sentences than unseen ones."""
        completed = _count_completed(runtime, self._train)
        if not completed:
            return False
        scale = len(self._train) / max(len(self._dev), 1)
        expected = _count_completed(runtime, self._dev) * scale
        standard_error = math.sqrt(completed + expected * scale)  # Of two Poisson counts.
        return completed - expected > _SIGNIFICANT_STANDARD_ERRORS * standard_error


def _trigram_keys(ids: NDArray[np.integer]) -> Ids:
    """Return each trigram of `ids`, packed into one integer."""
    trigrams = sliding_window_view(ids.astype(np.int64), 3)  # [T - 2, 3]
    return trigrams @ (1 << (_BITS_PER_ID * np.arange(3)))


def _sample_rare(rows: Sequences, trigrams: Ids, max_tokens: int, max_count: int) -> Sequences:
    """Return about `max_tokens` tokens of long sentences whose second half has a rare trigram.

    A rare trigram is one that occurs at most `max_count` times in the sorted `trigrams`.
    """
    long_rows = np.flatnonzero(rows.lengths > _MIN_SENTENCE_TOKENS)  # A length counts the END.
    sentences = []
    token_count = 0
    for row in np.random.default_rng(0).permutation(long_rows):
        ids = rows.ids[rows.ends[row] - rows.lengths[row] : rows.ends[row]]
        keys = _trigram_keys(ids[len(ids) // 2 :])
        counts = trigrams.searchsorted(keys, "right") - trigrams.searchsorted(keys, "left")
        if counts.min() > max_count:
            continue
        sentences.append(ids.tolist())
        token_count += len(ids)
        if token_count > max_tokens:
            break
    return Sequences.of(sentences)


def _count_completed(runtime: LanguageRuntime, rows: Sequences) -> int:
    """Return how many rows greedy decoding would complete exactly, from their first half."""

    def are_completed(batch: list[int]) -> list[bool]:
        # Until its first mistake, greedy decoding reads just what teacher forcing reads.
        targets = rows.padded(np.array(batch))  # [T, B]
        inputs = np.vstack([np.full(len(batch), END), targets[:-1]])
        predicted = np.empty_like(targets)
        for steps, log_probs, _ in runtime.windows(runtime.stepper.start(len(batch)), inputs):
            log_probs[:, :, UNKNOWN] = -np.inf
            predicted[steps] = log_probs.argmax(axis=2)
        lengths = rows.lengths[batch]  # [B]
        positions = np.arange(len(targets))[:, None]  # [T, 1]
        in_second_half = (positions >= (lengths - 1) // 2) & (positions < lengths)  # [T, B]
        has_mistake = ((predicted != targets) & in_second_half).any(axis=0)  # [B]
        return (~has_mistake).tolist()

    return sum(in_batches(are_completed, rows.lengths.tolist(), BATCH_TOKENS))
