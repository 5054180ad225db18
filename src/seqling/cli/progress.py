"""A run's progress: a live display on a terminal, plain lines in a log."""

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

from seqling.cli.console import harmless
from seqling.jobs.base.dev import DevCheck
from seqling.machine import is_leader
from seqling.training.bar import status
from seqling.training.state import Progress

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 15


class _Lines:
    def __init__(self) -> None:
        self._check: DevCheck | None = None
        self._printed_at = -math.inf

    def __call__(self, progress: Progress) -> None:
        is_news = progress.check is not self._check
        if is_news or time.monotonic() - self._printed_at >= _SECONDS_BETWEEN_LINES:
            log.info("%s", status(progress))
            for sample in progress.check.samples if is_news and progress.check else ():
                log.info("        %s", sample[:200])
            self._check, self._printed_at = progress.check, time.monotonic()


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    console = Console(stderr=True)
    if not (sys.stderr and sys.stderr.isatty() and is_leader()) or console.is_dumb_terminal:
        yield _Lines()
        return
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)

    def show(progress: Progress) -> None:
        samples = progress.check.samples if progress.check else []
        lines = [status(progress), *(f"  {harmless(sample)}" for sample in samples)]
        # Text, unlike a plain string, is never read as markup.
        texts = (Text(line, no_wrap=True, overflow="ellipsis") for line in lines)
        live.start()
        live.update(Group(ProgressBar(1, progress.done, width=60), Text(), *texts), refresh=True)

    try:
        yield show
    finally:
        live.stop()
