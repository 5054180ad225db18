"""Shows a run's progress as one line, which a terminal and a notebook both redraw in place."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from seqling.training.state import Progress

_BAR_WIDTH = 20
_STATUS_WIDTH = 72  # Padding to this width erases what is left of a longer line.


def status_line(progress: Progress) -> str:
    """Return the share done, the time left, the step and the latest losses, as one line."""
    minutes, seconds = divmod(math.ceil(progress.seconds_left), 60)
    parts = [
        f"{progress.done:4.0%}",
        f"{minutes}:{seconds:02} left",
        f"step {progress.step:,}",
        f"loss {progress.loss:.3f}",
    ]
    if check := progress.check:
        parts.append(f"dev loss {check.loss:.3f}")
        if check.error is not None:
            parts.append(f"dev error {check.error:.1f}%")
    return "  ".join(parts)


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Yield a function that redraws a progress bar on standard error."""

    def show(progress: Progress) -> None:
        filled = "█" * round(_BAR_WIDTH * progress.done)
        line = f"{filled:░<{_BAR_WIDTH}} {status_line(progress):{_STATUS_WIDTH}}"
        print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(file=sys.stderr)
