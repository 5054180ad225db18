"""A run's progress as one line, which a terminal and a notebook both redraw in place."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from seqling.training.state import Progress

_WIDTH = 20


def status(progress: Progress) -> str:
    minutes, seconds = divmod(math.ceil(progress.seconds_left), 60)
    parts = [f"{progress.done:4.0%}", f"{minutes}:{seconds:02} left", f"step {progress.step:,}"]
    parts.append(f"loss {progress.loss:.3f}")
    if check := progress.check:
        parts.append(f"dev loss {check.loss:.3f}")
        if check.error is not None:
            parts.append(f"dev error {check.error:.1f}%")
    return "  ".join(parts)


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    def show(progress: Progress) -> None:
        bar = "█" * round(_WIDTH * progress.done)
        print(f"\r{bar:░<{_WIDTH}} {status(progress):72}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(file=sys.stderr)
