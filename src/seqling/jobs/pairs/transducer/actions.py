"""What a neural transducer knows of its actions, apart from its network.

The transducer has hard monotonic attention (Aharoni and Goldberg 2017) and a copy action (Makarov
and Clematide 2018). It stands at one source symbol and takes one action: write a symbol and stay,
write one and advance, copy, or skip. Training follows one Viterbi alignment of each pair.

A joint is a source id together with an action taken there, kept as `source id * actions + action`.
The counts of joints give every pair its one alignment. An n-gram over joints, which is a
joint-sequence model (Bisani and Ney 2008), is mixed with the network in the search.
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
    cost_table,
    edit_costs,
    em_counts,
    source_positions,
    viterbi_actions,
)
from seqling.jobs.pairs.transducer.word_ngram import count_word_ngrams, is_word_boundary
from seqling.modelfile.contents import arrays_under
from seqling.modelfile.storage import Arrays
from seqling.text.ngram import Tables, count_ngrams, merge_counts, narrow
from seqling.text.vocabulary import Sequences, Vocabulary, symbols_by_id

_NGRAM_ORDER = 7
_NEGLIGIBLE_COUNT = 1e-3

# In possible joints: the most for which EM is run, and the most that a transducer may have.
_LARGEST_EM_TABLE = 1_000_000
LARGEST_TABLE = 50_000_000


@dataclass(frozen=True)
class Transducer:
    """The joints that training has seen, with their counts, and the aligner that they define."""

    source: Vocabulary
    target: Vocabulary
    can_copy: bool
    joints: Ids  # In rising order.
    counts: Ids  # Of each joint.
    # For a model that only edits: the joints that it may use. One that stays is filed under the
    # symbol before, to which it adds.
    edits: Ids
    # How many training runs came before the one that added each joint. Older joints keep their
    # n-gram ids.
    runs: Ids

    @classmethod
    def of(cls, codec: PairCodec, tables: Arrays) -> Self:
        """Read the joints from a model file's tables."""
        joints = tables["steps.joints"].astype(np.int64)
        counts = tables["steps.counts"].astype(np.int64)
        edits = tables["steps.edits"].astype(np.int64)
        runs = tables.get("steps.runs", np.zeros(len(joints))).astype(np.int64)
        return cls(codec.source, codec.target, codec.text.copy_unseen, joints, counts, edits, runs)

    @classmethod
    def blank(cls, source: Vocabulary, target: Vocabulary, can_copy: bool) -> Self:
        """Return an aligner that has seen no pairs."""
        empty = np.zeros(0, dtype=np.int64)
        return cls(source, target, can_copy, joints=empty, counts=empty, edits=empty, runs=empty)

    def tables(self) -> Arrays:
        """Return the tables for a model file, which `of` reads back."""
        tables = {"joints": self.joints, "counts": self.counts, "edits": self.edits}
        if self.runs.any():
            tables["runs"] = self.runs
        return {f"steps.{name}": narrow(table) for name, table in tables.items()}

    @property
    def action_count(self) -> int:
        """The number of actions: for each target id, one that stays and one that advances."""
        return 2 * len(self.target)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape [source ids, actions] of a table with a value for every possible joint."""
        return len(self.source), self.action_count

    @cached_property
    def copies(self) -> Ids:
        """The target id that copying each source id writes, or -1."""
        if not self.can_copy:
            return np.full(len(self.source), -1)
        return np.array([-1, UNKNOWN, *self.target.encode(self.source.symbols)])

    @property
    def copies_stems(self) -> bool:
        """Whether this is inflection: the model can copy, and its sources have several columns."""
        return self.can_copy and COLUMN_MARK in self.source.ids

    @cached_property
    def is_tag(self) -> Bools:
        """For each source id, whether it is a tag or the mark between two columns."""
        is_marked = [symbol.startswith(COLUMN_MARK) for symbol in self.source.symbols]
        return np.array([False] * RESERVED + is_marked)

    @cached_property
    def costs(self) -> Costs:
        """The cost in an alignment of each action at each source id."""
        if self.copies_stems:
            return edit_costs(self.shape)
        return cost_table(self.shape, self.joints, self.counts)

    def log_probs(self) -> Doubles:
        """Return, for each joint, the log-probability of its action given its source symbol."""
        symbols = self.joints // self.action_count
        return np.log(self.counts / np.bincount(symbols, self.counts)[symbols])

    def usual_symbols(self) -> dict[int, str]:
        """Return what the commonest action at each source id writes, which may be nothing."""
        target_symbols = symbols_by_id(self.target.symbols)
        usual = {}
        for joint in self.joints[self.counts.argsort()].tolist():  # The commonest comes last.
            symbol, action = divmod(joint, self.action_count)
            usual[symbol] = target_symbols[self.copies[symbol] if action == COPY else action // 2]
        return usual

    def without_tags(self, sources: Sequences) -> Sequences:
        """Return the sources without their tags, since the decoder steps through the rest only."""
        return Sequences(sources.ids[~self.is_tag[sources.ids]])

    def align(self, sources: Sequences, targets: Sequences) -> Sequences:
        """Return the actions of each pair's Viterbi alignment."""
        return viterbi_actions(self._alignable(sources, targets), self.costs)

    def _alignable(self, sources: Sequences, targets: Sequences) -> Alignable:
        return Alignable(self.without_tags(sources), targets, self.copies, self.copies_stems)

    def joints_of(self, sources: Sequences, actions: Sequences) -> Ids:
        """Return the joint of each action of these alignments, laid end to end."""
        symbols = self.without_tags(sources).ids[source_positions(actions)].astype(np.int64)
        return symbols * self.action_count + actions.ids

    def renumbered(self, source: Vocabulary, target: Vocabulary) -> Self:
        """Return the same joints and counts in the ids of larger vocabularies."""
        new_source_ids = np.array([*range(RESERVED), *source.encode(self.source.symbols)])
        new_target_ids = np.array([*range(RESERVED), *target.encode(self.target.symbols)])

        def renumber(joints: Ids) -> Ids:
            symbols, actions = np.divmod(joints, self.action_count)
            new_actions = 2 * new_target_ids[actions // 2] + actions % 2
            return new_source_ids[symbols] * 2 * len(target) + new_actions

        joints = renumber(self.joints)
        order = np.argsort(joints)
        return replace(
            self,
            source=source,
            target=target,
            joints=joints[order],
            counts=self.counts[order],
            edits=np.sort(renumber(self.edits)),
            runs=self.runs[order],
        )

    def learn(self, sources: Sequences, targets: Sequences) -> tuple[Self, Sequences]:
        """Return an aligner that has also counted these pairs, and its alignments of them."""
        pairs = self._alignable(sources, targets)
        costs = self.costs
        if costs.size <= _LARGEST_EM_TABLE and not self.copies_stems:
            prior_counts = np.bincount(self.joints, self.counts, costs.size).reshape(self.shape)
            expected = em_counts(pairs, prior_counts).ravel()
            seen = np.flatnonzero(expected > _NEGLIGIBLE_COUNT)
            costs = cost_table(self.shape, seen, expected[seen])
        learnt = self._with_joints(self.joints_of(sources, viterbi_actions(pairs, costs)))
        return learnt, viterbi_actions(pairs, learnt.costs)

    def _with_joints(self, observed: Ids) -> Self:
        """Count these joints too, as those of a new training run."""
        new_joints, new_counts = np.unique(observed, return_counts=True)
        joints, indices = np.unique(np.append(self.joints, new_joints), return_inverse=True)
        counts = np.bincount(indices, np.append(self.counts, new_counts)).astype(np.int64)
        runs = np.full(len(joints), self.runs.max(initial=-1) + 1)
        runs[indices[: len(self.joints)]] = self.runs
        return replace(self, joints=joints, counts=counts, runs=runs)

    def with_edits(self, sources: Sequences, actions: Sequences) -> Self:
        """Return a copy that also allows every edit that these alignments make."""
        # An action that stays is filed under the symbol before. Before a first symbol is an END.
        filed_under = source_positions(actions) - (actions.ids % 2 == 0)
        symbols = self.without_tags(sources).ids[filed_under].astype(np.int64)
        edits = symbols * self.action_count + actions.ids
        return replace(self, edits=np.union1d(self.edits, edits[actions.ids != END]))

    def explained_share(self, sources: Sequences, targets: Sequences, actions: Sequences) -> float:
        """Return the share of the targets' information that the sources give, when read in order.

        This compares the actions' likelihood, given their source symbols, with the targets'
        likelihood under a unigram model.
        """
        joints = self.joints_of(sources, actions)
        _, indices, joint_counts = np.unique(joints, return_inverse=True, return_counts=True)
        symbols = joints // self.action_count
        action_priors = np.bincount(actions.ids) / len(joints)
        # Each action is left out of its own count, or rare symbols would seem to explain anything.
        other_counts = joint_counts[indices] - 1
        probs = (other_counts + action_priors[actions.ids]) / np.bincount(symbols)[symbols]
        written = targets.ids[targets.ids != END]
        unigram_log_likelihood = np.log(np.bincount(written)[written] / len(written)).sum()
        return float(1 - np.log(probs).sum() / min(unigram_log_likelihood, -1e-9))

    @cached_property
    def _ngram_id_of_joint(self) -> Ids:
        """The n-gram's id for each joint. Joints that differ only in letter case share one."""
        source_symbols = ["", "", *(symbol.lower() for symbol in self.source.symbols)]
        target_symbols = ["", "?", *self.target.symbols]
        if self.can_copy:
            target_symbols = [symbol.lower() for symbol in target_symbols]
        oldest_first = np.argsort(self.runs, kind="stable")
        symbols, actions = np.divmod(self.joints[oldest_first], self.action_count)
        id_of_key: dict[tuple[str, str, int], int] = {}
        ids = []
        for symbol, action in zip(symbols, actions, strict=True):
            # The special actions stay distinct. Of any other, only whether it advances is kept.
            action_type = min(action, 2 * RESERVED + action % 2)
            key = source_symbols[symbol], target_symbols[action // 2], action_type
            ids.append(id_of_key.setdefault(key, len(id_of_key)))
        return RESERVED + np.array(ids)[np.argsort(oldest_first)]

    def ngram_ids(self, joints: Ids) -> NDArray[np.int32]:
        """Return the n-gram's id for each of `joints`, or UNKNOWN if training never saw it."""
        indices = np.minimum(self.joints.searchsorted(joints), len(self.joints) - 1)
        ids = np.where(self.joints[indices] == joints, self._ngram_id_of_joint[indices], UNKNOWN)
        return np.where(joints % self.action_count == END, END, ids).astype(np.int32)

    def count_ngrams(
        self, sources: Sequences, actions: Sequences, kept: Bools, has_words: bool, old: Tables
    ) -> Tables:
        """Return the joint n-gram's tables for the `kept` pairs, added to the counts in `old`.

        With `has_words`, the word n-gram is counted too. The tables have a model file's names.
        """
        joints = self.joints_of(sources, actions)[kept.repeat(actions.lengths)]
        ids = self.ngram_ids(joints)
        size = self._ngram_id_of_joint.max() + 1
        counts = count_ngrams(ids, size, _NGRAM_ORDER)
        if old_counts := arrays_under(old, "ngram"):
            # Older joints keep their ids, so neither part needs renumbering.
            parts = [(part, np.arange(len(part["counts.1"]))) for part in (counts, old_counts)]
            counts = merge_counts(parts, size, _NGRAM_ORDER)
        tables = {f"ngram.{name}": table for name, table in counts.items()}
        if has_words:
            symbols, taken = np.divmod(joints, self.action_count)
            leaves_symbol = (taken % 2 == 1) | (taken == END)
            ends_word = is_word_boundary(self.source)[symbols] & leaves_symbol
            word_counts = count_word_ngrams(ids, ends_word, arrays_under(old, "words"))
            tables |= {f"words.{name}": table for name, table in word_counts.items()}
        return tables
