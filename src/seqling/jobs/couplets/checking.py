"""A writer's own couplet -> its faults and weakest places, each with the model's replacements."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from seqling import limits
from seqling.errors import DataError
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.couplets import view
from seqling.jobs.couplets.characters import SYSTEMS, leans_of
from seqling.jobs.couplets.demands import Demands
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.text import FUNCTION_WORDS, is_punctuation, marks_of, unspaced
from seqling.jobs.couplets.tones import (
    ENDING_COST,
    LEVEL,
    NAMES,
    OBLIQUE,
    SHORTEST_WITH_THREE,
    STRESSED_COST,
    Reading,
    read,
)
from seqling.results import Remark, Verdict
from seqling.runtime.seq2seq import column

_WEAKEST, _OFFERED, _BEAM = 3, 5, 16
_WORDS = {LEVEL: "level (平)", OBLIQUE: "oblique (仄)"}
_CLOSING = "，。；！？,.;!?"
Both = tuple[Reading, Reading]


def check(runtime: CoupletsRuntime, upper: str, lower: str, system: str | None) -> Verdict:
    upper, lower = _tidy(upper, "upper"), _tidy(lower, "lower")
    if len(upper) != len(lower):  # One of them may be closed, as a sentence is.
        upper, lower = upper.rstrip(_CLOSING), lower.rstrip(_CLOSING)
    both, faults = judge(upper, lower, system)
    is_foreign = runtime.script.is_foreign(upper + lower)
    if len(upper) == len(lower):
        weak = _weakest(runtime, upper, lower, {own.position for own in faults})
        remarks = _with_replacements(runtime, both, [*faults, *weak], is_foreign)
    else:
        asked = Demands(both[0], marks_of(upper), "", is_foreign)
        [lines] = runtime.writer.alternatives([asked], CoupletSearch.beam, _WEAKEST, is_strict=True)
        offered = [runtime.writer.text(asked, own.ids) for own in lines]
        remarks = [replace(faults[0], replacements=offered), *faults[1:]]
    tones = both[0].system, both[0].names, both[1].names
    found = remarks[: len(faults)], remarks[len(faults) :], [*_rarer_readings(both)]
    return view.Verdict(upper, lower, *tones, *found)


def _tidy(line: str, side: str) -> str:
    if len(line := unspaced(line)) > limits.CHECKED_CHARACTERS:
        cause = f"is past the limit of {limits.CHECKED_CHARACTERS} characters. Check it in parts"
        raise DataError(f"The {side} line {cause}.", side)
    if not leans_of(line).any():
        raise DataError(f"The {side} line has no Chinese characters. Give both lines.", side)
    return line


def judge(upper: str, lower: str, system: str | None = None) -> tuple[Both, list[Remark]]:
    """Read both lines in one system: that with the fewest faults, and first of all in endings."""
    readings = [_read_together(upper, lower, own) for own in ([system] if system else SYSTEMS)]
    return min(
        ((both, sorted(_faults(*both), key=_order)) for both in readings),
        key=lambda own: (sum(fault.kind == "ending" for fault in own[1]), len(own[1])),
    )


def _order(fault: Remark) -> tuple[bool, int]:
    return fault.kind != "length", fault.position


def _read_together(upper: str, lower: str, system: str) -> Both:
    """A character with two readings gives way to a facing one that has no choice."""
    stressed = [abs(own) >= STRESSED_COST for own in read(upper, system).wanted]

    def where_stressed(hints: Sequence[float]) -> list[float]:
        return [hint if own else 0 for hint, own in zip(hints, stressed, strict=False)]

    against = [-lean if abs(lean) == 2 else 0 for lean in _leans(lower, system)]
    above = read(upper, system, OBLIQUE, where_stressed(against))
    below = read(lower, system, LEVEL, where_stressed(above.wanted))
    return _without_three(above), _without_three(below)


def _leans(line: str, system: str) -> list[int]:
    return leans_of(line)[SYSTEMS.index(system)].tolist()


def _rarer_readings(both: Both) -> Iterator[Remark]:
    """Only the writer knows whether the meaning allows them."""
    for side, own in zip(("upper", "lower"), both, strict=True):
        for at, lean in enumerate(_leans(own.line, own.system)):
            if lean * own.tones[at] < 0:
                counts = f"{own.line[at]} counts as {_WORDS[own.tones[at]]} here"
                message = f"{counts}, though it is more often {_WORDS[lean]}."
                yield Remark("reading", side, at + 1, message, [])


def _ends_in_three(own: Reading) -> bool:
    tones = own.tones[max(own.last + 1 - SHORTEST_WITH_THREE, 0) : own.last + 1]
    return len(tones) == SHORTEST_WITH_THREE and all(tones) and abs(sum(tones[-3:])) == 3


def _without_three(own: Reading) -> Reading:
    if not _ends_in_three(own) or abs(own.wanted[own.last - 2]) == STRESSED_COST:
        return own
    hints = [-tone if at == own.last - 2 else tone for at, tone in enumerate(own.tones)]
    return read(own.line, own.system, own.ending, hints)


def _faults(above: Reading, below: Reading) -> Iterator[Remark]:
    upper, lower = above.line, below.line
    for side, own in (("upper", above), ("lower", below)):
        if own.last_tone == -own.ending:
            ends = f"The {side} line ends on {own.line[own.last]}, which is {_WORDS[own.last_tone]}"
            message = f"{ends}. It should end {_WORDS[own.ending]}."
            if (above.last_tone, below.last_tone) == (LEVEL, OBLIQUE) and own is above:
                message += " The lines may be swapped."
            yield Remark("ending", side, own.last + 1, message, [])
        if _ends_in_three(own):
            three, name = own.line[own.last - 2 : own.last + 1], NAMES[own.last_tone]
            tones = f"three {_WORDS[own.last_tone].split()[0]} tones"
            message = f"The {side} line ends on {tones} (三{name}尾): {three}."
            yield Remark("three_tones", side, own.last - 1, message, [])
    if len(upper) != len(lower):
        message = f"The upper line has {len(upper)} characters, and the lower {len(lower)}."
        yield Remark("length", "lower", min(len(upper), len(lower)) + 1, message, [])
        return
    for at, (first, second) in enumerate(zip(upper, lower, strict=True)):
        if is_punctuation(first) != is_punctuation(second):
            message = f"{second} faces {first}, but punctuation stands in the same places."
            yield Remark("punctuation", "lower", at + 1, message, [])
        if is_punctuation(first) or is_punctuation(second):
            continue
        if message := _wrong_repeat(upper, lower, at):
            yield Remark("repeats", "lower", at + 1, message, [])
        is_stressed = abs(above.wanted[at]) == STRESSED_COST and first != second
        if is_stressed and above.tones[at] == below.tones[at]:
            message = f"{first} and {second} are both {_WORDS[above.tones[at]]}, and should differ."
            yield Remark("tones", "lower", at + 1, message, [])


def _wrong_repeat(upper: str, lower: str, at: int) -> str:
    first, second = upper[at], lower[at]
    if second in upper and not (first == second and second in FUNCTION_WORDS):
        return f"{second} is also in the upper line, at position {upper.index(second) + 1}."
    if lower[earlier := upper.index(first)] != second:
        return (
            f"The upper line repeats {first} from position {earlier + 1}, and the lower does not."
        )
    if upper[earlier := lower.index(second)] != first:
        return (
            f"The lower line repeats {second} from position {earlier + 1}, and the upper does not."
        )
    return ""


def _weakest(runtime: CoupletsRuntime, upper: str, lower: str, faulted: set[int]) -> list[Remark]:
    source, target = runtime.in_model_script(upper, lower)
    encoded = runtime.codec.encode_source(source)
    ids = runtime.codec.encode_target(target, encoded)[0]
    log_probs = runtime.scorer.log_probs(column(encoded.ids), column(ids))[:, 0]
    places = (
        at
        for at, own in enumerate(lower)
        if at + 1 not in faulted and lower.index(own) == at
        if not is_punctuation(own) and own != upper[at] and log_probs[at] < np.log(0.5)
    )
    return [
        Remark("weak", "lower", at + 1, _doubt(runtime, lower[at], target[at], log_probs[at]), [])
        for at in sorted(places, key=log_probs.__getitem__)[:_WEAKEST]
    ]


def _doubt(runtime: CoupletsRuntime, written: str, known: str, log_prob: float) -> str:
    if known not in runtime.codec.target.ids:
        return f"The model does not know {written}."
    return f"The model gives {written} one chance in {np.exp(-float(log_prob)):,.0f} here."


def _with_replacements(
    runtime: CoupletsRuntime, both: Both, remarks: list[Remark], is_foreign: bool
) -> list[Remark]:
    """Search the line again with only that place free, so that what follows it counts too."""
    asked = []
    for remark in remarks:
        given, own = both if remark.line == "lower" else both[::-1]
        at, wanted = remark.position - 1, [*given.wanted]
        tone = {"three_tones": -own.last_tone, "ending": own.ending}.get(remark.kind, wanted[at])
        wanted[at] = float(np.sign(tone)) * ENDING_COST  # So that rarer readings come last.
        kept = {n: c for n, c in enumerate(own.line) if given.line[n] != given.line[at]}
        banned = own.line[at] * (remark.kind != "repeats")
        fixed = marks_of(given.line) | kept
        asked.append(Demands(replace(given, wanted=wanted), fixed, banned, is_foreign))

    def work(batch: list[int]) -> list[Remark]:
        found = runtime.writer.search([asked[n] for n in batch], _BEAM, is_strict=True)
        return [
            _offering(
                remarks[n], asked[n], [runtime.writer.text(asked[n], own.ids) for own in lines]
            )
            for n, lines in zip(batch, found, strict=True)
        ]

    return in_batches(work, [_BEAM] * len(asked), runtime.batch_tokens // 16)


def _offering(remark: Remark, asked: Demands, lines: list[str]) -> Remark:
    given, at = asked.given.line, remark.position - 1
    if is_punctuation(given[at]):
        return replace(remark, replacements=[given[at]] * (remark.kind == "punctuation"))
    places = [str(n + 1) for n, own in enumerate(given) if own == given[at]]
    note = f" A replacement goes at positions {', '.join(places)}." * (len(places) > 1)
    offered = [own[at] for own in lines[:_OFFERED]]
    return replace(remark, message=remark.message + note, replacements=offered)
