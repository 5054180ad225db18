"""Measures a couplets model on held-out couplets, for `evaluate`."""

from collections.abc import Sequence

from seqling.errors import DataError
from seqling.jobs.couplets.constraints import read_input
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.pipeline import search_lines
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.text import is_in_form, unspaced
from seqling.jobs.couplets.tones import LEVEL, OBLIQUE
from seqling.reading.pairs import Pair
from seqling.results import Figures, percent


def measure(runtime: CoupletsRuntime, options: CoupletSearch, pairs: Sequence[Pair]) -> Figures:
    """Return the loss of the true lower lines, and how well the model's answers keep the form."""
    uppers = [unspaced(upper) for upper, _ in pairs]
    answered = list(zip(uppers, best_answers_or_blank(runtime, uppers, options), strict=True))
    endings = []
    for upper, lower in answered:
        reading = read_input(upper, options)
        if reading.last_tone == OBLIQUE:
            endings.append(reading.facing(lower).last_tone)
    in_form = sum(is_in_form(upper, lower) for upper, lower in answered)
    return {
        "examples": len(pairs),
        **runtime.likelihood(pairs),
        "rules_obeyed": percent(in_form, len(answered)),
        "level_endings": percent(endings.count(LEVEL), len(endings)),
    }


def best_answers_or_blank(
    runtime: CoupletsRuntime, lines: list[str], options: CoupletSearch
) -> list[str]:
    """Return each line's best answer, or "" where the model knows too few characters for one."""
    try:
        return [result.outputs[0].text for result in search_lines(runtime, lines, options)]
    except DataError:
        if len(lines) == 1:
            return [""]
        return [best_answers_or_blank(runtime, [line], options)[0] for line in lines]
