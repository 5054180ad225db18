"""Splits a couplet's lines into characters, and checks their form independently of the search."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from seqling.jobs.base.seq2seq.text import References, Seq2SeqText
from seqling.text.units import composed

# Keyboards give either width for the same mark.
FULL_WIDTH = dict(zip(",.;:?!", "，。；：？！", strict=True))
# These may face themselves, where the writer asks for it.
FUNCTION_WORDS = "之乎者也矣焉哉兮而以于於与與其且则則乃所为為爲亦耶欤歟的了着著"
_TO_FULL_WIDTH = str.maketrans(FULL_WIDTH)


def unspaced(line: str) -> str:
    """Return a line in Unicode's composed form, without any white space."""
    return "".join(composed(line).split())


def is_punctuation(character: str) -> bool:
    """Return whether a character is punctuation or a symbol."""
    return unicodedata.category(character)[0] in "PS"


def punctuation_of(line: str) -> dict[int, str]:
    """Return a line's punctuation marks, by index."""
    return {index: character for index, character in enumerate(line) if is_punctuation(character)}


def may_face_itself(character: str, opposite: str) -> bool:
    """Return whether this is the exception to rule 4: a function word that faces itself."""
    return character == opposite and character in FUNCTION_WORDS


@dataclass(frozen=True)
class CoupletText(Seq2SeqText):
    """The text settings of a couplets model, whose tokens are always characters."""

    corrections: References = field(default_factory=dict, metadata={"since_format": 3})

    @staticmethod
    def normalize(cell: str) -> str:
        """Return a line without its white space."""
        return unspaced(cell)

    @staticmethod
    def reason_to_skip(source: str, target: str) -> str | None:
        """Return why these lines are not a couplet to learn from, or None if they are."""
        if len(unspaced(source)) != len(unspaced(target)):
            return "lines of unequal length"
        return None if unspaced(source) else "blank"

    def split_source(self, source: str) -> list[str]:
        """Split a line into characters, with its punctuation in full width."""
        return list(unspaced(source).translate(_TO_FULL_WIDTH))

    def split_target(self, target: str) -> list[str]:
        """Split a lower line in the same way as an upper one."""
        return self.split_source(target)

    def join_target(self, symbols: Sequence[str]) -> str:
        """Join characters into a line."""
        return "".join(symbols)


def is_in_form(upper: str, lower: str) -> bool:
    """Return whether a couplet obeys rules 1 to 4: length, punctuation, repeats and no sharing."""
    if [*map(is_punctuation, upper)] != [*map(is_punctuation, lower)]:
        return False
    above = [character for character in upper if not is_punctuation(character)]
    below = [character for character in lower if not is_punctuation(character)]
    return _first_occurrences(above) == _first_occurrences(below) and set(above).isdisjoint(below)


def _first_occurrences(characters: list[str]) -> list[int]:
    return [characters.index(character) for character in characters]
