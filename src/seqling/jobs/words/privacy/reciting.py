"""Whether a network has learnt sentences by heart, which a dev loss does not show."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from seqling.ids import END, UNKNOWN, Ids
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.language.runtime import BATCH_TOKENS, LanguageRuntime
from seqling.text.vocabulary import Sequences

_SHORTEST, _RUN = 9, 3


def _runs(ids: NDArray[np.integer]) -> Ids:
    return sliding_window_view(ids.astype(np.int64), _RUN) @ (1 << 21 * np.arange(_RUN))


class Recital:
    """Sentences whose second half has a run of words that is written nowhere else."""

    def __init__(self, train: Sequences, dev: Sequences, tokens: int) -> None:
        runs = np.sort(_runs(np.append(train.ids, [END] * _RUN)))

        def rare(rows: Sequences, own_uses: int) -> Sequences:
            found, left = [], tokens
            for row in np.random.default_rng(0).permutation(
                np.flatnonzero(rows.lengths > _SHORTEST)
            ):
                ids = rows.ids[rows.ends[row] - rows.lengths[row] : rows.ends[row]]
                own = _runs(ids[len(ids) // 2 :])
                if (runs.searchsorted(own, "right") - runs.searchsorted(own)).min() <= own_uses:
                    found.append(ids.tolist())
                    if (left := left - len(ids)) < 0:
                        break
            return Sequences.of(found)

        self._train, self._dev = rare(train, 1), rare(dev, 0)

    def is_given_by(self, runtime: LanguageRuntime) -> bool:
        """Whether it completes clearly more sentences of the training text than held-out ones."""
        if not (own := _completed(runtime, self._train)):
            return False
        scale = len(self._train) / max(len(self._dev), 1)
        fair = _completed(runtime, self._dev) * scale
        return own - fair > 1.5 * math.sqrt(own + fair * scale)


def _completed(runtime: LanguageRuntime, rows: Sequences) -> int:
    def work(batch: list[int]) -> list[bool]:
        targets, lengths = rows.padded(np.array(batch)), rows.lengths[batch]
        inputs = np.vstack([np.full(len(batch), END), targets[:-1]])
        written = np.empty_like(targets)
        for span, log_probs, _ in runtime.windows(runtime.stepper.start(len(batch)), inputs):
            log_probs[:, :, UNKNOWN] = -np.inf
            written[span] = log_probs.argmax(axis=2)
        places = np.arange(len(targets))[:, None]
        is_wrong = (written != targets) & (places >= (lengths - 1) // 2) & (places < lengths)
        return [not own for own in is_wrong.any(axis=0)]

    return sum(in_batches(work, rows.lengths.tolist(), BATCH_TOKENS))
