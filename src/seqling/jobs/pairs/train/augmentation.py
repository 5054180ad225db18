"""Made-up examples, by changing symbols that a target merely copies."""

import numpy as np

from seqling.ids import COPY, END, RESERVED, UNKNOWN
from seqling.jobs.base.batches import Batch
from seqling.jobs.pairs.transducer.alignment import standing_at
from seqling.text.vocabulary import Sequences

_UNKNOWN_SHARE = 0.01
_REDRAWN_SHARE = 0.6  # Of a made-up stem's letters.


class Redrawing:
    """For a stepping decoder, whose actions stay the same when a copied symbol changes.

    A small table teaches that stems are copied only if it has more stems than it can memorise.
    """

    def __init__(self, walked: Sequences, actions: Sequences, edits_only: bool) -> None:
        self._letters = walked.ids[standing_at(actions)[actions.ids == COPY]]
        self._share = 0.0 if edits_only else min(0.8, 100 / len(actions))

    def __call__(self, batch: Batch, rng: np.random.Generator) -> Batch:
        source, actions = batch.source, np.maximum(batch.targets, END)
        assert source is not None
        is_copy = actions == COPY
        places, rows = (actions % 2).cumsum(axis=0) - 1, np.indices(actions.shape)[1]
        # The symbols next to a change decide it, and stay as they are.
        around = np.pad(is_copy, ((1, 2), (0, 0)), constant_values=((True, False), (0, 0)))
        is_inner = is_copy & around[:-3] & around[2:-1] & around[3:]
        is_redrawn = is_inner & (rng.random(batch.rows) < self._share)
        is_redrawn &= rng.random(actions.shape) < _REDRAWN_SHARE
        if is_redrawn.any():
            at = places[is_redrawn], rows[is_redrawn]
            source[at] = rng.choice(self._letters, len(at[0]))
        is_hidden = is_copy & (rng.random(actions.shape) < _UNKNOWN_SHARE)
        source[places[is_hidden], rows[is_hidden]] = UNKNOWN
        return batch


def hide_copied_symbols(batch: Batch, to_target: np.ndarray, rng: np.random.Generator) -> None:
    """Make some symbols UNKNOWN on both sides, which teaches the network to copy unseen ones."""
    source, targets = batch.source, batch.targets
    assert source is not None
    # Later rounds take fewer of the same rows, so that a few rows have several to copy.
    luck = rng.random(batch.rows)
    for share in (0.15, 0.05, 0.03):
        picked = source[rng.integers(len(source), size=batch.rows), np.arange(batch.rows)]
        in_source, in_target = source == picked, targets == to_target[picked]
        hidden = (luck < share) & (to_target[picked] >= RESERVED)
        hidden &= in_source.sum(axis=0) == in_target.sum(axis=0)
        source[in_source & hidden] = UNKNOWN
        targets[in_target & hidden] = UNKNOWN
