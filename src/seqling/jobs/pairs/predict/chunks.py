"""A long input -> pieces that a model can answer whole."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from seqling.results import Output

# The places where a piece may end, best first. Blanks go with the piece before them.
BOUNDS = tuple(map(re.compile, (r"[.!?]\S?\s+|[。！？]", r"[,;:]\s+|[，；：、]", r"\s+")))
NEXT_BOUND = re.compile(r"\s+|[。！？，；：、]|\Z")
NUMBER, SHORT_WORD = re.compile(r"\b\d{1,2}\Z"), re.compile(r"\b\w{1,3}\Z")
LOOK_AHEAD, CONTEXT = 30, 30


def sentences_of(text: str) -> list[str]:
    """A full stop after a number, or before a small letter, more likely ends an abbreviation."""
    from seqling.text import prose

    ends = [0]
    for found in prose.SENTENCE_END.finditer(text):
        rest = text[found.end() :].lstrip()
        is_ordinal = found[0] == "." and NUMBER.search(text[: found.start()])
        is_short = found[0] == "." and SHORT_WORD.search(text[: found.start()])
        if rest and not is_ordinal and not (is_short and not rest[0].isupper()):
            ends.append(len(text) - len(rest))
    return [text[start:stop] for start, stop in pairwise([*ends, len(text)])]


def stretches(text: str, most: int, at_any_cost: bool = False) -> Iterator[str]:
    """Cut at natural bounds into pieces of at most `most` characters, where the text allows."""
    start = 0
    while (left := len(text) - start) > most:
        size = min(most, 2 * left // 3)  # The last piece should not be a scrap.
        found = ([*own.finditer(text, start + size // 3, start + size)] for own in BOUNDS)
        if bounds := next(filter(None, found), None):
            stop = bounds[-1].end()
        elif at_any_cost:
            stop = start + size
        else:
            stop = next(NEXT_BOUND.finditer(text, start + size // 3)).end()
        stop = max(stop, start + 1)
        yield text[start:stop]
        start = stop
    if left:
        yield text[start:]


def in_context(pieces: Sequence[str]) -> list[str]:
    """Each piece with some of its neighbours, or its ends would be edited as a line's ends are."""
    return ["".join(window) for window in _windows(pieces)]


def out_of_context(pieces: Sequence[str], edited: Sequence[str]) -> Iterator[str]:
    """Each piece's own part of the answers to `in_context`, which lack its outer blanks."""
    for window, answer in zip(_windows(pieces), edited, strict=True):
        parts = cut_alike([own for own in window if own], with_margins("".join(window), answer))
        yield list(parts)[bool(window[0])]


def _windows(pieces: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        yield before[-CONTEXT:], piece, after[:CONTEXT]


def with_margins(source: str, answer: str) -> str:
    """Give an answer the blanks that its source has at either end."""
    start, stop = len(source) - len(source.lstrip(" ")), len(source.rstrip(" "))
    return source[:start] + answer + source[max(start, stop) :]


def cut_alike(pieces: Sequence[str], edited: str) -> Iterator[str]:
    """Cut an edited text at the places where its source was cut."""
    start = 0
    for piece, following in pairwise(pieces):
        window = edited[start : start + 2 * (len(piece) + LOOK_AHEAD)]
        size = _edited_length(piece, following[:LOOK_AHEAD], window)
        yield window[:size]
        start += size
    yield edited[start:]


def _edited_length(piece: str, ahead: str, edited: str) -> int:
    """How much of `edited` stands for `piece`, so that what follows stands for `ahead`."""
    from rapidfuzz.distance import Levenshtein

    def changes(size: int) -> tuple[bool, int, int]:
        before, after = edited[:size], edited[size : size + len(ahead)]
        total = Levenshtein.distance(piece, before) + Levenshtein.distance(ahead, after)
        return before[-1:].isspace() != piece[-1].isspace(), total, abs(size - len(piece))

    return min(range(len(piece) // 2, len(edited) + 1), key=changes, default=len(edited))


def alternatives(each: Sequence[Sequence[Output]], count: int) -> list[list[Output]]:
    """An output for each piece: first the best, then choices that differ from it in one piece."""
    best = [outputs[0] for outputs in each]
    swaps = [(n, other) for n, outputs in enumerate(each) for other in outputs[1:]]
    swaps.sort(key=lambda swap: best[swap[0]].confidence - swap[1].confidence)
    return [best, *([*best[:n], own, *best[n + 1 :]] for n, own in swaps[: count - 1])]
