"""Running an export in a bare session, beside the model that it came from."""

from collections.abc import Sequence

import numpy as np

from seqling.ids import END, RESERVED
from seqling.results import Figures, percent
from seqling.runtime.blocks import open_session
from seqling.text.vocabulary import Sequences

_MADE_UP, _BATCH = 100, 16
# An answer's ids and its log-probability.
Best = tuple[tuple[int, ...], float]


def best_answers(graph: bytes, sources: Sequence[Sequence[int]]) -> list[Best]:
    session, found = open_session(graph), []
    for start in range(0, len(sources), _BATCH):
        rows = Sequences.of(sources[start : start + _BATCH])
        ids, log_probs, _ = session.run(None, {"source": rows.padded(np.arange(len(rows))).T})
        best = zip(ids[:, 0].tolist(), log_probs[:, 0].tolist(), strict=True)
        found += [(tuple(row[: row.index(END)]), log_prob) for row, log_prob in best]
    return found


def differences(ours: Sequence[Best], theirs: Sequence[Best]) -> Figures:
    gaps = [abs(a[1] - b[1]) for a, b in zip(ours, theirs, strict=True) if a[0] == b[0]]
    return {
        "checked": len(ours),
        "answers_changed": percent(len(ours) - len(gaps), len(ours)),
        "largest_score_change": max(gaps, default=0.0),
    }


def made_up_ids(size: int) -> list[list[int]]:
    """A model file has no example inputs. Its symbols run from common to rare, as these do."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(3, size - RESERVED + 3)
    return [
        (RESERVED + rng.choice(len(shares), length, p=shares / shares.sum())).tolist()
        for length in rng.integers(2, 10, _MADE_UP)
    ]
