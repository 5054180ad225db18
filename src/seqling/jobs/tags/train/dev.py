"""Checks a tagger on held-out sentences, and calibrates its confidence on them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.tags.confidence import calibrated, fit_calibration
from seqling.jobs.tags.evaluate.metrics import Trial, warn_if_beaten
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.jobs.tags.runtime import TagsRuntime
from seqling.jobs.tags.train.data import TagsData
from seqling.modelfile.contents import Contents
from seqling.results import Figures

_SHOWN_WORDS = 12


class TagsDev(DevSet[TagsRuntime]):
    """The dev set of a tags run."""

    def __init__(self, data: TagsData, check_work: float, report_work: float) -> None:
        mean_length = fmean(len(sentence.words) for sentence in data.dev)
        self._checked = sample(data.dev, int(max(3000, 100 * check_work) / mean_length))
        self.reported = sample(data.dev, int(max(6000, 400 * report_work) / mean_length))
        self.closing_cost = 2 * len(self.reported) / len(self._checked)

    def check(self, runtime: TagsRuntime) -> DevCheck:
        """Return the loss, the percentage of wrong labels, and the start of one sentence."""
        trial = Trial(runtime, self._checked)
        count = int(trial.is_given.sum())
        error = 1 - int(trial.is_right.sum()) / count
        first_column = next(iter(trial.answers.labels.values()))
        words = self._checked[0].words[:_SHOWN_WORDS]
        shown = " ".join(map("/".join, zip(words, first_column, strict=False)))
        standard_error = math.sqrt(error * (1 - error) / count)
        # A tagger's loss rises as it grows surer, long before its labels stop getting better.
        loss = -trial.log_prob / count
        return DevCheck(loss, 100 * error, [shown], 100 * standard_error, wins_ties=True)

    def finish(self, runtime: TagsRuntime) -> Contents:
        """Return the model's contents, with each confidence calibrated."""
        trial = Trial(runtime, self.reported)
        probs, is_given, is_right = trial.answers.probs.T, trial.is_given.T, trial.is_right.T
        calibration = [
            fit_calibration(column[given], right[given])
            for column, given, right in zip(probs, is_given, is_right, strict=True)
        ]
        joint = np.prod([*map(calibrated, probs, calibration)], axis=0)
        has_all = is_given.all(axis=0)
        calibration.append(fit_calibration(joint[has_all], is_right.min(axis=0)[has_all]))
        return replace(runtime.contents, text=replace(runtime.text, calibration=calibration))

    def measure(self, runtime: TagsRuntime, examples: Sequence[Sentence]) -> Figures:
        """Return the main figures of `evaluate` for these sentences."""
        trial = Trial(runtime, examples)
        warn_if_beaten(trial)
        return trial.main_figures()
