"""Says how much a string looks like a word of the model's language."""

from collections.abc import Sequence
from functools import lru_cache

from seqling.jobs.words.tokenize.casing import Casing

BOUNDARY = "\n"  # Before and after each word.
SAMPLED_WORDS = 4000
CONTEXT_LETTERS = 3
# The shorter context weighs as much as this many occurrences of the longer one.
SMOOTHING = 8.0
UNSEEN_LETTER_PROB = 0.01
MAX_LETTERS = 40
# Unknown words, which are often names or loans, are less alike than the known ones. This flattens
# the probabilities to allow for that.
POWER = 0.7


class SpellingModel:
    """A character n-gram model of distinct words, with Dirichlet smoothing.

    It counts an n-gram only when that is first needed, so it takes no time to make.
    """

    def __init__(self, words: Sequence[str], casing: Casing) -> None:
        sample = words[:: len(words) // SAMPLED_WORDS + 1]
        self._text = casing.lower(BOUNDARY.join(["", *sample, ""]))
        self._count = lru_cache(maxsize=1 << 16)(self._text.count)

    def probability(self, start: str) -> float:
        """Return the probability that a word starts so, in lower case. BOUNDARY ends the word."""
        padded = BOUNDARY + start[:MAX_LETTERS]
        probability = 1.0
        for position in range(1, len(padded)):
            letter_prob = UNSEEN_LETTER_PROB
            for first in range(position, max(position - CONTEXT_LETTERS, 0) - 1, -1):
                context = padded[first:position]
                if not (context_count := self._count(context)):
                    break
                count = self._count(context + padded[position])
                letter_prob = (count + SMOOTHING * letter_prob) / (context_count + SMOOTHING)
            probability *= letter_prob
        return probability**POWER
