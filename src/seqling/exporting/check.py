"""Runs an export in a bare session, and compares its answers with the model's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqling.ids import END, RESERVED
from seqling.results import Figures, percent
from seqling.runtime.blocks import open_session
from seqling.text.vocabulary import Sequences

_RANDOM_SOURCES = 100
_BATCH_SIZE = 16


class BestAnswer(NamedTuple):
    """The likeliest answer to one input."""

    ids: tuple[int, ...]
    log_prob: float


def best_answers(graph: bytes, sources: Sequence[Sequence[int]]) -> list[BestAnswer]:
    """Run the export of an encoder-decoder, and return its best answer to each source."""
    session = open_session(graph)
    answers = []
    for start in range(0, len(sources), _BATCH_SIZE):
        batch = Sequences.of(sources[start : start + _BATCH_SIZE])
        source = batch.padded(np.arange(len(batch))).T  # [B, S]
        ids, log_probs, _ = session.run(None, {"source": source})  # [B, N, T] and [B, N]
        for row, log_prob in zip(ids[:, 0].tolist(), log_probs[:, 0].tolist(), strict=True):
            answers.append(BestAnswer(tuple(row[: row.index(END)]), log_prob))
    return answers


def differences(from_model: Sequence[BestAnswer], from_export: Sequence[BestAnswer]) -> Figures:
    """Return the share of answers that differ, and the largest change in score among the rest."""
    score_changes = [
        abs(expected.log_prob - actual.log_prob)
        for expected, actual in zip(from_model, from_export, strict=True)
        if expected.ids == actual.ids
    ]
    return {
        "checked": len(from_model),
        "answers_changed": percent(len(from_model) - len(score_changes), len(from_model)),
        "largest_score_change": max(score_changes, default=0.0),
    }


def random_sources(vocabulary_size: int) -> list[list[int]]:
    """Return short random rows of ids, to check with when the caller gives no examples."""
    rng = np.random.default_rng(0)
    # Ids run from common symbols to rare ones, so Zipf's law makes the rows more like real text.
    weights = 1 / np.arange(3, vocabulary_size - RESERVED + 3)
    return [
        (RESERVED + rng.choice(len(weights), length, p=weights / weights.sum())).tolist()
        for length in rng.integers(2, 10, _RANDOM_SOURCES)
    ]
