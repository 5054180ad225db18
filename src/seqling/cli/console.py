"""Notices and figures as plain lines."""

import json
import logging
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from seqling.machine import is_leader
from seqling.results import PERCENTAGES

# Users' text in a notice must not move the cursor or recolour the terminal.
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    return text.translate(_ESCAPES)


def printable(text: str) -> str:
    """The same for standard output, where tabs and line ends are the layout."""
    return _CONTROLS.sub(lambda found: harmless(found[0]), text)


def one_line(text: str) -> str:
    return text.replace("\r", r"\r").replace("\n", r"\n")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        if sys.stderr is None:  # `print` would then write among the answers.
            return
        with suppress(OSError):  # A closed log is no reason to lose a run.
            # Looked up each time, because the live display stands in for the stream.
            print(label + harmless(record.getMessage()), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    logger = logging.getLogger("seqling")
    logger.handlers, logger.propagate = [_Stderr()], False
    logger.setLevel(logging.INFO if is_leader() else logging.ERROR)


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # Some readers take these for line ends, and some terminals for commands.
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def figure(name: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {figure(key, item)}" for key, item in value.items())
    if isinstance(value, list):
        return " ".join(figure(name, item) for item in value) or "none"
    if isinstance(value, float):
        return f"{value:.2f}%" if name in PERCENTAGES else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else harmless(str(value))


def print_figures(figures: Mapping[str, Any], in_json: bool) -> None:
    if in_json:
        print(as_json(figures))
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        print(f"{name:{width}}  {figure(name, value)}")
