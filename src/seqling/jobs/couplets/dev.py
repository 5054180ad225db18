"""Checks a couplets model on held-out couplets during a run."""

from collections.abc import Sequence

import numpy as np

from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.base.seq2seq.data import Seq2SeqData
from seqling.jobs.couplets.evaluation import best_answers_or_blank, measure
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.reading.pairs import Pair
from seqling.results import Figures
from seqling.text.vocabulary import Sequences

_MIN_TOKENS = 4000
_SEARCH_COST = 12  # The final report searches each couplet, where a check only scores it.


class CoupletsDev(DevSet[CoupletsRuntime]):
    """The dev set of a couplets run."""

    def __init__(self, data: Seq2SeqData, check_work: float, report_work: float) -> None:
        self._data = data
        self.checked = data.dev_sample(max(_MIN_TOKENS, 40 * check_work))
        self.reported = data.dev_sample(max(_MIN_TOKENS, 80 * report_work))
        self.closing_cost = _SEARCH_COST * len(self.reported) / len(self.checked)

    def check(self, runtime: CoupletsRuntime) -> DevCheck:
        """Return the loss, and a few greedy answers."""
        uppers = [upper for upper, _ in sample(self.checked, 3)]
        lowers = best_answers_or_blank(runtime, uppers, CoupletSearch(beam=1))
        samples = [f"{upper} → {lower}" for upper, lower in zip(uppers, lowers, strict=True)]
        return DevCheck(runtime.likelihood(self.checked)["loss"], samples=samples)

    def measure(self, runtime: CoupletsRuntime, examples: Sequence[Pair]) -> Figures:
        """Return the figures of `evaluate`, and a unigram baseline to compare them with."""
        options = CoupletSearch.from_values(runtime.contents.search)
        baseline = self._unigram_perplexity([lower for _, lower in examples])
        return measure(runtime, options, examples) | {"unigram_perplexity": baseline}

    def _unigram_perplexity(self, lowers: list[str]) -> float:
        data = self._data
        counts = data.target_counts + 1  # Add-one smoothing.
        probabilities = counts / counts.sum()
        encoded = Sequences.of(data.target.encode(data.text.split_target(line)) for line in lowers)
        loss = -np.log(probabilities[encoded.ids]).mean()
        return float(np.exp(loss))
