"""Fills a keyboard's suggestion bar.

1. `read_typed` finds the sentence being typed, and the unfinished word at its end.
2. The runtime gives the probabilities of the next word, and any personal layer mixes in its own.
3. A `Suggester` ranks the completions and corrections of the unfinished word by them.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np

from seqling.errors import OptionError
from seqling.ids import RESERVED, Doubles
from seqling.jobs.words.blocking import BlockList
from seqling.jobs.words.keyboard.suggester import NextTokenProbs, Suggester
from seqling.jobs.words.keyboard.unknown_words import UnknownWords
from seqling.jobs.words.keyboard.word_list import WordList
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.tokenizer import can_be_suggested
from seqling.results import Suggestion
from seqling.text.vocabulary import symbols_by_id

Bar = Callable[[str], list[Suggestion]]  # Returns the suggestions for all that has been typed.


class Layer(Protocol):
    """What the bar needs of a personal layer."""

    def extend_suggester(self, base: Suggester, blocked: BlockList) -> Suggester:
        """Return the model's suggester, extended by the person's words that the model lacks."""

    def interpolate(self, model_probs: Doubles, context: Sequence[str]) -> Doubles:
        """Return the model's probabilities after `context`, with the person's own mixed in."""


class Keyboard:
    """Makes suggestions with one model."""

    def __init__(self, runtime: WordsRuntime) -> None:
        self.runtime = runtime
        self._unknown_words = UnknownWords(runtime)
        # A suggester is slow to make, so the one for the latest block list is kept.
        self._suggesters: dict[BlockList, Suggester] = {}

    @cached_property
    def unigram_probs(self) -> Doubles:
        """Each token's probability in any context."""
        if self.runtime.ngram:
            return self.runtime.ngram.unigram
        # Zipf's law serves, since ids run from common words to rare ones.
        return 0.1 / np.arange(1, len(self.runtime.vocabulary) + 1)

    def suggest(
        self, texts: Sequence[str], count: int, block: str | None, layer: Layer | None
    ) -> list[list[Suggestion]]:
        """Return `count` suggestions for each text, without the words in the `block` file."""
        if type(count) is not int or count < 1:
            raise OptionError(f"-n is {count!r}. Give a whole number, at least 1.", "n")
        suggester = self.suggester(self.runtime.block_list(block), layer)
        bar = self.bar(suggester, count, self.runtime.distribution, layer)
        return [bar(text) for text in texts]

    def bar(
        self, suggester: Suggester, count: int, distribution: NextTokenProbs, layer: Layer | None
    ) -> Bar:
        """Return a function from typed text to its suggestions."""
        settings = self.runtime.text

        @lru_cache(maxsize=2)  # Each letter of a word asks about the same one or two contexts.
        def probs_after(context: tuple[str, ...]) -> Doubles:
            model_probs = distribution(context)
            return layer.interpolate(model_probs, context) if layer else model_probs

        def suggest(text: str) -> list[Suggestion]:
            typed = settings.tokenizer.read_typed(text, settings.wrapped)
            return suggester.suggest(typed, count, lambda context: probs_after(tuple(context)))

        return suggest

    def suggester(self, blocked: BlockList, layer: Layer | None = None) -> Suggester:
        """Return a suggester for the words of the model and of the layer that are not blocked."""
        suggester = self._suggesters.get(blocked)
        if suggester is None:
            suggester = self._build_suggester(blocked)
            self._suggesters = {blocked: suggester}
        return layer.extend_suggester(suggester, blocked) if layer else suggester

    def _build_suggester(self, blocked: BlockList) -> Suggester:
        runtime = self.runtime
        spellings = symbols_by_id(runtime.spellings)
        size = len(runtime.vocabulary)
        unigram_probs = self.unigram_probs
        ids = [
            token
            for token in range(RESERVED, size)
            if can_be_suggested(spellings[token]) and spellings[token] not in blocked
        ]
        word_list = WordList(
            [spellings[token] for token in ids],
            np.array(ids, dtype=np.int64),
            np.log(unigram_probs[ids]),
            runtime.text.casing,
        )
        return Suggester(
            runtime.text,
            spellings,
            unigram_probs,
            [word_list],
            self._unknown_words,
            lambda word: word not in blocked,
        )
