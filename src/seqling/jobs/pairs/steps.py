"""What a stepping model knows of actions, besides its network.

A joint is a source id and an action taken there, kept as `source id * actions + action`. Their
counts give every pair its one alignment, and an n-gram over them is mixed with the network.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, RESERVED, UNKNOWN, Bools, Ids
from seqling.jobs.common.seq2seq.codec import PairCodec
from seqling.jobs.common.seq2seq.text import COLUMN_MARK
from seqling.jobs.pairs.alignment import (
    Alignable,
    Costs,
    best_actions,
    cost_table,
    expected_counts,
    standing_at,
)
from seqling.modelfile.storage import Arrays
from seqling.text.ngram import Tables, count_ngrams, narrow
from seqling.text.vocabulary import Sequences, Vocabulary

_NGRAM_ORDER = 7
_EDIT_NGRAM_ORDER = 10  # Enough to see the word before.
_LARGEST_SOFT_TABLE = 1_000_000
LARGEST_TABLE = 50_000_000


@dataclass(frozen=True)
class Steps:
    source: Vocabulary
    target: Vocabulary
    copies_symbols: bool
    joints: Ids  # In rising order.
    counts: Ids
    # For a model that only edits: the joints that it may use. One that stays is filed under the
    # symbol before, to which it adds.
    edits: Ids

    @classmethod
    def of(cls, codec: PairCodec, tables: Arrays) -> Self:
        own = (tables[f"steps.{name}"].astype(np.int64) for name in ("joints", "counts", "edits"))
        return cls(codec.source, codec.target, codec.text.copy_unseen, *own)

    @classmethod
    def blank(cls, source: Vocabulary, target: Vocabulary, copies_symbols: bool) -> Self:
        return cls(source, target, copies_symbols, *[np.zeros(0, dtype=np.int64)] * 3)

    def tables(self) -> Arrays:
        own = {"joints": self.joints, "counts": self.counts, "edits": self.edits}
        return {f"steps.{name}": narrow(table) for name, table in own.items()}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.source), 2 * len(self.target)

    @cached_property
    def copies(self) -> Ids:
        """The target id that copying each source id writes, or -1."""
        if not self.copies_symbols:
            return np.full(len(self.source), -1)
        return np.array([-1, UNKNOWN, *self.target.encode(self.source.symbols)])

    @cached_property
    def costs(self) -> Costs:
        return cost_table(self.shape, self.joints, self.counts)

    def walked(self, sources: Sequences) -> Sequences:
        """A decoder steps through the first column only."""
        ids = sources.ids
        if (mark := self.source.ids.get(COLUMN_MARK)) is None:
            return sources
        marks = np.cumsum(ids == mark)
        before = np.append(0, marks[sources.ends[:-1] - 1]).repeat(sources.lengths)
        return Sequences(ids[(marks == before) | (ids == END)])

    def align(self, sources: Sequences, targets: Sequences) -> Sequences:
        return best_actions(Alignable(self.walked(sources), targets, self.copies), self.costs)

    def joints_of(self, sources: Sequences, actions: Sequences) -> Ids:
        symbols = self.walked(sources).ids[standing_at(actions)].astype(np.int64)
        return symbols * self.shape[1] + actions.ids

    def renumbered(self, source: Vocabulary, target: Vocabulary) -> Self:
        """The same knowledge, in the ids of larger vocabularies."""
        sources = np.array([*range(RESERVED), *source.encode(self.source.symbols)])
        targets = np.array([*range(RESERVED), *target.encode(self.target.symbols)])

        def moved(joints: Ids) -> Ids:
            symbols, actions = np.divmod(joints, self.shape[1])
            return sources[symbols] * 2 * len(target) + 2 * targets[actions // 2] + actions % 2

        order = np.argsort(joints := moved(self.joints))
        own = joints[order], self.counts[order], np.sort(moved(self.edits))
        return type(self)(source, target, self.copies_symbols, *own)

    def learn(self, sources: Sequences, targets: Sequences) -> tuple[Self, Sequences]:
        """Add what these pairs show, and align them."""
        rows, costs = Alignable(self.walked(sources), targets, self.copies), self.costs
        if costs.size <= _LARGEST_SOFT_TABLE:
            known = np.bincount(self.joints, self.counts, costs.size).reshape(self.shape)
            expected = expected_counts(rows, known).ravel()
            costs = cost_table(self.shape, seen := np.flatnonzero(expected > 1e-3), expected[seen])
        used, times = np.unique(
            self.joints_of(sources, best_actions(rows, costs)), return_counts=True
        )
        joints, places = np.unique(np.append(self.joints, used), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, times)).astype(np.int64)
        learnt = replace(self, joints=joints, counts=counts)
        return learnt, best_actions(rows, learnt.costs)

    def with_edits(self, sources: Sequences, actions: Sequences) -> Self:
        before = standing_at(actions) - (actions.ids % 2 == 0)  # Before a first symbol is an END.
        made = self.walked(sources).ids[before].astype(np.int64) * self.shape[1] + actions.ids
        return replace(self, edits=np.union1d(self.edits, made[actions.ids != END]))

    def explained(self, sources: Sequences, targets: Sequences, actions: Sequences) -> float:
        """The share of the targets' information that the sources give, when read in order."""
        _, places, times = np.unique(
            joints := self.joints_of(sources, actions), return_inverse=True, return_counts=True
        )
        symbols, usual = joints // self.shape[1], np.bincount(actions.ids) / len(joints)
        # Each is predicted from all the others, or rare symbols would seem to explain anything.
        chances = (times[places] - 1 + usual[actions.ids]) / np.bincount(symbols)[symbols]
        written = targets.ids[targets.ids != END]
        blind = np.log(np.bincount(written)[written] / len(written)).sum()
        return float(1 - np.log(chances).sum() / min(blind, -1e-9))

    def ngram_ids(self, joints: Ids) -> NDArray[np.int32]:
        places = np.minimum(self.joints.searchsorted(joints), len(self.joints) - 1)
        known = np.where(self.joints[places] == joints, RESERVED + places, UNKNOWN)
        return np.where(joints % self.shape[1] == END, END, known).astype(np.int32)

    def count_ngram(self, sources: Sequences, actions: Sequences, kept: Bools) -> Tables:
        """Count over the rows that are `kept`."""
        ids = self.ngram_ids(self.joints_of(sources, actions))[kept.repeat(actions.lengths)]
        order = _EDIT_NGRAM_ORDER if len(self.edits) else _NGRAM_ORDER
        return count_ngrams(ids, RESERVED + len(self.joints), order)
