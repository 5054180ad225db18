"""Cuts a run of words into the pieces that the network reads, each about a sentence."""

from collections.abc import Sequence

import regex

MAX_WORDS = 200
SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}+\Z")
CLOSER = regex.compile(r"[\p{Sentence_Terminal}\p{Pe}\p{Pf}\"']+\Z")
GOES_ON = regex.compile(r"[\p{Ll},;:]")


def piece_lengths(words: Sequence[str], ends: Sequence[int] | None = None) -> list[int]:
    """Return the length of each sentence among these words, with any very long one in parts.

    A caller that has found the indices of the words that match SENTENCE_END can give them.
    """
    if ends is None:
        ends = [index for index, word in enumerate(words) if SENTENCE_END.match(word)]
    stops = []
    stop = 0
    for index in ends:
        if index >= stop:
            stop = index + 1
            while stop < len(words) and CLOSER.match(words[stop]):
                stop += 1
            if stop < len(words) and not GOES_ON.match(words[stop]):
                stops.append(stop)
    lengths = []
    for start, stop in zip([0, *stops], [*stops, len(words)], strict=True):
        whole_parts, rest = divmod(stop - start, MAX_WORDS)
        lengths += [MAX_WORDS] * whole_parts + ([rest] if rest else [])
    return lengths


def given_lengths(words: Sequence[str]) -> list[int]:
    """Do as `piece_lengths` for what was given as one sentence, which is cut only if very long."""
    return [len(words)] if 0 < len(words) <= MAX_WORDS else piece_lengths(words)
