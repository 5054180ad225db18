"""Describes a lemma as an edit of its word's start and an edit of its end.

A few hundred of each cover a language, and they combine freely, as prefixes and suffixes do. What
an edit cuts is written in lower case, and matches any case.
"""

from typing import NamedTuple

_MAX_CUT_START = 8
_MAX_SHIFT = 4  # The letters that word and lemma may each have between their prefix and their stem.
_MIN_STEM = 3


class StartEdit(NamedTuple):
    """What happens to the start of a word, and to the case of the letters that stay."""

    cut: str
    added: str
    case: str  # "lower", "keep" or "title".


class EndEdit(NamedTuple):
    """What happens to the end of a word."""

    cut: str
    added: str


NO_EDITS = StartEdit("", "", "keep"), EndEdit("", "")


def edits_between(word: str, lemma: str) -> tuple[StartEdit, EndEdit]:
    """Return the edits that turn a word into its lemma, and leave their common stem alone."""
    lower_word = _lower(word)
    cut, added, length = _common_stem(lower_word, _lower(lemma))
    end = EndEdit(lower_word[cut + length :], lemma[added + length :])
    for case in ("lower", "keep", "title"):
        start = StartEdit(lower_word[:cut], lemma[:added], case)
        if edited(word, start, end) == lemma:
            return start, end
    return StartEdit("", "", "lower"), EndEdit(lower_word, lemma)


def _common_stem(word: str, lemma: str) -> tuple[int, int, int]:
    """Return where the stem starts in the word and in the lemma, and its length.

    It is their common start, unless they agree again soon after it, as `aangebring` and
    `aanbring` do.
    """
    from rapidfuzz.distance import Prefix  # Answering does not need it.

    shared = Prefix.similarity(word, lemma)
    later_stems = [
        (cut, added, Prefix.similarity(word[cut:], lemma[added:]))
        for cut in range(shared, min(shared + _MAX_SHIFT, _MAX_CUT_START, len(word) - 1) + 1)
        for added in range(shared, min(shared + _MAX_SHIFT + 1, len(lemma)))
        if word[cut] == lemma[added]
    ]
    cut, added, length = max(later_stems, key=lambda stem: stem[2], default=(0, 0, 0))
    min_length = _MIN_STEM - 1 if 0 < shared <= _MIN_STEM else _MIN_STEM
    return (cut, added, length) if length >= min_length else (0, 0, shared)


def edited(word: str, start: StartEdit, end: EndEdit) -> str:
    """Return the lemma, or "" if the word lacks what is to be cut."""
    lower = _lower(word)
    first, stop = len(start.cut), len(word) - len(end.cut)
    if first > stop or not (lower.startswith(start.cut) and lower.endswith(end.cut)):
        return ""
    stem = word[first:stop] if start.case == "keep" else lower[first:stop]
    if start.case == "title":
        stem = stem[:1].upper() + stem[1:]
    return start.added + stem + end.added


def _lower(word: str) -> str:
    """Return a word in lower case with its length unchanged, which İ alone would change."""
    return word.replace("İ", "i").lower()
