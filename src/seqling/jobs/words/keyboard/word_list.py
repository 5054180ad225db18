"""Finds the words that a typed text may stand for, each with the cost of the typos it takes."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from seqling.ids import Doubles, Ids
from seqling.jobs.words.keyboard.phonetic import phonetic_keys
from seqling.jobs.words.keyboard.typos import (
    MARKS_COST,
    SOUND_ALIKE_FACTOR,
    UNFINISHED_COST,
    typo_cost,
)
from seqling.jobs.words.open_vocabulary.weighted import starting_with
from seqling.jobs.words.tokenize.casing import Casing, is_all_caps_greek, without_optional_marks

MAX_CORRECTED_LENGTH = 40
# `typo_cost` is slow, so only this many words get it, chosen by a rough cost in nats for each edit.
MAX_WEIGHED_WORDS = 24
_ROUGH_EDIT_COST = 5
# A correction is at most this many letters shorter, or longer, than what was typed.
_MAX_EXTRA_LETTERS = 2
_MAX_MISSING_LETTERS = 3
# In a longer list, so many words are three edits away that the search is slow and tells little.
_LONG_LIST_WORDS = 50_000
_MIN_SOUND_ALIKE_LENGTH = 4
_SOUND_ALIKE_EDITS = 2  # A word that sounds like the typed one counts as at most this far away.
_MIN_PREFIX_LENGTH = 3  # A typo in an unfinished word is looked for once this much is typed.
_MAX_WEIGHED_PREFIXES = 2 * MAX_WEIGHED_WORDS
_MAX_WORDS_PER_PREFIX = 200
_CACHED_TEXTS = 4096


class Candidates(NamedTuple):
    """The words that a typed text may stand for."""

    ids: Ids
    costs: Doubles  # Of each word's typos, in nats. A word that begins as typed has 0.
    exact_ids: Ids  # The typed word itself, in each of its spellings.


class WordList:
    """Words, sorted by the keys that type them, to be searched by prefix, by edits and by sound.

    A word's `keys` are what is pressed to type it, and its `bare` form is the same without accents
    and apostrophes. A word's index is its position in the sorted list.
    """

    def __init__(
        self, spellings: Sequence[str], ids: Ids, log_priors: Doubles, casing: Casing
    ) -> None:
        # One text with a word on each line needs each rule only once.
        key_text = casing.keys("\n".join(spellings))
        keys = key_text.split("\n")[: len(spellings)]
        stripped = without_optional_marks(key_text).split("\n")
        bare = [word or word_keys for word, word_keys in zip(stripped, keys, strict=False)]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        order.sort(key=bare.__getitem__)
        self.ids = ids[order]
        self._bare = [bare[index] for index in order]
        self._keys = np.array([keys[index] for index in order], dtype=np.dtypes.StringDType())
        self._log_priors = log_priors[order]  # Rough ones, which take no account of context.
        self._casing = casing
        self.candidates = lru_cache(maxsize=_CACHED_TEXTS)(self._find_candidates)
        self._letters_after = lru_cache(maxsize=_CACHED_TEXTS)(self._find_letters_after)
        self._words_near = cache(self._find_words_near)

    def has_prefix(self, partial: str) -> bool:
        """Return whether any word starts with this text, if case and accents are ignored."""
        words = starting_with(self._bare, self._casing.bare_keys(partial))
        return bool(words.start < words.stop)

    def _find_candidates(self, partial: str, allows_typos: bool) -> Candidates:
        """Return the completions of a partly typed word and, if allowed, its corrections."""
        bare = self._casing.bare_keys(partial)
        keys = self._casing.keys(partial)
        costs = np.full(len(self._bare), np.inf)  # By index.
        if allows_typos and self._bare and 1 < len(bare) <= MAX_CORRECTED_LENGTH:
            self._add_whole_word_corrections(bare, costs)
            if len(bare) >= _MIN_PREFIX_LENGTH:
                self._add_prefix_corrections(bare, costs)

        completions = starting_with(self._bare, bare)
        same_words = slice(completions.start, bisect_right(self._bare, bare))  # They sort first.
        costs[completions] = MARKS_COST + UNFINISHED_COST / 2
        costs[same_words] = MARKS_COST
        begins_as_typed = np.strings.startswith(self._keys[completions], keys)
        costs[completions][begins_as_typed | is_all_caps_greek(partial)] = 0.0
        indices = np.flatnonzero(costs < np.inf)
        exact_ids = self.ids[same_words][self._keys[same_words] == keys]
        return Candidates(self.ids[indices], costs[indices], exact_ids)

    def _add_whole_word_corrections(self, bare: str, costs: Doubles) -> None:
        """Fill in the costs of the likeliest words that look or sound like `bare`."""
        max_edits = _max_edits(len(bare), len(self._bare))
        indices, letter_sets, extra_lengths = self._words_near(len(bare))
        # A letter that only one of the two has takes an edit, besides any that even the lengths.
        [typed_set] = _letter_sets([bare])
        lacking_counts = np.bitwise_count(typed_set & ~letter_sets)
        near = np.flatnonzero(lacking_counts + np.maximum(extra_lengths, 0) <= max_edits)
        extra_counts = np.bitwise_count(letter_sets[near] & ~typed_set)
        indices = indices[near[extra_counts + np.maximum(-extra_lengths[near], 0) <= max_edits]]
        edits = _edit_distances(bare, self._bare_array[indices].tolist(), max_edits)
        is_close = edits <= max_edits
        edit_counts = dict(zip(indices[is_close].tolist(), edits[is_close].tolist(), strict=True))
        sound_alikes = self._sound_alikes(bare)
        for index in sound_alikes:
            edit_counts[index] = min(edit_counts.get(index, _SOUND_ALIKE_EDITS), _SOUND_ALIKE_EDITS)

        indices = np.fromiter(edit_counts, np.int64)
        rough_costs = _ROUGH_EDIT_COST * np.fromiter(edit_counts.values(), float)
        rough_costs -= self._log_priors[indices]
        for index in indices[rough_costs.argsort(kind="stable")[:MAX_WEIGHED_WORDS]].tolist():
            cost = typo_cost(bare, self._bare[index])
            costs[index] = cost * SOUND_ALIKE_FACTOR if index in sound_alikes else cost

    def _add_prefix_corrections(self, bare: str, costs: Doubles) -> None:
        """Lower the costs of the longer words whose start is `bare` with one typo."""
        prefixes = sorted(filter(self._starts_longer_word, self._one_edit_from(bare)))
        for prefix in prefixes[:_MAX_WEIGHED_PREFIXES]:
            word_costs = costs[starting_with(self._bare, prefix)][:_MAX_WORDS_PER_PREFIX]
            np.minimum(word_costs, typo_cost(bare, prefix) + UNFINISHED_COST, out=word_costs)

    def _one_edit_from(self, bare: str) -> set[str]:
        """Return the strings that are one edit away, less many that can start no word."""
        variants = set()
        for position in range(len(bare) + 1):
            head, rest = bare[:position], bare[position:]
            if not (letters := self._letters_after(head)):
                break
            variants |= {head + rest[1:], head + rest[1:2] + rest[:1] + rest[2:]}
            variants.update(
                [head + letter + tail for tail in (rest, rest[1:]) for letter in letters]
            )
        return variants - {bare}

    def _starts_longer_word(self, prefix: str) -> bool:
        index = bisect_right(self._bare, prefix)
        is_start = index < len(self._bare) and self._bare[index].startswith(prefix)
        return is_start and len(prefix) >= _MIN_PREFIX_LENGTH

    def _find_letters_after(self, head: str) -> list[str]:
        """Return the letters that follow `head` in any bare form."""
        letters = []
        index, stop = bisect_right(self._bare, head), starting_with(self._bare, head).stop
        while index < stop:
            letters.append(self._bare[index][len(head)])
            index = starting_with(self._bare, head + letters[-1]).stop
        return letters

    def _find_words_near(self, length: int) -> tuple[Ids, NDArray[np.uint64], NDArray[np.int8]]:
        """Return the indices, letter sets and extra lengths of the words of about this length."""
        lengths, letter_sets = self._lengths_and_letter_sets
        is_near = (lengths >= length - _MAX_EXTRA_LETTERS) & (
            lengths <= length + _MAX_MISSING_LETTERS
        )
        return (
            np.flatnonzero(is_near),
            letter_sets[is_near],
            (lengths[is_near] - length).astype(np.int8),
        )

    @cached_property
    def _lengths_and_letter_sets(self) -> tuple[Ids, NDArray[np.uint64]]:
        return np.fromiter(map(len, self._bare), np.int64), _letter_sets(self._bare)

    @cached_property
    def _bare_array(self) -> NDArray[np.object_]:
        return np.array(self._bare, dtype=object)

    def _sound_alikes(self, bare: str) -> list[int]:
        """Return the indices of the words that have the same phonetic key as `bare`."""
        if len(bare) < _MIN_SOUND_ALIKE_LENGTH:
            return []
        [phonetic_key] = phonetic_keys([bare])
        return self._indices_by_phonetic_key.get(phonetic_key, [])

    @cached_property
    def _indices_by_phonetic_key(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, phonetic_key in enumerate(phonetic_keys(self._bare)):
            if phonetic_key:
                indices.setdefault(phonetic_key, []).append(index)
        return indices


def _letter_sets(words: Sequence[str]) -> NDArray[np.uint64]:
    """Return each word's set of letters, as bits. Several letters may share a bit."""
    codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, words), np.int64)
    return np.bitwise_or.reduceat(np.uint64(1) << (codes % 64), lengths.cumsum() - lengths)


def _max_edits(typed_length: int, word_count: int) -> int:
    if typed_length < 4:
        return 1
    return 2 if typed_length < 7 or word_count > _LONG_LIST_WORDS else 3


def _edit_distances(typed: str, words: list[str], max_edits: int) -> Ids:
    """Return the distance to each word, or `max_edits + 1` for any that is further.

    The distance is optimal string alignment: Levenshtein's, with a swap of two letters as one edit.
    """
    [distances] = process.cdist([typed], words, scorer=OSA.distance, score_cutoff=max_edits)
    return distances
