"""Holds a pairs run's training examples, and makes their batches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqling.ids import RESERVED, Bools, Ids
from seqling.jobs.base.batches import Batch
from seqling.jobs.base.seq2seq.data import Seq2SeqData
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.train.augmentation import StemHallucination, hide_copied_symbols
from seqling.jobs.pairs.train.fine_tuning import FineTuning
from seqling.jobs.pairs.transducer.actions import Transducer
from seqling.options import TrainOptions
from seqling.text.ngram import Tables

_MIN_WORK = 20
_TOKENS_PER_WORK = 2400  # A transducer gains nothing from more `Budget.work` than this gives it.


@dataclass(frozen=True, kw_only=True)
class PairsData(Seq2SeqData):
    """Pairs for a decoder that writes target symbols, as one with soft attention does."""

    text: PairText
    fine_tuning: FineTuning | None = None
    is_counted: Bools | None = None  # For each row: whether the --from model's n-gram has it.

    @property
    def max_epochs(self) -> float:
        """The epochs after which fine-tuning on a few rows should end."""
        return self.fine_tuning.max_epochs if self.fine_tuning else math.inf

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Yield batches. If the model copies unseen symbols, they are changed to teach it that."""
        for step, batch in enumerate(super().batches(options, first_step), first_step):
            if self.text.copy_unseen:
                self._augment(batch, np.random.default_rng([options.seed, step]))
            yield batch

    def _augment(self, batch: Batch, rng: np.random.Generator) -> None:
        hide_copied_symbols(batch, self._source_to_target, rng)

    @cached_property
    def _source_to_target(self) -> Ids:
        return np.array([*range(RESERVED), *self.target.encode(self.source_symbols)])


@dataclass(frozen=True, kw_only=True)
class TransducerData(PairsData):
    """Pairs for a transducer. Its `targets` are the actions of each pair's Viterbi alignment."""

    transducer: Transducer
    wants_ngram: bool

    @property
    def enough_work(self) -> float:
        """The `Budget.work` beyond which a transducer gets no better."""
        # A sentence's edits depend on its words, which take far longer to learn than letters.
        if self.text.edits_sentences:
            return math.inf
        return max(_MIN_WORK, len(self.targets.ids) / _TOKENS_PER_WORK)

    @cached_property
    def target_counts(self) -> Ids:
        """How often each action is taken. There are two for each target symbol."""
        return np.bincount(self.targets.ids, minlength=2 * len(self.target))

    @cached_property
    def ngram_tables(self) -> Tables:
        """The counts of the joint n-gram, on top of those that the --from model keeps."""
        base_tables: Tables = {}
        if self.fine_tuning and self.fine_tuning.keeps:
            base_tables = self.fine_tuning.base.contents.tables
        base_has_no_ngram = base_tables and "ngram.counts.1" not in base_tables
        if not self.wants_ngram or base_has_no_ngram:
            return {}
        return self.transducer.count_ngrams(
            self.sources,
            self.targets,
            self._rows_to_count(),
            self.text.edits_sentences,
            base_tables,
        )

    def _rows_to_count(self) -> Bools:
        is_kept = np.ones(len(self.sources), dtype=bool)
        if self.weights is not None:  # The n-gram cannot weigh rows, so it omits rare variants.
            hashes = [hash(tuple(row)) for row in self.sources.lists()]
            _, source_ids = np.unique(hashes, return_inverse=True)
            heaviest = np.zeros(len(is_kept))
            np.maximum.at(heaviest, source_ids, self.weights)
            is_kept = self.weights > heaviest[source_ids] / 4
        if self.is_counted is not None:
            is_kept[1:] &= ~self.is_counted[1:]  # The first row stays, since counting needs one.
        return is_kept

    def _augment(self, batch: Batch, rng: np.random.Generator) -> None:
        self._hallucination.apply(batch, rng)

    @cached_property
    def _hallucination(self) -> StemHallucination:
        stems = self.transducer.without_tags(self.sources)
        return StemHallucination(stems, self.targets, self.text.edits_only)
