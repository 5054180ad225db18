"""Finds the words that a typed text may stand for, each with the cost of the typos it takes."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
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
from seqling.jobs.words.tokenize.casing import Casing, is_all_caps_greek

MAX_CORRECTED_LENGTH = 40
# `typo_cost` is slow, so only this many words get it, chosen by a rough cost in nats for each edit.
MAX_WEIGHED_WORDS = 24
_ROUGH_EDIT_COST = 5
# A correction is at most this many letters shorter, or longer, than what was typed.
_MAX_EXTRA_LETTERS = 2
_MAX_MISSING_LETTERS = 3
_MIN_SOUND_ALIKE_LENGTH = 4
_SOUND_ALIKE_EDITS = 2  # A word that sounds like the typed one counts as at most this far away.
_MIN_PREFIX_LENGTH = 3  # A typo in an unfinished word is looked for once this much is typed.
_MAX_WEIGHED_PREFIXES = 2 * MAX_WEIGHED_WORDS
_MAX_WORDS_PER_PREFIX = 200
_MAX_EXACT_MATCHES = 8  # An exact match sorts before its completions, so it is among the first.
_LAST_CHARACTER = "\U0010ffff"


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
        sort_keys = [_bare_and_keys(casing, spelling) for spelling in spellings]
        order = sorted(range(len(spellings)), key=sort_keys.__getitem__)
        sort_keys.sort()
        self.ids = ids[order]
        self._bare = [bare for bare, _ in sort_keys]
        self._keys = [keys for _, keys in sort_keys]
        self._log_priors = log_priors[order]  # Rough ones, which take no account of context.
        self._casing = casing
        self._words_by_length: dict[int, tuple[list[str], Ids]] = {}
        self._prefixes_by_length: dict[int, list[str]] = {}
        self.candidates = lru_cache(maxsize=8192)(self._find_candidates)

    def has_prefix(self, partial: str) -> bool:
        """Return whether any word starts with this text, if case and accents are ignored."""
        return bool(self._starting_with(self._casing.bare_keys(partial)))

    def _starting_with(self, bare: str) -> range:
        """Return the indices of the words whose bare form starts with `bare`."""
        return range(bisect_left(self._bare, bare), bisect_left(self._bare, bare + _LAST_CHARACTER))

    def _find_candidates(self, partial: str, allows_typos: bool) -> Candidates:
        """Return the completions of a partly typed word and, if allowed, its corrections."""
        bare = self._casing.bare_keys(partial)
        keys = self._casing.keys(partial)
        can_correct = allows_typos and 1 < len(bare) <= MAX_CORRECTED_LENGTH
        costs = self._corrections(bare) if can_correct else {}

        ignores_accents = is_all_caps_greek(partial)
        completions = self._starting_with(bare)
        for index in completions:
            if ignores_accents or self._keys[index].startswith(keys):
                costs[index] = 0.0
            elif self._bare[index] == bare:
                costs[index] = MARKS_COST
            else:
                costs[index] = MARKS_COST + UNFINISHED_COST / 2
        exact = [index for index in completions[:_MAX_EXACT_MATCHES] if self._keys[index] == keys]
        return Candidates(self.ids[list(costs)], np.array([*costs.values()]), self.ids[exact])

    def _corrections(self, bare: str) -> dict[int, float]:
        """Return the cost, by index, of each word that may have been mistyped as `bare`."""
        costs = self._whole_word_corrections(bare)
        if len(bare) < _MIN_PREFIX_LENGTH:
            return costs
        # The text may also be the start of a longer word, with one typo.
        prefixes = self._prefixes_near(len(bare))
        edits = _edit_distances(bare, prefixes, max_edits=1)
        for prefix_index in np.flatnonzero(edits == 1)[:_MAX_WEIGHED_PREFIXES]:
            prefix = prefixes[prefix_index]
            cost = typo_cost(bare, prefix) + UNFINISHED_COST
            for index in self._starting_with(prefix)[:_MAX_WORDS_PER_PREFIX]:
                costs[index] = min(costs.get(index, cost), cost)
        return costs

    def _whole_word_corrections(self, bare: str) -> dict[int, float]:
        """Return the cost, by index, of the likeliest words that look or sound like `bare`."""
        max_edits = _max_edits(len(bare))
        words, indices = self._words_near(len(bare))
        edits = _edit_distances(bare, words, max_edits)
        is_close = edits <= max_edits
        edit_counts = dict(zip(indices[is_close].tolist(), edits[is_close].tolist(), strict=True))
        sound_alikes = self._sound_alikes(bare)
        for index in sound_alikes:
            edit_counts[index] = min(edit_counts.get(index, _SOUND_ALIKE_EDITS), _SOUND_ALIKE_EDITS)

        def rough_cost(index: int) -> float:
            return _ROUGH_EDIT_COST * edit_counts[index] - self._log_priors[index]

        costs = {}
        for index in sorted(edit_counts, key=rough_cost)[:MAX_WEIGHED_WORDS]:
            cost = typo_cost(bare, self._bare[index])
            costs[index] = cost * SOUND_ALIKE_FACTOR if index in sound_alikes else cost
        return costs

    def _words_near(self, length: int) -> tuple[list[str], Ids]:
        """Return the bare forms of about this length, and their indices."""
        if length not in self._words_by_length:
            shortest, longest = length - _MAX_EXTRA_LETTERS, length + _MAX_MISSING_LETTERS
            indices = [i for i, bare in enumerate(self._bare) if shortest <= len(bare) <= longest]
            words = [self._bare[index] for index in indices]
            self._words_by_length[length] = words, np.array(indices, dtype=np.int64)
        return self._words_by_length[length]

    def _prefixes_near(self, length: int) -> list[str]:
        """Return the bare forms' proper prefixes within one letter of this length, sorted."""
        if length not in self._prefixes_by_length:
            stops = range(max(length - 1, _MIN_PREFIX_LENGTH), length + 2)
            prefixes = {bare[:stop] for stop in stops for bare in self._bare if stop < len(bare)}
            self._prefixes_by_length[length] = sorted(prefixes)
        return self._prefixes_by_length[length]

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


@lru_cache(maxsize=32_768)  # A personal layer's list is made again whenever it grows.
def _bare_and_keys(casing: Casing, word: str) -> tuple[str, str]:
    return casing.bare_keys(word), casing.keys(word)


def _max_edits(typed_length: int) -> int:
    if typed_length < 4:
        return 1
    return 2 if typed_length < 7 else 3


def _edit_distances(typed: str, words: list[str], max_edits: int) -> Ids:
    """Return the distance to each word, or `max_edits + 1` for any that is further.

    The distance is optimal string alignment: Levenshtein's, with a swap of two letters as one edit.
    """
    [distances] = process.cdist([typed], words, scorer=OSA.distance, score_cutoff=max_edits)
    return distances
