"""A distribution over words + what has been typed -> the suggestion bar."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from seqling.ids import RESERVED, UNKNOWN, Doubles, Ids
from seqling.jobs.words.blocking import is_blocked
from seqling.jobs.words.text import Typed, as_typed, folded, is_han, is_plain_word, starts_sentence
from seqling.results import Suggestion
from seqling.text.hashed import Hashes

# How much of the probability of all unseen words one unseen Chinese word is taken to have.
_UNSEEN_SHARE = 1e-3
# The next token's probabilities after these tokens of a sentence.
Distribution = Callable[[Sequence[str]], Doubles]


class Suggester:
    def __init__(self, spellings: Sequence[str], blocked: Hashes) -> None:
        self._spellings = spellings
        words = sorted(
            (folded(spelling), token)
            for token, spelling in enumerate(spellings, RESERVED)
            if is_plain_word(spelling) and not is_blocked(spelling, blocked)
        )
        self._keys = [key for key, _ in words]
        self.ids = np.array([token for _, token in words], dtype=np.int64)

    def suggest(self, typed: Typed, count: int, after: Distribution) -> list[Suggestion]:
        """Probabilities are shares of all the words that could be offered for this typed text."""
        context, partial = typed.context, typed.partial
        following, ids = after(context), self._starting_with(folded(partial))
        is_first = starts_sentence(context)
        if not is_han(partial):
            # With nothing typed, the rest of the probability is punctuation's and unseen words'.
            total = following[ids].sum() if partial else 1
            return _top(self._ranked(ids, following[ids] / total, count, partial, is_first), count)

        # Chinese has no space to say that a word is over: it may go on, or a new one may start.
        whole = bisect_left(self._keys, partial)
        is_known = self._keys[whole : whole + 1] == [partial]
        ids, ended = (
            (ids[1:], following[ids[0]]) if is_known else (ids, following[UNKNOWN] * _UNSEEN_SHARE)
        )
        total = ended + following[ids].sum()
        next_words = after([*context, partial])[self.ids] * (ended / total)
        found = [
            *self._ranked(ids, following[ids] / total, count, partial, is_first),
            *self._ranked(self.ids, next_words, count, "", False),
        ]
        return _top(iter(sorted(found, key=lambda suggestion: -suggestion.probability)), count)

    def _starting_with(self, key: str) -> Ids:
        return self.ids[bisect_left(self._keys, key) : bisect_left(self._keys, key + "\U0010ffff")]

    def _ranked(
        self, ids: Ids, shares: Doubles, count: int, partial: str, is_first: bool
    ) -> Iterator[Suggestion]:
        spare = 4 * count  # A model that keeps case has each word in up to a few spellings.
        best = np.argpartition(-shares, spare)[:spare] if len(ids) > spare else np.arange(len(ids))
        for index in best[np.lexsort((best, -shares[best]))].tolist():
            text = as_typed(self._spellings[ids[index] - RESERVED], partial, is_first)
            yield Suggestion(text, float(shares[index]), partial)


def _top(ranked: Iterator[Suggestion], count: int) -> list[Suggestion]:
    kept: dict[str, Suggestion] = {}
    for suggestion in ranked:
        kept.setdefault(suggestion.text.casefold(), suggestion)
        if len(kept) == count:
            break
    return list(kept.values())
