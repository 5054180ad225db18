"""Sentences <-> words, the same for training, scoring and typing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from seqling.modelfile.contents import TextSettings
from seqling.options import Given
from seqling.text.prose import LAST_END, is_unspaced
from seqling.text.units import composed
from seqling.text.vocabulary import Vocabulary

# Longer sentences are cut, which bounds a batch's memory and the work of one keystroke.
LONGEST_SENTENCE = 200
_LOOK_BACK = 2000
_LONG_NUMBER_DIGITS = 5

_LETTER = r"[[\p{L}\p{N}\p{M}\u200c\u200d]--\p{Han}]"
_WORD = rf"(?=[\p{{L}}\p{{N}}]){_LETTER}+(?:['’]{_LETTER}+)*"
# Addresses and digits in groups are single tokens, so that no secret is learnt piece by piece.
_ADDRESS = r"(?:https?://|www\.)\S*[\w/]|[a-zA-Z\d][\w.+-]{0,63}@[a-zA-Z\d-]+(?:\.[a-zA-Z\d-]+)+"
_GROUPED_DIGITS = rf"\d+(?:(?:[\p{{Zs}}\p{{Pd}}/)]{{1,3}}|[.,:])\d+)+{_LETTER}*"
TOKEN = regex.compile(rf"(?V1){_ADDRESS}|{_GROUPED_DIGITS}|{_WORD}|\p{{Han}}+|(?=\S)\X")
_WHOLE_WORD = regex.compile(rf"(?V1){_WORD}|\p{{Han}}+")
_HAN = regex.compile(r"\p{Han}")


def tokenize(sentence: str) -> list[str]:
    tokens: list[str] = TOKEN.findall(sentence)
    if sentence.isascii() or not _HAN.search(sentence):
        return tokens
    import rjieba

    # Without its guesses at new words, it cuts the start of a sentence much as it cuts the whole.
    return [w for token in tokens for w in (rjieba.cut(token, False) if is_han(token) else [token])]


def is_han(token: str) -> bool:
    return bool(_HAN.match(token))


def is_word(token: str) -> bool:
    return token[0].isalnum()


def is_plain_word(token: str) -> bool:
    return bool(_WHOLE_WORD.fullmatch(token))


def is_secret(token: str) -> bool:
    has_long_number = sum(map(str.isdigit, token)) >= _LONG_NUMBER_DIGITS
    return has_long_number or bool(regex.fullmatch(_ADDRESS, token))


def folded(token: str) -> str:
    return token.lower().replace("’", "'")


def pieces(tokens: list[str]) -> Iterator[list[str]]:
    return (tokens[at : at + LONGEST_SENTENCE] for at in range(0, len(tokens), LONGEST_SENTENCE))


@dataclass(frozen=True)
class Typed:
    context: list[str]  # The finished tokens of the sentence being typed.
    partial: str  # The word that the text ends inside, if it does.


def read_typed(text: str, wrapped: bool) -> Typed:
    """Only the last sentence is read. `wrapped` says that one line break does not end it."""
    # The window moves in jumps, so that one more character leaves its start where it was.
    tail = composed(text[max(len(text) // _LOOK_BACK - 1, 0) * _LOOK_BACK :])
    if end := LAST_END[wrapped].search(tail):
        tail = tail[end.end() :]
    tokens, partial = tokenize(tail), ""
    if tokens and tail.endswith(tokens[-1]):
        if is_word(tokens[-1]):
            partial = tokens.pop()
        elif len(tokens) > 1 and _is_contracting(tail, *tokens[-2:]):
            tokens, partial = tokens[:-2], "".join(tokens[-2:])
    return Typed(tokens[len(tokens) // LONGEST_SENTENCE * LONGEST_SENTENCE :], partial)


def _is_contracting(text: str, word: str, mark: str) -> bool:
    return mark in "'’" and is_word(word) and text.endswith(word + mark)


def starts_sentence(context: Sequence[str]) -> bool:
    return not any(map(is_word, context))


def capitalized(word: str) -> str:
    return word[:1].title() + word[1:]


def as_typed(spelling: str, partial: str, is_first: bool) -> str:
    """Give a word the case and the apostrophe that its typed part, or its place, asks for."""
    if len(partial) > 1 and partial.isupper() and sum(map(str.isalpha, partial)) > 1:
        spelling = spelling.upper()
    elif partial:
        start = (
            mine if mine.isupper() else own for mine, own in zip(partial, spelling, strict=False)
        )
        spelling = "".join(start) + spelling[len(partial) :]
    elif is_first and spelling.islower():
        spelling = capitalized(spelling)
    if "’" in partial:
        return spelling.replace("'", "’")
    return spelling.replace("’", "'") if "'" in partial else spelling


def space_between(before: Sequence[str], token: str) -> str:
    """The space, if any, that goes between the tokens of a sentence so far and the next."""
    if not before or is_unspaced(token) or is_unspaced(before[-1]):
        return ""
    in_quotes = before.count('"') % 2 == 1
    if before[-1] in "([{“‘¿¡$£#-/" or (before[-1] == '"' and in_quotes):
        return ""
    return "" if token in ".,;:!?)]}”’'…%-/।॥،؟" or (token == '"' and in_quotes) else " "


Context = tuple[int, ...]


@dataclass(frozen=True)
class WordText(TextSettings):
    long_fields = ("spellings",)

    lowercase: bool
    wrapped: bool  # The training text was hard-wrapped, so a line break is only a space.
    spellings: dict[str, str]  # For each symbol that is usually written another way.
    ngram_weight: float = 0.0

    def as_options(self) -> Given:
        return {"lowercase": self.lowercase}

    def symbol(self, token: str) -> str:
        return folded(token) if self.lowercase else token.replace("’", "'")

    def encode(self, tokens: Sequence[str], vocabulary: Vocabulary) -> Context:
        return tuple(vocabulary.encode(map(self.symbol, tokens), either_case=not self.lowercase))
