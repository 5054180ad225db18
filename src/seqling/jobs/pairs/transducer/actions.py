"""What a stepping model knows of actions, besides its network.

A joint is a source id and an action taken there, kept as `source id * actions + action`. Their
counts give every pair its one alignment, and an n-gram over them is mixed with the network.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqling.ids import COLUMN_MARK, COPY, END, RESERVED, UNKNOWN, Bools, Doubles, Ids
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.pairs.transducer.alignment import (
    Alignable,
    Costs,
    best_actions,
    cost_table,
    edit_costs,
    expected_counts,
    standing_at,
)
from seqling.jobs.pairs.transducer.word_ngram import count_words, parts_words
from seqling.modelfile.contents import with_prefix
from seqling.modelfile.storage import Arrays
from seqling.text.ngram import Tables, added_counts, count_ngrams, narrow
from seqling.text.vocabulary import Sequences, Vocabulary, by_id

_NGRAM_ORDER = 7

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
    # How many runs came before the one that added each joint. Older ones keep their n-gram ids.
    runs: Ids

    @classmethod
    def of(cls, codec: PairCodec, tables: Arrays) -> Self:
        own = (tables[f"steps.{name}"].astype(np.int64) for name in ("joints", "counts", "edits"))
        runs = tables.get("steps.runs", np.zeros(len(tables["steps.joints"]))).astype(np.int64)
        joints, counts, edits = own
        return cls(codec.source, codec.target, codec.text.copy_unseen, joints, counts, edits, runs)

    @classmethod
    def blank(cls, source: Vocabulary, target: Vocabulary, copies_symbols: bool) -> Self:
        return cls(source, target, copies_symbols, *[np.zeros(0, dtype=np.int64)] * 4)

    def tables(self) -> Arrays:
        own = {"joints": self.joints, "counts": self.counts, "edits": self.edits}
        own |= {"runs": self.runs} if self.runs.any() else {}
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
        if self.copies_stems:
            return edit_costs(self.shape)
        return cost_table(self.shape, self.joints, self.counts)

    def log_odds(self) -> Doubles:
        """Of each joint, among those of its source symbol."""
        symbols = self.joints // self.shape[1]
        return np.log(self.counts / np.bincount(symbols, self.counts)[symbols])

    def usual_symbols(self) -> dict[int, str]:
        """What the commonest action at each source id writes, which may be nothing."""
        written, found = by_id(self.target.symbols), {}
        for joint in self.joints[self.counts.argsort()].tolist():
            symbol, action = divmod(joint, self.shape[1])
            found[symbol] = written[self.copies[symbol] if action == COPY else action // 2]
        return found

    @property
    def copies_stems(self) -> bool:
        return self.copies_symbols and COLUMN_MARK in self.source.ids

    def _alignable(self, sources: Sequences, targets: Sequences) -> Alignable:
        return Alignable(self.walked(sources), targets, self.copies, self.copies_stems)

    @cached_property
    def is_tag(self) -> Bools:
        return np.array(
            [False] * RESERVED + [s.startswith(COLUMN_MARK) for s in self.source.symbols]
        )

    def walked(self, sources: Sequences) -> Sequences:
        """A decoder steps through the first column only."""
        return Sequences(sources.ids[~self.is_tag[sources.ids]])

    def align(self, sources: Sequences, targets: Sequences) -> Sequences:
        return best_actions(self._alignable(sources, targets), self.costs)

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
        own = joints[order], self.counts[order], np.sort(moved(self.edits)), self.runs[order]
        return type(self)(source, target, self.copies_symbols, *own)

    def learn(self, sources: Sequences, targets: Sequences) -> tuple[Self, Sequences]:
        """Add what these pairs show, and align them."""
        rows, costs = self._alignable(sources, targets), self.costs
        if costs.size <= _LARGEST_SOFT_TABLE and not self.copies_stems:
            known = np.bincount(self.joints, self.counts, costs.size).reshape(self.shape)
            expected = expected_counts(rows, known).ravel()
            costs = cost_table(self.shape, seen := np.flatnonzero(expected > 1e-3), expected[seen])
        used, times = np.unique(
            self.joints_of(sources, best_actions(rows, costs)), return_counts=True
        )
        joints, places = np.unique(np.append(self.joints, used), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, times)).astype(np.int64)
        runs = np.full(len(joints), self.runs.max(initial=-1) + 1)
        runs[places[: len(self.joints)]] = self.runs
        learnt = replace(self, joints=joints, counts=counts, runs=runs)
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

    @cached_property
    def _ngram_symbols(self) -> Ids:
        """The n-gram's id for each joint. It takes a word to be the same in either letter case."""
        read = ["", "", *(symbol.lower() for symbol in self.source.symbols)]
        written = ["", "?", *self.target.symbols]
        names: dict[tuple[str, str, int], int] = {}
        ids, order = [], np.argsort(self.runs, kind="stable")
        for symbol, action in zip(*np.divmod(self.joints[order], self.shape[1]), strict=True):
            own = written[action // 2].lower() if self.copies_symbols else written[action // 2]
            ids.append(
                names.setdefault((read[symbol], own, min(action, 4 + action % 2)), len(names))
            )
        return RESERVED + np.array(ids)[np.argsort(order)]

    def ngram_ids(self, joints: Ids) -> NDArray[np.int32]:
        places = np.minimum(self.joints.searchsorted(joints), len(self.joints) - 1)
        known = np.where(self.joints[places] == joints, self._ngram_symbols[places], UNKNOWN)
        return np.where(joints % self.shape[1] == END, END, known).astype(np.int32)

    def count_ngrams(
        self, sources: Sequences, actions: Sequences, kept: Bools, has_words: bool, old: Tables
    ) -> Tables:
        """Count over the rows that are `kept`, on top of `old`. Names are a model file's."""
        joints = self.joints_of(sources, actions)[kept.repeat(actions.lengths)]
        ids, size = self.ngram_ids(joints), self._ngram_symbols.max() + 1
        counted = count_ngrams(ids, size, _NGRAM_ORDER)
        if earlier := with_prefix(old, "ngram"):
            parts = [(own, np.arange(len(own["counts.1"]))) for own in (counted, earlier)]
            counted = added_counts(parts, size, _NGRAM_ORDER)
        tables = {f"ngram.{n}": own for n, own in counted.items()}
        if has_words:
            symbols, taken = np.divmod(joints, self.shape[1])
            ends_word = parts_words(self.source)[symbols] & ((taken % 2 == 1) | (taken == END))
            counted = count_words(ids, ends_word, with_prefix(old, "words"))
            tables |= {f"words.{n}": own for n, own in counted.items()}
        return tables
