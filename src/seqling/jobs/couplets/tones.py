"""Level and oblique tones, by modern Mandarin readings, and where a couplet stresses them."""

from functools import cache
from typing import Any

from pypinyin import Style, pinyin

from seqling.jobs.couplets.text import is_punctuation

LEVEL, OBLIQUE = "平", "仄"
_CLASSES = {"1": LEVEL, "2": LEVEL, "3": OBLIQUE, "4": OBLIQUE}


def _read(text: str, *, every_reading: bool) -> list[list[str]]:
    """Each character's tone classes. A neutral tone, or no reading at all, gives ""."""
    no_readings: Any = list  # Whatever has no reading comes back a character at a time.
    found = pinyin(text, Style.TONE3, every_reading, errors=no_readings)
    return [[_CLASSES.get(r[1:][-1:], "") for r in readings] for readings in found]


@cache
def tones_of(character: str) -> tuple[str, ...]:
    """The class of each of a character's readings, the usual one first."""
    return tuple(_read(character, every_reading=True)[0])


def tones_in(line: str) -> list[str]:
    """Each character's class as this line reads it. A neutral tone gives way to a full one."""
    return [
        readings[0] or next(filter(None, tones_of(character)), "")
        for character, readings in zip(line, _read(line, every_reading=False), strict=True)
    ]


def last_tone(line: str) -> str:
    pairs = zip(line, tones_in(line), strict=True)
    return next((tone for c, tone in reversed([*pairs]) if not is_punctuation(c)), "")


def wanted_tones(upper: str) -> dict[int, str]:
    """What the lower line should have at each stressed position.

    Those are the second, fourth, sixth... and last characters of each clause. It opposes the upper
    line there, and always ends on a level tone.
    """
    wanted, place, last = {}, 0, None
    for position, (character, tone) in enumerate(zip(upper, tones_in(upper), strict=True)):
        if is_punctuation(character):
            place = 0
            continue
        place, last = place + 1, position
        ends_clause = position + 1 == len(upper) or is_punctuation(upper[position + 1])
        if tone and (place % 2 == 0 or ends_clause):
            wanted[position] = OBLIQUE if tone == LEVEL else LEVEL
    return wanted if last is None else wanted | {last: LEVEL}
