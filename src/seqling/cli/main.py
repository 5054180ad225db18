"""The `seqling` command: choose a subcommand, and turn failures into a message and a status."""

import errno
import gc
import io
import logging
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from seqling.cli.console import log_to_stderr
from seqling.errors import Interrupted, SeqlingError
from seqling.machine import keep_freed_memory, torchrun_variable
from seqling.version import VERSION

log = logging.getLogger(__name__)

# Each has a module of its name, which is imported only when it runs.
COMMANDS = {
    "demo": "train on real data for a minute, then show answers",
    "train": "train a model on your own text",
    "predict": "answer inputs with a pairs or couplets model",
    "check": "name the faults of your own couplet, and offer replacements",
    "lexicon": "write a dictionary of a corpus's words with a pairs model",
    "review": "list the rows of a table that may be wrong, most suspect first",
    "suggest": "suggest the next word, or complete one",
    "learn": "teach a words model a person's own words, in a file of their own",
    "generate": "write text with a chars or words model",
    "score": "give the log-probability of texts or pairs",
    "evaluate": "measure a model on a held-out file",
    "info": "show what a model is and how it was trained",
    "report": "write a web page on how good a model is, and what to fix",
    "export": "write one ONNX file that runs without seqling, or a web page",
    "serve": "answer over HTTP, with a playground for the browser",
    "recipe": "run a classic tutorial experiment",
}
_INTERRUPTED, _CLOSED_PIPE = 130, 141


def main() -> NoReturn:
    _tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log_to_stderr()
    if sys.stdout is None:
        log.error("Standard output is closed, so answers would be lost. Send it to a file.")
        sys.exit(1)
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except SeqlingError as error:
        log.error("%s", error)
        status = 1
    except Interrupted as stop:
        status = 128 + stop.signal
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except MemoryError:
        log.error("Out of memory. Use less data, or a smaller --batch-size, --hidden or --beam.")
        status = 1
    except OSError as error:
        # Standard output is flushed once more at the exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        is_closed = error.errno in (errno.EPIPE, errno.EINVAL)  # Windows gives the second.
        status = _CLOSED_PIPE if is_closed and not error.filename else 1
        if status != _CLOSED_PIPE:
            log.error("%s: %s.", error.filename or "Cannot write the output", error.strerror)
    _leave(status)


def _leave(status: int) -> NoReturn:
    """Every file is closed by now. Python would still free each object, and each library's."""
    if torchrun_variable(
        "WORLD_SIZE", 0
    ):  # Under torchrun, an exit handler parts from the other processes.
        sys.exit(status)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def _tune_process() -> None:
    """What a library may not do to its caller's process."""
    gc.set_threshold(100_000)  # Imports and answers make many objects, and hardly a cycle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's would start, spin and go unused.
    keep_freed_memory()


def _run(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    if name in COMMANDS:
        command = getattr(import_module(f"seqling.cli.{name}"), name)
        return command(arguments[1:], COMMANDS[name]) or 0
    if name == "--version":
        print("seqling", VERSION)
        return 0
    if name not in ("", "-h", "--help"):
        log.error("There is no command %r. Choose from %s.", name, ", ".join(COMMANDS))
        return 2
    lines = [f"  {name:10}{summary}" for name, summary in COMMANDS.items()]
    heading = "usage: seqling COMMAND ...\n\nTrain small LSTM sequence models on your own text.\n"
    closing = "\n`seqling COMMAND --help` lists a command's options."
    print(heading, *lines, closing, sep="\n", file=sys.stdout if name else sys.stderr)
    return 0 if name else 2
