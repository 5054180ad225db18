"""Checks a pairs model on held-out pairs, and fits its n-gram weight and confidence on them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqling.ids import Doubles
from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.base.seq2seq.text import References, group_targets
from seqling.jobs.pairs.evaluate.evaluation import measure
from seqling.jobs.pairs.evaluate.metrics import nearest_target
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.confidence import NBestLists, fit_calibration, fit_ngram_weight
from seqling.jobs.pairs.predict.pipeline import search_sources
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.train.examples import PairsData, TransducerData
from seqling.modelfile.contents import Contents
from seqling.reading.pairs import Pair
from seqling.results import Figures

_WORK_PER_TOKEN = 1e-5  # To train on one token, roughly.
_GREEDY = PairSearch(beam=1)


class PairsDev(DevSet[PairsRuntime]):
    """The dev set of a pairs run."""

    def __init__(self, data: PairsData, check_work: float, report_work: float) -> None:
        search_cost = 6 if data.text.edits_sentences else 1  # Their search is much wider.
        checked_tokens = max(min(8_000, 600 * check_work), 200 * check_work, 1500)
        reported_tokens = max(min(20_000, 2000 * report_work), 600 * report_work, 6000)
        self.checked = data.dev_sample(checked_tokens)
        self.reported = data.dev_sample(reported_tokens / search_cost)
        self._ngram_tables = data.ngram_tables if isinstance(data, TransducerData) else {}
        closing_searches = (7 if self._ngram_tables else 3) * search_cost
        self.closing_cost = closing_searches * len(self.reported) / len(self.checked)
        # The n-gram's weight in the search that collects hypotheses to fit the real weight on. A
        # network that has hardly read the data should leave the proposing to the n-gram.
        epochs = check_work / (_WORK_PER_TOKEN * data.tokens)
        self._trial_weight = 2.0 if epochs < 3 else 0.5
        self._fine_tuning = data.fine_tuning
        self._is_training_data = bool(data.fine_tuning and data.fine_tuning.dev_is_training_data)

    def check(self, runtime: PairsRuntime) -> DevCheck:
        """Return the loss, the greedy error rate and a few answers."""
        search = Search(runtime, _GREEDY)
        samples = _show_answers(search, group_targets(sample(self.checked, 3)))
        if runtime.text.has_sentences:  # Few are exactly right, so an error rate would be luck.
            return DevCheck(runtime.likelihood(self.checked)["loss"], samples=samples)
        figures = measure(search, self._lexicon(runtime), self.checked)
        # Agresti and Coull add two right and two wrong, so that 0% and 100% have some error too.
        count = figures["examples"] + 4
        wrong_share = (figures["wer"] / 100 * figures["examples"] + 2) / count
        standard_error = 100 * math.sqrt(wrong_share * (1 - wrong_share) / count)
        return DevCheck(figures["loss"], figures["wer"], samples, standard_error)

    def finish(self, runtime: PairsRuntime) -> Contents:
        """Add the n-gram with its fitted weight, and calibrate the confidence."""
        contents = runtime.contents
        if self._fine_tuning and self._is_training_data:
            earlier = self._fine_tuning.base.text
            contents = self._with_ngram(contents, earlier.ngram_weight)
            return _with_calibration(contents, earlier.calibration)

        # A source that training has too is answered from memory, which says nothing of new ones.
        unseen = [
            (source, target) for source, target in self.reported if not runtime.has_seen(source)
        ]
        references = group_targets(unseen or self.reported)
        if self._ngram_tables:
            trial = PairsRuntime(self._with_ngram(contents, self._trial_weight))
            lists, errors = _nbest_errors(Search(trial, PairSearch(nbest=5)), references)
            contents = self._with_ngram(
                contents, fit_ngram_weight(lists, self._trial_weight, errors)
            )
        lists, errors = _nbest_errors(_default_search(PairsRuntime(contents)), references)
        return _with_calibration(contents, fit_calibration(lists, errors == 0))

    def measure(self, runtime: PairsRuntime, examples: Sequence[Pair]) -> Figures:
        """Return the error rates and the loss, with the model's default search."""
        return measure(_default_search(runtime), self._lexicon(runtime), examples)

    def _lexicon(self, runtime: PairsRuntime) -> Lexicon:
        """Return the lexicon to measure with. Held-out rows test the network, so they get none."""
        return runtime.lexicon if self._is_training_data else Lexicon(runtime.codec, {})

    def _with_ngram(self, contents: Contents, weight: float) -> Contents:
        if not (weight and self._ngram_tables):
            return contents
        text = replace(contents.text_as(PairText), ngram_weight=weight)
        return replace(contents, text=text, tables=contents.tables | self._ngram_tables)


def _default_search(runtime: PairsRuntime) -> Search:
    return Search(runtime, PairSearch.from_values(runtime.contents.search))


def _with_calibration(contents: Contents, calibration: Sequence[float]) -> Contents:
    return replace(contents, text=replace(contents.text_as(PairText), calibration=calibration))


def _nbest_errors(search: Search, references: References) -> tuple[NBestLists, Doubles]:
    """Search each source. Return its hypotheses, and the number of errors in each."""
    runtime = search.runtime
    sources = [runtime.codec.encode_source(source) for source in references]
    candidates = search.in_batches(sources, search.candidates)
    lists = NBestLists.of(candidates)
    errors = np.full(lists.scores.shape, np.inf)
    for row, answers, targets in zip(errors, candidates, references.values(), strict=True):
        row[: len(answers)] = [
            nearest_target(runtime.text, text, targets).edits for text in answers
        ]
    return lists, errors


def _show_answers(search: Search, references: References) -> list[str]:
    lines = []
    for source, result in search_sources(search, list(references)).items():
        answer, targets = result.outputs[0].text, references[source]
        note = "" if answer in targets else f" (wanted {targets[0]})"
        lines.append(f"{source} → {answer}{note}")
    return lines
