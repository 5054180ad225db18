"""Checks on held-out couplets."""

from collections.abc import Sequence

import numpy as np

from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.base.seq2seq.data import Seq2SeqData
from seqling.jobs.couplets.evaluation import best_or_blank, measure
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.reading.pairs import Pair
from seqling.results import Figures
from seqling.text.vocabulary import Sequences


class CoupletsDev(DevSet[CoupletsRuntime]):
    def __init__(self, data: Seq2SeqData, check_work: float, report_work: float) -> None:
        self._data = data
        self.checked = data.dev_sample(max(4000, 40 * check_work))
        self.reported = data.dev_sample(max(4000, 80 * report_work))
        self.closing_cost = 12 * len(self.reported) / len(self.checked)

    def check(self, runtime: CoupletsRuntime) -> DevCheck:
        uppers = [upper for upper, _ in sample(self.checked, 3)]
        lowers = best_or_blank(runtime, uppers, CoupletSearch(beam=1))
        samples = [f"{upper} → {lower}" for upper, lower in zip(uppers, lowers, strict=True)]
        return DevCheck(runtime.likelihood(self.checked)["loss"], samples=samples)

    def measure(self, runtime: CoupletsRuntime, examples: Sequence[Pair]) -> Figures:
        data, counts = self._data, self._data.target_counts + 1
        lowers = Sequences.of(data.target.encode(data.text.split_target(t)) for _, t in examples)
        unigram = float(np.exp(-np.log((counts / counts.sum())[lowers.ids]).mean()))
        options = CoupletSearch.from_values(runtime.contents.search)
        return measure(runtime, options, examples) | {"unigram_perplexity": unigram}
