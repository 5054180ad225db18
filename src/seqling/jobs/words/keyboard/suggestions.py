"""A distribution over words + what has been typed -> the suggestion bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seqling.ids import UNKNOWN, Doubles, Ids
from seqling.jobs.words.keyboard.typos import Readings, WordList
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.bounds import Typed, starts_sentence
from seqling.results import Suggestion

# How much of the probability of all unseen words one unseen word without spaces is taken to have.
UNSEEN_SHARE = 1e-3
# A misspelt word is often one that its context did not expect, so its usual odds count as well.
USUAL_SHARE = 0.15
PLAIN_SLIP = 6.0  # In nats: the most for which a word that has been finished is questioned.
# The next token's probabilities after these tokens of a sentence.
Distribution = Callable[[Sequence[str]], Doubles]


@dataclass(frozen=True)
class Suggester:
    text: WordText
    spellings: Sequence[str]  # By id, as are `usual` and a distribution.
    usual: Doubles  # Each word's probability in any context.
    lists: Sequence[WordList]

    @cached_property
    def ids(self) -> Ids:
        return np.concatenate([own.ids for own in self.lists])

    def suggest(self, typed: Typed, count: int, after: Distribution) -> list[Suggestion]:
        """Probabilities are shares of all the words that could be offered for this typed text."""
        context, partial = typed.context, typed.partial
        if self.text.splitter.is_unspaced(partial or " "):
            return self._unspaced(context, partial, count, after)
        if partial:
            return self._completed(context, partial, count, after)
        # The rest of the probability is punctuation's and unseen words'.
        found = self._ranked(
            self.ids, after(context)[self.ids], count, "", starts_sentence(context)
        )
        if count > 1 and (mended := self._mended(typed, after)):
            last = found[count - 2 : count - 1] or found[-1:]
            return [
                *found[: count - 1],
                replace(mended, probability=sum(s.probability for s in last) / 2),
            ]
        return found

    def has_start(self, partial: str) -> bool:
        return any(own.has_start(partial) for own in self.lists)

    def _readings(self, partial: str, with_slips: bool) -> Readings:
        each = [own.readings(partial, with_slips) for own in self.lists]
        return (
            each[0] if len(each) == 1 else Readings(*map(np.concatenate, zip(*each, strict=True)))
        )

    def _completed(
        self, context: list[str], partial: str, count: int, after: Distribution
    ) -> list[Suggestion]:
        ids, costs, exact = self._readings(partial, with_slips=True)
        odds = after(context)[ids] + USUAL_SHARE * self.usual[ids] * (costs > 0)
        odds *= np.exp(-costs)
        odds /= odds.sum() or 1
        is_plain, is_exact = costs == 0, (ids[:, None] == exact).any(axis=1)
        plain = self._ranked(ids[is_plain], odds[is_plain], count, partial, False)
        others = self._ranked(ids[~is_plain], odds[~is_plain], count, partial, False, True)
        # Corrections take the places that completions leave, and otherwise one at most.
        found = _best_first([*plain, *others[: max(count - len(plain), 1)]])
        if count > 1 and any(own.correction for own in found[:count]):
            # A word that was typed rightly then stays in sight.
            right = self._ranked(ids[is_exact], odds[is_exact], 1, partial, False)
            if right and right[0].text.casefold() not in (s.text.casefold() for s in found[:count]):
                found[count - 1] = right[0]
        return found[:count]

    def _mended(self, typed: Typed, after: Distribution) -> Suggestion | None:
        """A correction for an unknown word that a space has just ended."""
        word = typed.finished.rstrip(" ")
        if len(word) < 3 or not word[1:].islower() or self._readings(word, False).exact.size:
            return None
        ids, costs, _ = self._readings(word, with_slips=True)
        is_plain = (costs > 0) & (costs <= PLAIN_SLIP)
        odds = after(typed.context[:-1])[ids[is_plain]] * np.exp(-costs[is_plain])
        best = self._ranked(ids[is_plain], odds, 1, word, False, is_correction=True)
        return replace(best[0], replaces=typed.finished) if best else None

    def _unspaced(
        self, context: list[str], partial: str, count: int, after: Distribution
    ) -> list[Suggestion]:
        """No space says that a word is over: it may go on, or a new one may start."""
        for back in (2, 1):  # Half a word may have been cut as if it were several.
            longer = "".join([*context[-back:], partial])
            is_start = self.has_start(longer)
            if len(context) >= back and is_start and not self._readings(longer, False).exact.size:
                context, partial = context[:-back], longer
                break
        following, (ids, _, exact) = after(context), self._readings(partial, with_slips=False)
        ids = ids[~np.isin(ids, exact)]
        ended = following[exact].sum() or following[UNKNOWN] * UNSEEN_SHARE
        total = ended + following[ids].sum()
        next_words = after([*context, partial])[self.ids] * (ended / total)
        completions = self._ranked(ids, following[ids] / total, count, partial, False)
        return _best_first(completions + self._ranked(self.ids, next_words, count, "", False))[
            :count
        ]

    def _ranked(
        self,
        ids: Ids,
        shares: Doubles,
        count: int,
        partial: str,
        is_first: bool,
        is_correction: bool = False,
    ) -> list[Suggestion]:
        spare = 3 * count  # A model that keeps case has each word in up to a few spellings.
        least = np.partition(shares, -spare)[-spare] if len(ids) > spare else 0
        best, casing = np.flatnonzero(shares >= least), self.text.casing
        best = best[np.lexsort((ids[best], -shares[best]))[:spare]]
        twins: dict[str, tuple[str, float]] = {}
        for token, share in zip(ids[best].tolist(), shares[best].tolist(), strict=True):
            if share:  # One that has been forgotten has none.
                key = casing.lower(spelling := self.spellings[token])
                spelling, total = twins.get(key, (spelling, 0.0))
                twins[key] = spelling, total + share
        return [
            Suggestion(casing.as_typed(spelling, partial, is_first), share, partial, is_correction)
            for spelling, share in sorted(twins.values(), key=lambda own: -own[1])[:count]
        ]


def _best_first(found: list[Suggestion]) -> list[Suggestion]:
    kept: dict[str, Suggestion] = {}
    for suggestion in sorted(found, key=lambda own: -own.probability):
        kept.setdefault(suggestion.text.casefold(), suggestion)
    return list(kept.values())
