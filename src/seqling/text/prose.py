"""Join hard-wrapped lines into paragraphs, and cut paragraphs into sentences."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import regex

# Chinese characters, and the punctuation and full-width forms that go with them.
UNSPACED = regex.compile(r"[\p{Han}\u3000-\u303f\uff00-\uffef]")

TITLES = "mr|mrs|ms|dr|prof|st|mt|jr|sr|vs|etc|cf|capt|col|gen|lt|sgt|rev|mme|mlle|hr|sra|nr|bzw"
CLOSERS = r"""["'”’»)\]」』）]"""
# A full stop, but not after a title or an initial, nor as in "e.g." or "...".
_FULL_STOP = rf"\.(?<!(?:\b(?i:{TITLES})|\b[A-HJ-Z]|\.\p{{L}}|\.)\.)"
# A Western mark ends a sentence only before a space, and not where a quotation closes and a small
# letter follows. A Chinese or Devanagari mark needs no space.
_END = (
    rf"(?:{_FULL_STOP}|[!?؟])(?:{CLOSERS}+(?!\s+\p{{Ll}}))?(?=\s|\Z)"
    rf"|[。！？।॥]{CLOSERS}*(?![。！？]|{CLOSERS})"
)
SENTENCE_END = regex.compile(_END)
# Text with no sentence ends in it is still cut into stretches, between words if it has any.
STRETCH = regex.compile(r"(?s)\S.{0,1500}(?=\s|\Z)|\S{1500}")
ENDS_LINE = regex.compile(rf"(?r)(?:{_END})\Z")
# Finds the last sentence end, by whether the text is hard-wrapped. If it is, a line break ends a
# sentence only before a blank line.
LAST_END = {
    False: regex.compile(rf"(?r){_END}|\n"),
    True: regex.compile(rf"(?r){_END}|\n[ \t\r]*\n"),
}

_SNIFFED_LINES = 5000
_MIN_WRAP_WIDTH = 20


def is_unspaced(token: str) -> bool:
    """Return whether a token starts in a script that is written without spaces."""
    return bool(UNSPACED.match(token))


def wrap_width(lines: Sequence[str]) -> int | None:
    """Return the width at which this prose is hard-wrapped, or None if each line stands alone."""
    sample = [line.rstrip() for line in lines[:_SNIFFED_LINES]]
    # Each line break inside a paragraph, as the line before it and the word after it.
    breaks = [
        (line, next_line.split()[0]) for line, next_line in pairwise(sample) if line and next_line
    ]
    if not breaks:
        return None
    sentence_count = sum(len(SENTENCE_END.findall(line)) for line in sample)
    if sentence_count < len(breaks) / 20:  # A list, or other text without punctuation.
        return None
    lengths = sorted(len(line) for line, _ in breaks)
    width = lengths[len(lengths) * 9 // 10]  # The 90th percentile.
    # A break is a wrap if it comes in mid-sentence, where the next word would near the margin.
    wrap_count = sum(
        len(line) + len(next_word) >= 0.75 * width and not ENDS_LINE.search(line)
        for line, next_word in breaks
    )
    return width if width >= _MIN_WRAP_WIDTH and wrap_count >= len(breaks) / 2 else None


def cut_at(paragraph: str, ends: Iterable[int]) -> Iterator[str]:
    """Yield the sentences that end at these offsets, stripped, with any very long one in parts."""
    for start, stop in pairwise([0, *ends, len(paragraph)]):
        stretches = STRETCH.findall(paragraph, start, stop)
        yield from filter(None, map(str.strip, stretches))


def paragraphs(lines: Sequence[str], width: int | None) -> Iterator[str]:
    """Yield the paragraphs of text that is wrapped at `width`, or each line if it is None."""
    if width is None:
        yield from lines
        return
    parts: list[str] = []
    for line, next_line in pairwise(map(str.strip, [*lines, ""])):
        parts.append(line)
        # A short line before a capital is a heading or a greeting, not a wrapped line.
        if not line or not next_line or (len(line) < width / 2 and next_line[0].isupper()):
            yield "".join(parts)
            parts = []
        elif not (is_unspaced(line[-1]) and is_unspaced(next_line)):
            parts.append(" ")
