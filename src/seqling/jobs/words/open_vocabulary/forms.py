"""Makes up word forms from stems and endings that were each seen more than once.

A stem is a start of words after which they go different ways, as in the successor variety of
Harris (1955). An ending's probability depends on the last letters of the stem, which is enough for
much of vowel harmony and of spelling changes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from seqling.ids import Doubles
from seqling.jobs.words.open_vocabulary.weighted import WeightedWords, likeliest, starting_with
from seqling.modelfile.storage import Arrays

MIN_STEM_LENGTH = 3
CONTEXT_LETTERS = 3
CONTEXT_END = "\t"  # Parts a stem's last letters from an ending, in the table of endings.
# As in Witten-Bell smoothing, the shorter context weighs this much for each distinct ending.
BACKOFF_PER_ENDING = 4.0
_MAX_ENDING_LENGTH = 10
_MAX_ENDINGS = 5000
_SHORT_ENDING_LENGTH = 3  # Such an ending may be a rare word by chance, and gives nothing away.


class Completions(NamedTuple):
    """The forms that start with a typed text."""

    best: dict[str, float]  # The likeliest that are longer than it, with their probabilities.
    exact_prob: float  # Of the text itself.
    total_prob: float  # Of all forms that start so.


class Forms:
    """A model in which P(form) is the sum, over its splits, of P(stem) * P(ending | stem)."""

    def __init__(self, stems: WeightedWords, endings: WeightedWords) -> None:
        # Each weight is a number of distinct words. An ending has an entry for each context.
        self.stems = stems
        self.endings = endings
        self._ending_probs = lru_cache(maxsize=1024)(self._smoothed_ending_probs)
        self.complete = lru_cache(maxsize=1024)(self._complete)

    @classmethod
    def from_tables(cls, tables: Arrays) -> Self:
        """Read the stems and endings from a model's tables."""
        return cls(*(WeightedWords.from_tables(tables, name) for name in ("stems", "endings")))

    def to_tables(self) -> Arrays:
        """Return the stems and endings as tables."""
        return self.stems.to_tables("stems") | self.endings.to_tables("endings")

    @cached_property
    def _stem_probs(self) -> Doubles:
        return self.stems.weights / self.stems.weights.sum()

    @cached_property
    def all_endings(self) -> list[str]:
        """Every ending, sorted."""
        entries = self.endings.words[starting_with(self.endings.words, CONTEXT_END)]
        return [entry.removeprefix(CONTEXT_END) for entry in entries]

    @cached_property
    def _ending_indices(self) -> dict[str, int]:
        return {ending: index for index, ending in enumerate(self.all_endings)}

    def _smoothed_ending_probs(self, context: str) -> Doubles:
        """Return the probability of each of `all_endings`, after a stem with these last letters."""
        entries = starting_with(self.endings.words, context + CONTEXT_END)
        counts = self.endings.weights[entries]
        if not context:
            return counts / counts.sum()
        shorter_probs = self._ending_probs(context[1:])
        if not len(counts):
            return shorter_probs
        endings = (entry[len(context) + 1 :] for entry in self.endings.words[entries])
        probs = BACKOFF_PER_ENDING * len(counts) * shorter_probs
        probs[[self._ending_indices[ending] for ending in endings]] += counts
        return probs / probs.sum()

    def _complete(self, typed: str, count: int) -> Completions:
        """Return the forms that start with `typed`, which is in lower case.

        For each stem within the text, the `count` likeliest endings are tried.
        """
        best: dict[str, float] = defaultdict(float)
        exact_prob = total_prob = 0.0
        for length in range(MIN_STEM_LENGTH, len(typed) + 1):
            stem, rest = typed[:length], typed[length:]
            stems = starting_with(self.stems.words, stem)
            if stems.start == stems.stop:
                break
            if length == len(typed):  # Longer stems count towards the total, but are not offered.
                total_prob += self._stem_probs[stems].sum()
            if self.stems.words[stems.start] != stem:
                continue
            endings = starting_with(self.all_endings, rest)
            ending_probs = self._ending_probs(stem[-CONTEXT_LETTERS:])[endings]
            probs = self._stem_probs[stems.start] * ending_probs
            if rest:
                total_prob += probs.sum()
            for index in likeliest(probs, count + 1, np.arange(len(probs))):
                ending = self.all_endings[endings.start + index]
                if ending != rest:
                    best[stem + ending] += float(probs[index])
            if len(probs) and self.all_endings[endings.start] == rest:
                exact_prob += probs[0]
        return Completions(dict(best), float(exact_prob), float(total_prob))


def count_forms(
    word_counts: Mapping[str, int], min_count: int
) -> tuple[Counter[str], Counter[str]]:
    """Return the stems and the endings of these words, each with its number of distinct words.

    None is rarer than `min_count`, and no stem or long ending is a whole word that is so rare.
    """
    successors: dict[str, set[str]] = defaultdict(set)
    word_totals: Counter[str] = Counter()
    use_totals: Counter[str] = Counter()
    for word, count in word_counts.items():
        for length in range(MIN_STEM_LENGTH, len(word) + 1):
            start = word[:length]
            successors[start].add(word[length : length + 1])
            word_totals[start] += 1
            use_totals[start] += count
    stems = Counter(
        {
            start: word_totals[start]
            for start, letters in successors.items()
            if (len(letters) > 1 or start in word_counts)
            and word_counts.get(start, use_totals[start]) >= min_count
        }
    )

    def splits() -> Iterator[tuple[str, str]]:
        for word in word_counts:
            for length in range(max(MIN_STEM_LENGTH, len(word) - _MAX_ENDING_LENGTH), len(word)):
                if len(successors[word[:length]]) > 1:
                    yield word[length - CONTEXT_LETTERS : length], word[length:]

    split_counts = Counter(splits())
    ending_counts: Counter[str] = Counter()
    for (_, ending), count in split_counts.items():
        ending_counts[ending] += count
    common_endings = {
        ending
        for ending, _ in ending_counts.most_common(_MAX_ENDINGS)
        if len(ending) <= _SHORT_ENDING_LENGTH or word_counts.get(ending, min_count) >= min_count
    }
    entries: Counter[str] = Counter()
    for (context, ending), count in split_counts.items():
        for first in range(CONTEXT_LETTERS + 1) if ending in common_endings else ():
            entries[context[first:] + CONTEXT_END + ending] += count
    min_words = max(min_count, 2)
    endings = Counter({entry: count for entry, count in entries.items() if count >= min_words})
    return (stems, endings) if endings else (Counter(), Counter())
