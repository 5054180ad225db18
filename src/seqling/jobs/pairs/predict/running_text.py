"""Lines of text, for a model that was trained on single words."""

import math
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.pairs.predict.chunks import alternatives
from seqling.results import Answer, Output, Word
from seqling.text.units import BLANKS, composed

if TYPE_CHECKING:
    from regex import Pattern

_LETTER = r"\p{L}\p{M}\u200c\u200d"
JOINERS = "'’-‐"
# These belong to the sentence, even if some training word has one.
AT_THE_EDGE = '.,;:!?…"“”«»()'
CHUNK = re.compile(r"\S+")
_CACHED_CHUNKS = 200_000


class Token(NamedTuple):
    text: str
    start: int
    is_word: bool  # Otherwise it passes through.


class _Patterns(NamedTuple):
    word: "Pattern[str]"
    token: "Pattern[str]"
    compound: "Pattern[str]"


def _escaped(characters: Iterable[str]) -> str:
    """For a character class, in Python and in JavaScript alike."""
    return "".join(f"\\{own}" if own in "\\]^-[" else own for own in characters)


class RunningText:
    def __init__(self, codec: PairCodec) -> None:
        self._codec = codec
        marks = {*codec.source.symbols, *codec.replacements} - {" "}
        self.inside = _LETTER + _escaped(sorted(own for own in marks if not own.isalpha()))
        self._spells = codec.text.target_unit == "characters"
        self._bound = next(own for own in (" | ", " ‖ ", " ¦ ") if own[1] not in codec.target.ids)
        self._is_word = lru_cache(_CACHED_CHUNKS)(self._has_a_known_letter)
        self._plain = lru_cache(_CACHED_CHUNKS)(self._plain_tokens)

    @cached_property
    def patterns(self) -> "_Patterns":
        import regex  # A plain word should not wait for it.

        letter = f"[{self.inside}]"
        token, compound = (
            rf"{letter}+|\d+(?:[.,:]\d+)*|\X",
            f"{letter}+(?:[{_escaped(JOINERS)}]{letter}*)+",
        )
        return _Patterns(*map(regex.compile, (f"{letter}+", token, compound)))

    def _has_a_known_letter(self, text: str) -> bool:
        if text[:1].isalpha() and text[0] in self._codec.source.ids:
            return True
        letters = [own for own in unicodedata.normalize("NFD", text) if own.isalpha()]
        source, codec = self._codec.source, self._codec
        spellings = (own for c in letters for own in (c, c.lower(), c.upper(), c.casefold()[0]))
        return (
            bool(letters) if codec.text.copy_unseen else any(own in source.ids for own in spellings)
        )

    def is_one_input(self, line: str) -> bool:
        """Whether it is like a training source, or has a tab, which only a wrong input has."""
        line = line.strip(BLANKS)
        if not line or "\t" in line:
            return True
        return self._is_word(line) if line.isalpha() else bool(self.patterns.word.fullmatch(line))

    def tokens(self, line: str, listed: Container[str] = ()) -> list[Token]:
        """A `listed` word stays whole, whatever is in it."""
        split = partial(self._listed_tokens, listed=listed) if listed else self._plain
        return [
            Token(text, chunk.start() + start, is_word)
            for chunk in CHUNK.finditer(line)
            for text, start, is_word in split(chunk[0])
        ]

    def as_searched(self, word: str) -> str:
        """A sentence's first word need not be searched again for its capital."""
        is_same = self._codec.ignores_case and not self._codec.text.copy_unseen
        return word[0].lower() + word[1:] if is_same and word[0] not in "Iİ" else word

    def _plain_tokens(self, chunk: str) -> list[Token]:
        found = []
        for match in self.patterns.token.finditer(chunk):
            word = match[0].strip(AT_THE_EDGE)
            if not self._is_word(word):
                found.append(Token(match[0], match.start(), False))
                continue
            before, _, after = match[0].partition(word)
            start = match.start() + len(before)
            parts = (
                (before, match.start(), False),
                (word, start, True),
                (after, start + len(word), False),
            )
            found += [Token(*own) for own in parts if own[0]]
        # A hyphen or an apostrophe that only parts two words has no sound.
        return [
            own
            for n, own in enumerate(found)
            if not (own.text in JOINERS and 0 < n < len(found) - 1)
            or not (found[n - 1].is_word and found[n + 1].is_word)
        ]

    def _listed_tokens(self, chunk: str, listed: Container[str]) -> list[Token]:
        plain = self._plain(chunk)
        if len(plain) == 1 and plain[0].is_word:
            return plain
        compound = self.patterns.compound.search(chunk)
        for whole in (chunk, chunk.strip(AT_THE_EDGE), compound[0] if compound else ""):
            if whole and whole in listed:
                start = chunk.index(whole)
                after = self._plain(chunk[(end := start + len(whole)) :])
                later = [own._replace(start=own.start + end) for own in after]
                return [*self._plain(chunk[:start]), Token(whole, start, True), *later]
        # An elided word is listed with its apostrophe.
        longer = [chunk[own.start : own.start + len(own.text) + 1] for own in plain]
        return [
            Token(text, own.start, True)
            if text[-1] in "'’" and own.is_word and text in listed
            else own
            for own, text in zip(plain, longer, strict=True)
        ]

    def answer(
        self, line: str, tokens: list[Token], of: Callable[[str], Answer], nbest: int
    ) -> Answer:
        answers = [of(own.text) if own.is_word else None for own in tokens]
        each = [own.outputs for own in answers if own is not None]
        outputs = [
            Output(
                self._joined(line, tokens, (own.text for own in parts)),
                sum(own.log_prob for own in parts),
                any(own.truncated for own in parts),
                bool(parts) and all(own.from_lexicon for own in parts),
                math.prod(own.confidence for own in parts),
                any(own.too_long for own in parts),
            )
            for parts in alternatives(each, nbest)
        ]
        unknown = [
            symbol
            for token, own in zip(tokens, answers, strict=True)
            for symbol in (token.text if own is None else own.unknown)
        ]
        found = Answer.to(line, outputs, unknown)
        found.words = [*map(word_of, tokens, answers)]
        return found

    def _gaps(self, line: str, tokens: list[Token]) -> list[str]:
        """What an answer has before, between and after its words' own."""
        words = [own for own in tokens if own.is_word]
        if self._spells:
            ends = [0, *(own.start + len(own.text) for own in words)]
            starts = [*(own.start for own in words), len(line)]
            return [line[end:start] for end, start in zip(ends, starts, strict=True)]
        marked = ("\t" if own.is_word else f"<{own.text}>" for own in tokens)
        return self._bound.join(marked).split("\t")

    def _joined(self, line: str, tokens: list[Token], answers: Iterator[str]) -> str:
        return composed("".join(gap + next(answers, "") for gap in self._gaps(line, tokens)))

    def word_pairs(self, line: str, target: str) -> Sequence[tuple[str, str]] | None:
        """Each word with its part of `target`, if that is laid out as an answer is."""
        tokens = self.tokens(line)
        first, *gaps = self._gaps(line, tokens)
        if not target.startswith(first) or not target.endswith(gaps[-1] if gaps else first):
            return None
        parts, rest = [], target[len(first) :]
        for gap in gaps[:-1]:
            part, found, rest = rest.partition(gap or "\t")
            if not found:
                return None
            parts.append(part)
        parts += [rest.removesuffix(gap) for gap in gaps[-1:]]
        return list(zip((own.text for own in tokens if own.is_word), parts, strict=True))


def word_of(token: Token, answer: Answer | None) -> Word:
    end = token.start + len(token.text)
    if answer is None:
        return Word(token.text, token.start, end, None, 0.0, False)
    best = answer.outputs[0]
    return Word(token.text, token.start, end, best.text, best.confidence, best.from_lexicon)
