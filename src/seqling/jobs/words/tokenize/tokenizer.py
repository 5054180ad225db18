"""Splits text into sentences and words, in the same way for training, scoring and typing."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import regex

from seqling.jobs.words.privacy.secrets import UNSPACED_SCRIPTS, secret_spans
from seqling.text import prose
from seqling.text.units import composed

# Longer sentences are cut, which bounds a batch's memory and the work of one keystroke.
MAX_SENTENCE_TOKENS = 200
# Of a long typed text, between one and two times this many characters are read.
LOOK_BACK = 2000

UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED_SCRIPTS}]")
UNSPACED_RUN = regex.compile(rf"([{UNSPACED_SCRIPTS}][{UNSPACED_SCRIPTS}\p{{M}}]*)")
_UNSPACED_WORD = regex.compile(rf"((?:(?=\p{{L}})[{UNSPACED_SCRIPTS}]\p{{M}}*)+)")
ZERO_WIDTH_SPACE = "\u200b"
ENDS_IN_ABBREVIATION = regex.compile(rf"(?r)(?:\b(?i:{prose.TITLES})|\b[A-HJ-Z]|\.\p{{L}})\.\s*\Z")
ENDS_IN_QUOTE = regex.compile(rf"(?r){prose.CLOSERS}\s+\Z")
# A French or Italian word that has lost its vowel and is joined to the next, such as l' or dell'.
ELIDED = regex.compile(
    r"(?i)(?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|da|de|ne|su|que)ll|quest|un)['’]"
    r"(?=[aeiouyhà-ÿœ]|\Z)"
)
EMOJI = regex.compile(r"[\p{Emoji_Presentation}\p{Regional_Indicator}]|.\ufe0f")
# What ends a word in finished text, but not while it is typed: an inner mark, a lone Korean letter.
CONTINUES_WORD = regex.compile(r"['’·‧״]|[ㄱ-ㅣ]+")
NEVER_IN_WORD = regex.compile(r"[.,:/@\s]")
LAST_WORD = regex.compile(r"(?r)\w[\w'’]*\Z")
NO_SPACE_AFTER = "([{“‘¿¡$£#-/"
NO_SPACE_BEFORE = ".,;:!?)]}”’'…%-/।॥،؟۔។៕၊။"
_BLANK = regex.compile(r"\s")
_BLANK_LINE = regex.compile(r"\n[ \t\r]*\n")

# A text's language is judged by this much of its start.
SAMPLED_PARAGRAPHS = 2000
SAMPLED_CHARACTERS = 200_000
_MAX_MEAN_WORD_LENGTH = 7  # In a script that is usually written without spaces.


@dataclass(frozen=True)
class Typed:
    """The end of a text that is being typed."""

    context: list[str]  # The finished tokens of the last sentence.
    partial: str  # The word that the text ends inside, or "".
    finished: str = ""  # The last word and one space, if the text ends so.
    lead: str = ""  # What stands before either with no space between, as `docs/` does in a path.


class Tokenizer(ABC):
    """Finds the boundaries of sentences and of words."""

    @abstractmethod
    def sentence_ends(self, paragraph: str) -> Iterator[int]:
        """Yield the index just past each sentence."""

    @abstractmethod
    def last_sentence(self, text: str, is_wrapped: bool) -> str:
        """Return the sentence that a text ends in, which is blank if the last one is over.

        If the text `is_wrapped`, a single line break does not end a sentence.
        """

    @abstractmethod
    def tokenize(self, sentence: str) -> list[str]:
        """Split a sentence into words and marks."""

    @abstractmethod
    def is_unspaced(self, token: str) -> bool:
        """Return whether no space is written after this word, as in Chinese."""

    @property
    def word_separator(self) -> str:
        """What is written between two words of a script that usually has no spaces."""
        return ""

    def is_elided(self, token: str) -> bool:
        """Return whether a token is a word such as l', which is joined to the next."""
        return False

    def sentences(self, paragraphs: Iterable[str]) -> Iterator[str]:
        """Yield the sentences of these paragraphs."""
        for paragraph in paragraphs:
            yield from prose.cut_at(paragraph, self.sentence_ends(paragraph))

    def read_typed(self, text: str, is_wrapped: bool) -> Typed:
        """Split the end of a text into its context and the word that is being typed."""
        # The window moves in jumps, so that one more character leaves its start where it was.
        window_start = max(len(text) // LOOK_BACK - 1, 0) * LOOK_BACK
        sentence = self.last_sentence(composed(text[window_start:]), is_wrapped)
        tokens = self.tokenize(sentence)

        if len(tokens) > 1:  # "don'" is one word while it is typed.
            word, mark = tokens[-2:]
            if CONTINUES_WORD.fullmatch(mark) and is_word(word) and sentence.endswith(word + mark):
                tokens[-2:] = [word + mark]

        partial = finished = ""
        if tokens and is_word(tokens[-1]):
            last_word = tokens[-1]
            if sentence.endswith(last_word) and not self.is_elided(last_word):
                partial = tokens.pop()
            if sentence.endswith(f"{last_word} "):
                finished = f"{last_word} "
        *_, lead = _BLANK.split(sentence.removesuffix(partial or finished))
        # A long sentence is cut where `cut_long_sentence` would cut it.
        context_start = len(tokens) // MAX_SENTENCE_TOKENS * MAX_SENTENCE_TOKENS
        return Typed(tokens[context_start:], partial, finished, lead)

    def space_between(self, sentence: Sequence[str], token: str) -> str:
        """Return the space, or "", that goes between a sentence so far and its next token."""
        if not sentence:
            return ""
        previous = sentence[-1]
        if self.is_elided(previous) or any(map(self._takes_no_space, (token, previous))):
            return ""
        is_in_quotes = sentence.count('"') % 2 == 1
        if is_in_quotes and '"' in (previous, token):
            return ""
        return "" if previous in NO_SPACE_AFTER or token in NO_SPACE_BEFORE else " "

    def _takes_no_space(self, token: str) -> bool:
        """Return whether a token is written with no space on either side."""
        return self.is_unspaced(token) or (prose.is_unspaced(token) and not is_word(token))


@dataclass(frozen=True)
class UnicodeTokenizer(Tokenizer):
    """Splits text by Unicode's rules (UAX #29), with ICU's dictionaries for unspaced scripts.

    A secret is one token, so that no part of it is learnt.
    """

    is_segmented: bool  # Spaces already part the words of scripts that usually have none.
    separator: str = ""  # What parts those words, if it is not a space.

    @property
    def word_separator(self) -> str:
        """What is written between two words of a script that usually has no spaces."""
        return (self.separator or " ") if self.is_segmented else ""

    @property
    def segmented_word(self) -> "regex.Pattern[str]":
        """The pattern of one word in segmented text. Only a space parts a mark from a word."""
        return _UNSPACED_WORD if self.separator else UNSPACED_RUN

    def space_between(self, sentence: Sequence[str], token: str) -> str:
        """Return the space or separator, or "", that goes between a sentence and its next token."""
        space = super().space_between(sentence, token)
        is_separated = space and self.separator and is_word(sentence[-1])
        if (
            is_separated
            and UNSPACED_CHARACTER.match(sentence[-1])
            and UNSPACED_CHARACTER.match(token)
        ):
            return self.separator
        return space

    def sentence_ends(self, paragraph: str) -> Iterator[int]:
        """Yield the index just past each sentence."""
        from icu4py.breakers import SentenceBreaker

        # A mark inside a secret must not end a sentence, so letters cover all but its start.
        masked = list(paragraph)
        for start, stop in secret_spans(paragraph):
            masked[start + 1 : stop] = "x" * (stop - start - 1)
        end = 0
        for sentence in SentenceBreaker("".join(masked), "und"):
            end += len(sentence)
            # Unicode's rules end a sentence in these two cases, and leave them to be tailored.
            next_character = paragraph[end : end + 1]
            goes_on_after_quote = next_character.islower() and ENDS_IN_QUOTE.search(sentence)
            goes_on = goes_on_after_quote or ENDS_IN_ABBREVIATION.search(sentence)
            if not goes_on or sentence[-1] in "\r\n":
                yield end

    def last_sentence(self, text: str, is_wrapped: bool) -> str:
        """Return the sentence that a text ends in, which is blank if the last one is over."""
        *_, paragraph = _BLANK_LINE.split(text) if is_wrapped else text.split("\n")
        # Where a sentence ends depends on the word after it. The word being typed may yet get its
        # capital, so an A stands in for it.
        settled = paragraph
        last_word = LAST_WORD.search(paragraph)
        if last_word and _is_between_words(paragraph[: last_word.start()]):
            settled = paragraph[: last_word.start()]
        next_word = "A" if _is_between_words(settled) else " A"
        probe = settled.replace("\r", " ").replace("\n", " ") + next_word
        start = max((end for end in self.sentence_ends(probe) if end < len(probe)), default=0)
        return paragraph[start:]

    def tokenize(self, sentence: str) -> list[str]:
        """Split a sentence into words, marks and whole secrets."""
        tokens = []
        start = 0
        for secret_start, secret_stop in secret_spans(sentence):
            tokens += self._tokenize_plain(sentence[start:secret_start])
            tokens.append(sentence[secret_start:secret_stop])
            start = secret_stop
        return tokens + self._tokenize_plain(sentence[start:])

    def _tokenize_plain(self, text: str) -> list[str]:
        """Split text that has no secrets into words and marks."""
        from icu4py.breakers import WordBreaker

        # In segmented text, a run of Chinese or Thai is one word. `split` puts it at an odd index.
        parts = self.segmented_word.split(text) if self.is_segmented else [text]
        tokens = []
        for index, part in enumerate(parts):
            segments = [part] if index % 2 else WordBreaker(part, "und")
            for segment in segments:
                elided = ELIDED.match(segment) if len(segment) > 2 else None
                if elided and elided.end() < len(segment):
                    tokens += [elided[0], segment[elided.end() :]]
                elif token := segment.strip().strip("\u200b"):
                    tokens.append(token)
        return tokens

    def is_unspaced(self, token: str) -> bool:
        """Return whether no space is written after this word. In segmented text, one always is."""
        return not self.is_segmented and bool(UNSPACED_CHARACTER.match(token))

    def is_elided(self, token: str) -> bool:
        """Return whether a token is a word such as l', which is joined to the next."""
        return bool(ELIDED.fullmatch(token))


def _is_between_words(typed: str) -> bool:
    """Return whether a text is empty or ends in white space."""
    return not typed[-1:].strip()


def looks_segmented(paragraphs: Iterable[str], separator: str = " ") -> bool:
    """Return whether a separator parts the words of the scripts that usually have none."""
    sample = "\n".join(islice(paragraphs, SAMPLED_PARAGRAPHS))[:SAMPLED_CHARACTERS]
    runs = UNSPACED_RUN.findall(sample)
    spaces = regex.findall(
        rf"[{UNSPACED_SCRIPTS}\p{{M}}]{separator}(?=[{UNSPACED_SCRIPTS}])", sample
    )
    runs_are_spaced = len(spaces) > len(runs) / 2
    # Spaces may part phrases, as in Thai, but another separator has no use except between words.
    max_length = _MAX_MEAN_WORD_LENGTH * (1 if separator == " " else 2)
    runs_are_short = sum(map(len, runs)) < max_length * len(runs)
    return runs_are_spaced and runs_are_short


def is_word(token: str) -> bool:
    """Return whether a token starts with a letter or a digit."""
    return token[0].isalnum()


def can_be_suggested(token: str) -> bool:
    """Return whether a token is a plain word or an emoji."""
    is_plain_word = is_word(token) and not NEVER_IN_WORD.search(token)
    return is_plain_word or bool(EMOJI.match(token))


def starts_sentence(context: Sequence[str]) -> bool:
    """Return whether the word after these tokens would be its sentence's first."""
    return not any(map(is_word, context))


def cut_long_sentence(tokens: list[str]) -> Iterator[list[str]]:
    """Yield a sentence's tokens in parts of at most MAX_SENTENCE_TOKENS."""
    for start in range(0, len(tokens), MAX_SENTENCE_TOKENS):
        yield tokens[start : start + MAX_SENTENCE_TOKENS]
