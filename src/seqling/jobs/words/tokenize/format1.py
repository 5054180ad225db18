"""The word bounds that format 1 models were trained with."""

from collections.abc import Iterator

import regex

from seqling.jobs.words.tokenize.bounds import Bounds
from seqling.text import prose

_LETTER = r"[[\p{L}\p{N}\p{M}\u200c\u200d]--\p{Han}]"
_WORD = rf"(?=[\p{{L}}\p{{N}}]){_LETTER}+(?:['’]{_LETTER}+)*"
# Addresses and digits in groups are single tokens, so that no secret is learnt piece by piece.
ADDRESS = r"(?:https?://|www\.)\S*[\w/]|[a-zA-Z\d][\w.+-]{0,63}@[a-zA-Z\d-]+(?:\.[a-zA-Z\d-]+)+"
_GROUPED_DIGITS = rf"\d+(?:(?:[\p{{Zs}}\p{{Pd}}/)]{{1,3}}|[.,:])\d+)+{_LETTER}*"
TOKEN = regex.compile(rf"(?V1){ADDRESS}|{_GROUPED_DIGITS}|{_WORD}|\p{{Han}}+|(?=\S)\X")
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
