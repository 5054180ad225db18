"""Splits text into sentences and words as format 1 models were trained to read it."""

from collections.abc import Iterator

import regex

from seqling.jobs.words.tokenize.tokenizer import Tokenizer
from seqling.text import prose

_LETTER = r"[[\p{L}\p{N}\p{M}\u200c\u200d]--\p{Han}]"
_WORD = rf"(?=[\p{{L}}\p{{N}}]){_LETTER}+(?:['’]{_LETTER}+)*"
# Addresses and digits in groups are single tokens, so that no secret is learnt piece by piece.
ADDRESS = r"(?:https?://|www\.)\S*[\w/]|[a-zA-Z\d][\w.+-]{0,63}@[a-zA-Z\d-]+(?:\.[a-zA-Z\d-]+)+"
_GROUPED_DIGITS = rf"\d+(?:(?:[\p{{Zs}}\p{{Pd}}/)]{{1,3}}|[.,:])\d+)+{_LETTER}*"
TOKEN = regex.compile(rf"(?V1){ADDRESS}|{_GROUPED_DIGITS}|{_WORD}|\p{{Han}}+|(?=\S)\X")
HAN = regex.compile(r"\p{Han}")


class PatternTokenizer(Tokenizer):
    """Splits text by regular expressions, and Chinese by jieba's dictionary."""

    def sentence_ends(self, paragraph: str) -> Iterator[int]:
        """Yield the index just past each sentence."""
        return (match.end() for match in prose.SENTENCE_END.finditer(paragraph))

    def last_sentence(self, text: str, is_wrapped: bool) -> str:
        """Return the text after the last sentence end."""
        last_end = prose.LAST_END[is_wrapped].search(text)
        return text[last_end.end() :] if last_end else text

    def tokenize(self, sentence: str) -> list[str]:
        """Split a sentence into words and marks."""
        matches: list[str] = TOKEN.findall(sentence)
        if sentence.isascii() or not HAN.search(sentence):
            return matches
        import rjieba

        tokens = []
        for match in matches:
            # False turns off jieba's guesses at new words. Without them, it cuts a sentence's
            # start much as it cuts the whole.
            tokens += rjieba.cut(match, False) if HAN.match(match) else [match]
        return tokens

    def is_unspaced(self, token: str) -> bool:
        """Return whether a token is Chinese."""
        return bool(HAN.match(token))
