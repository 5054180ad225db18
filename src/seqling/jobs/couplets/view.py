"""A couplet's lines, one above the other, with their tones."""

import unicodedata
from collections.abc import Iterable

from seqling import results
from seqling.jobs.couplets.demands import read_given
from seqling.jobs.couplets.options import CoupletSearch
from seqling.results import Answer, Remark

_WIDE_SPACE = "\u3000"
_SYSTEMS = {"classical": "classical tones (平水韵)", "modern": "modern tones (普通话)"}


def aligned(answer: Answer, options: CoupletSearch) -> str:
    given = read_given(answer.input, options)
    first, second = ("下联", "上联") if options.upper else ("上联", "下联")
    rows = [_row("", given.names), f"{_row(first, given.line)}  {_SYSTEMS[given.system]}"]
    for output in answer.outputs:
        rows.append(f"{_row(second, output.text)}  {output.log_prob:.2f}")
        rows.append(_row("", given.facing(output.text).names))
    return "\n".join(rows) + "\n"


class Verdict(results.Verdict):
    """The result of `check`, which prints as the command shows it."""

    def __str__(self) -> str:
        return _checked(self)


def _checked(verdict: Verdict) -> str:
    def pointers(side: str) -> list[str]:
        places = {own.position for own in verdict.faults if own.line == side}
        marks = ("×" * (at in places) for at in range(1, max(places, default=0) + 1))
        return [_row("", marks)] if places else []

    rows = [*pointers("upper"), _row("", verdict.upper_tones), _row("上联", verdict.upper)]
    rows += [_row("下联", verdict.lower), _row("", verdict.lower_tones), *pointers("lower"), ""]
    count = len(verdict.faults)
    rows.append(f"{count or 'No'} fault{'s' * (count != 1)} in {_SYSTEMS[verdict.tones]}.")
    rows += map(_remarked, verdict.faults)
    if verdict.readings:
        rows += ["Check that the meaning allows:", *map(_remarked, verdict.readings)]
    if verdict.weakest:
        rows += ["Weakest, by the model's guess:", *map(_remarked, verdict.weakest)]
    return "\n".join(rows)


def _remarked(remark: Remark) -> str:
    offer = f" Try: {' '.join(remark.replacements)}" * bool(remark.replacements)
    return f"  {remark.line} {remark.position}: {remark.message}{offer}"


def _row(title: str, cells: Iterable[str]) -> str:
    filled = (own or _WIDE_SPACE for own in cells)
    wide = (own + " " * (unicodedata.east_asian_width(own) not in "WF") for own in filled)
    return f"{title or '    '} {''.join(wide)}"
