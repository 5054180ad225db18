"""Many inputs -> batches of like length, on a few threads."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from seqling.machine import usable_cores

Result = TypeVar("Result")
_MOST_THREADS = 8
_WORKER = "seqling-batches"


def in_batches(
    work: Callable[[list[int]], Sequence[Result]], lengths: Sequence[int], most_tokens: int
) -> list[Result]:
    """Call `work` on lists of indices of like length, and return the results in input order."""
    batches: list[list[int]] = []
    # The longest go first, so that no thread is left with a long batch at the end.
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > most_tokens:
            batches.append([])
        batches[-1].append(index)
    if len(batches) > 1 and not threading.current_thread().name.startswith(_WORKER):
        from concurrent.futures import ThreadPoolExecutor  # One word should not wait for it.

        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), _WORKER) as pool:
            done = list(pool.map(work, batches))
    else:
        done = [work(batch) for batch in batches]
    found: dict[int, Result] = {}
    for batch, results in zip(batches, done, strict=True):
        found.update(zip(batch, results, strict=True))
    return [found[index] for index in range(len(lengths))]
