"""Notices and figures as plain lines."""

import json
import logging
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from seqling.machine import is_leader
from seqling.results import PERCENTAGES

# Users' text in a notice must not move the cursor or recolour the terminal.
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


def harmless(text: str) -> str:
    return text.translate(_ESCAPES)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        with suppress(OSError):  # A closed log is no reason to lose a run.
            # Looked up each time, because the live display stands in for the stream.
            print(label + harmless(record.getMessage()), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    logger = logging.getLogger("seqling")
    logger.handlers, logger.propagate = [_Stderr()], False
    logger.setLevel(logging.INFO if is_leader() else logging.ERROR)


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    # Some readers take these three for line ends.
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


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
