"""Counts the words and n-grams that one person writes.

The counts are all that a personal layer knows, and all of them are saved, so a layer that is
reopened behaves as if it had stayed open. They depend on no model's vocabulary.
"""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Self

from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.casing import plain_spelling
from seqling.jobs.words.tokenize.tokenizer import is_word

SENTENCE_START = "\n"  # Stands before a sentence. No token is a blank.
MAX_WORD_LENGTH = 40
MAX_WORDS = 20_000
MAX_NGRAMS = 150_000
_KEPT_SHARE = 3 / 4  # A layer that is full is pruned to this share of its limits.
_RECENCY_WEIGHT = 3  # In pruning, being the latest word is worth this much of a log count.


@dataclass
class PersonalCounts:
    """One person's unigrams, bigrams and trigrams."""

    words: dict[str, int] = field(default_factory=dict)  # The least recently used comes first.
    # For each context of one or two symbols, how often each symbol has followed it.
    followers: dict[tuple[str, ...], dict[str, int]] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)  # How the person last wrote each word.
    hidden: set[str] = field(default_factory=set)  # Forgotten words that some model knows.
    ngram_count: int = 0

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> Self:
        """Read the counts from a file's header."""
        recency = header.get("recency", {})  # Version 0.2.0 did not save it.
        words = dict(sorted(header["counts"].items(), key=lambda item: recency.get(item[0], 0)))
        followers = {tuple(context): dict(counts) for context, counts in header["runs"]}
        spellings = {symbol: header["spellings"].get(symbol, symbol) for symbol in words}
        ngram_count = sum(map(len, followers.values()))
        return cls(words, followers, spellings, set(header["hidden"]), ngram_count)

    def to_header(self) -> dict[str, Any]:
        """Return the counts as a file's header holds them."""
        return {
            "counts": self.words,
            "recency": {symbol: rank for rank, symbol in enumerate(self.words)},
            "runs": sorted(self.followers.items()),
            "spellings": {
                symbol: spelling
                for symbol, spelling in self.spellings.items()
                if spelling != symbol
            },
            "hidden": sorted(self.hidden),
        }

    def add(self, tokens: list[str], text: WordText) -> list[str]:
        """Count a sentence's words and n-grams, less its secrets. Return the symbols counted."""
        symbols = []
        context: tuple[str, ...] = (SENTENCE_START,)
        is_known_pair = False  # Whether the two symbols of the context had been written before.
        is_first_word = True
        for token in tokens:
            if len(token) > MAX_WORD_LENGTH or is_secret(token):
                context, is_known_pair = (), False  # No n-gram reaches across the gap.
                continue
            symbol = text.symbol_of(token)
            symbols.append(symbol)
            # Popping the symbol first moves it to the end, as the most recent.
            self.words[symbol] = self.words.pop(symbol, 0) + 1
            if self.hidden:
                self.hidden -= {symbol, text.casing.lower(symbol)}
            # A sentence's first capital says nothing, unless nothing else is known.
            if not is_first_word or symbol not in self.spellings:
                self.spellings[symbol] = plain_spelling(token)

            # A trigram counts only if both its bigrams recur, so a new sentence leaves only pairs.
            follows_known_pair = is_known_pair
            is_known_pair = bool(context) and self._count(context[-1:], symbol) > 1
            if follows_known_pair and is_known_pair:
                self._count(context, symbol)
            context = (*context[-1:], symbol)
            is_first_word = is_first_word and not is_word(token)
        return symbols

    def _count(self, context: tuple[str, ...], symbol: str) -> int:
        """Count a symbol after a context, and return its new count."""
        counts = self.followers.setdefault(context, {})
        if symbol not in counts:
            self.ngram_count += 1
        counts[symbol] = counts.get(symbol, 0) + 1
        return counts[symbol]

    @property
    def is_full(self) -> bool:
        """Whether the counts are past a limit, and must be pruned."""
        return len(self.words) > MAX_WORDS or self.ngram_count > MAX_NGRAMS

    def prune(self) -> None:
        """Make room: keep the best words, by use and recency, and the n-grams that recur."""
        worth = {
            symbol: math.log(count) + _RECENCY_WEIGHT * position / len(self.words)
            for position, (symbol, count) in enumerate(self.words.items())
        }
        best_first = sorted(worth, key=worth.__getitem__, reverse=True)
        dropped = set(best_first[int(_KEPT_SHARE * MAX_WORDS) :])
        min_ngram_count = 2
        self.remove(dropped, min_ngram_count)
        while self.ngram_count > _KEPT_SHARE * MAX_NGRAMS:
            min_ngram_count *= 2
            self.remove(dropped, min_ngram_count)

    def remove(self, dropped: Set[str], min_ngram_count: int = 1) -> None:
        """Drop these words, and every n-gram that has one of them or is rarer than this count."""
        self.words = {
            symbol: count for symbol, count in self.words.items() if symbol not in dropped
        }
        self.spellings = {symbol: self.spellings[symbol] for symbol in self.words}
        symbols = {SENTENCE_START, *self.words}
        followers = {}
        for context, counts in self.followers.items():
            kept = {
                symbol: count
                for symbol, count in counts.items()
                if count >= min_ngram_count and symbol in symbols
            }
            if kept and symbols.issuperset(context):
                followers[context] = kept
        self.followers = followers
        self.ngram_count = sum(map(len, followers.values()))
