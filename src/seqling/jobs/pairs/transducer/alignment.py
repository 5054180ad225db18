"""Monotonic alignment of a source and its target, as the actions of the neural transducer.

An alignment is a path through a lattice. It starts at the first source symbol with nothing
written, and ends with both sides used up. Each edge is one action, which `ids.py` numbers:

- a stay writes the next target symbol, and remains at its source symbol
- a write does the same, and advances to the next source symbol. COPY is one of these
- a skip advances without writing

An action's probability depends only on the source symbol at which it is taken. The probabilities
are learnt by EM with the forward-backward algorithm, much as in Ristad and Yianilos 1998, and each
pair then gets its Viterbi alignment.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import COPY, END, SKIP, UNKNOWN, Bools, Doubles, Ids
from seqling.text.vocabulary import Sequences

# These three count the cells of lattices.
_LARGEST_BATCH = 1 << 19
_SMALL_BATCH = 10_000
_EM_SAMPLE = 250_000
_LENGTH_SPREAD = 1.3  # A batch's longest source over its shortest, unless the batch is small.

# A cost is a negative log-probability in whole hundredths of a nat, so that a tie is a tie in any
# batch and on any machine.
_NAT = 100
_UNSEEN_COST = 14 * _NAT
_UNREACHABLE = 1 << 28
Costs = NDArray[np.int16]  # [source ids, actions]


@dataclass(frozen=True)
class Alignable:
    """Pairs to align, and what copying may write."""

    sources: Sequences
    targets: Sequences
    copies: Ids  # For each source id, the target id that copying it writes, or -1.
    copies_stems: bool  # Whether the pairs inflect, so that copies should come in runs.

    def batches(self, rows: Ids) -> Iterator["_Lattice"]:
        """Yield the lattices of these pairs, in batches of like length."""
        source_lengths = self.sources.lengths[rows]
        target_lengths = self.targets.lengths[rows]
        order = np.lexsort((target_lengths, source_lengths))
        start = 0
        while start < len(order):
            upcoming = order[start : start + _LARGEST_BATCH // 4]
            size = _batch_size(source_lengths[upcoming], target_lengths[upcoming])
            yield _Lattice(self, rows[upcoming[:size]])
            start += size


def _batch_size(source_lengths: Ids, target_lengths: Ids) -> int:
    """Return how many of these pairs, which are sorted by source length, go in the next batch."""
    # The size of each padded lattice, if the batch were to end with this pair.
    cells = source_lengths * np.maximum.accumulate(target_lengths)
    fits = cells * np.arange(1, len(cells) + 1) <= _LARGEST_BATCH
    # Padding is wasted work, but so is a small batch.
    fits &= (source_lengths <= _LENGTH_SPREAD * source_lengths[0]) | (cells.cumsum() < _SMALL_BATCH)
    first_misfit = int(np.append(fits, False).argmin())
    return max(first_misfit, 1)


class _Lattice:
    """The alignment lattices [S, T, B] of a batch of pairs.

    Cell [i, j, b] stands at source symbol i of pair b, with j target symbols written.
    """

    def __init__(self, pairs: Alignable, rows: Ids) -> None:
        self.rows = rows
        source = pairs.sources.padded(rows)  # [S, B]
        target = pairs.targets.padded(rows)  # [T, B]
        self._shape = len(source), *target.shape
        last_i = pairs.sources.lengths[rows] - 1
        last_j = pairs.targets.lengths[rows] - 1
        self._final_cells = last_i, last_j, np.arange(len(rows))
        self._symbols = source[:, None]  # [S, 1, B]
        written = target[None, :-1]  # [1, T - 1, B]
        self._stay_actions = 2 * written
        self._is_copy = pairs.copies[self._symbols[:-1]] == written
        if pairs.copies_stems:
            self._is_copy &= _may_be_stem(self._is_copy, written)

    def _write_actions(self) -> Ids:
        return np.where(self._is_copy, COPY, self._stay_actions + 1)

    def _edges(self, action_count: int) -> tuple[Ids, Ids, Ids]:
        """Return the index of each stay, write and skip in a flat table [source ids, actions]."""
        offsets = self._symbols * action_count
        stays = offsets + self._stay_actions  # [S, T - 1, B]
        writes = offsets[:-1] + self._write_actions()  # [S - 1, T - 1, B]
        skips = offsets[:-1] + SKIP  # [S - 1, 1, B]
        return stays, writes, skips

    def expected_counts(self, log_probs: Doubles) -> Doubles:
        """Return each action's expected count at each source id, by forward-backward."""
        edges = self._edges(log_probs.shape[1])
        stay, write, skip = (log_probs.ravel()[indices] for indices in edges)

        forward = np.full(self._shape, -np.inf)
        forward[0, 0] = 0
        _sweep(np.logaddexp, forward, stay, write, skip)
        backward = np.full(self._shape, -np.inf)
        backward[self._final_cells] = 0
        # The backward pass is the same sweep, over views that reverse both sides.
        _sweep(np.logaddexp, *(array[::-1, ::-1] for array in (backward, stay, write, skip)))
        backward -= forward[self._final_cells]  # Divide by each pair's total probability.

        edge_posteriors = (
            np.exp(forward[:, :-1] + stay + backward[:, 1:]),
            np.exp(forward[:-1, :-1] + write + backward[1:, 1:]),
            np.exp(forward[:-1] + skip + backward[1:]).sum(axis=1),
        )
        counts = np.zeros(log_probs.size)
        for indices, posteriors in zip(edges, edge_posteriors, strict=True):
            counts += np.bincount(indices.ravel(), posteriors.ravel(), log_probs.size)
        return counts.reshape(log_probs.shape)

    def viterbi_paths(self, costs: Costs) -> Ids:
        """Return each pair's cheapest actions from last to first, [B, L], padded with END."""
        edges = self._edges(costs.shape[1])
        stay, write, skip = (costs.ravel()[indices].astype(np.int32) for indices in edges)
        best = np.full(self._shape, _UNREACHABLE, dtype=np.int32)
        best[0, 0] = 0
        _sweep(np.minimum, best, stay, write, skip)

        # The action that leads to each cell. Of equal paths, the one that stays latest is taken.
        backpointers = np.full(self._shape, SKIP, dtype=np.int32)
        is_after_write = best[1:, 1:] == best[:-1, :-1] + write
        np.copyto(backpointers[1:, 1:], self._write_actions(), where=is_after_write)
        is_after_stay = best[:, 1:] == best[:, :-1] + stay
        np.copyto(backpointers[:, 1:], self._stay_actions, where=is_after_stay)
        backpointers[0, 0] = END
        return self._backtrace(backpointers)

    def _backtrace(self, backpointers: NDArray[np.int32]) -> Ids:
        i, j, pairs = self._final_cells
        path = []
        while True:
            actions = backpointers[i, j, pairs]
            path.append(actions)
            if not actions.any():  # Every pair is back at its start.
                return np.array(path, dtype=np.int64).T
            i = i - actions % 2  # The odd actions advance.
            j = j - (actions > SKIP)  # All but END and SKIP write.


def _may_be_stem(is_copy: Bools, written: Ids) -> Bools:
    """Mark the copies that open a word, adjoin another copy, or write an unknown symbol.

    A lone letter that an ending shares with its lemma is chance.
    """
    allowed = np.broadcast_to(written == UNKNOWN, is_copy.shape).copy()
    allowed[1:, 1:] |= is_copy[:-1, :-1]
    allowed[:-1, :-1] |= is_copy[1:, 1:]
    allowed[:1, :1] = True
    return allowed


def _sweep(
    combine: np.ufunc,
    cells: NDArray[Any],
    stay: NDArray[Any],
    write: NDArray[Any],
    skip: NDArray[Any],
) -> None:
    """Fill `cells` [S, T, B] in place with the weight of the paths from its starting values.

    Weights add up along a path, and `combine` joins the paths that meet: `np.logaddexp` gives the
    forward algorithm, and `np.minimum` gives Viterbi's.
    """
    stay_totals = np.zeros_like(cells)
    np.cumsum(stay, axis=1, out=stay_totals[:, 1:])
    for i, row in enumerate(cells):
        if i > 0:
            combine(row, cells[i - 1] + skip[i - 1], out=row)
            combine(row[1:], cells[i - 1, :-1] + write[i - 1], out=row[1:])
        # With the stays' running total taken out, one scan follows every run of stays in the row.
        row[:] = combine.accumulate(row - stay_totals[i], axis=0) + stay_totals[i]


def viterbi_actions(pairs: Alignable, costs: Costs) -> Sequences:
    """Return each pair's Viterbi alignment: its cheapest sequence of actions."""
    lengths = np.zeros(len(pairs.sources), dtype=np.int64)  # Each counts its closing END.
    batches = []
    for lattice in pairs.batches(np.arange(len(lengths))):
        paths = lattice.viterbi_paths(costs)
        lengths[lattice.rows] = np.count_nonzero(paths, axis=1) + 1
        batches.append((lattice.rows, paths))

    # Lay the paths end to end in the pairs' order, each from its first action to its last.
    actions = np.full(lengths.sum(), END, dtype=np.int32)
    last_action = lengths.cumsum() - 2
    for rows, paths in batches:
        path, steps_back = np.nonzero(paths)
        actions[last_action[rows[path]] - steps_back] = paths[path, steps_back]
    return Sequences(actions)


def em_counts(pairs: Alignable, prior_counts: NDArray[Any]) -> Doubles:
    """Run EM on a sample, and return the expected counts [source ids, actions] plus the prior."""
    order = np.random.default_rng(0).permutation(len(pairs.sources))
    total_cells = (pairs.sources.lengths * pairs.targets.lengths)[order].cumsum()

    def sample(cells: int) -> list[_Lattice]:
        return list(pairs.batches(order[: total_cells.searchsorted(cells) + 1]))

    # The first iterations need only find the common cases, so they read a smaller sample.
    iterations = [sample(_EM_SAMPLE // 5)] * 4 + [sample(_EM_SAMPLE)] * 2
    counts = _initial_counts(prior_counts.shape[1], pairs.copies)
    for lattices in iterations:
        # The M step turns counts into probabilities.
        counts = counts + prior_counts
        counts[END, END] = sum(len(lattice.rows) for lattice in lattices)  # Each pair ends once.
        # Smooth, so that a symbol that is seldom seen does what others do.
        counts += 0.02 * (counts.sum(axis=0) + 1e-6) / counts.sum()
        log_probs = np.log(counts / counts.sum(axis=1, keepdims=True))
        # The E step turns probabilities into counts.
        counts = np.sum([lattice.expected_counts(log_probs) for lattice in lattices], axis=0)
    return counts + prior_counts


def _initial_counts(action_count: int, copies: Ids) -> Doubles:
    """Return EM's first guess: a symbol most likely writes one symbol, and itself if it can."""
    stay, write = 0.05, 1.0
    counts = np.tile([stay, write], (len(copies), action_count // 2)) / action_count
    counts[:, SKIP] = 0.1
    counts[:, COPY] = np.where(copies >= 0, 5.0, 0.0)
    return counts


def cost_table(shape: tuple[int, int], joints: Ids, counts: NDArray[Any]) -> Costs:
    """Return the cost of each action at each source id. `counts` are for the flat `joints`."""
    costs = np.full(shape, _UNSEEN_COST, dtype=np.int16)
    costs[:, SKIP] = _UNSEEN_COST // 2
    costs[:, COPY] = _NAT
    symbols = joints // shape[1]
    totals = np.bincount(symbols, counts)[symbols]
    seen_costs = -_NAT * np.log(np.maximum(counts, 1e-9) / np.maximum(totals, 1))
    costs.ravel()[joints] = np.minimum(seen_costs.round(), _UNSEEN_COST)
    return costs


def edit_costs(shape: tuple[int, int]) -> Costs:
    """Return the fixed costs of an edit distance, by which inflected forms are aligned.

    Which letters an ending has depends on tags, so costs learnt by letter would only mislead.
    """
    insertion = deletion = _NAT
    substitution = 3 * _NAT // 2
    source_size, action_count = shape
    stay_and_write = np.array([insertion, substitution], dtype=np.int16)
    costs = np.tile(stay_and_write, (source_size, action_count // 2))
    costs[END, ::2] -= 1  # Of equal paths, take the one that writes its ending last.
    costs[:, SKIP] = deletion
    costs[:, COPY] = 0
    return costs


def source_positions(actions: Sequences) -> Ids:
    """Return, for each action, the index in the sources' `ids` of the symbol where it is taken."""
    advances = actions.ids % 2 + (actions.ids == END)  # An END leaves its source's END behind.
    return advances.cumsum() - advances
