"""Training on couplets: the pairs network, told that position i answers position i."""

from typing import Any

import numpy as np

from seqling.couplet_text import CoupletText
from seqling.modelfile import Contents
from seqling.models.couplets import CoupletsModel
from seqling.models.seq2seq import Seq2SeqModel
from seqling.options import Given, SearchOptions
from seqling.reading.pairs import PairCorpus
from seqling.tasks import sizing
from seqling.tasks.base import Check, sample
from seqling.tasks.seq2seq import Seq2SeqTask, structure
from seqling.tasks.sizing import Effort
from seqling.vocabulary import Rows, Tally

_UNKNOWN_SHARE = 0.003


class CoupletsTask(Seq2SeqTask):
    job = "couplets"
    model_class = CoupletsModel
    text_class = CoupletText

    def choose_text(self, corpus: PairCorpus, given: Given, base: Contents | None) -> CoupletText:
        return CoupletText(["characters"], "characters", list(corpus.columns))

    def choose_min_count(self, targets: Tally) -> int:
        """The rarest characters cost output-layer time and are never learnt well enough to use."""
        counts = np.sort(list(targets.counts.values()))
        dropped = counts.cumsum().searchsorted(_UNKNOWN_SHARE * counts.sum())
        return int(min(counts[dropped], 20))

    def shares_embedding(self) -> bool:
        return True

    def choose(self, effort: Effort, given: Given) -> dict[str, Any]:
        rows = len(self.target_rows)
        by_work, by_data = 160 * (effort.work / 90) ** 0.25, 320 * (self.tokens / 1e7) ** 0.25
        hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
        batch_size = given.get("batch_size", 256 if rows >= 20_000 and effort.work >= 40 else 64)
        epochs = effort.epochs(
            self.tokens, batch_size * self.tokens / rows, 14e-6 + 3e-10 * hidden**2
        )
        return {
            **structure(given, hidden, "aligned"),
            **sizing.output_layer(len(self.target)),
            "encoder_hidden": sizing.width(0.55 * hidden),
            "layers": 1,
            "shared_embedding": self.shared,
            "batch_size": batch_size,
            "optimizer": "muon",
            "learning_rate": 0.015,
            "dropout": sizing.dropout(epochs, 0.1),
            "weight_decay": 0.05,
        }

    def size_checks(self, check_work: float, report_work: float) -> None:
        self.checked = self.dev_sample(max(4000, 40 * check_work))
        self.reported = self.dev_sample(max(4000, 80 * report_work))
        self.closing_cost = 12 * len(self.reported) / len(self.checked)

    def check(self, model: CoupletsModel) -> Check:
        uppers = [upper for upper, _ in sample(self.checked, 3)]
        lowers = model.best_or_blank(uppers, SearchOptions(beam=1))
        samples = [f"{upper} → {lower}" for upper, lower in zip(uppers, lowers, strict=True)]
        return Check(model.likelihood(self.checked)["loss"], samples=samples)

    def report(self, model: Seq2SeqModel) -> dict[str, Any]:
        lowers = Rows.of(self.target.encode(self.text.split_target(t)) for _, t in self.reported)
        shares = (self.target_counts + 1) / (self.target_counts + 1).sum()
        unigram = float(np.exp(-np.log(shares[lowers.ids]).mean()))
        return super().report(model) | {"unigram_perplexity": unigram}


make_task = CoupletsTask
