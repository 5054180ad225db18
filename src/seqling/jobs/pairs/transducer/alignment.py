"""Which source symbol writes which target symbols, as the actions of a stepping decoder.

A path starts at the first source symbol with nothing written. Each action writes the next target
symbol, moves on, or does both; `ids.py` numbers them. The path ends with both sides used up. An
action's odds depend only on the source symbol that it stands at, and are learnt by EM.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import COPY, END, SKIP, UNKNOWN, Doubles, Ids
from seqling.text.vocabulary import Sequences

_CELLS_A_BATCH = 1 << 19
_CELLS_TO_LEARN_FROM = 250_000
# Costs are whole hundredths of a nat, so that a tie is a tie in any batch and on any machine.
_UNIT = 100
_UNSEEN_COST = 14 * _UNIT
_FAR = 1 << 28
Costs = NDArray[np.int16]


@dataclass(frozen=True)
class Alignable:
    """Pairs to align. `copies` is each source id as the target id that copying it would write."""

    sources: Sequences
    targets: Sequences
    copies: Ids
    copies_stems: bool

    def batches(self, chosen: Ids) -> Iterator["_Lattice"]:
        sources, targets = self.sources.lengths[chosen], self.targets.lengths[chosen]
        order = np.lexsort((targets, sources))
        start = 0
        while start < len(order):
            ahead = order[start : start + _CELLS_A_BATCH // 4]
            cells = sources[ahead] * np.maximum.accumulate(targets[ahead])
            fits = cells * np.arange(1, len(ahead) + 1) <= _CELLS_A_BATCH
            # Padding is wasted work, but so is a small batch.
            fits &= (sources[ahead] <= 1.3 * sources[ahead[0]]) | (cells.cumsum() < 10_000)
            size = max(int(np.append(fits, False).argmin()), 1)
            yield _Lattice(self, chosen[ahead[:size]])
            start += size


class _Lattice:
    """Cell [i, j, b] stands at source symbol i of row b, with j target symbols written."""

    def __init__(self, rows: Alignable, chosen: Ids) -> None:
        self.chosen = chosen
        self.source, self.target = rows.sources.padded(chosen), rows.targets.padded(chosen)
        self.ends = rows.sources.lengths[chosen] - 1, rows.targets.lengths[chosen] - 1
        symbols, written = self.source[:, None], self.target[None, :-1]
        self._is_copy = rows.copies[symbols[:-1]] == written
        if rows.copies_stems:  # A lone letter that an ending shares with its lemma is chance.
            in_run = np.broadcast_to(written == UNKNOWN, self._is_copy.shape).copy()
            in_run[1:, 1:] |= self._is_copy[:-1, :-1]
            in_run[:-1, :-1] |= self._is_copy[1:, 1:]
            in_run[:1, :1] = True
            self._is_copy &= in_run
        self._stays, self._symbols = 2 * written, symbols

    def edges(self, width: int) -> tuple[Ids, Ids, Ids]:
        """The places in a table [source ids, `width` actions] of each stay, write and skip."""
        rows = self._symbols * width
        writes = rows[:-1] + np.where(self._is_copy, COPY, self._stays + 1)
        return rows + self._stays, writes, rows[:-1] + SKIP

    def expected_counts(self, log_odds: Doubles) -> Doubles:
        """How often all paths use each action, each by its chance."""
        edges = self.edges(log_odds.shape[1])
        stay, write, skip = (log_odds.ravel()[places] for places in edges)
        starts = np.full((2, len(self.source), *self.target.shape), -np.inf)
        ends = *self.ends, np.arange(len(self.chosen))
        starts[0, 0, 0] = starts[1][ends] = 0
        before = _sweep(np.logaddexp, starts[0], stay, write, skip)
        turned = (own[::-1, ::-1] for own in (starts[1], stay, write, skip))
        after = _sweep(np.logaddexp, *turned)[::-1, ::-1] - before[ends]
        shares = (
            np.exp(before[:, :-1] + stay + after[:, 1:]),
            np.exp(before[:-1, :-1] + write + after[1:, 1:]),
            np.exp(before[:-1] + skip + after[1:]).sum(axis=1),
        )
        counts = np.zeros(log_odds.size)
        for places, own in zip(edges, shares, strict=True):
            counts += np.bincount(places.ravel(), own.ravel(), log_odds.size)
        return counts.reshape(log_odds.shape)

    def best_paths(self, costs: Costs) -> Ids:
        """Each row's cheapest actions from last to first, [B, L], padded with END."""
        stay, write, skip = (
            costs.ravel()[places].astype(np.int32) for places in self.edges(costs.shape[1])
        )
        best = np.full((len(self.source), *self.target.shape), _FAR, dtype=np.int32)
        best[0, 0] = 0
        best = _sweep(np.minimum, best, stay, write, skip)
        # The action that leads to each cell. Of equal paths, the one that stays latest is taken.
        last = np.full(best.shape, SKIP, dtype=np.int32)
        writes = np.where(self._is_copy, COPY, self._stays + 1)
        np.copyto(last[1:, 1:], writes, where=best[1:, 1:] == best[:-1, :-1] + write)
        np.copyto(last[:, 1:], self._stays, where=best[:, 1:] == best[:, :-1] + stay)
        last[0, 0] = END
        (i, j), columns, steps = self.ends, np.arange(len(self.chosen)), []
        while (actions := last[i, j, columns]).any():
            steps.append(actions)
            i, j = i - actions % 2, j - (actions > SKIP)
        return np.array([*steps, actions], dtype=np.int64).T


def _sweep(
    add: np.ufunc, cells: NDArray[Any], stay: NDArray[Any], write: NDArray[Any], skip: NDArray[Any]
) -> NDArray[Any]:
    """Spread the starting `cells` [S, T, B] along every path, joining paths with `add`."""
    stayed = np.zeros_like(cells)
    np.cumsum(stay, axis=1, out=stayed[:, 1:])
    for i, row in enumerate(cells):
        if i:
            add(row, cells[i - 1] + skip[i - 1], out=row)
            add(row[1:], cells[i - 1, :-1] + write[i - 1], out=row[1:])
        row[:] = add.accumulate(row - stayed[i], axis=0) + stayed[i]
    return cells


def best_actions(rows: Alignable, costs: Costs) -> Sequences:
    """Each row's actions."""
    lengths = np.zeros(len(rows.sources), dtype=np.int64)
    found = []
    for lattice in rows.batches(np.arange(len(lengths))):
        paths = lattice.best_paths(costs)
        lengths[lattice.chosen] = np.count_nonzero(paths, axis=1) + 1
        found.append((lattice.chosen, paths))
    ends, actions = lengths.cumsum(), np.full(lengths.sum(), END, dtype=np.int32)
    for chosen, paths in found:
        row, from_last = np.nonzero(paths)
        actions[ends[chosen[row]] - 2 - from_last] = paths[row, from_last]
    return Sequences(actions)


def expected_counts(rows: Alignable, known: NDArray[Any]) -> Doubles:
    """Learn from a sample how often each action is taken at each source id, on top of `known`."""
    order = np.random.default_rng(0).permutation(len(rows.sources))
    cells = (rows.sources.lengths * rows.targets.lengths)[order].cumsum()
    few, many = (
        list(rows.batches(order[: cells.searchsorted(most) + 1]))
        for most in (_CELLS_TO_LEARN_FROM // 5, _CELLS_TO_LEARN_FROM)
    )
    # At first a symbol most likely writes one symbol, and itself if it can.
    counts = np.tile([0.05, 1.0], (len(known), known.shape[1] // 2)) / known.shape[1]
    counts[:, SKIP], counts[:, COPY] = 0.1, 5.0 * (rows.copies >= 0)
    for lattices in [few] * 4 + [many] * 2:  # The first rounds need only find the common cases.
        counts = counts + known
        counts[END, END] = sum(len(lattice.chosen) for lattice in lattices)
        # A symbol that is seldom seen does what others do.
        counts += 0.02 * (counts.sum(axis=0) + 1e-6) / counts.sum()
        log_odds = np.log(counts / counts.sum(axis=1, keepdims=True))
        counts = np.sum([lattice.expected_counts(log_odds) for lattice in lattices], axis=0)
    return counts + known


def cost_table(shape: tuple[int, int], places: Ids, counts: NDArray[Any]) -> Costs:
    """The cost of each action at each source id, from the counts at these flat places."""
    costs = np.full(shape, _UNSEEN_COST, dtype=np.int16)
    costs[:, SKIP], costs[:, COPY] = _UNSEEN_COST // 2, _UNIT
    totals = np.bincount(sources := places // shape[1], counts)[sources]
    seen = -_UNIT * np.log(np.maximum(counts, 1e-9) / np.maximum(totals, 1))
    costs.ravel()[places] = np.minimum(seen.round(), _UNSEEN_COST)
    return costs


def edit_costs(shape: tuple[int, int]) -> Costs:
    """Which letters an ending has depends on tags, so costs learnt by letter would only mislead."""
    costs = np.tile(np.array([_UNIT, 3 * _UNIT // 2], dtype=np.int16), (shape[0], shape[1] // 2))
    costs[END, ::2] -= 1  # Of equal paths, take the one that writes its ending last.
    costs[:, SKIP], costs[:, COPY] = _UNIT, 0
    return costs


def standing_at(actions: Sequences) -> Ids:
    """For each action, the place of the symbol that it stands at, among the sources' ids."""
    moves = actions.ids % 2 + (actions.ids == END)  # An END leaves its source's END behind.
    return moves.cumsum() - moves
