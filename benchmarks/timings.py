"""Every command and Python method of every job, on a small and a large input."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, measure, seqling
from benchmarks.peer_tools import write_lines
from seqling.reading.lines import read_lines

_LARGE = 1000
# Data on which no default was chosen, where the folder has some.
_DATA = {
    "pairs": ("g2p-2020/hun", "train"),
    "couplets": ("couplets", "test"),
    "words": ("wikitext-2", "test"),
    "chars": ("holmes", "text"),
}
# It prints the seconds of a second call, when whatever the first has opened is ready.
_IN_PYTHON = """
import logging, sys, time, seqling
logging.disable(logging.WARNING)
path, file, out, call = sys.argv[1:]
model, lines = seqling.load(path), open(file, encoding="utf-8").read().splitlines()
eval(call)
started = time.perf_counter()
eval(call)
print(time.perf_counter() - started)
"""


def _calls(job: str, rows: list[str], file: Path) -> Iterator[tuple[str, list[object], str]]:
    """Each method's name, its command's arguments after the model, and its Python call."""
    out, count = file.with_name("out"), len(rows)
    sources = write_lines(file.with_name("sources"), [own.partition("\t")[0] for own in rows])
    if job in ("pairs", "couplets"):
        yield "predict", ["--input", sources], "model.predict([s.split('\\t')[0] for s in lines])"
    if job == "pairs":
        yield "lexicon", [sources, "-o", out], f"model.lexicon({str(sources)!r}, out)"
        yield "review", [file], "model.review(file)"
    if job == "couplets":
        longest = max(rows, key=len).split("\t")
        yield "check", longest, f"model.check(*{longest!r})"
    if job == "words":
        text = " ".join(rows)[-50_000:] + " th"
        yield "suggest", [text], "model.suggest(' '.join(lines) + ' th')"
        yield "learn", [file, "--personal", out], "model.personal().learn_from(file)"
    if job in ("words", "chars"):
        yield "generate", ["--length", 10 * count], f"model.generate(length={10 * count})"
    yield "score", ["--input", file], "model.score(lines)"
    yield "evaluate", [file], "model.evaluate(file)"
    yield "report", [file, "-o", out], "seqling.report(model, out, file)"
    if count == 1:
        yield "export", ["-o", out], "seqling.export(model, out)"
        yield "info", [], "model.info()"


def timings(bench: Bench) -> None:
    print("| Job | Call | Command: small | Large | Peak MB | Python: small | Large |")
    for job, (name, split) in _DATA.items():
        lines = [own for own in read_lines(bench.file(name, split))[0] if len(own.split()) > 1]
        model, file = bench.scratch / f"timed-{job}.seqling", bench.scratch / "timed.txt"
        trained = seqling(
            "train", job, write_lines(file, lines[_LARGE:]), "-o", model, "--time", 15
        )
        cost = f"{trained.seconds:.1f} s | {trained.megabytes:.0f}"
        print(f"| {job} | `train --time 15` | | {cost} | | |")
        cells: dict[str, list[tuple[float, float, float]]] = {}
        for rows in (
            lines[5:6],
            lines[: _LARGE // (5 if job == "words" else 1)],
        ):  # It has paragraphs.
            for call, arguments, python in _calls(job, rows, write_lines(file, rows)):
                file.with_name("out").unlink(missing_ok=True)
                run = seqling(call, model, *arguments)
                warm = measure(
                    sys.executable, "-c", _IN_PYTHON, model, file, file.with_name("out"), python
                )
                cells.setdefault(call, []).append((run.seconds, run.megabytes, 1000 * warm.json))
        for call, sizes in cells.items():
            seconds, megabytes, milliseconds = zip(*sizes, strict=True)
            whole = [*(f"{own:.2f} s" for own in seconds), ""][:2]
            inside = [*(f"{own:,.{int(own < 10)}f} ms" for own in milliseconds), ""][:2]
            print(
                "|",
                " | ".join(["", f"`{call}`", *whole, f"{max(megabytes):.0f}", *inside]),
                "|",
                flush=True,
            )


ROWS = {"timings": timings}
