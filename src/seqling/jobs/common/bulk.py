"""Many inputs -> batches of like length, on a few threads."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from seqling.machine import usable_cores

Result = TypeVar("Result")
_MOST_THREADS = 4


def in_batches(
    work: Callable[[list[int]], Sequence[Result]], lengths: Sequence[int], most_tokens: int
) -> list[Result]:
    """Call `work` on lists of indices of like length, and return the results in input order."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > most_tokens:
            batches.append([])
        batches[-1].append(index)
    if len(batches) > 1:
        from concurrent.futures import ThreadPoolExecutor  # One word should not wait for it.

        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
            done = list(pool.map(work, batches))
    else:
        done = [work(batch) for batch in batches]
    found = {
        i: result
        for pair in zip(batches, done, strict=True)
        for i, result in zip(*pair, strict=True)
    }
    return [found[index] for index in range(len(lengths))]
