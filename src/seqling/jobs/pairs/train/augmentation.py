"""Makes up training examples, by changing symbols that a target merely copies from its source."""

import numpy as np

from seqling.ids import COPY, END, RESERVED, UNKNOWN, Ids
from seqling.jobs.base.batches import Batch
from seqling.jobs.pairs.transducer.alignment import source_positions
from seqling.text.vocabulary import Sequences

_HIDDEN_SHARE = 0.01  # Of the copied symbols, those that become UNKNOWN.
_REPLACED_SHARE = 0.6  # Of a made-up stem's letters.
_MADE_UP_ROWS, _MAX_MADE_UP_SHARE = 100, 0.8  # In an epoch, and as a share of its rows.
# The chance that a row has a first, a second and a third symbol hidden.
_HIDING_CHANCES = (0.15, 0.05, 0.03)


class StemHallucination:
    """Replaces copied letters with random ones, after Anastasopoulos and Neubig (2019).

    A small table has so few stems that a network would memorise them, and not learn to copy. This
    is for a transducer, whose actions stay the same when a copied letter changes.
    """

    def __init__(self, stems: Sequences, actions: Sequences, edits_only: bool) -> None:
        self._copied_letters = stems.ids[source_positions(actions)[actions.ids == COPY]]
        self._row_share = min(_MAX_MADE_UP_SHARE, _MADE_UP_ROWS / len(actions))
        if edits_only:  # What such a model changes depends on the whole word.
            self._row_share = 0.0

    def apply(self, batch: Batch, rng: np.random.Generator) -> None:
        """Change the batch's sources in place."""
        source = batch.source
        assert source is not None
        actions = np.maximum(batch.targets, END)  # [T, B]
        is_copy = actions == COPY
        positions = (actions % 2).cumsum(axis=0) - 1  # Of the source symbol that a copy reads.
        rows = np.indices(actions.shape)[1]

        # The letters next to a change decide it, so one before and two after must be copies too.
        padded = np.pad(is_copy, ((1, 2), (0, 0)), constant_values=((True, False), (0, 0)))
        is_inner = is_copy & padded[:-3] & padded[2:-1] & padded[3:]
        is_replaced = is_inner & (rng.random(batch.rows) < self._row_share)
        is_replaced &= rng.random(actions.shape) < _REPLACED_SHARE
        if is_replaced.any():
            letters = rng.choice(self._copied_letters, np.count_nonzero(is_replaced))
            source[positions[is_replaced], rows[is_replaced]] = letters

        is_hidden = is_copy & (rng.random(actions.shape) < _HIDDEN_SHARE)
        source[positions[is_hidden], rows[is_hidden]] = UNKNOWN


def hide_copied_symbols(batch: Batch, source_to_target: Ids, rng: np.random.Generator) -> None:
    """Make some symbols UNKNOWN on both sides, in place, which teaches copying unseen ones."""
    source, targets = batch.source, batch.targets
    assert source is not None
    draws = rng.random(batch.rows)  # One for all rounds, so that a few rows get several to copy.
    for chance in _HIDING_CHANCES:
        symbols = source[rng.integers(len(source), size=batch.rows), np.arange(batch.rows)]  # [B]
        in_source = source == symbols
        in_target = targets == source_to_target[symbols]
        is_chosen = (draws < chance) & (source_to_target[symbols] >= RESERVED)
        is_chosen &= in_source.sum(axis=0) == in_target.sum(axis=0)
        source[in_source & is_chosen] = UNKNOWN
        targets[in_target & is_chosen] = UNKNOWN
