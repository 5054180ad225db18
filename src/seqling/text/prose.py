"""Lines of prose -> sentences."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import regex

UNSPACED = regex.compile(r"[\p{Han}\u3000-\u303f\uff00-\uffef]")

TITLES = "mr|mrs|ms|dr|prof|st|mt|jr|sr|vs|etc|cf|capt|col|gen|lt|sgt|rev|mme|mlle|hr|sra|nr|bzw"
CLOSERS = r"""["'”’»)\]」』）]"""
_FULL_STOP = rf"\.(?<!(?:\b(?i:{TITLES})|\b[A-HJ-Z]|\.\p{{L}}|\.)\.)"
_END = (
    rf"(?:{_FULL_STOP}|[!?؟])(?:{CLOSERS}+(?!\s+\p{{Ll}}))?(?=\s|\Z)"
    rf"|[。！？।॥]{CLOSERS}*(?![。！？]|{CLOSERS})"
)
SENTENCE_END = regex.compile(_END)
# Text with no sentence ends in it is still cut into stretches, between words if it has any.
STRETCH = regex.compile(r"(?s)\S.{0,1500}(?=\s|\Z)|\S{1500}")
ENDS_LINE = regex.compile(rf"(?r)(?:{_END})\Z")
LAST_END = {
    False: regex.compile(rf"(?r){_END}|\n"),
    True: regex.compile(rf"(?r){_END}|\n[ \t\r]*\n"),
}


def is_unspaced(token: str) -> bool:
    """Whether it belongs to a script that is written without spaces."""
    return bool(UNSPACED.match(token))


def wrap_width(lines: Sequence[str]) -> int | None:
    """The width at which this prose is hard-wrapped, or None if each line stands alone."""
    sample = [line.rstrip() for line in lines[:5000]]
    runs = [(line, after.split()[0]) for line, after in pairwise(sample) if line and after]
    if not runs or sum(len(SENTENCE_END.findall(line)) for line in sample) < len(runs) / 20:
        return None
    width = sorted(len(line) for line, _ in runs)[len(runs) * 9 // 10]
    broken = sum(
        len(line) + len(word) >= 0.75 * width and not ENDS_LINE.search(line) for line, word in runs
    )
    return width if width >= 20 and broken >= len(runs) / 2 else None


def cut_at(paragraph: str, ends: Iterable[int]) -> Iterator[str]:
    for start, stop in pairwise([0, *ends, len(paragraph)]):
        yield from filter(None, map(str.strip, STRETCH.findall(paragraph, start, stop)))


def paragraphs(lines: Sequence[str], width: int | None) -> Iterator[str]:
    if width is None:
        yield from lines
        return
    parts: list[str] = []
    for line, after in pairwise(map(str.strip, [*lines, ""])):
        parts.append(line)
        # A short line before a capital is a heading or a greeting, not a wrapped line.
        if not line or not after or (len(line) < width / 2 and after[0].isupper()):
            yield "".join(parts)
            parts = []
        elif not (is_unspaced(line[-1]) and is_unspaced(after)):
            parts.append(" ")
