"""What was typed -> the words that may have been meant, and what each slip costs, in nats."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Postfix, Prefix

from seqling.ids import Doubles, Ids
from seqling.jobs.words.keyboard.sounds import sounds_of
from seqling.jobs.words.tokenize.casing import Casing, is_shouted_greek

_LAYOUTS = (
    ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    (" σερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"),
    ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ", "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ", "ㅋㅌㅊㅍㅠㅜㅡ"),
)
_SOUND_ALIKE = ("aeiouy", "cs", "ckq", "sz", "gj", "fv", "dt", "bp", "mn", "аоеия", "ιηυ", "οω")
NEIGHBOURS = {
    pair
    for rows in _LAYOUTS
    for row, below in pairwise([*rows, ""])
    for at, key in enumerate(row)
    for other in row[at + 1 : at + 2] + below[max(at - 1, 0) : at + 1]
    for pair in (key + other, other + key)
}
ALIKE = {a + b for group in _SOUND_ALIKE for a in group for b in group}
MARKS, DOUBLING, OMISSION, SWAP, NEAR, EXTRA, OTHER = 1.5, 3.5, 4.5, 4.5, 5.5, 7.5, 8.5
AT_THE_START, UNFINISHED = 2.0, 3.5
BY_SOUND = 0.7  # The share of its cost that a word pays if it sounds as the typed one does.
WEIGHED = 24
LONGEST_WORD = 40


class WordList:
    """Words by what is pressed to write them. `priors` are their rough log-probabilities."""

    def __init__(self, spellings: Sequence[str], ids: Ids, priors: Doubles, casing: Casing) -> None:
        keyed = sorted((_keys(casing, own), n) for n, own in enumerate(spellings))
        order = [n for _, n in keyed]
        self._bare, self._keys = ([own[part] for own, _ in keyed] for part in (0, 1))
        self.ids, self._priors, self._casing = ids[order], priors[order], casing
        self._lengths: dict[int, tuple[list[str], Ids]] = {}
        self._starts: dict[int, list[str]] = {}
        self.readings = lru_cache(maxsize=8192)(self._readings)

    def _span(self, bare: str) -> range:
        return range(bisect_left(self._bare, bare), bisect_left(self._bare, bare + "\U0010ffff"))

    def has_start(self, partial: str) -> bool:
        return bool(self._span(self._casing.bare_keys(partial)))

    def _readings(self, partial: str, with_slips: bool) -> "Readings":
        bare, keys = self._casing.bare_keys(partial), self._casing.keys(partial)
        span, is_loose = self._span(bare), is_shouted_greek(partial)
        costs = {
            n: 0.0
            if is_loose or self._keys[n].startswith(keys)
            else MARKS + UNFINISHED / 2 * (self._bare[n] != bare)
            for n in span
        }
        if with_slips and 1 < len(bare) <= LONGEST_WORD:
            costs = self._slips(bare) | costs
        exact = [n for n in span[:8] if self._keys[n] == keys]
        return Readings(self.ids[list(costs)], np.array([*costs.values()]), self.ids[exact])

    def _slips(self, bare: str) -> dict[int, float]:
        most = 1 if len(bare) < 4 else 2 if len(bare) < 7 else 3
        words, places = self._near_length(len(bare))
        edits = process.cdist([bare], words, scorer=OSA.distance, score_cutoff=most)[0]
        near = dict(zip(places[edits <= most].tolist(), edits[edits <= most].tolist(), strict=True))
        alike = self._sounds.get(sounds_of([bare])[0], []) if len(bare) > 3 else []
        near |= {n: min(near.get(n, 2), 2) for n in alike}
        likeliest = sorted(near, key=lambda n: 5 * near[n] - self._priors[n])[:WEIGHED]
        costs = {n: _cost(bare, self._bare[n]) * (BY_SOUND if n in alike else 1) for n in likeliest}
        if len(bare) > 2:
            starts = self._beginnings(len(bare))
            edits = process.cdist([bare], starts, scorer=OSA.distance, score_cutoff=1)[0]
            for start in (starts[n] for n in np.flatnonzero(edits == 1)[: 2 * WEIGHED]):
                cost = _cost(bare, start) + UNFINISHED
                costs |= {n: min(costs.get(n, cost), cost) for n in self._span(start)[:200]}
        return costs

    def _near_length(self, length: int) -> tuple[list[str], Ids]:
        if length not in self._lengths:
            places = [n for n, own in enumerate(self._bare) if -2 <= len(own) - length <= 3]
            self._lengths[length] = (
                [self._bare[n] for n in places],
                np.array(places, dtype=np.int64),
            )
        return self._lengths[length]

    def _beginnings(self, length: int) -> list[str]:
        if length not in self._starts:
            sizes = length - 1, length, length + 1
            found = {own[:size] for own in self._bare for size in sizes if 2 < size < len(own)}
            self._starts[length] = sorted(found)
        return self._starts[length]

    @cached_property
    def _sounds(self) -> dict[str, list[int]]:
        sounds: dict[str, list[int]] = {}
        for n, sound in enumerate(sounds_of(self._bare)):
            if sound:
                sounds.setdefault(sound, []).append(n)
        return sounds


class Readings(NamedTuple):
    ids: Ids
    costs: Doubles  # 0 for a word that begins as typed.
    exact: Ids  # The typed word itself, if it is one.


@lru_cache(maxsize=32_768)  # A personal layer's list is made again whenever it grows.
def _keys(casing: Casing, word: str) -> tuple[str, str]:
    return casing.bare_keys(word), casing.keys(word)


def _cost(typed: str, meant: str) -> float:
    """The cheapest slips that turn one into the other."""
    same = Prefix.similarity(typed, meant)
    # What both share costs nothing. One letter of it stays, to show doubling.
    ending = Postfix.similarity(typed[same:], meant[same:])
    a, b = (f" {own} "[same : len(own) + 2 - ending] for own in (typed, meant))

    def missed(j: int) -> float:
        return DOUBLING if b[j] in (b[j - 1], b[j + 1]) else OMISSION

    def extra(i: int) -> float:
        beside = a[i - 1], a[i + 1]
        is_near = a[i] in "aeiou" or any(a[i] + own in NEIGHBOURS for own in beside)
        return OMISSION if a[i] in beside else NEAR + 0.5 if is_near else EXTRA

    omissions = [0.0, *map(missed, range(1, len(b) - 1))]
    earlier, last = omissions, list(accumulate(omissions))
    for i in range(1, len(a) - 1):
        added = extra(i)
        row = [last[0] + added]
        for j in range(1, len(b) - 1):
            pair = a[i] + b[j]
            wrong = 0 if a[i] == b[j] else NEAR if pair in NEIGHBOURS or pair in ALIKE else OTHER
            best = min(last[j - 1] + wrong, last[j] + added, row[-1] + omissions[j])
            if i > 1 and j > 1 and a[i] == b[j - 1] and a[i - 1] == b[j]:
                best = min(best, earlier[j - 2] + SWAP)
            row.append(best)
        earlier, last = last, row
    return last[-1] + AT_THE_START * (same == 0)
