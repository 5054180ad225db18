"""Checks on held-out couplets."""

from collections.abc import Sequence

import numpy as np

from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import Check, DevSet
from seqling.jobs.base.seq2seq.data import Seq2SeqData
from seqling.jobs.couplets.model import CoupletsModel
from seqling.jobs.couplets.options import CoupletSearch
from seqling.reading.pairs import Pair
from seqling.results import Figures
from seqling.text.vocabulary import Sequences


class CoupletsDev(DevSet[CoupletsModel]):
    def __init__(self, data: Seq2SeqData, check_work: float, report_work: float) -> None:
        self._data = data
        self.checked = data.dev_sample(max(4000, 40 * check_work))
        self.reported = data.dev_sample(max(4000, 80 * report_work))
        self.closing_cost = 12 * len(self.reported) / len(self.checked)

    def check(self, model: CoupletsModel) -> Check:
        uppers = [upper for upper, _ in sample(self.checked, 3)]
        lowers = model.best_or_blank(uppers, CoupletSearch(beam=1))
        samples = [f"{upper} → {lower}" for upper, lower in zip(uppers, lowers, strict=True)]
        return Check(model.likelihood(self.checked)["loss"], samples=samples)

    def measure(self, model: CoupletsModel, examples: Sequence[Pair]) -> Figures:
        data, counts = self._data, self._data.target_counts + 1
        lowers = Sequences.of(data.target.encode(data.text.split_target(t)) for _, t in examples)
        unigram = float(np.exp(-np.log((counts / counts.sum())[lowers.ids]).mean()))
        return model.measure(examples, model.search_options({})) | {"unigram_perplexity": unigram}
