"""Times every command and Python method of every job, on a small and a large input."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, Measurement, run_command, run_seqling, write_lines

_LARGE_INPUT_LINES = 1000
_LARGE_INPUT_PARAGRAPHS = 200  # The lines of the words job's data are whole paragraphs.
# Each job's data set and split. Where there is a choice, no default was tuned on it.
_DATA = {
    "pairs": ("g2p-2020/hun", "train"),
    "couplets": ("couplets", "test"),
    "words": ("wikitext-2", "test"),
    "chars": ("holmes", "text"),
}
# Prints the seconds of a second call, when whatever the first one has opened is ready.
_PRINT_WARM_SECONDS = """
import logging, sys, time, seqling
logging.disable(logging.WARNING)
model_path, file, out, expression = sys.argv[1:]
model = seqling.load(model_path)
lines = open(file, encoding="utf-8").read().splitlines()
eval(expression)
started = time.perf_counter()
eval(expression)
print(time.perf_counter() - started)
"""


class _Call(NamedTuple):
    """One piece of work, as a command and in Python."""

    command: str
    arguments: list[object]  # Those that follow the model.
    expression: str  # May use `model`, `lines`, `file` and `out`.


class _Timing(NamedTuple):
    command: Measurement
    python_seconds: float


def _calls(job: str, lines: list[str], file: Path, out: Path) -> Iterator[_Call]:
    """Yield every call that a job has. `file` holds the `lines`, and a call may write to `out`."""
    sources = write_lines(file.with_name("sources"), (line.partition("\t")[0] for line in lines))
    if job in ("pairs", "couplets"):
        expression = "model.predict([line.split('\\t')[0] for line in lines])"
        yield _Call("predict", ["--input", sources], expression)
    if job == "pairs":
        yield _Call("lexicon", [sources, "-o", out], f"model.lexicon({str(sources)!r}, out)")
        yield _Call("review", [file], "model.review(file)")
    if job == "couplets":
        longest_couplet = max(lines, key=len).split("\t")
        yield _Call("check", longest_couplet, f"model.check(*{longest_couplet!r})")
    if job == "words":
        text = " ".join(lines)[-50_000:] + " th"
        yield _Call("suggest", [text], "model.suggest(' '.join(lines) + ' th')")
        yield _Call("learn", [file, "--personal", out], "model.personal().learn_from(file)")
    if job in ("words", "chars"):
        length = 10 * len(lines)
        yield _Call("generate", ["--length", length], f"model.generate(length={length})")
    yield _Call("score", ["--input", file], "model.score(lines)")
    yield _Call("evaluate", [file], "model.evaluate(file)")
    yield _Call("report", [file, "-o", out], "seqling.report(model, out, file)")
    if len(lines) == 1:  # These take no input, so they are timed only once.
        yield _Call("export", ["-o", out], "seqling.export(model, out)")
        yield _Call("info", [], "model.info()")


def timings(bench: Bench) -> None:
    """Train each job for 15 seconds, and print the times of all its calls as a Markdown table."""
    print("| Job | Call | Command: small | Large | Peak MB | Python: small | Large |")
    file = bench.scratch / "timed.txt"
    out = bench.scratch / "out"
    for job, (dataset, split) in _DATA.items():
        lines = [line for line in bench.lines(dataset, split) if len(line.split()) > 1]
        model_path = bench.scratch / f"timed-{job}.seqling"
        write_lines(file, lines[_LARGE_INPUT_LINES:])
        run = run_seqling("train", job, file, "-o", model_path, "--time", 15)
        print(f"| {job} | `train --time 15` | | {run.seconds:.1f} s | {run.megabytes:.0f} | | |")

        small_input = lines[5:6]
        large_input = lines[: _LARGE_INPUT_PARAGRAPHS if job == "words" else _LARGE_INPUT_LINES]
        timings_by_command = defaultdict(list)
        for input_lines in (small_input, large_input):
            write_lines(file, input_lines)
            for call in _calls(job, input_lines, file, out):
                timings_by_command[call.command].append(_time_call(call, model_path, file, out))
        for command, command_timings in timings_by_command.items():
            print(_table_row(command, command_timings), flush=True)


def _time_call(call: _Call, model_path: Path, file: Path, out: Path) -> _Timing:
    out.unlink(missing_ok=True)
    as_command = run_seqling(call.command, model_path, *call.arguments)
    in_python = run_command(
        sys.executable, "-c", _PRINT_WARM_SECONDS, model_path, file, out, call.expression
    )
    return _Timing(as_command, float(in_python.stdout))


def _table_row(command: str, timings: list[_Timing]) -> str:
    """Return a command's row, from its timing on the small input and perhaps on the large one."""
    command_cells = [f"{timing.command.seconds:.2f} s" for timing in timings]
    python_cells = [_as_milliseconds(timing.python_seconds) for timing in timings]
    if len(timings) == 1:
        command_cells.append("")
        python_cells.append("")
    peak_megabytes = max(timing.command.megabytes for timing in timings)
    cells = ["", f"`{command}`", *command_cells, f"{peak_megabytes:.0f}", *python_cells]
    return f"| {' | '.join(cells)} |"


def _as_milliseconds(seconds: float) -> str:
    milliseconds = 1000 * seconds
    decimals = 1 if milliseconds < 10 else 0
    return f"{milliseconds:,.{decimals}f} ms"


ROWS = {"timings": timings}
