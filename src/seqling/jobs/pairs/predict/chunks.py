"""Splits a long input into chunks that a model can answer whole, and joins their answers."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from seqling.jobs.pairs.text import PairText
from seqling.results import Output
from seqling.text import units

# Where a chunk may end, best first: after a sentence, a clause or a word. It takes the spaces too.
BOUNDARIES = tuple(map(re.compile, (r"[.!?]\S?\s+|[。！？]", r"[,;:]\s+|[，；：、]", r"\s+")))
NEXT_BOUNDARY = re.compile(r"\s+|[。！？，；：、]|\Z")
FINAL_NUMBER = re.compile(r"\b\d{1,2}\Z")
FINAL_SHORT_WORD = re.compile(r"\b\w{1,3}\Z")
EDITED_CHUNK = 200  # The most characters in a chunk, for a model that only edits.
CONTEXT = 30  # Such a chunk is searched with this many characters of each neighbour.
LOOK_AHEAD = 30  # The characters of the next chunk that help to find where an edited chunk ends.


class Chunker:
    """Splits and joins the inputs of one model."""

    def __init__(self, text: PairText, longest_source: int, is_transducer: bool) -> None:
        self._text = text
        self._longest_source = longest_source
        self._is_transducer = is_transducer

    def split(self, source: str) -> list[str]:
        """Return the source's chunks, which add up to it. Most sources are one chunk."""
        text = self._text
        if text.edits_only:
            if len(source) <= EDITED_CHUNK:
                return [source]
            return list(split_at_boundaries(source, EDITED_CHUNK, splits_words=True))
        # A transducer reads any length, and neither tagged inputs nor single words can be split.
        if self._is_transducer or len(text.source_units) > 1 or source.isalpha():
            return [source]
        sentences = [source] if text.joins_sentences else split_sentences(source)
        return [chunk for sentence in sentences for chunk in self._split_if_long(sentence)]

    def _split_if_long(self, sentence: str) -> Iterable[str]:
        tokens = len(self._text.split_source(sentence))
        if tokens <= self._longest_source:
            return [sentence]
        # Training had few sources that were nearly as long as its longest, so aim at half of that.
        max_characters = len(sentence) * self._longest_source // (2 * tokens)
        return split_at_boundaries(sentence, max(max_characters, 1))

    def texts_to_search(self, chunks: Sequence[str]) -> list[str]:
        """Return the input to search for each chunk."""
        if self._text.edits_only:
            # Without its neighbours, a chunk's ends would be edited as the ends of a line are.
            chunks = ["".join(window) for window in _with_context(chunks)]
        return [chunk.strip(" ") for chunk in chunks]

    def join(self, chunks: Sequence[str], answers: Sequence[str]) -> str:
        """Join the answers to `texts_to_search` into the answer to the whole source."""
        if self._text.edits_only:
            return units.composed("".join(_without_context(chunks, answers)))
        if self._text.target_unit != "characters":
            return units.join(filter(None, answers), self._text.target_unit)
        from seqling.text import prose

        parts = []
        for chunk, answer in zip(chunks, answers, strict=True):
            parts.append(answer)
            if chunk.endswith(" ") and not prose.is_unspaced(answer[-1:]):
                parts.append(" ")
        return units.composed("".join(parts))


def split_sentences(text: str) -> list[str]:
    """Split text into sentences, each with the spaces that follow it."""
    from seqling.text import prose

    starts = [0]
    for end in prose.SENTENCE_END.finditer(text):
        before, rest = text[: end.start()], text[end.end() :].lstrip()
        if not rest:
            continue
        is_ordinal = end[0] == "." and FINAL_NUMBER.search(before)
        is_abbreviation = (
            end[0] == "." and FINAL_SHORT_WORD.search(before) and not rest[0].isupper()
        )
        if not (is_ordinal or is_abbreviation):
            starts.append(len(text) - len(rest))
    return [text[start:stop] for start, stop in pairwise([*starts, len(text)])]


def split_at_boundaries(
    text: str, max_characters: int, splits_words: bool = False
) -> Iterator[str]:
    """Yield chunks of at most `max_characters`, each ending at the best boundary within reach.

    Where there is no boundary, the chunk is cut anyway if `splits_words`, and otherwise runs on.
    """
    start = 0
    while (remaining := len(text) - start) > max_characters:
        size = min(max_characters, 2 * remaining // 3)  # The last chunk should not be a scrap.
        earliest, latest = start + size // 3, start + size
        for pattern in BOUNDARIES:
            if boundaries := list(pattern.finditer(text, earliest, latest)):
                stop = boundaries[-1].end()
                break
        else:
            stop = latest if splits_words else next(NEXT_BOUNDARY.finditer(text, earliest)).end()
        stop = max(stop, start + 1)
        yield text[start:stop]
        start = stop
    if remaining:
        yield text[start:]


def _with_context(chunks: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    for before, chunk, after in zip(["", *chunks], chunks, [*chunks[1:], ""], strict=False):
        yield before[-CONTEXT:], chunk, after[:CONTEXT]


def _without_context(chunks: Sequence[str], answers: Sequence[str]) -> Iterator[str]:
    """Yield the part of each answer that stands for its chunk, and not for the context."""
    for (before, chunk, after), answer in zip(_with_context(chunks), answers, strict=True):
        edited = restore_outer_spaces(before + chunk + after, answer)
        parts = list(split_edited_text([part for part in (before, chunk, after) if part], edited))
        yield parts[1] if before else parts[0]


def restore_outer_spaces(source: str, answer: str) -> str:
    """Return the answer with the spaces that its source has at either end."""
    start = len(source) - len(source.lstrip(" "))
    stop = len(source.rstrip(" "))
    return source[:start] + answer + source[max(start, stop) :]


def split_edited_text(chunks: Sequence[str], edited: str) -> Iterator[str]:
    """Split an edited text at the places where its source was split into `chunks`."""
    start = 0
    for chunk, next_chunk in pairwise(chunks):
        window = edited[start : start + 2 * (len(chunk) + LOOK_AHEAD)]
        length = _edited_length(chunk, next_chunk[:LOOK_AHEAD], window)
        yield window[:length]
        start += length
    yield edited[start:]


def _edited_length(chunk: str, following: str, edited: str) -> int:
    """Return how much of `edited` stands for `chunk`, so that the rest begins with `following`."""
    from rapidfuzz.distance import Levenshtein

    def mismatch(length: int) -> tuple[bool, int, int]:
        head, tail = edited[:length], edited[length : length + len(following)]
        ends_differently = head[-1:].isspace() != chunk[-1].isspace()
        edits = Levenshtein.distance(chunk, head) + Levenshtein.distance(following, tail)
        return ends_differently, edits, abs(length - len(chunk))

    return min(range(len(chunk) // 2, len(edited) + 1), key=mismatch, default=len(edited))


def combine_outputs(
    part_outputs: Sequence[Sequence[Output]], nbest: int, join: Callable[[list[str]], str]
) -> list[Output]:
    """Return the best outputs for a whole input, given those for each of its words or chunks.

    The first takes every part's best output. Each of the others differs from it in one part.
    """
    best = [outputs[0] for outputs in part_outputs]
    swaps = [(part, other) for part, outputs in enumerate(part_outputs) for other in outputs[1:]]

    def confidence_lost(swap: tuple[int, Output]) -> float:
        part, other = swap
        return best[part].confidence - other.confidence

    choices = [best]
    for part, other in sorted(swaps, key=confidence_lost)[: nbest - 1]:
        choices.append([*best[:part], other, *best[part + 1 :]])
    return [
        Output(
            join([output.text for output in choice]),
            log_prob=sum(output.log_prob for output in choice),
            truncated=any(output.truncated for output in choice),
            from_lexicon=bool(choice) and all(output.from_lexicon for output in choice),
            confidence=math.prod(output.confidence for output in choice),
            too_long=any(output.too_long for output in choice),
        )
        for choice in choices
    ]
