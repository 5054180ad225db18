"""Padded NumPy batches. Each depends on the seed and the step alone, so a run can resume."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from seqling.ids import END, IGNORED, Bools, Doubles, Ids

# Bounds a step's memory when a few rows are far longer than the rest.
_MOST_TOKENS_A_ROW = 256


@dataclass(frozen=True)
class Batch:
    targets: Ids  # [T, B], padded with IGNORED.
    source: Ids | None = None  # [S, B], closed and padded by END.
    # For running text: the token before each row's first, and whether its state carries on.
    previous: Ids | None = None
    carried: Bools | None = None

    @property
    def rows(self) -> int:
        return self.targets.shape[1]

    @property
    def tokens(self) -> int:
        return int(np.count_nonzero(self.targets != IGNORED))

    @property
    def inputs(self) -> Ids:
        first = np.full(self.rows, END) if self.previous is None else self.previous
        return np.vstack([first, np.maximum(self.targets[:-1], END)])

    def part(self, rows: slice) -> "Batch":
        source = None if self.source is None else self.source[:, rows]
        previous = None if self.previous is None else self.previous[rows]
        carried = None if self.carried is None else self.carried[rows]
        return Batch(self.targets[:, rows], source, previous, carried)


def bucketed(
    lengths: Ids,
    size: int,
    seed: int,
    first_step: int,
    weights: Doubles | None = None,
    blur: int = 1,
) -> Iterator[Ids]:
    """Give the rows of each batch, epoch after epoch. Rows of like length go together.

    With `weights`, an epoch has each row in proportion to its own. Lengths within `blur` mix.
    """
    size = min(size, len(lengths))

    def epochs() -> Iterator[Ids]:
        for epoch in count():
            rng = np.random.default_rng([seed, epoch])
            # A few rows wait for another epoch: oneDNN prepares a kernel for each batch shape.
            rows = rng.permutation(len(lengths))[: len(lengths) // size * size]
            if weights is not None:
                marks = (rows + rng.random()) / len(lengths) * weights.sum()
                rows = np.minimum(weights.cumsum().searchsorted(marks, "right"), len(lengths) - 1)
            batches = rows[np.argsort(lengths[rows] + rng.uniform(0, blur, len(rows)))].reshape(
                -1, size
            )
            for index in rng.permutation(len(batches)):
                rows = batches[index]
                parts = -(-int(lengths[rows[-1]]) // _MOST_TOKENS_A_ROW)
                yield from np.array_split(rows, min(parts, len(rows))) if parts > 1 else [rows]

    return islice(epochs(), first_step, None)
