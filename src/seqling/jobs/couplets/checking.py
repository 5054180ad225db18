"""Judges a writer's couplet by the rules of form and tone. suggestions.py adds the model's part."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from seqling import limits
from seqling.errors import DataError
from seqling.jobs.couplets import view
from seqling.jobs.couplets.characters import TONE_SYSTEMS, leans_of
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.suggestions import suggest_lower_lines, weakest_places, with_replacements
from seqling.jobs.couplets.text import is_punctuation, may_face_itself, unspaced
from seqling.jobs.couplets.tones import (
    LEVEL,
    OBLIQUE,
    STRESSED_COST,
    THREE_ALIKE_MIN_LENGTH,
    TONE_NAMES,
    CoupletReading,
    Reading,
    read_tones,
)
from seqling.results import Remark, Verdict

_ENGLISH_TONE_NAMES = {LEVEL: "level", OBLIQUE: "oblique"}
_CLOSING_MARKS = "，。；！？,.;!?"


class Judgement(NamedTuple):
    """How a couplet was read, and its faults: a wrong length first, and the rest by position."""

    reading: CoupletReading
    faults: list[Remark]


def check(runtime: CoupletsRuntime, upper: str, lower: str, system: str | None) -> Verdict:
    """Return a couplet's faults and weakest places, each with the model's replacements."""
    upper = _validated_line(upper, "upper")
    lower = _validated_line(lower, "lower")
    if len(upper) != len(lower):  # One of them may be closed, as a sentence is.
        upper, lower = upper.rstrip(_CLOSING_MARKS), lower.rstrip(_CLOSING_MARKS)
    reading, faults = judge(upper, lower, system)

    if len(upper) == len(lower):
        weakest = weakest_places(runtime, upper, lower, {fault.position for fault in faults})
        remarks = with_replacements(runtime, reading, faults + weakest)
        faults, weakest = remarks[: len(faults)], remarks[len(faults) :]
    else:
        length_fault, *other_faults = faults
        lower_lines = suggest_lower_lines(runtime, reading)
        faults = [replace(length_fault, replacements=lower_lines), *other_faults]
        weakest = []
    return view.Verdict(
        upper=upper,
        lower=lower,
        tones=reading.upper.system,
        upper_tones=reading.upper.tone_names,
        lower_tones=reading.lower.tone_names,
        faults=faults,
        weakest=weakest,
        readings=[
            *_rarer_readings(reading.upper, "upper"),
            *_rarer_readings(reading.lower, "lower"),
        ],
    )


def _validated_line(line: str, side: str) -> str:
    """Return a line without its white space. Raise a DataError if it cannot be checked."""
    line = unspaced(line)
    if len(line) > limits.CHECKED_CHARACTERS:
        raise DataError(
            f"The {side} line is past the limit of {limits.CHECKED_CHARACTERS} characters. "
            "Check it in parts.",
            side,
        )
    if not leans_of(line).any():
        raise DataError(f"The {side} line has no Chinese characters. Give both lines.", side)
    return line


def judge(upper: str, lower: str, system: str | None = None) -> Judgement:
    """Read both lines in one system of tones, and find their faults. This needs no model.

    Unless `system` is given, it is the one with the fewest wrong endings, and then fewest faults.
    """
    judgements = []
    for candidate in [system] if system else TONE_SYSTEMS:
        reading = _read_couplet(upper, lower, candidate)
        faults = sorted(
            _faults(reading), key=lambda fault: (fault.kind != "length", fault.position)
        )
        judgements.append(Judgement(reading, faults))
    return min(judgements, key=_severity)


def _severity(judgement: Judgement) -> tuple[int, int]:
    wrong_endings = sum(fault.kind == "ending" for fault in judgement.faults)
    return wrong_endings, len(judgement.faults)


def _read_couplet(upper: str, lower: str, system: str) -> CoupletReading:
    """Read both lines. A character with two readings gives way to a facing one with no choice."""
    is_stressed = [abs(wanted) >= STRESSED_COST for wanted in read_tones(upper, system).wanted]

    def where_stressed(hints: Sequence[float]) -> list[float]:
        return [hint if stressed else 0 for hint, stressed in zip(hints, is_stressed, strict=False)]

    # A lean of 2 or -2 is a character with only one reading.
    opposite_of_lower = [-lean if abs(lean) == 2 else 0 for lean in _leans(lower, system)]
    upper_reading = read_tones(upper, system, OBLIQUE, where_stressed(opposite_of_lower))
    lower_reading = read_tones(lower, system, LEVEL, where_stressed(upper_reading.wanted))
    return CoupletReading(_avoid_three_alike(upper_reading), _avoid_three_alike(lower_reading))


def _leans(line: str, system: str) -> list[int]:
    return leans_of(line)[TONE_SYSTEMS.index(system)].tolist()


def _ends_in_three_alike(reading: Reading) -> bool:
    """Return whether a line ends on three like tones, in a clause too long to allow that."""
    stop = reading.last_index + 1
    tones = reading.tones[max(stop - THREE_ALIKE_MIN_LENGTH, 0) : stop]
    is_long_clause = len(tones) == THREE_ALIKE_MIN_LENGTH and all(tones)  # Punctuation has none.
    return is_long_clause and len(set(tones[-3:])) == 1


def _avoid_three_alike(reading: Reading) -> Reading:
    """If a line ends on three like tones, give the first of them its other reading, if it can."""
    third_from_last = reading.last_index - 2
    # A stressed position must first of all oppose the other line.
    if not _ends_in_three_alike(reading) or _is_stressed(reading, third_from_last):
        return reading
    hints = list(reading.tones)
    hints[third_from_last] = -hints[third_from_last]
    return read_tones(reading.line, reading.system, reading.ending, hints)


def _is_stressed(reading: Reading, index: int) -> bool:
    """Return whether the facing tone should differ here. The line's ending has a separate rule."""
    return abs(reading.wanted[index]) == STRESSED_COST


def _faults(reading: CoupletReading) -> Iterator[Remark]:
    """Yield the faults of each line's ending, and then those of the lines against each other."""
    upper, lower = reading
    seem_swapped = upper.last_tone == LEVEL and lower.last_tone == OBLIQUE
    yield from _ending_faults(upper, "upper", mention_swap=seem_swapped)
    yield from _ending_faults(lower, "lower", mention_swap=False)

    upper_length, lower_length = len(upper.line), len(lower.line)
    if upper_length != lower_length:
        message = f"The upper line has {upper_length} characters, and the lower {lower_length}."
        yield Remark("length", "lower", min(upper_length, lower_length) + 1, message, [])
        return
    for index in range(upper_length):
        yield from _facing_faults(upper, lower, index)


def _ending_faults(reading: Reading, side: str, mention_swap: bool) -> Iterator[Remark]:
    """Yield a fault if a line ends on the wrong tone, and one if it ends on three like tones."""
    last, tone = reading.last_index, reading.last_tone
    if tone == -reading.ending:
        message = (
            f"The {side} line ends on {reading.line[last]}, which is {_tone_label(tone)}. "
            f"It should end {_tone_label(reading.ending)}."
        )
        if mention_swap:
            message += " The lines may be swapped."
        yield Remark("ending", side, last + 1, message, [])
    if _ends_in_three_alike(reading):
        first = last - 2
        message = (
            f"The {side} line ends on three {_ENGLISH_TONE_NAMES[tone]} tones "
            f"(三{TONE_NAMES[tone]}尾): {reading.line[first : last + 1]}."
        )
        yield Remark("three_tones", side, first + 1, message, [])


def _facing_faults(upper: Reading, lower: Reading, index: int) -> Iterator[Remark]:
    """Yield the faults of the two characters that face each other at `index`."""
    above, below = upper.line[index], lower.line[index]
    if is_punctuation(above) != is_punctuation(below):
        message = f"{below} faces {above}, but punctuation stands in the same places."
        yield Remark("punctuation", "lower", index + 1, message, [])
    if is_punctuation(above) or is_punctuation(below):
        return
    if repeat_message := _wrong_repeat(upper.line, lower.line, index):
        yield Remark("repeats", "lower", index + 1, repeat_message, [])
    tone = upper.tones[index]
    if _is_stressed(upper, index) and above != below and tone == lower.tones[index]:
        message = f"{above} and {below} are both {_tone_label(tone)}, and should differ."
        yield Remark("tones", "lower", index + 1, message, [])


def _wrong_repeat(upper: str, lower: str, index: int) -> str | None:
    """Return how the characters at `index` break rule 3 or 4, or None if they do not."""
    above, below = upper[index], lower[index]
    if below in upper and not may_face_itself(below, above):
        return f"{below} is also in the upper line, at position {upper.index(below) + 1}."
    first = upper.index(above)
    if lower[first] != below:
        return f"The upper line repeats {above} from position {first + 1}, and the lower does not."
    first = lower.index(below)
    if upper[first] != above:
        return f"The lower line repeats {below} from position {first + 1}, and the upper does not."
    return None


def _rarer_readings(reading: Reading, side: str) -> Iterator[Remark]:
    """Yield a remark on each character that was given its rarer tone.

    Only the writer knows whether the meaning allows it.
    """
    for index, lean in enumerate(_leans(reading.line, reading.system)):
        tone = reading.tones[index]
        if lean * tone < 0:
            message = (
                f"{reading.line[index]} counts as {_tone_label(tone)} here, "
                f"though it is more often {_tone_label(-tone)}."
            )
            yield Remark("reading", side, index + 1, message, [])


def _tone_label(tone: int) -> str:
    """Return a tone's name in both languages, as in "level (平)"."""
    return f"{_ENGLISH_TONE_NAMES[tone]} ({TONE_NAMES[tone]})"
