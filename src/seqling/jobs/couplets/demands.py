"""What a line and a writer's controls ask of an answer, and the conflicts among them."""

from collections.abc import Mapping
from dataclasses import dataclass

from seqling.errors import DataError
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.text import FUNCTION_WORDS, is_punctuation, marks_of, unspaced
from seqling.jobs.couplets.tones import LEVEL, NAMES, OBLIQUE, Reading, read

_FREE = "?？"


@dataclass(frozen=True)
class Demands:
    given: Reading
    fixed: Mapping[int, str]  # By place, with the punctuation.
    banned: str
    is_foreign: bool  # The writer's script is not the model's.

    @property
    def free(self) -> list[int]:
        """The places where a character is chosen, and not repeated."""
        line = self.given.line
        return [at for at, own in enumerate(line) if at not in self.fixed and line.index(own) == at]


def read_given(line: str, options: CoupletSearch) -> Reading:
    return read(unspaced(line), options.tones, LEVEL if options.upper else OBLIQUE)


def _conflict(given: Reading, cause: str, option: str | None = "pattern") -> DataError:
    side = "upper" if given.ending == LEVEL else "lower"
    return DataError(f"No {side} line can answer {given.line}: {cause}.", option)


def shortage(asked: Demands, options: CoupletSearch, is_for_tones: bool) -> DataError:
    if is_for_tones:
        cause = "--strict-tones leaves too few characters that the model knows. Leave it out"
        return _conflict(asked.given, cause, "strict_tones")
    outside = (
        "the line" + " and --ban" * bool(options.ban) + " and --pattern" * bool(options.pattern)
    )
    return _conflict(
        asked.given,
        f"rule 3 needs {len(asked.free)} different characters, and the model knows too few "
        f"outside {outside}",
        "pattern" if options.pattern else "ban" if options.ban else None,
    )


def fixed_characters(given: Reading, options: CoupletSearch) -> dict[int, str]:
    line, pattern = given.line, unspaced(options.pattern or "").rstrip(_FREE)
    if len(pattern) > len(line):
        cause = f"--pattern has {len(pattern)} characters, and rule 1 allows {len(line)}"
        raise _conflict(given, cause)
    fixed = marks_of(line)
    answers: dict[str, str] = {}
    for position, (above, character) in enumerate(zip(line, pattern, strict=False)):
        if character in _FREE:
            continue
        cause = ""
        if is_punctuation(character) != is_punctuation(above):
            cause = "rule 2 keeps punctuation in the same places, and only ? is free"
        elif is_punctuation(character):
            fixed[position] = character
        elif character in line and not (character == above and character in FUNCTION_WORDS):
            cause = "rule 4 forbids the other line's characters"
        elif answers.setdefault(above, character) != character:
            cause = f"rule 3 needs {answers[above]} repeated there"
        elif [*answers.values()].count(character) > 1:
            cause = "rule 3 allows no repeat there"
        if cause:
            puts = f"--pattern puts {character} at position {position + 1}"
            raise _conflict(given, f"{puts}, but {cause}")
    fixed |= {position: answers[own] for position, own in enumerate(line) if own in answers}
    for position, character in fixed.items():
        needs, wanted = f"position {position + 1} must be {character}", given.wanted[position]
        if character in options.ban and not is_punctuation(character):  # It may part a list.
            raise _conflict(given, f"by --pattern {needs}, but --ban forbids it")
        if options.strict_tones and wanted and character != line[position]:
            tone = LEVEL if wanted > 0 else OBLIQUE
            if read(character, given.system, tone).tones != [tone]:
                there = f"{NAMES[tone]} there, in {given.system} tones"
                raise _conflict(given, f"by --pattern {needs}, but --strict-tones needs {there}")
    return fixed
