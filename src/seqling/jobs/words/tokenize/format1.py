"""The word bounds that format 1 models were trained with, and the data of their unfinished runs."""

from collections.abc import Iterator

import regex

from seqling.jobs.words.tokenize.bounds import Bounds
from seqling.reading.texts import Document
from seqling.text import prose

_LONG_NUMBER_DIGITS = 5
_LETTER = r"[[\p{L}\p{N}\p{M}\u200c\u200d]--\p{Han}]"
_WORD = rf"(?=[\p{{L}}\p{{N}}]){_LETTER}+(?:['’]{_LETTER}+)*"
# Addresses and digits in groups are single tokens, so that no secret is learnt piece by piece.
_ADDRESS = r"(?:https?://|www\.)\S*[\w/]|[a-zA-Z\d][\w.+-]{0,63}@[a-zA-Z\d-]+(?:\.[a-zA-Z\d-]+)+"
_GROUPED_DIGITS = rf"\d+(?:(?:[\p{{Zs}}\p{{Pd}}/)]{{1,3}}|[.,:])\d+)+{_LETTER}*"
TOKEN = regex.compile(rf"(?V1){_ADDRESS}|{_GROUPED_DIGITS}|{_WORD}|\p{{Han}}+|(?=\S)\X")
HAN = regex.compile(r"\p{Han}")


class PatternBounds(Bounds):
    def sentence_ends(self, paragraph: str) -> Iterator[int]:
        return (match.end() for match in prose.SENTENCE_END.finditer(paragraph))

    def last_sentence(self, text: str, is_wrapped: bool) -> str:
        return text[end.end() :] if (end := prose.LAST_END[is_wrapped].search(text)) else text

    def tokenize(self, sentence: str) -> list[str]:
        tokens: list[str] = TOKEN.findall(sentence)
        if sentence.isascii() or not HAN.search(sentence):
            return tokens
        import rjieba

        # Without its guesses at new words, it cuts a sentence's start much as it cuts the whole.
        return [w for t in tokens for w in (rjieba.cut(t, False) if HAN.match(t) else [t])]

    def is_unspaced(self, token: str) -> bool:
        return bool(HAN.match(token))


def was_secret(token: str) -> bool:
    has_long_number = sum(map(str.isdigit, token)) >= _LONG_NUMBER_DIGITS
    return has_long_number or bool(regex.fullmatch(_ADDRESS, token))


def sentences_as_read(documents: list[Document], is_training: bool) -> list[str]:
    """An unfinished run can go on only with the very sentences that it began on."""
    found: list[str] = []
    texts = [tuple(own.lines) for own in documents]
    for lines in dict.fromkeys(texts) if is_training else texts:
        kept = ["" if is_training and line.startswith(">") else line for line in lines]
        found += PatternBounds().sentences(prose.paragraphs(kept, prose.wrap_width(kept)))
    return found
