"""Finds the labels of a file that a tagger finds hardest to believe, for `review`."""

import numpy as np

from seqling.jobs.tags.evaluate.metrics import Trial
from seqling.jobs.tags.labels import EDITS, FEW_CLASSES
from seqling.results import LabelDoubt

_MIN_DOUBT = 0.1  # In nats. A long run half learns a mistake, and then doubts it only a little.
_CONTEXT_WORDS = 4


def doubtful_labels(trial: Trial) -> list[LabelDoubt]:
    """Return the labels that are less likely than the network's own, most doubtful first."""
    words, outputs = trial.words, trial.outputs
    lines = [line for sentence in trial.sentences for line in sentence.lines]
    bounds = [(start, stop) for start, stop in trial.bounds for _ in range(start, stop)]
    doubts = []
    for place, column in enumerate(trial.columns):
        index = trial.runtime.columns.index(column)
        given_log_probs = trial.given_log_probs[:, place]
        margins = (outputs.log_probs[index][:, 0] - given_log_probs) * trial.is_given[:, place]
        is_edit = column.kind == EDITS
        if is_edit or len(column.labels) > FEW_CLASSES:
            margins[np.isnan(outputs.target_log_probs[:, index])] = 0  # Too rare to learn.
        for at in np.flatnonzero(margins >= _MIN_DOUBT).tolist():
            # The lookup of lemmas knows each training word by heart, mistakes and all.
            best = int(outputs.classes[index][at, 0])
            suggestion = column.lemma_of(words[at], best) if is_edit else column.labels[best]
            label = trial.given[column.name][at]
            if label and suggestion and suggestion != label:
                start, stop = bounds[at]
                before = words[max(at - _CONTEXT_WORDS, start) : at]
                after = words[at + 1 : min(at + 1 + _CONTEXT_WORDS, stop)]
                context = " ".join([*before, f"[{words[at]}]", *after])
                doubt = round(float(margins[at]), 2)
                doubts.append(
                    LabelDoubt(lines[at], words[at], column.name, label, suggestion, doubt, context)
                )
    return sorted(doubts, key=lambda row: -row.doubt)
