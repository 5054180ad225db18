"""Ranks next words, completions and corrections by a language model's probabilities."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import regex

from seqling.ids import UNKNOWN, Doubles, Ids
from seqling.jobs.words.keyboard.unknown_words import MIN_FORM_PROB, Offers, UnknownWords
from seqling.jobs.words.keyboard.word_list import Candidates, WordList
from seqling.jobs.words.open_vocabulary.weighted import likeliest
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.tokenizer import Typed, starts_sentence
from seqling.results import Suggestion

# Returns the next token's probabilities [V] after these tokens of a sentence.
NextTokenProbs = Callable[[Sequence[str]], Doubles]

# The share of UNKNOWN's probability that one unseen word gets, in a script without spaces.
UNSEEN_SHARE = 1e-3
# A misspelt word is often one that its context did not expect, so its unigram counts as well.
UNIGRAM_WEIGHT = 0.15
# A finished word is corrected only if it has this many letters, and its typos cost few nats.
_MIN_FINISHED_LENGTH = 3
MAX_FINISHED_COST = 6.0
# Text with one of these is an address or a number, which is never corrected.
NEVER_CORRECTED = regex.compile(r"[\p{N}@＠.:/\\_=#%]")
_SPELLINGS_PER_WORD = 3  # A model that keeps case has each word in up to about this many.


@dataclass(frozen=True)
class Suggester:
    """Ranks the next words, completions and corrections for a typed text."""

    text: WordText
    spellings: Sequence[str]  # By id.
    unigram_probs: Doubles  # By id: each word's probability in any context.
    word_lists: Sequence[WordList]  # The words with ids that may be suggested.
    unknown_words: UnknownWords
    is_allowed: Callable[[str], bool]  # Whether an unknown word is neither blocked nor forgotten.
    corrects: bool = True

    @cached_property
    def suggestable_ids(self) -> Ids:
        """The ids of all the words that may be suggested."""
        return np.concatenate([word_list.ids for word_list in self.word_lists])

    def has_prefix(self, partial: str) -> bool:
        """Return whether any word starts with this text, if case and accents are ignored."""
        word_lists = [*self.word_lists, self.unknown_words.word_list]
        return any(word_list.has_prefix(partial) for word_list in word_lists)

    def can_offer(self, word: str) -> bool:
        """Return whether a word could ever be suggested."""
        return self.has_prefix(word) or self.unknown_words.can_offer(word)

    def suggest(self, typed: Typed, count: int, probs_after: NextTokenProbs) -> list[Suggestion]:
        """Return up to `count` suggestions, best first.

        Inside a word, a probability is a share of all the words that the typed text may stand for,
        which include right words that the model lacks.
        """
        if not typed.partial:
            return self._suggest_next_word(typed, count, probs_after)
        if self.text.tokenizer.is_unspaced(typed.partial):
            return self._suggest_unspaced(typed, count, probs_after)
        return self._complete_or_correct(typed, count, probs_after(typed.context))

    def _suggest_next_word(
        self, typed: Typed, count: int, probs_after: NextTokenProbs
    ) -> list[Suggestion]:
        """Return suggestions between words, perhaps with a correction of the word before."""
        # These probabilities are not normalized. The rest belongs to marks and to unseen words.
        offers = self._next_offers(probs_after(typed.context), count)
        next_words = self._rank(offers, count, is_first_word=starts_sentence(typed.context))
        correction = (
            self._correct_finished_word(typed, probs_after) if count > 1 and self.corrects else None
        )
        if correction is None:
            return next_words
        # The correction takes the last place, with half the probability of the word before it.
        kept = next_words[: count - 1]
        probability = kept[-1].probability / 2 if kept else 0.0
        return [*kept, replace(correction, probability=probability)]

    def _next_offers(self, probs: Doubles, count: int) -> Offers:
        ids = self.suggestable_ids
        listed = self.unknown_words.next_words(count, self.is_allowed)
        return self._offers(ids, probs[ids], count) + _scaled(listed, probs[UNKNOWN])

    def _correct_finished_word(
        self, typed: Typed, probs_after: NextTokenProbs
    ) -> Suggestion | None:
        """Return a correction for an unknown word that a space has just ended, or None.

        The correction must be likelier than that the word is right.
        """
        word = typed.finished.rstrip(" ")
        is_plain = word[1:].islower() and not NEVER_CORRECTED.search(typed.lead + word)
        if len(word) < _MIN_FINISHED_LENGTH or not is_plain or self._is_known(word):
            return None
        probs = probs_after(typed.context[:-1])
        ids, costs, _ = self._candidates(word, allows_typos=True)
        is_close = (costs > 0) & (costs <= MAX_FINISHED_COST)
        ids, costs = ids[is_close], costs[is_close]
        listed = self.unknown_words.match(word, 1, MAX_FINISHED_COST, self.is_allowed).corrections
        offers = self._offers(ids, probs[ids] * np.exp(-costs), 1) + _scaled(listed, probs[UNKNOWN])
        best = self._rank(offers, 1, partial=word, is_correction=True)
        if best and best[0].probability > probs[UNKNOWN] * self.unknown_words.unlisted_prob(word):
            return replace(best[0], replaces=typed.finished)
        return None

    def _complete_or_correct(self, typed: Typed, count: int, probs: Doubles) -> list[Suggestion]:
        """Return suggestions for a word that is partly typed."""
        partial = typed.partial
        allows_typos = self.corrects and not NEVER_CORRECTED.search(typed.lead + partial)
        ids, costs, exact_ids = self._candidates(partial, allows_typos)
        has_typos = costs > 0
        # The noisy channel: P(word | typed) is in proportion to P(word) * P(typos).
        priors = probs[ids]
        priors[has_typos] += UNIGRAM_WEIGHT * self.unigram_probs[ids[has_typos]]
        posteriors = priors * np.exp(-costs)
        max_cost = math.inf if allows_typos else 0
        unknown = self.unknown_words.match(partial, count, max_cost, self.is_allowed)
        completions_total = (
            posteriors[~has_typos].sum() + probs[UNKNOWN] * unknown.completions_total
        )
        total = (
            completions_total + posteriors[has_typos].sum() + probs[UNKNOWN] * unknown.rest_total
            or 1
        )
        posteriors /= total
        unknown_scale = probs[UNKNOWN] / total

        words = self._offers(ids[~has_typos], posteriors[~has_typos], count)
        words += _scaled(unknown.completions, unknown_scale)
        min_prob = MIN_FORM_PROB * completions_total / total
        forms = [form for form in _scaled(unknown.forms, unknown_scale) if form[1] >= min_prob]
        completions = self._rank(words + forms, count, partial)
        if not allows_typos:
            return completions
        offers = self._offers(ids[has_typos], posteriors[has_typos], count)
        offers += _scaled(unknown.corrections, unknown_scale)
        corrections = self._rank(offers, count, partial, is_correction=True)
        # Corrections take the places that real words leave, and otherwise one at most.
        correction_count = max(count - len(self._rank(words, count)), 1)
        suggestions = _distinct_best_first(completions + corrections[:correction_count])[:count]

        if count > 1 and any(suggestion.correction for suggestion in suggestions):
            # A word that was typed rightly then stays in sight.
            is_exact = (ids[:, None] == exact_ids).any(axis=1)
            offers = self._offers(ids[is_exact], posteriors[is_exact], 1)
            exact = self._rank(offers + _scaled(unknown.exact, unknown_scale), 1, partial)
            shown = [suggestion.text.casefold() for suggestion in suggestions]
            if exact and exact[0].text.casefold() not in shown:
                suggestions[count - 1] = exact[0]
        return suggestions

    def _suggest_unspaced(
        self, typed: Typed, count: int, probs_after: NextTokenProbs
    ) -> list[Suggestion]:
        """Return suggestions in a script without spaces, where nothing says that a word is over.

        The last word may go on or a new one may start, so completions compete with next words.
        """
        context, partial = self._rejoin_half_word(typed.context, typed.partial)
        probs = probs_after(context)
        ids, _, exact_ids = self._candidates(partial, allows_typos=False)
        longer_ids = ids[~np.isin(ids, exact_ids)]
        unknown = self.unknown_words.match(partial, count + 1, 0, self.is_allowed)
        listed = [offer for offer in unknown.completions if offer not in unknown.exact]
        listed = _scaled(listed, probs[UNKNOWN])
        ended_prob = probs[exact_ids].sum() or probs[UNKNOWN] * UNSEEN_SHARE
        total = ended_prob + probs[longer_ids].sum() + sum(prob for _, prob in listed)

        longer = self._offers(longer_ids, probs[longer_ids], count) + listed
        completions = self._rank(_scaled(longer, 1 / total), count, partial)
        next_offers = self._next_offers(probs_after([*context, partial]), count)
        next_words = self._rank(_scaled(next_offers, ended_prob / total), count)
        return _distinct_best_first(completions + next_words)[:count]

    def _rejoin_half_word(self, context: list[str], partial: str) -> tuple[list[str], str]:
        """Move the context's last tokens into `partial`, if together they are the start of a word.

        The tokenizer may cut half a word as if it were several.
        """
        for token_count in (2, 1):
            if len(context) < token_count:
                continue
            joined = "".join(context[-token_count:]) + partial
            if self.has_prefix(joined) and not self._is_known(joined):
                return context[:-token_count], joined
        return context, partial

    def _is_known(self, word: str) -> bool:
        word_lists = [*self.word_lists, self.unknown_words.word_list]
        return any(len(word_list.candidates(word, False).exact_ids) for word_list in word_lists)

    def _candidates(self, partial: str, allows_typos: bool) -> Candidates:
        """Return the candidates of all the word lists together."""
        by_list = [word_list.candidates(partial, allows_typos) for word_list in self.word_lists]
        if len(by_list) == 1:
            return by_list[0]
        ids, costs, exact_ids = zip(*by_list, strict=True)
        return Candidates(np.concatenate(ids), np.concatenate(costs), np.concatenate(exact_ids))

    def _offers(self, ids: Ids, probs: Doubles, count: int) -> Offers:
        """Return the likeliest of these words, and enough for `count` that differ beyond case."""
        best = likeliest(probs, _SPELLINGS_PER_WORD * count, ids)
        spellings = [self.spellings[word_id] for word_id in ids[best].tolist()]
        return list(zip(spellings, probs[best].tolist(), strict=True))

    def _rank(
        self,
        offers: Offers,
        count: int,
        partial: str = "",
        *,
        is_first_word: bool = False,
        is_correction: bool = False,
    ) -> list[Suggestion]:
        """Return the best `count` of these words as suggestions.

        Spellings that differ only in case become one, with their probabilities added.
        """
        casing = self.text.casing
        best_spellings: dict[str, str] = {}  # By the word in lower case, as are the totals.
        totals: dict[str, float] = {}
        for spelling, probability in offers:
            if probability:  # A word that has been forgotten has none.
                word = casing.lower(spelling)
                best_spellings.setdefault(word, spelling)
                totals[word] = totals.get(word, 0.0) + probability

        suggestions = []
        for word in sorted(totals, key=totals.__getitem__, reverse=True)[:count]:
            text = casing.match_typed(best_spellings[word], partial, is_first_word)
            suggestions.append(Suggestion(text, totals[word], partial, is_correction))
        return suggestions


def _scaled(offers: Offers, factor: float) -> Offers:
    return [(spelling, float(factor * probability)) for spelling, probability in offers]


def _distinct_best_first(suggestions: list[Suggestion]) -> list[Suggestion]:
    """Sort suggestions best first, and keep one of those that differ only in case."""
    distinct: dict[str, Suggestion] = {}
    for suggestion in sorted(suggestions, key=lambda suggestion: -suggestion.probability):
        distinct.setdefault(suggestion.text.casefold(), suggestion)
    return list(distinct.values())
