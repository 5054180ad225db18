"""Numbers the classes of each column, and says which of them a word may have.

A column has one of these kinds:

- "labels": each label is a class.
- A scheme of spans.py, such as "BIO": the same, but only some sequences are valid.
- "edits": a word gets two classes, which are the edits that turn it into its label.
- "readings": only a few words have labels, and a class is one such word with one of its own.

The classes that compete for a word form a group, so a column of edits has two groups.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np

from seqling.ids import COLUMN_MARK, IGNORED, RESERVED, Bools, Doubles, Ids
from seqling.jobs.tags import features
from seqling.jobs.tags.characters import Alphabet
from seqling.jobs.tags.edits import NO_EDITS, EndEdit, StartEdit, edited, edits_between
from seqling.jobs.tags.reading.sentence import NO_LABEL
from seqling.jobs.tags.spans import SCHEMES
from seqling.jobs.tags.text import TagText

LABELS, EDITS, READINGS = "labels", "edits", "readings"
FEW_CLASSES = 200  # In a column with more, a label that occurs once is not worth its time.


def _spelt(*classes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(json.dumps(parts, ensure_ascii=False) for parts in classes)


@lru_cache(maxsize=1 << 17)
def classes_of(kind: str, word: str, label: str) -> tuple[str, ...]:
    """Return the class in each group that stands for a word's label, in a column of this kind."""
    if kind == EDITS:
        return _spelt(*edits_between(word, label))
    return _spelt((word.lower(), label)) if kind == READINGS else (label,)


def first_classes(kind: str) -> list[list[str]]:
    """Return the groups of a new column, with the classes that any word may have."""
    classes = {EDITS: NO_EDITS, READINGS: [("", NO_LABEL)]}.get(kind)
    return [[name] for name in _spelt(*classes)] if classes else [[]]


class Column:
    """One column of labels in a model."""

    def __init__(self, name: str, kind: str, groups: list[list[str]], first_id: int) -> None:
        self.name = name
        self.kind = kind
        self.groups = groups
        bounds = pairwise(accumulate(map(len, groups), initial=first_id))
        self.group_ids = [slice(start, stop) for start, stop in bounds]
        self.scheme = SCHEMES.get(kind)

    @property
    def symbols(self) -> list[str]:
        """The classes as target symbols of the model."""
        return [f"{self.name}{COLUMN_MARK}{name}" for group in self.groups for name in group]

    @cached_property
    def labels(self) -> list[str]:
        """The label that each class stands for. A column of edits has none."""
        if self.kind == READINGS:
            return [json.loads(reading)[1] for reading in self.groups[0]]
        return [] if self.kind == EDITS else self.groups[0]

    @property
    def words(self) -> list[str]:
        """The word that each class is for, if the classes are readings."""
        return [json.loads(name)[0] for name in self.groups[0]] if self.kind == READINGS else []

    @cached_property
    def edits(self) -> tuple[list[StartEdit], list[EndEdit]]:
        """The two groups as edits, if that is what they are."""
        starts, ends = self.groups if self.kind == EDITS else ([], [])
        return (
            [StartEdit(*json.loads(name)) for name in starts],
            [EndEdit(*json.loads(name)) for name in ends],
        )

    def lemma_of(self, word: str, pair_number: int) -> str:
        """Apply a pair of edits, as the graph numbers them. Return "" if they do not fit."""
        starts, ends = self.edits
        start, end = divmod(pair_number, len(ends))
        return edited(word, starts[start], ends[end])

    def encode(self, words: Sequence[str], labels: Sequence[str | None]) -> Ids:
        """Return the target ids [N, groups] of words' labels. A missing or new one is IGNORED."""
        no_classes = [None] * len(self.groups)
        rows = [
            no_classes if label is None else classes_of(self.kind, word, label)
            for word, label in zip(words, labels, strict=True)
        ]
        targets = np.zeros((len(rows), len(self.groups)), dtype=np.int64)
        for place, (group, ids) in enumerate(zip(self.groups, self.group_ids, strict=True)):
            id_of: dict[str | None, int] = {name: at for at, name in enumerate(group, ids.start)}
            targets[:, place] = [id_of.get(row[place], IGNORED) for row in rows]
        return targets

    def required_features(self) -> Iterator[tuple[int, int, str]]:
        """Yield each target id that needs a feature, its place, and a text that has it."""
        first_id = self.group_ids[0].start
        for target, word in enumerate(self.words, first_id):
            if word:
                yield target, features.WHOLE_WORD, word
        starts, ends = self.edits
        cuts = [(start.cut, features.PREFIXES) for start in starts]
        cuts += [(end.cut, features.SUFFIXES) for end in ends]
        for target, (cut, places) in enumerate(cuts, first_id):
            if cut:
                yield target, places[min(len(cut), len(places)) - 1], cut


def numbered(columns: Iterable[tuple[str, str, list[list[str]]]]) -> list[Column]:
    """Return columns with these names, kinds and groups, whose target ids follow one another."""
    results: list[Column] = []
    for name, kind, groups in columns:
        first_id = results[-1].group_ids[-1].stop if results else RESERVED
        results.append(Column(name, kind, groups, first_id))
    return results


def columns_of(text: TagText, target_symbols: Sequence[str]) -> list[Column]:
    """Return a model's columns."""
    classes = (symbol.partition(COLUMN_MARK)[2] for symbol in target_symbols)
    groups = [[list(islice(classes, size)) for size in sizes] for sizes in text.group_sizes]
    return numbered(zip(text.columns, text.kinds, groups, strict=True))


class Conditions(NamedTuple):
    """A word may have a target id if it has a certain hash at a certain place, where one is set."""

    places: Bools  # [FEATURE_COUNT, V], true at one place or none for each id.
    hashes: Doubles  # [V]

    @classmethod
    def of(cls, columns: Sequence[Column], alphabet: Alphabet) -> "Conditions":
        """Return the conditions of all the classes of these columns."""
        size = columns[-1].group_ids[-1].stop
        conditions = cls(np.zeros((features.FEATURE_COUNT, size), dtype=bool), np.zeros(size))
        if needs := [need for column in columns for need in column.required_features()]:
            targets, places, texts = map(list, zip(*needs, strict=True))
            conditions.places[places, targets] = True
            text_hashes = features.hash_words(texts, alphabet)
            conditions.hashes[targets] = text_hashes[range(len(texts)), places]
        return conditions

    def allowed(self, word_hashes: Ids) -> Bools:
        """Return whether each word [..., FEATURE_COUNT] may have each target id [..., V]."""
        return word_hashes.astype(np.float64) @ self.places.astype(np.float64) == self.hashes
