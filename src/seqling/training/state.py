"""The clock, the stop request and the counters of a run."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from seqling.jobs.base.dev import DevCheck
from seqling.modelfile.record import HistoryEntry

_PATIENCE_SECONDS = 3


@dataclass
class RunState:
    """With the weights and the optimiser's moments, this is all that a checkpoint needs."""

    step: int = 0
    updates: int = 0  # Since the optimiser's moments were last zero.
    failures: int = 0
    tokens: int = 0
    recent_losses: list[float] = field(default_factory=list)
    history: list[HistoryEntry] = field(default_factory=list)
    next_check: int = 1
    best_rank: list[float] | None = None
    best_step: int = 0
    seconds: float = 0.0
    setup_seconds: float = 0.0
    check_seconds: float = 0.0
    last_check_seconds: float = 0.0
    # What sized the dev sample that `best_rank` is from. Other threads must not change the sample.
    dev_work: float | None = None
    may_end_early: bool = False  # The caller set no budget.

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "history": [HistoryEntry(**check) for check in stored["history"]]})


@dataclass(frozen=True)
class Progress:
    step: int
    done: float  # From 0 to 1.
    seconds_left: float
    loss: float
    check: DevCheck | None  # The latest one.


class Clock:
    def __init__(self) -> None:
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def set(self, elapsed: float) -> None:
        self._started = time.monotonic() - elapsed


@dataclass
class StopRequest:
    signal: int = 0
    since: float = 0.0

    def note(self, number: int) -> None:
        if not self.signal:
            self.signal, self.since = number, time.monotonic()


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Turn Ctrl-C and SIGTERM into a request, so that a run stops between two steps."""
    request = StopRequest()

    def note(number: int, _frame: object) -> None:
        # A terminal and a parent process may both pass on one Ctrl-C, so a quick repeat is no news.
        if request.signal and time.monotonic() - request.since > _PATIENCE_SECONDS:
            raise KeyboardInterrupt
        request.note(number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    previous = [signal.signal(number, note) for number in numbers]
    try:
        yield request
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
