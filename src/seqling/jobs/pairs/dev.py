"""Checks on held-out pairs."""

import math
from collections.abc import Sequence

from seqling.jobs.common.data import sample
from seqling.jobs.common.dev import Check, DevSet
from seqling.jobs.pairs.data import PairsData
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import PairSearch
from seqling.reading.pairs import Pair
from seqling.results import Figures

_GREEDY = PairSearch(beam=1)


class PairsDev(DevSet[PairsModel]):
    def __init__(self, data: PairsData, check_work: float, report_work: float) -> None:
        self.checked = data.dev_sample(max(20_000, 300 * check_work))
        self.reported = data.dev_sample(max(20_000, 1500 * report_work))
        self.closing_cost = 2 * len(self.reported) / len(self.checked)

    def check(self, model: PairsModel) -> Check:
        # Whole sentences are seldom exactly right, so their error rate would rank by luck.
        is_exact = not model.text.has_sentences
        figures = (
            model.measure(self.checked, _GREEDY) if is_exact else model.likelihood(self.checked)
        )
        references = model.references(sample(self.checked, 3))
        samples = [
            f"{source} → {outputs[0].text}"
            + f" (wanted {wanted[0]})" * (outputs[0].text not in wanted)
            for (source, wanted), (outputs, _) in zip(
                references.items(), model.search(list(references), _GREEDY), strict=True
            )
        ]
        if not is_exact:
            return Check(figures["loss"], samples=samples)
        # Two more right and two more wrong, so that a rate of 0% or 100% still has some noise.
        count = figures["examples"] + 4
        share = (figures["wer"] / 100 * figures["examples"] + 2) / count
        noise = 100 * math.sqrt(share * (1 - share) / count)
        return Check(figures["loss"], figures["wer"], samples, noise)

    def measure(self, model: PairsModel, examples: Sequence[Pair]) -> Figures:
        return model.measure(examples, model.search_options({}))
