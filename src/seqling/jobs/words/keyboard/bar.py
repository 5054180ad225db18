"""Fills the suggestion bar.

1. `read_typed` finds the sentence being typed, and the unfinished word at its end.
2. The runtime gives the probabilities of the next word, and any personal layer mixes in its own.
3. A `Suggester` ranks the completions and corrections of the unfinished word by them.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from seqling.errors import OptionError
from seqling.ids import RESERVED, Doubles
from seqling.jobs.words.blocking import Blocked
from seqling.jobs.words.keyboard.suggestions import Distribution, Suggester
from seqling.jobs.words.keyboard.typos import WordList
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.bounds import can_be_offered
from seqling.results import Suggestion
from seqling.text.vocabulary import symbols_by_id

Bar = Callable[[str], list[Suggestion]]  # Takes all that has been typed.


class Layer(Protocol):
    """What the bar needs of a personal layer."""

    def suggester(self, plain: Suggester, blocked: Blocked) -> Suggester:
        """Return a suggester that also knows the person's own words."""

    def mixed(self, plain: Doubles, context: Sequence[str]) -> Doubles:
        """Return the model's probabilities with the person's own mixed in."""


class Keyboard:
    """Makes suggestions with one model."""

    def __init__(self, runtime: WordsRuntime) -> None:
        self.runtime = runtime
        self._suggesters: dict[Blocked, Suggester] = {}  # Only the latest, which is slow to make.

    def suggest(
        self, texts: Sequence[str], count: int, block: str | None, layer: Layer | None
    ) -> list[list[Suggestion]]:
        """Return `count` suggestions for each text, without the words in the `block` file."""
        if type(count) is not int or count < 1:
            raise OptionError(f"-n is {count!r}. Give a whole number, at least 1.", "n")
        suggester = self.suggester(self.runtime.blocked(block), layer)
        bar = self.bar(suggester, count, self.runtime.distribution, layer)
        return [bar(text) for text in texts]

    def bar(
        self, suggester: Suggester, count: int, distribution: Distribution, layer: Layer | None
    ) -> Bar:
        """Return a function from typed text to its suggestions."""
        settings = self.runtime.text

        @lru_cache(maxsize=2)
        def probabilities_after(*context: str) -> Doubles:
            probabilities = distribution(context)
            return layer.mixed(probabilities, context) if layer else probabilities

        def suggest(text: str) -> list[Suggestion]:
            typed = settings.splitter.read_typed(text, settings.wrapped)
            return suggester.suggest(typed, count, lambda context: probabilities_after(*context))

        return suggest

    def suggester(self, blocked: Blocked, layer: Layer | None = None) -> Suggester:
        """Return a suggester for the words of the model and of the layer that are not blocked."""
        suggester = self._suggesters.get(blocked)
        if suggester is None:
            suggester = self._new_suggester(blocked)
            self._suggesters = {blocked: suggester}
        return layer.suggester(suggester, blocked) if layer else suggester

    def _new_suggester(self, blocked: Blocked) -> Suggester:
        runtime = self.runtime
        spellings, size = symbols_by_id(runtime.spellings), len(runtime.vocabulary)
        # Without an n-gram, Zipf's law serves, since ids run from common words to rare ones.
        unigram = runtime.ngram.unigram if runtime.ngram else 0.1 / np.arange(1, size + 1)
        ids = [
            token
            for token in range(RESERVED, size)
            if can_be_offered(spellings[token]) and spellings[token] not in blocked
        ]
        words = WordList(
            [spellings[token] for token in ids],
            np.array(ids, dtype=np.int64),
            np.log(unigram[ids]),
            runtime.text.casing,
        )
        return Suggester(runtime.text, spellings, unigram, [words])
