"""Works out which characters an answer must have, and reports options that cannot all be met."""

from collections.abc import Mapping
from dataclasses import dataclass

from seqling.errors import DataError
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.text import is_punctuation, may_face_itself, punctuation_of, unspaced
from seqling.jobs.couplets.tones import LEVEL, OBLIQUE, TONE_NAMES, Reading, read_tones

_WILDCARDS = "?？"  # In --pattern, these leave a position to the model.


@dataclass(frozen=True)
class Constraints:
    """What an answer must meet."""

    reading: Reading  # Of the line to be answered.
    fixed: Mapping[int, str]  # The characters that it must have, by index, punctuation included.
    banned: str
    is_foreign: bool  # Whether the writer's script is not the model's.

    @property
    def free_positions(self) -> list[int]:
        """The indices whose character is chosen: neither fixed nor a repeat."""
        line = self.reading.line
        return [
            index
            for index, character in enumerate(line)
            if index not in self.fixed and line.index(character) == index
        ]


def read_input(line: str, options: CoupletSearch) -> Reading:
    """Read the tones of the line that is to be answered."""
    # With --upper the input is a lower line, which ends on a level tone.
    return read_tones(unspaced(line), options.tones, LEVEL if options.upper else OBLIQUE)


def fixed_characters(reading: Reading, options: CoupletSearch) -> dict[int, str]:
    """Return the characters that the answer must have, by index.

    Raise a DataError if --pattern conflicts with a rule of the form, --ban or --strict-tones.
    """
    fixed = _apply_pattern(reading, unspaced(options.pattern or "").rstrip(_WILDCARDS))
    for index, character in fixed.items():
        requirement = f"by --pattern position {index + 1} must be {character}"
        # Punctuation in --ban may only part the items of a list.
        if character in options.ban and not is_punctuation(character):
            raise _conflict_error(reading, f"{requirement}, but --ban forbids it")
        wanted = reading.wanted[index]
        if options.strict_tones and wanted and character != reading.line[index]:
            tone = LEVEL if wanted > 0 else OBLIQUE
            if read_tones(character, reading.system, tone).tones != [tone]:
                raise _conflict_error(
                    reading,
                    f"{requirement}, but --strict-tones needs {TONE_NAMES[tone]} there, "
                    f"in {reading.system} tones",
                )
    return fixed


def _apply_pattern(reading: Reading, pattern: str) -> dict[int, str]:
    """Return the line's punctuation, and the pattern's characters with their repeats, by index."""
    line = reading.line
    if len(pattern) > len(line):
        cause = f"--pattern has {len(pattern)} characters, and rule 1 allows {len(line)}"
        raise _conflict_error(reading, cause)
    fixed = punctuation_of(line)
    partners: dict[str, str] = {}  # What faces each of the line's characters so far.
    for index, (opposite, character) in enumerate(zip(line, pattern, strict=False)):
        if character in _WILDCARDS:
            continue
        if reason := _broken_rule(character, opposite, line, partners):
            cause = f"--pattern puts {character} at position {index + 1}, but {reason}"
            raise _conflict_error(reading, cause)
        if is_punctuation(character):
            fixed[index] = character
        else:
            partners[opposite] = character
    for index, opposite in enumerate(line):
        if opposite in partners:
            fixed[index] = partners[opposite]
    return fixed


def _broken_rule(character: str, opposite: str, line: str, partners: dict[str, str]) -> str | None:
    """Return why `character` cannot face `opposite`, which is in `line`, or None if it can."""
    if is_punctuation(character) != is_punctuation(opposite):
        return "rule 2 keeps punctuation in the same places, and only ? is free"
    if is_punctuation(character):
        return None
    if character in line and not may_face_itself(character, opposite):
        return "rule 4 forbids the other line's characters"
    if opposite in partners:
        partner = partners[opposite]
        return None if partner == character else f"rule 3 needs {partner} repeated there"
    return "rule 3 allows no repeat there" if character in partners.values() else None


def no_answer_error(
    constraints: Constraints, options: CoupletSearch, tones_are_to_blame: bool
) -> DataError:
    """Return the error for a search that ran out of characters that the model knows."""
    if tones_are_to_blame:
        cause = "--strict-tones leaves too few characters that the model knows. Leave it out"
        return _conflict_error(constraints.reading, cause, "strict_tones")
    excluded = "the line"
    option_to_blame = None
    if options.ban:
        excluded += " and --ban"
        option_to_blame = "ban"
    if options.pattern:
        excluded += " and --pattern"
        option_to_blame = "pattern"
    cause = (
        f"rule 3 needs {len(constraints.free_positions)} different characters, "
        f"and the model knows too few outside {excluded}"
    )
    return _conflict_error(constraints.reading, cause, option_to_blame)


def _conflict_error(reading: Reading, cause: str, option: str | None = "pattern") -> DataError:
    side = "upper" if reading.ending == LEVEL else "lower"
    return DataError(f"No {side} line can answer {reading.line}: {cause}.", option)
