"""Where sentences and words end, the same for training, scoring and typing."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import regex

from seqling.jobs.words.privacy.secrets import UNSPACED, secret_spans
from seqling.text import prose
from seqling.text.units import composed

# Longer sentences are cut, which bounds a batch's memory and the work of one keystroke.
LONGEST_SENTENCE = 200
LOOK_BACK = 2000
UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED}]")
UNSPACED_RUN = regex.compile(rf"([{UNSPACED}][{UNSPACED}\p{{M}}]*)")
# Unicode's rules end a sentence here too, and leave such cases to be tailored.
ABBREVIATION = regex.compile(rf"(?r)(?:\b(?i:{prose.TITLES})|\b[A-HJ-Z]|\.\p{{L}})\.\s*\Z")
QUOTED = regex.compile(rf"(?r){prose.CLOSERS}\s+\Z")
ELIDED = regex.compile(
    r"(?i)(?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|da|de|ne|su|que)ll|quest|un)['’]"
    r"(?=[aeiouyhà-ÿœ]|\Z)"
)
EMOJI = regex.compile(r"[\p{Emoji_Presentation}\p{Regional_Indicator}]|.\ufe0f")
# What ends a word in finished text, but not while it is typed: an apostrophe, a lone Korean letter.
GOES_ON = regex.compile(r"['’]|[ㄱ-ㅣ]+")
OPENERS, CLOSERS = "([{“‘¿¡$£#-/", ".,;:!?)]}”’'…%-/।॥،؟۔"
_BLANK_LINE = regex.compile(r"\n[ \t\r]*\n")
IN_NO_WORD = regex.compile(r"[.,:/@\s]")
LAST_WORD = regex.compile(r"(?r)\w[\w'’]*\Z")


@dataclass(frozen=True)
class Typed:
    context: list[str]  # The finished tokens of the sentence being typed.
    partial: str  # The word that the text ends inside, if it does.
    finished: str = ""  # The last word and the one space after it, if the text ends so.


class Bounds(ABC):
    @abstractmethod
    def sentence_ends(self, paragraph: str) -> Iterator[int]: ...

    @abstractmethod
    def last_sentence(self, text: str, is_wrapped: bool) -> str:
        """`is_wrapped` says that one line break does not end it."""

    @abstractmethod
    def tokenize(self, sentence: str) -> list[str]: ...

    @abstractmethod
    def is_unspaced(self, token: str) -> bool:
        """Whether no space is written after this word."""

    def is_elided(self, token: str) -> bool:
        return False

    def sentences(self, paragraphs: Iterable[str]) -> Iterator[str]:
        for paragraph in paragraphs:
            yield from prose.cut_at(paragraph, self.sentence_ends(paragraph))

    def read_typed(self, text: str, is_wrapped: bool) -> Typed:
        # The window moves in jumps, so that one more character leaves its start where it was.
        tail = composed(text[max(len(text) // LOOK_BACK - 1, 0) * LOOK_BACK :])
        tail = self.last_sentence(tail, is_wrapped)
        tokens, partial = self.tokenize(tail), ""
        if len(tokens) > 1 and GOES_ON.fullmatch(tokens[-1]) and is_word(tokens[-2]):
            whole = "".join(tokens[-2:])
            tokens[-2:] = [whole] if tail.endswith(whole) else tokens[-2:]
        last = tokens[-1] if tokens and is_word(tokens[-1]) else ""
        if last and tail.endswith(last) and not self.is_elided(last):
            partial = tokens.pop()
        finished = f"{last} " if last and tail.endswith(f"{last} ") else ""
        return Typed(
            tokens[len(tokens) // LONGEST_SENTENCE * LONGEST_SENTENCE :], partial, finished
        )

    def space_between(self, before: Sequence[str], token: str) -> str:
        """The space, if any, that goes between the tokens of a sentence so far and the next."""
        if (
            not before
            or self.is_elided(before[-1])
            or any(map(self._closes_up, (token, before[-1])))
        ):
            return ""
        in_quotes = before.count('"') % 2 == 1
        if before[-1] in OPENERS or (before[-1] == '"' and in_quotes):
            return ""
        return "" if token in CLOSERS or (token == '"' and in_quotes) else " "

    def _closes_up(self, token: str) -> bool:
        return self.is_unspaced(token) or (prose.is_unspaced(token) and not is_word(token))


@dataclass(frozen=True)
class UnicodeBounds(Bounds):
    """ICU's rules and dictionaries. A secret is one token, so that no part of it is learnt."""

    is_segmented: bool  # Spaces already part the words of scripts that usually have none.

    def sentence_ends(self, paragraph: str) -> Iterator[int]:
        from icu4py.breakers import SentenceBreaker

        plain = list(paragraph)
        for start, stop in secret_spans(paragraph):
            plain[start + 1 : stop] = "x" * (stop - start - 1)
        end = 0
        for sentence in SentenceBreaker("".join(plain), "und"):
            end += len(sentence)
            goes_on = paragraph[end : end + 1].islower() and QUOTED.search(sentence)
            if sentence[-1] in "\r\n" or not (goes_on or ABBREVIATION.search(sentence)):
                yield end

    def last_sentence(self, text: str, is_wrapped: bool) -> str:
        *_, text = _BLANK_LINE.split(text) if is_wrapped else text.split("\n")
        # The word being typed may yet get its capital, so one stands in for it.
        before = text[: word.start()] if (word := LAST_WORD.search(text)) else text
        before = before if not word or not before[-1:].strip() else text
        plain = before.replace("\r", " ").replace("\n", " ")
        probe = " A" if before is text and text[-1:].strip() else "A"
        ends = [end for end in self.sentence_ends(plain + probe) if end < len(plain + probe)]
        return text[max(ends, default=0) :]

    def tokenize(self, sentence: str) -> list[str]:
        tokens, start = [], 0
        for first, stop in secret_spans(sentence):
            tokens += [*self._words(sentence[start:first]), sentence[first:stop]]
            start = stop
        return tokens + self._words(sentence[start:])

    def _words(self, text: str) -> list[str]:
        from icu4py.breakers import WordBreaker

        tokens = []
        for number, part in enumerate(UNSPACED_RUN.split(text) if self.is_segmented else [text]):
            for piece in [part] if number % 2 else WordBreaker(part, "und"):
                if len(piece) > 2 and (elided := ELIDED.match(piece)) and elided.end() < len(piece):
                    tokens += [elided[0], piece[elided.end() :]]
                elif own := piece.strip().strip("\u200b"):
                    tokens.append(own)
        return tokens

    def is_unspaced(self, token: str) -> bool:
        return not self.is_segmented and bool(UNSPACED_CHARACTER.match(token))

    def is_elided(self, token: str) -> bool:
        return bool(ELIDED.fullmatch(token))


def is_segmented(paragraphs: Iterable[str]) -> bool:
    """Whether the runs of scripts without spaces are as short as words, with spaces between."""
    sample = "\n".join(islice(paragraphs, 2000))[:200_000]
    runs = UNSPACED_RUN.findall(sample)
    spaced = len(regex.findall(rf"[{UNSPACED}\p{{M}}] (?=[{UNSPACED}])", sample))
    return spaced > len(runs) / 2 and sum(map(len, runs)) < 7 * len(runs)


def is_word(token: str) -> bool:
    return token[0].isalnum()


def can_be_offered(token: str) -> bool:
    is_plain = is_word(token) and not IN_NO_WORD.search(token)
    return is_plain or bool(EMOJI.match(token))


def starts_sentence(context: Sequence[str]) -> bool:
    return not any(map(is_word, context))


def pieces(tokens: list[str]) -> Iterator[list[str]]:
    return (tokens[at : at + LONGEST_SENTENCE] for at in range(0, len(tokens), LONGEST_SENTENCE))
