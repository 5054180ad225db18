"""Asks the model for the weakest characters of a writer's couplet, and for replacements."""

from dataclasses import replace

import numpy as np

from seqling.jobs.base.bulk import in_batches
from seqling.jobs.couplets.constraints import Constraints
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.text import is_punctuation, punctuation_of
from seqling.jobs.couplets.tones import ENDING_COST, CoupletReading
from seqling.results import Remark
from seqling.runtime.seq2seq import column

_MAX_WEAK_PLACES = 3
_WEAK_PROBABILITY = 0.5  # A character is weak only if the model gives it less than this.
_MAX_SUGGESTED_LINES = 3
_MAX_REPLACEMENTS = 5
_REPLACEMENT_BEAM_SIZE = 16


def weakest_places(
    runtime: CoupletsRuntime, upper: str, lower: str, fault_positions: set[int]
) -> list[Remark]:
    """Return remarks on the characters of the lower line that the model finds least likely.

    Only the writer's free choices count, and none at `fault_positions`, which count from 1.
    """
    source_text, target_text = runtime.in_model_script(upper, lower)
    source = runtime.codec.encode_source(source_text)
    target_ids, _ = runtime.codec.encode_target(target_text, source)
    log_probs = runtime.scorer.log_probs(column(source.ids), column(target_ids))[:, 0]  # [T]

    weak_indices = []
    for index, character in enumerate(lower):
        is_repeat = lower.index(character) < index or character == upper[index]
        if is_repeat or is_punctuation(character) or index + 1 in fault_positions:
            continue
        if log_probs[index] < np.log(_WEAK_PROBABILITY):
            weak_indices.append(index)
    weak_indices.sort(key=lambda index: log_probs[index])

    remarks = []
    for index in weak_indices[:_MAX_WEAK_PLACES]:
        if target_text[index] in runtime.codec.target.ids:
            odds = np.exp(-float(log_probs[index]))
            message = f"The model gives {lower[index]} one chance in {odds:,.0f} here."
        else:
            message = f"The model does not know {lower[index]}."
        remarks.append(Remark("weak", "lower", index + 1, message, []))
    return remarks


def suggest_lower_lines(runtime: CoupletsRuntime, reading: CoupletReading) -> list[str]:
    """Return whole lower lines for the upper one, to replace a line of the wrong length."""
    upper, lower = reading
    is_foreign = runtime.script.is_foreign(upper.line + lower.line)
    constraints = Constraints(upper, punctuation_of(upper.line), banned="", is_foreign=is_foreign)
    [hypotheses] = runtime.searcher.search_diverse(
        [constraints], CoupletSearch.beam, _MAX_SUGGESTED_LINES, is_strict=True
    )
    return [runtime.searcher.decode(hypothesis.ids, constraints) for hypothesis in hypotheses]


def with_replacements(
    runtime: CoupletsRuntime, reading: CoupletReading, remarks: list[Remark]
) -> list[Remark]:
    """Return each remark with the characters that could take its place, best first.

    The line is searched again with only that place free, so that what follows it counts too.
    """
    is_foreign = runtime.script.is_foreign(reading.upper.line + reading.lower.line)
    all_constraints = [_replacement_constraints(reading, remark, is_foreign) for remark in remarks]

    def search_batch(indices: list[int]) -> list[Remark]:
        batch = [all_constraints[index] for index in indices]
        beams = runtime.searcher.search(batch, _REPLACEMENT_BEAM_SIZE, is_strict=True)
        results = []
        for index, constraints, hypotheses in zip(indices, batch, beams, strict=True):
            lines = [runtime.searcher.decode(ids, constraints) for ids, _ in hypotheses]
            results.append(_add_replacements(remarks[index], constraints.reading.line, lines))
        return results

    costs = [_REPLACEMENT_BEAM_SIZE] * len(remarks)
    return in_batches(search_batch, costs, runtime.batch_tokens // 16)


def _replacement_constraints(
    reading: CoupletReading, remark: Remark, is_foreign: bool
) -> Constraints:
    """Return constraints that fix all of the remark's line but its place and any repeats."""
    if remark.line == "lower":
        edited, facing = reading.lower, reading.upper
    else:
        edited, facing = reading.upper, reading.lower
    place = remark.position - 1

    if remark.kind == "three_tones":
        tone = -edited.last_tone
    elif remark.kind == "ending":
        tone = edited.ending
    else:
        tone = np.sign(facing.wanted[place])
    wanted = list(facing.wanted)
    wanted[place] = float(tone) * ENDING_COST  # The highest cost, so that rarer readings come last.

    kept = {
        index: character
        for index, character in enumerate(edited.line)
        if facing.line[index] != facing.line[place]
    }
    return Constraints(
        reading=replace(facing, wanted=wanted),
        fixed=punctuation_of(facing.line) | kept,
        # The cure for a wrong repeat may be to write this same character at its other places.
        banned="" if remark.kind == "repeats" else edited.line[place],
        is_foreign=is_foreign,
    )


def _add_replacements(remark: Remark, facing_line: str, rewritten_lines: list[str]) -> Remark:
    """Return the remark with the characters that the rewritten lines have at its place."""
    place = remark.position - 1
    opposite = facing_line[place]
    if is_punctuation(opposite):
        return replace(remark, replacements=[opposite] if remark.kind == "punctuation" else [])
    message = remark.message
    positions = [
        str(index + 1) for index, character in enumerate(facing_line) if character == opposite
    ]
    if len(positions) > 1:
        message += f" A replacement goes at positions {', '.join(positions)}."
    replacements = [line[place] for line in rewritten_lines[:_MAX_REPLACEMENTS]]
    return replace(remark, message=message, replacements=replacements)
