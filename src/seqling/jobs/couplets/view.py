"""A couplet's lines, one above the other, with their tones."""

import unicodedata

from seqling.jobs.couplets.text import unspaced
from seqling.jobs.couplets.tones import tones_in
from seqling.results import Answer

_WIDE_SPACE = "\u3000"


def aligned(answer: Answer) -> str:
    upper = unspaced(answer.input)
    rows = [_tones(upper), "上联 " + _widened(upper)]
    for output in answer.outputs:
        rows += [f"下联 {_widened(output.text)}  {output.log_prob:.2f}", _tones(output.text)]
    return "\n".join(rows) + "\n"


def _tones(line: str) -> str:
    return "     " + "".join(tone or _WIDE_SPACE for tone in tones_in(line))


def _widened(line: str) -> str:
    return "".join(c if unicodedata.east_asian_width(c) in "WF" else c + " " for c in line)
