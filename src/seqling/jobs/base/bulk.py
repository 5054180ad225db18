"""Splits many inputs into batches of similar length, and works on them in a few threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from seqling.machine import usable_cores

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")
_MAX_THREADS = 8
_WORKER_NAME = "seqling-batches"


def in_batches(
    work: Callable[[list[int]], Sequence[ResultT]], lengths: Sequence[int], max_tokens: int
) -> list[ResultT]:
    """Call `work` on each batch of input indices, and return its results in input order.

    A batch's size times its longest length is at most `max_tokens`, unless it has only one input.
    """
    batches: list[list[int]] = []
    # The longest go first, so that no thread is left with a slow batch at the end.
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > max_tokens:
            batches.append([])
        batches[-1].append(index)
    is_in_worker = threading.current_thread().name.startswith(_WORKER_NAME)
    if len(batches) > 1 and not is_in_worker:
        from concurrent.futures import ThreadPoolExecutor  # One word should not wait for it.

        with ThreadPoolExecutor(min(usable_cores(), _MAX_THREADS), _WORKER_NAME) as pool:
            batch_results = list(pool.map(work, batches))
    else:
        batch_results = [work(batch) for batch in batches]
    by_index: dict[int, ResultT] = {}
    for batch, results in zip(batches, batch_results, strict=True):
        by_index.update(zip(batch, results, strict=True))
    return [by_index[index] for index in range(len(lengths))]


def read_ahead(work: Callable[[ItemT], ResultT], items: Iterable[ItemT]) -> Iterator[ResultT]:
    """Yield what `work` gives for each item, in order, while threads work on the next few.

    One thread's Python then runs beside another's network. Items must not wait for the results.
    """
    from concurrent.futures import Future, ThreadPoolExecutor

    thread_count = min(usable_cores(), _MAX_THREADS) + 1
    with ThreadPoolExecutor(thread_count, _WORKER_NAME) as pool:
        pending: deque[Future[ResultT]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
