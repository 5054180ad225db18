"""Checks on held-out sentences, and the n-gram's weight that they give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqling.ids import UNKNOWN, Doubles
from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.base.language.runtime import UNSEEN_COST
from seqling.jobs.words.evaluate.evaluation import measure
from seqling.jobs.words.generation import WordSampler
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.options import WordSampling
from seqling.jobs.words.privacy.reciting import Recital
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.bounds import pieces
from seqling.jobs.words.train.data import WordsData
from seqling.modelfile.contents import Contents
from seqling.results import Figures
from seqling.text.ngram import NGram, fit_mix, mix
from seqling.text.vocabulary import Sequences


class WordsDev(DevSet[WordsRuntime]):
    def __init__(self, data: WordsData, check_work: float, report_work: float) -> None:
        def about(tokens: float) -> list[str]:
            return sample(data.dev, int(tokens * len(data.targets) / data.tokens))

        # The output layer is most of a check's cost.
        slowness = max(len(data.target) / 10_000, 1)
        checked = about(max(2000, 60 * check_work / slowness))
        self.reported = about(max(500, 25 * report_work / slowness))
        self.closing_cost = 2 + 30 * len(self.reported) / len(checked)
        self._rows = Sequences.of(
            data.text.encode(piece, data.target)
            for sentence in checked
            for piece in pieces(data.text.splitter.tokenize(sentence))
        )
        tokens = int(max(10_000, 60 * check_work) / slowness)
        self._recital = Recital(data.targets, self._rows, tokens)
        self._tables = data.ngram_tables
        self._counted = NGram(self._tables).probabilities(self._rows.ids) if self._tables else None

    def _mix(self, network: Doubles) -> tuple[float, Doubles]:
        """Return the n-gram's best weight, and the checked tokens' log-probabilities with it."""
        if self._counted is None:
            return 0.0, network
        weight = fit_mix(self._counted, np.exp(network))
        return weight, np.log(mix(weight, self._counted, np.exp(network)))

    def check(self, runtime: WordsRuntime) -> DevCheck:
        network = runtime.network_log_probs(self._rows)
        log_probs = self._mix(network)[1] - UNSEEN_COST * (self._rows.ids == UNKNOWN)
        samples = WordSampler(runtime, WordSampling(count=2, seed=0, temperature=0.8)).generate()
        return DevCheck(
            -float(log_probs.mean()),
            samples=samples,
            network_loss=-float(network.mean()),
            recites=self._recital.is_given_by(runtime),
        )

    def finish(self, runtime: WordsRuntime) -> Contents:
        weight, _ = self._mix(runtime.network_log_probs(self._rows))
        tables = {f"ngram.{name}": table for name, table in self._tables.items()}
        text = replace(runtime.text, ngram_weight=weight)
        return replace(runtime.contents, text=text, tables=runtime.contents.tables | tables)

    def measure(self, runtime: WordsRuntime, examples: Sequence[str]) -> Figures:
        return measure(Keyboard(runtime), examples)
