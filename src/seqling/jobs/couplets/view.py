"""Lays out a couplet's lines one above the other, with their tones, for a terminal."""

import unicodedata
from collections.abc import Iterable

from seqling import results
from seqling.jobs.couplets.constraints import read_input
from seqling.jobs.couplets.options import CoupletSearch
from seqling.results import Answer, Remark

_WIDE_SPACE = "\u3000"
_NO_TITLE = "    "  # As wide as a title of two Chinese characters.
_UPPER_TITLE, _LOWER_TITLE = "上联", "下联"
_SYSTEM_LABELS = {"classical": "classical tones (平水韵)", "modern": "modern tones (普通话)"}


def show_answer(answer: Answer, options: CoupletSearch) -> str:
    """Return the input above its answers, each with its tones, as --show-tones prints them."""
    reading = read_input(answer.input, options)
    input_title = _LOWER_TITLE if options.upper else _UPPER_TITLE
    output_title = _UPPER_TITLE if options.upper else _LOWER_TITLE
    rows = [
        _row(reading.tone_names),
        f"{_row(reading.line, input_title)}  {_SYSTEM_LABELS[reading.system]}",
    ]
    for output in answer.outputs:
        rows.append(f"{_row(output.text, output_title)}  {output.log_prob:.2f}")
        rows.append(_row(reading.facing(output.text).tone_names))
    return "\n".join(rows) + "\n"


class Verdict(results.Verdict):
    """The result of `check`, which prints as the command shows it."""

    def __str__(self) -> str:
        rows = [
            *_fault_marks(self.faults, "upper"),
            _row(self.upper_tones),
            _row(self.upper, _UPPER_TITLE),
            _row(self.lower, _LOWER_TITLE),
            _row(self.lower_tones),
            *_fault_marks(self.faults, "lower"),
            "",
        ]
        count = len(self.faults)
        noun = "fault" if count == 1 else "faults"
        rows.append(f"{count or 'No'} {noun} in {_SYSTEM_LABELS[self.tones]}.")
        rows += map(_show_remark, self.faults)
        if self.readings:
            rows += ["Check that the meaning allows:", *map(_show_remark, self.readings)]
        if self.weakest:
            rows += ["Weakest, by the model's guess:", *map(_show_remark, self.weakest)]
        return "\n".join(rows)


def _fault_marks(faults: list[Remark], side: str) -> list[str]:
    """Return a row with × at each of one line's faults, or no row if the line has none."""
    positions = {fault.position for fault in faults if fault.line == side}
    if not positions:
        return []
    marks = ["×" if position in positions else "" for position in range(1, max(positions) + 1)]
    return [_row(marks)]


def _show_remark(remark: Remark) -> str:
    shown = f"  {remark.line} {remark.position}: {remark.message}"
    if remark.replacements:
        shown += f" Try: {' '.join(remark.replacements)}"
    return shown


def _row(cells: Iterable[str], title: str = _NO_TITLE) -> str:
    return f"{title} {''.join(map(_widened, cells))}"


def _widened(cell: str) -> str:
    """Return a character, or an empty cell, padded to the two columns of a Chinese character."""
    if not cell:
        return _WIDE_SPACE
    is_wide = unicodedata.east_asian_width(cell) in ("W", "F")
    return cell if is_wide else cell + " "
