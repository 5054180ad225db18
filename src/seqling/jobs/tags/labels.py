"""Numbers the classes of each column, and says which of them a word may have.

A column has one of these kinds:

- "labels": each label is a class.
- A scheme of spans.py, such as "BIO": the same, but only some sequences are valid.
- "edits": a class is an edit, which turns the word into its label.
- "readings": only a few words have labels, and a class is one such word with one of its own.
"""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from seqling.ids import COLUMN_MARK, IGNORED, RESERVED, Bools, Doubles, Ids
from seqling.jobs.tags import features
from seqling.jobs.tags.characters import Alphabet
from seqling.jobs.tags.lemmas import Edit
from seqling.jobs.tags.reading.sentence import NO_LABEL
from seqling.jobs.tags.spans import SCHEMES
from seqling.jobs.tags.text import TagText

LABELS, EDITS, READINGS = "labels", "edits", "readings"
FEW_CLASSES = 200  # In a column with more, a class that occurs once is not worth its time.
NO_READING = json.dumps(["", NO_LABEL])  # The class of every word that has none of its own.


@lru_cache(maxsize=1 << 17)
def class_of(kind: str, word: str, label: str) -> str:
    """Return the class that stands for a word's label in a column of this kind."""
    if kind == EDITS:
        return str(Edit.between(word, label))
    if kind == READINGS:
        return json.dumps([word.lower(), label], ensure_ascii=False)
    return label


class Column:
    """One column of labels in a model."""

    def __init__(self, name: str, kind: str, classes: list[str], first_id: int) -> None:
        self.name = name
        self.kind = kind
        self.classes = classes
        self.ids = slice(first_id, first_id + len(classes))
        self.scheme = SCHEMES.get(kind)

    @property
    def symbols(self) -> list[str]:
        """The classes as target symbols of the model."""
        return [f"{self.name}{COLUMN_MARK}{name}" for name in self.classes]

    @cached_property
    def labels(self) -> list[str]:
        """The label that each class stands for, unless the classes are edits."""
        if self.kind == READINGS:
            return [json.loads(reading)[1] for reading in self.classes]
        return self.classes

    @property
    def words(self) -> list[str]:
        """The word that each class is for, if the classes are readings."""
        return [json.loads(name)[0] for name in self.classes] if self.kind == READINGS else []

    @cached_property
    def edits(self) -> list[Edit]:
        """Each class as an edit."""
        return [Edit.parse(name) for name in self.classes]

    def encode(self, words: Sequence[str], labels: Sequence[str | None]) -> list[int]:
        """Return the target id of each word's label, or IGNORED if it has none or a new one."""
        ids = {name: index for index, name in enumerate(self.classes, self.ids.start)}
        return [
            IGNORED if label is None else ids.get(class_of(self.kind, word, label), IGNORED)
            for word, label in zip(words, labels, strict=True)
        ]

    def required_features(self) -> list[list[tuple[int, str]]]:
        """Return what each class needs of a word: places of features, with a text that has each."""
        if self.kind == READINGS:
            return [[(features.WHOLE_WORD, word)] if word else [] for word in self.words]
        if self.kind != EDITS:
            return [[] for _ in self.classes]
        return [
            [
                (places[min(len(cut), len(places)) - 1], cut)
                for places, cut in ((features.PREFIXES, start), (features.SUFFIXES, end))
                if cut
            ]
            for _, start, end, _, _ in self.edits
        ]


def columns_of(text: TagText, target_symbols: Sequence[str]) -> list[Column]:
    """Return a model's columns."""
    columns = []
    first_id = RESERVED
    for name, kind, count in zip(text.columns, text.kinds, text.label_counts, strict=True):
        symbols = target_symbols[first_id - RESERVED :][:count]
        classes = [symbol.removeprefix(name + COLUMN_MARK) for symbol in symbols]
        columns.append(Column(name, kind, classes, first_id))
        first_id += count
    return columns


class Conditions(NamedTuple):
    """A word may have a target id if its hashes at some places have the right sum."""

    places: Bools  # [FEATURE_COUNT, V]
    sums: Doubles  # [V]

    @classmethod
    def of(cls, columns: Sequence[Column], alphabet: Alphabet) -> "Conditions":
        """Return the conditions of all the classes of these columns."""
        needs = [
            (target, place, text)
            for column in columns
            for target, required in enumerate(column.required_features(), column.ids.start)
            for place, text in required
        ]
        size = columns[-1].ids.stop
        conditions = cls(np.zeros((features.FEATURE_COUNT, size), dtype=bool), np.zeros(size))
        if needs:
            targets, places, texts = map(list, zip(*needs, strict=True))
            hashes = features.hash_words(texts, alphabet)
            conditions.places[places, targets] = True
            np.add.at(conditions.sums, targets, hashes[range(len(texts)), places])
        return conditions

    def allowed(self, word_hashes: Ids) -> Bools:
        """Return whether each word [..., FEATURE_COUNT] may have each target id [..., V]."""
        return word_hashes.astype(np.float64) @ self.places.astype(np.float64) == self.sums
