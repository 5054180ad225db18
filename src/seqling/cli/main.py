"""Runs the subcommand that the user named, and turns any failure into a message and a status."""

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

# Each command is a function of its name in a module of its name, imported only when it runs.
COMMANDS = {
    "demo": "train a model on built-in data, and show what it has learnt",
    "train": "train a model on your own data",
    "predict": "answer inputs with a pairs, couplets or tags model",
    "check": "find the faults in your own couplet, and suggest replacements",
    "lexicon": "write a dictionary of a corpus's words with a pairs model",
    "review": "list the rows of your data that a pairs or tags model thinks are wrong",
    "suggest": "suggest the next word, or complete one, with a words model",
    "learn": "add one person's words to the suggestions of a words model",
    "generate": "write new text with a chars or words model",
    "score": "show how likely a model finds each text or pair",
    "evaluate": "measure a model on test data that it was not trained on",
    "info": "show what a model is and how it was trained",
    "report": "write a web page on how good a model is, and how to improve it",
    "export": "save a model as an ONNX file or a web site that needs no seqling",
    "serve": "run a web server, to use models from a browser or a program",
    "recipe": "repeat the experiment of a well-known LSTM tutorial",
}
_HELP = """\
usage: seqling COMMAND ...

Train small LSTM models on your own text, and use them.

{jobs}

commands:
{commands}

example, where each line of lexicon.tsv is a word, a tab and its pronunciation:
  seqling train pairs lexicon.tsv -o fr.seqling --time 10s
  seqling predict fr.seqling oiseau

If you have no data yet, try `seqling demo`.
To learn more, run `seqling COMMAND --help` or `seqling train JOB --help`.
`seqling --version` prints the version."""

# Exit statuses. Shells report a process that a signal ended as 128 plus the signal's number.
_FAILED = 1
_WRONG_USAGE = 2
_SIGNALLED = 128
_INTERRUPTED = _SIGNALLED + 2  # SIGINT
_CLOSED_PIPE = _SIGNALLED + 13  # SIGPIPE


def main() -> NoReturn:
    """Run the command that `sys.argv` names, and exit with its status."""
    _tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log_to_stderr()
    if sys.stdout is None:
        log.error("Standard output is closed, so answers would be lost. Send it to a file.")
        sys.exit(_FAILED)
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except SeqlingError as error:
        log.error("%s", error)
        status = _FAILED
    except Interrupted as stop:
        status = _SIGNALLED + stop.signal
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except MemoryError:
        log.error("Out of memory. Use less data, or a smaller --batch-size, --hidden or --beam.")
        status = _FAILED
    except OSError as error:
        status = _handle_os_error(error)
    _exit(status)


def _tune_process() -> None:
    """Change settings of the whole process for speed, which a library may not do to its caller."""
    gc.set_threshold(100_000)  # Imports and answers make many objects, and hardly a cycle.
    # NumPy's threads would start, spin and go unused.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    keep_freed_memory()


def _run(arguments: list[str]) -> int:
    """Run a command, or print the version or the help. Return the exit status."""
    name = arguments[0] if arguments else ""
    if name in COMMANDS:
        command = getattr(import_module(f"seqling.cli.{name}"), name)
        return command(arguments[1:], COMMANDS[name]) or 0
    if name == "--version":
        print("seqling", VERSION)
        return 0
    if name in ("-h", "--help"):
        print(_help())
        return 0
    if name:
        log.error("There is no command %r. Choose from %s.", name, ", ".join(COMMANDS))
    else:
        print(_help(), file=sys.stderr)
    return _WRONG_USAGE


def _help() -> str:
    from seqling.cli.arguments import job_list  # This loads the jobs, and NumPy with them.

    commands = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
    return _HELP.format(jobs=job_list(), commands=commands)


def _handle_os_error(error: OSError) -> int:
    """Report the error, unless it only says that a pipe's reader has left. Return the status."""
    # Standard output is flushed once more at the exit, which would fail again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # For a closed pipe, Windows gives EINVAL.
    if error.errno in (errno.EPIPE, errno.EINVAL) and not error.filename:
        return _CLOSED_PIPE
    log.error("%s: %s.", error.filename or "Cannot write the output", error.strerror)
    return _FAILED


def _exit(status: int) -> NoReturn:
    """Exit without the time that Python takes to free every object. All files are closed by now."""
    is_under_torchrun = torchrun_variable("WORLD_SIZE", 0) != 0
    if is_under_torchrun:
        sys.exit(status)  # An exit handler must part from the other processes.
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            with suppress(OSError):
                stream.flush()
    os._exit(status)
