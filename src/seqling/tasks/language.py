"""What training on characters and on words share."""

from collections.abc import Iterator

import numpy as np

from seqling.modelfile import Contents
from seqling.models.language import LanguageModel
from seqling.options import TrainOptions
from seqling.step import END, IGNORED
from seqling.tasks.base import Task
from seqling.tasks.batches import Batch, bucketed
from seqling.vocabulary import Rows, Vocabulary


class LanguageTask(Task):
    def set_symbols(self, symbols: list[str], base: Contents | None) -> None:
        self.vocabulary = Vocabulary([*(base.target_symbols if base else ()), *symbols])
        self.source_symbols, self.target_symbols = [], self.vocabulary.symbols

    def set_rows(self, rows: Rows) -> None:
        self.rows, self.tokens = rows, len(rows.ids)
        self.target_counts = np.bincount(rows.ids, minlength=len(self.vocabulary))

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        for rows in bucketed(self.rows.lengths, options.batch_size, options.seed, first_step):
            yield Batch(self.rows.padded(rows, IGNORED))

    def tokens_a_step(self, options: TrainOptions) -> float:
        return min(options.batch_size, len(self.rows)) * self.tokens / len(self.rows)

    def runtime_log_prob(self, model: LanguageModel, batch: Batch) -> float:
        found = model.forced(batch.inputs, np.maximum(batch.targets, END))
        return float(found[batch.targets != IGNORED].sum())
