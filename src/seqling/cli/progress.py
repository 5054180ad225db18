"""Shows a run's progress, as a live display on a terminal and as plain lines in a log."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from seqling.cli.console import escape_controls
from seqling.jobs.base.dev import DevCheck
from seqling.machine import is_leader
from seqling.training.bar import status_line
from seqling.training.state import Progress

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 15
_MAX_SAMPLE_CHARACTERS = 200
_BAR_WIDTH = 60


class _ProgressLog:
    """Logs a line after each dev check, and now and then between checks."""

    def __init__(self) -> None:
        self._logged_check: DevCheck | None = None
        self._logged_at = -math.inf

    def show(self, progress: Progress) -> None:
        has_new_check = progress.check is not self._logged_check
        is_line_due = time.monotonic() - self._logged_at >= _SECONDS_BETWEEN_LINES
        if not (has_new_check or is_line_due):
            return
        log.info("%s", status_line(progress))
        if has_new_check and progress.check:
            for sample in progress.check.samples:
                log.info("        %s", sample[:_MAX_SAMPLE_CHARACTERS])
        self._logged_check = progress.check
        self._logged_at = time.monotonic()


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """Yield a function that shows progress on standard error, live if that is a terminal."""
    console = Console(stderr=True)
    can_redraw = sys.stderr and sys.stderr.isatty() and not console.is_dumb_terminal
    if not (can_redraw and is_leader()):
        yield _ProgressLog().show
        return
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)

    def show(progress: Progress) -> None:
        samples = progress.check.samples if progress.check else []
        lines = [status_line(progress), *(f"  {escape_controls(sample)}" for sample in samples)]
        # Text, unlike a plain string, is never read as markup.
        texts = [Text(line, no_wrap=True, overflow="ellipsis") for line in lines]
        bar = ProgressBar(total=1, completed=progress.done, width=_BAR_WIDTH)
        live.start()  # This does nothing after the first time.
        live.update(Group(bar, Text(), *texts), refresh=True)

    try:
        yield show
    finally:
        live.stop()
