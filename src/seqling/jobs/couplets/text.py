"""A couplet's lines <-> characters, and a check of the form that shares nothing with the search."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from seqling.jobs.base.seq2seq.text import References, Seq2SeqText
from seqling.text.units import composed

# Keyboards give either width for the same mark.
FULL_WIDTH = dict(zip(",.;:?!", "，。；：？！", strict=True))
# These may face themselves, where the writer asks for it.
FUNCTION_WORDS = "之乎者也矣焉哉兮而以于於与與其且则則乃所为為爲亦耶欤歟的了着著"
_WIDENING = str.maketrans(FULL_WIDTH)


def unspaced(line: str) -> str:
    return "".join(composed(line).split())


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def marks_of(line: str) -> dict[int, str]:
    return {at: own for at, own in enumerate(line) if is_punctuation(own)}


@dataclass(frozen=True)
class CoupletText(Seq2SeqText):
    corrections: References = field(default_factory=dict, metadata={"since_format": 3})

    @staticmethod
    def normalize(cell: str) -> str:
        return unspaced(cell)

    @staticmethod
    def reason_to_skip(source: str, target: str) -> str | None:
        if len(unspaced(source)) != len(unspaced(target)):
            return "lines of unequal length"
        return None if unspaced(source) else "blank"

    def split_source(self, source: str) -> list[str]:
        return list(unspaced(source).translate(_WIDENING))

    def split_target(self, target: str) -> list[str]:
        return self.split_source(target)

    def join_target(self, symbols: Sequence[str]) -> str:
        return "".join(symbols)


def is_in_form(upper: str, lower: str) -> bool:
    """Rules 1 to 4: length, punctuation, repeats, and no character of the upper line."""
    if [*map(is_punctuation, upper)] != [*map(is_punctuation, lower)]:
        return False
    above, below = ([c for c in line if not is_punctuation(c)] for line in (upper, lower))
    repeats_match = [*map(above.index, above)] == [*map(below.index, below)]
    return repeats_match and not set(above) & set(below)
