"""Checks on held-out pairs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqling.ids import Doubles
from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import Check, DevSet
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.confidence import Ranked, fit_calibration, fit_ngram_weight
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.train.data import PairsData, SteppingData
from seqling.modelfile.contents import Contents
from seqling.reading.pairs import Pair
from seqling.results import Figures

_WORK_AN_EPOCH = 1e-5  # For each token, roughly.
_GREEDY = PairSearch(beam=1)


class PairsDev(DevSet[PairsModel]):
    def __init__(self, data: PairsData, check_work: float, report_work: float) -> None:
        self.checked = data.dev_sample(max(min(8_000, 600 * check_work), 200 * check_work, 1500))
        # The search through a long line is several times as wide.
        slowness = 6 if data.text.edits_sentences else 1
        self.reported = data.dev_sample(
            max(min(20_000, 2000 * report_work), 600 * report_work, 6000) / slowness
        )
        self._ngram = data.ngram_tables if isinstance(data, SteppingData) else {}
        # A network that has hardly read the data should leave the proposing to the n-gram.
        is_hurried = check_work < 3 * _WORK_AN_EPOCH * data.tokens
        self._first_weight = 2.0 if is_hurried else 0.5
        own = data.continuation
        self._unfitted = own.base.text if own and own.has_own_dev else None
        searches = (7 if self._ngram else 3) * slowness
        self.closing_cost = searches * len(self.reported) / len(self.checked)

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

    def finish(self, model: PairsModel) -> Contents:
        if old := self._unfitted:
            weight = old.ngram_weight * bool(self._ngram)
            text = replace(model.text, ngram_weight=weight, calibration=old.calibration)
            tables = model.contents.tables | (self._ngram if weight else {})
            return replace(model.contents, text=text, tables=tables)
        # A source that training has too is answered from memory, which says nothing of new ones.
        unseen = [pair for pair in self.reported if not model.has_seen(pair[0])]
        references = model.references(unseen or self.reported)
        sources = [model.codec.encode_source(source) for source in references]
        contents = model.contents

        def tried(contents: Contents, options: PairSearch) -> tuple[Ranked, Doubles]:
            """Search the dev set, and count each answer's errors."""
            found = PairsModel(contents).candidates(sources, options)
            ranked = Ranked.of([list(each.values()) for each in found])
            errors = np.full(ranked.merits.shape, np.inf)
            for row, each, targets in zip(errors, found, references.values(), strict=True):
                row[: len(each)] = [model.nearest(text, targets)[0] for text in each]
            return ranked, errors

        if self._ngram:
            tables = contents.tables | self._ngram
            mixed = replace(
                contents, tables=tables, text=replace(model.text, ngram_weight=self._first_weight)
            )
            ranked, errors = tried(mixed, PairSearch(nbest=5))
            if weight := fit_ngram_weight(ranked, self._first_weight, errors):
                contents = replace(mixed, text=replace(model.text, ngram_weight=weight))
        ranked, errors = tried(contents, model.search_options({}))
        calibration = fit_calibration(ranked, errors == 0)
        return replace(contents, text=replace(contents.text_as(PairText), calibration=calibration))

    def measure(self, model: PairsModel, examples: Sequence[Pair]) -> Figures:
        return model.measure(examples, model.search_options({}))
