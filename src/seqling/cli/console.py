"""Prints notices, figures and JSON in forms that are safe for a terminal."""

import json
import logging
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from seqling.machine import is_leader
from seqling.results import PERCENTAGES

_CONTROL_CODES = (*range(0x20), *range(0x7F, 0xA0))
_ESCAPES = {code: ascii(chr(code)).strip("'") for code in _CONTROL_CODES}
_CONTROLS_BUT_TAB_AND_NEWLINE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# JSON allows these as they are, but some readers take them for line ends, and some terminals for
# commands.
_UNSAFE_IN_JSON = "[\x7f-\x9f\u2028\u2029]"


def escape_controls(text: str) -> str:
    """Escape all control characters, so that the text cannot move the cursor or change colours."""
    return text.translate(_ESCAPES)


def printable(text: str) -> str:
    """Escape control characters but for tabs and newlines, which lay out standard output."""
    return _CONTROLS_BUT_TAB_AND_NEWLINE.sub(lambda match: escape_controls(match[0]), text)


def one_line(text: str) -> str:
    """Escape line ends, so that the text takes one line of output."""
    return text.replace("\r", r"\r").replace("\n", r"\n")


class _StderrHandler(logging.Handler):
    """Prints each log record as one line, labelled if it is a warning or an error."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr is None:  # `print` would then write among the answers.
            return
        label = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        with suppress(OSError):  # A closed log is no reason to lose a run.
            # The stream is looked up each time, because the live display stands in for it.
            print(label + escape_controls(record.getMessage()), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    """Send seqling's notices to standard error. All processes but the first send only errors."""
    logger = logging.getLogger("seqling")
    logger.handlers = [_StderrHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO if is_leader() else logging.ERROR)


def as_json(value: Any) -> str:
    """Return a value as one line of JSON, with the letters of every script left readable."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(_UNSAFE_IN_JSON, lambda match: f"\\u{ord(match[0]):04x}", text)


def format_figure(name: str, value: Any) -> str:
    """Return a figure, or a list or table of them, as text. `name` tells if it is a percentage."""
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {format_figure(key, item)}" for key, item in value.items())
    if isinstance(value, list):
        return " ".join(format_figure(name, item) for item in value) or "none"
    if isinstance(value, float):
        return f"{value:.2f}%" if name in PERCENTAGES else f"{value:.4g}"
    if type(value) is int:  # Not `isinstance`, which would print True as 1.
        return f"{value:,}"
    return escape_controls(str(value))


def print_figures(figures: Mapping[str, Any], in_json: bool) -> None:
    """Print figures as JSON, or as a column of names beside a column of values."""
    if in_json:
        print(as_json(figures))
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        print(f"{name:{width}}  {format_figure(name, value)}")
