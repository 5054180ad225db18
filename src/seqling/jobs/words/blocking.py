"""Defines the list of words that a words model must never suggest or write."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.casing import Casing, plain_spelling
from seqling.jobs.words.tokenize.tokenizer import can_be_suggested
from seqling.modelfile.contents import Contents
from seqling.reading.lines import FilePath, read_lines
from seqling.text.hashed import contains
from seqling.text.units import composed


@dataclass(frozen=True)
class BlockList:
    """A set of blocked words, each of which matches in any letter case."""

    words: frozenset[str]
    hashes: bytes  # A format 1 model keeps its list as hashes. Later ones keep nothing of it.

    @classmethod
    def read(cls, path: FilePath | None, text: WordText, model: Contents | None) -> Self:
        """Return the words in a --block file, together with any that the model itself blocks."""
        tokens = []
        if path:
            lines, _ = read_lines(path)
            # An entry is split as text is, so that one such as `x-ray` blocks both its words.
            for entry in composed(" ".join(lines)).split():
                tokens += text.tokenizer.tokenize(entry)
        hashes = model.tables["blocked"].tobytes() if model and "blocked" in model.tables else b""
        return cls.of_tokens(tokens, text, hashes)

    @classmethod
    def of_tokens(cls, tokens: Iterable[str], text: WordText, hashes: bytes = b"") -> Self:
        """Return a list of the words among these tokens, less elided ones such as l'."""
        words = [
            token
            for token in tokens
            if can_be_suggested(token) and not text.tokenizer.is_elided(token)
        ]
        return cls(frozenset(map(_fold_case, words)), hashes)

    def __contains__(self, word: str) -> bool:
        """Return whether a word is blocked. Blocking Alice also blocks Alice's and d'Alice."""
        if not (self.words or self.hashes):
            return False
        hashes = np.frombuffer(self.hashes, dtype="<u8")
        word = plain_spelling(word).lower()
        return any(
            _fold_case(part) in self.words or contains(hashes, part)
            for part in {word, *word.split("'")}
        )

    def with_words(self, words: Iterable[str]) -> "BlockList":
        """Return a list that blocks these words too."""
        return BlockList(self.words.union(map(_fold_case, words)), self.hashes)

    def makes_blocked_word(self, endings: Iterable[str]) -> Callable[[str], bool]:
        """Return a test of whether a stem is blocked, by itself or with any of these endings."""
        rests = {"", *(_fold_case(ending).partition("'")[0] for ending in endings)}
        stems = {
            word[:length]
            for word in self.words
            for length in range(len(word))
            if word[length:] in rests
        }
        return lambda stem: stem in self or _fold_case(stem).rpartition("'")[2] in stems


def _fold_case(word: str) -> str:
    """Return a form that a word shares with its capitals, by the rules of any language."""
    return Casing().lower(word).casefold().replace("ı", "i")
