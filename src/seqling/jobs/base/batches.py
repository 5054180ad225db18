"""Makes padded training batches. A batch depends only on the seed and the step, so runs resume."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from seqling.ids import END, IGNORED, Bools, Doubles, Ids

# A batch of longer rows is split, which bounds a step's memory when a few rows are very long.
_MAX_TOKENS_PER_ROW = 256


@dataclass(frozen=True)
class Batch:
    """The ids for one training step. Each of its B rows is a column of these arrays."""

    targets: Ids  # [T, B], padded with IGNORED.
    source: Ids | None = None  # [S, B], closed and padded by END.
    # For running text only:
    previous: Ids | None = None  # [B], the token before each row's first.
    carried: Bools | None = None  # [B], whether a row starts from the last step's final state.
    # For a tagger, `targets` is [T, B, groups], and `source` is each word's features [T, B, F].
    allowed: Bools | None = None  # [T, B, V], whether a word may have each label.
    word_classes: Ids | None = None  # [T, B], for its neighbours to predict. Padded with IGNORED.

    @property
    def rows(self) -> int:
        """The number of rows, B."""
        return self.targets.shape[1]

    @property
    def tokens(self) -> int:
        """The number of target tokens, without the padding."""
        return int(np.count_nonzero(self.targets != IGNORED))

    @property
    def inputs(self) -> Ids:
        """What the decoder reads under teacher forcing: the targets, one step late. [T, B]."""
        first = np.full(self.rows, END) if self.previous is None else self.previous
        return np.vstack([first, np.maximum(self.targets[:-1], END)])

    def part(self, rows: slice) -> "Batch":
        """Return a batch of only these rows."""
        source = None if self.source is None else self.source[:, rows]
        allowed = None if self.allowed is None else self.allowed[:, rows]
        word_classes = None if self.word_classes is None else self.word_classes[:, rows]
        previous = None if self.previous is None else self.previous[rows]
        carried = None if self.carried is None else self.carried[rows]
        return Batch(self.targets[:, rows], source, previous, carried, allowed, word_classes)


def bucketed(
    lengths: Ids,
    batch_size: int,
    seed: int,
    first_step: int,
    weights: Doubles | None = None,
    length_jitter: int = 1,
) -> Iterator[Ids]:
    """Yield the row indices of each batch, from `first_step` on and without end.

    Rows of similar length share a batch, and those that differ by less than `length_jitter` are
    mixed. With `weights`, an epoch has each row in proportion to its weight.
    """
    row_count = len(lengths)
    batch_size = min(batch_size, row_count)

    def all_batches() -> Iterator[Ids]:
        for epoch in count():
            rng = np.random.default_rng([seed, epoch])
            # Leftover rows wait for another epoch, as oneDNN prepares a kernel for each shape.
            rows = rng.permutation(row_count)[: row_count // batch_size * batch_size]
            if weights is not None:  # Systematic resampling.
                points = (rows + rng.random()) / row_count * weights.sum()
                rows = np.minimum(weights.cumsum().searchsorted(points, "right"), row_count - 1)
            by_length = np.argsort(lengths[rows] + rng.uniform(0, length_jitter, len(rows)))
            batches = rows[by_length].reshape(-1, batch_size)
            for index in rng.permutation(len(batches)):
                batch = batches[index]
                parts = math.ceil(lengths[batch[-1]] / _MAX_TOKENS_PER_ROW)
                yield from np.array_split(batch, min(parts, len(batch))) if parts > 1 else [batch]

    return islice(all_batches(), first_step, None)
