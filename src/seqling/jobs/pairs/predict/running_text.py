"""Splits a line into words and joins their answers, for a model trained on single words."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.pairs.predict.chunks import combine_outputs
from seqling.results import Answer, Word
from seqling.text.units import BLANKS, composed

if TYPE_CHECKING:
    from regex import Pattern

JOINERS = "'’-‐"
EDGE_PUNCTUATION = '.,;:!?…"“”«»()'  # Belongs to the sentence, even if a training word has it.
RUN = re.compile(r"\S+")  # What stands between two spaces.
_LETTER = r"\p{L}\p{M}\u200c\u200d"
_WORD_SEPARATORS = (" | ", " ‖ ", " ¦ ")
_CACHED_RUNS = 200_000


class Token(NamedTuple):
    """A word of a line, or something that passes through, such as punctuation or a number."""

    text: str
    start: int
    is_word: bool

    @property
    def end(self) -> int:
        """The position after the token's last character."""
        return self.start + len(self.text)


class WordPatterns(NamedTuple):
    """Patterns in which every symbol of the model's training words counts as a letter."""

    word: "Pattern[str]"
    token: "Pattern[str]"  # A word, a number, or any other one character.
    compound: "Pattern[str]"  # Words with hyphens or apostrophes between them.


class RunningText:
    """Splits and joins the lines of one model."""

    def __init__(self, codec: PairCodec) -> None:
        self._codec = codec
        # Answers such as phones have spaces of their own, so words need another separator.
        self._separator = next(
            separator for separator in _WORD_SEPARATORS if separator.strip() not in codec.target.ids
        )
        self._is_word = lru_cache(_CACHED_RUNS)(self._has_known_letter)
        self._split_run = lru_cache(_CACHED_RUNS)(self._split_run_uncached)

    @cached_property
    def patterns(self) -> WordPatterns:
        """The patterns that find words."""
        import regex  # A single word should not wait for this import.

        symbols = {*self._codec.source.symbols, *self._codec.replacements} - {" "}
        non_letters = sorted(symbol for symbol in symbols if not symbol.isalpha())
        letter = f"[{_LETTER}{_escaped(non_letters)}]"
        return WordPatterns(
            word=regex.compile(f"{letter}+"),
            token=regex.compile(rf"{letter}+|\d+(?:[.,:]\d+)*|\X"),
            compound=regex.compile(f"{letter}+(?:[{_escaped(JOINERS)}]{letter}*)+"),
        )

    def _has_known_letter(self, text: str) -> bool:
        known = self._codec.source.ids
        if text[:1].isalpha() and text[0] in known:
            return True
        letters = [letter for letter in unicodedata.normalize("NFD", text) if letter.isalpha()]
        if self._codec.text.copy_unseen:  # Such a model can read any letter.
            return bool(letters)
        return any(
            form in known
            for letter in letters
            for form in (letter, letter.lower(), letter.upper(), letter.casefold()[0])
        )

    def is_one_input(self, line: str) -> bool:
        """Return whether the line is a single word, and so needs no splitting."""
        line = line.strip(BLANKS)
        if not line or "\t" in line:  # The codec refuses a tab, and says why.
            return True
        return self._is_word(line) if line.isalpha() else bool(self.patterns.word.fullmatch(line))

    def tokens(self, line: str, listed: Container[str] = ()) -> list[Token]:
        """Split a line into tokens. A `listed` word stays whole, whatever is in it."""
        split = partial(self._split_run_keeping, listed=listed) if listed else self._split_run
        return [
            Token(text, run.start() + start, is_word)
            for run in RUN.finditer(line)
            for text, start, is_word in split(run[0])
        ]

    def searched_spelling(self, word: str) -> str:
        """Return the word without its capital, if the model would answer both alike."""
        is_caseless = self._codec.ignores_case and not self._codec.text.copy_unseen
        if is_caseless and word[0] not in "Iİ":  # Their lower case depends on the language.
            return word[0].lower() + word[1:]
        return word

    def _split_run_uncached(self, run: str) -> list[Token]:
        tokens = []
        for match in self.patterns.token.finditer(run):
            core = match[0].strip(EDGE_PUNCTUATION)
            if not self._is_word(core):
                tokens.append(Token(match[0], match.start(), False))
                continue
            opening, _, closing = match[0].partition(core)
            word = Token(core, match.start() + len(opening), True)
            if opening:
                tokens.append(Token(opening, match.start(), False))
            tokens.append(word)
            if closing:
                tokens.append(Token(closing, word.end, False))

        def joins_two_words(index: int) -> bool:  # Such a hyphen or apostrophe has no sound.
            is_inner_joiner = tokens[index].text in JOINERS and 0 < index < len(tokens) - 1
            return is_inner_joiner and tokens[index - 1].is_word and tokens[index + 1].is_word

        return [token for index, token in enumerate(tokens) if not joins_two_words(index)]

    def _split_run_keeping(self, run: str, listed: Container[str]) -> list[Token]:
        tokens = self._split_run(run)
        if len(tokens) == 1 and tokens[0].is_word:
            return tokens
        compound = self.patterns.compound.search(run)
        for text in (run, run.strip(EDGE_PUNCTUATION), compound[0] if compound else ""):
            if text and text in listed:
                word = Token(text, run.index(text), True)
                before, after = self._split_run(run[: word.start]), self._split_run(run[word.end :])
                shifted = [token._replace(start=word.end + token.start) for token in after]
                return [*before, word, *shifted]

        def with_apostrophe(token: Token) -> Token:  # An elided word, such as l', is listed so.
            text = run[token.start : token.end + 1]
            is_elided = token.is_word and text[-1] in "'’" and text in listed
            return Token(text, token.start, True) if is_elided else token

        return [with_apostrophe(token) for token in tokens]

    def join_answers(
        self, line: str, tokens: list[Token], word_answers: Mapping[str, Answer], nbest: int
    ) -> Answer:
        """Return the answer to a line, given the answer to each of its words."""
        gaps = self._gaps(line, tokens)

        def join(texts: list[str]) -> str:
            return composed(
                "".join(gap + text for gap, text in zip(gaps, [*texts, ""], strict=True))
            )

        words: list[Word] = []
        word_outputs = []
        unknown: list[str] = []
        for token in tokens:
            if token.is_word:
                word_answer = word_answers[token.text]
                words.append(_answered_word(token, word_answer))
                word_outputs.append(word_answer.outputs)
                unknown += word_answer.unknown
            else:
                words.append(Word(token.text, token.start, token.end, None, 0.0, False))
                unknown += token.text
        answer = Answer.from_outputs(line, combine_outputs(word_outputs, nbest, join), unknown)
        answer.words = words
        return answer

    def _gaps(self, line: str, tokens: list[Token]) -> list[str]:
        """Return the text that stands before, between and after the words' answers."""
        if self._codec.text.target_unit == "characters":  # The answer keeps the line's layout.
            words = [token for token in tokens if token.is_word]
            starts = [0, *(word.end for word in words)]
            stops = [*(word.start for word in words), len(line)]
            return [line[start:stop] for start, stop in zip(starts, stops, strict=True)]
        template = ("\t" if token.is_word else f"<{token.text}>" for token in tokens)
        return self._separator.join(template).split("\t")

    def word_pairs(self, line: str, target: str) -> Sequence[tuple[str, str]] | None:
        """Pair each word with its part of `target`. Return None if that is not laid out so."""
        tokens = self.tokens(line)
        gaps = self._gaps(line, tokens)
        if not (target.startswith(gaps[0]) and target.endswith(gaps[-1])):
            return None
        words = [token.text for token in tokens if token.is_word]
        if not words:
            return []
        answers, rest = [], target.removeprefix(gaps[0])
        for gap in gaps[1:-1]:
            answer, separator, rest = rest.partition(gap or "\t")
            if not separator:
                return None
            answers.append(answer)
        answers.append(rest.removesuffix(gaps[-1]))
        return list(zip(words, answers, strict=True))


def as_single_word(answer: Answer) -> Answer:
    """Fill in the `words` of an answer whose input was one word, and return the answer."""
    if answer.outputs:
        word = answer.input.strip(BLANKS)
        answer.words = [_answered_word(Token(word, answer.input.index(word), True), answer)]
    return answer


def _answered_word(token: Token, answer: Answer) -> Word:
    best = answer.outputs[0]
    return Word(token.text, token.start, token.end, best.text, best.confidence, best.from_lexicon)


def _escaped(characters: Iterable[str]) -> str:
    """Escape characters for a character class, in a way that JavaScript accepts too."""
    return "".join(f"\\{mark}" if mark in "\\]^-[" else mark for mark in characters)
