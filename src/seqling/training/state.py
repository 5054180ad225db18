"""Holds what changes as a run goes on: its counters, its clock, and any request to stop."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from seqling.jobs.base.dev import DevCheck
from seqling.modelfile.record import HistoryEntry

# A terminal and a parent process may both pass on one Ctrl-C, so a repeat this quick is ignored.
_REPEATED_SIGNAL_SECONDS = 3


@dataclass
class RunState:
    """The counters of a run. A checkpoint saves them, under these names, beside the weights."""

    step: int = 0  # The batches trained on so far.
    updates: int = 0  # The steps since the optimiser's moments were last zero.
    failures: int = 0  # The times that training diverged and went back.
    tokens: int = 0
    recent_losses: list[float] = field(default_factory=list)
    history: list[HistoryEntry] = field(default_factory=list)
    next_check: int = 1  # The tenth of the budget at which the next dev check is due.
    best_rank: list[float] | None = None  # The `DevCheck.rank` of the best weights so far.
    best_step: int = 0
    seconds: float = 0.0  # The clock's reading at the last checkpoint.
    setup_seconds: float = 0.0  # The time before the first step.
    check_seconds: float = 0.0  # The time of all dev checks together.
    last_check_seconds: float = 0.0
    # The `Budget.work` that sized the dev sample of `best_rank`. A run that resumes with another
    # number of threads must keep that sample.
    dev_work: float | None = None
    may_end_early: bool = False  # The caller set no budget.

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Return the state that a checkpoint's header holds."""
        history = [HistoryEntry(**check) for check in stored["history"]]
        return cls(**{**stored, "history": history})


@dataclass(frozen=True)
class Progress:
    """How far a run has come. The `progress` function of `train` is called with one of these."""

    step: int
    done: float  # The share of the budget that is spent, from 0 to 1.
    seconds_left: float
    loss: float  # The mean training loss of the last steps.
    check: DevCheck | None  # The latest dev check, if there has been one.


class Clock:
    """Counts the seconds that a run has used of its budget."""

    def __init__(self) -> None:
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        """The seconds so far."""
        return time.monotonic() - self._started

    def set(self, elapsed: float) -> None:
        """Go on counting from this many seconds."""
        self._started = time.monotonic() - elapsed


@dataclass
class StopRequest:
    """The first signal that asked a run to stop."""

    signal: int = 0  # Its number, or 0 while there has been none.
    received_at: float = 0.0

    def record(self, signal_number: int) -> None:
        """Keep this signal, unless there has been one already."""
        if not self.signal:
            self.signal = signal_number
            self.received_at = time.monotonic()


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Turn Ctrl-C and SIGTERM into a request, so that a run stops between two steps.

    A second signal some seconds after the first raises KeyboardInterrupt at once.
    """
    request = StopRequest()

    def handle(signal_number: int, _frame: object) -> None:
        if request.signal and time.monotonic() - request.received_at > _REPEATED_SIGNAL_SECONDS:
            raise KeyboardInterrupt
        request.record(signal_number)

    previous_handlers = {}
    if threading.current_thread() is threading.main_thread():  # No other may set a handler.
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            previous_handlers[signal_number] = signal.signal(signal_number, handle)
    try:
        yield request
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
