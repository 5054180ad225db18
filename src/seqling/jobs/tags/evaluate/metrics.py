"""Compares a tagger's labels, and a lookup's, with those of a file."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from seqling.ids import Bools
from seqling.jobs.tags.labels import EDITS, Column
from seqling.jobs.tags.matching import matched_sentences
from seqling.jobs.tags.options import TagFiles, column_list
from seqling.jobs.tags.reading.corpus import read_documents
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.jobs.tags.runtime import UNSEEN_LOG_PROB, TagsRuntime
from seqling.jobs.tags.sentences import given_lengths
from seqling.jobs.tags.spans import OUTSIDE, spans_of
from seqling.reading.inputs import Inputs
from seqling.results import Figures, likelihood_figures, percent

log = logging.getLogger(__name__)
# The CoNLL 2018 shared task scores only these of a treebank's features.
_UNIVERSAL_FEATURES = {
    "Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender",
    "Mood", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex",
    "Tense", "VerbForm", "Voice",
}  # fmt: skip
Item = tuple[Any, ...]  # A label or a span at some place, with its kind last.


def read_test(runtime: TagsRuntime, inputs: Inputs, files: TagFiles) -> tuple[list[Sentence], int]:
    """Return the sentences of test files in the model's columns, and the number of rows skipped."""
    documents = read_documents(inputs, files)
    sentences = matched_sentences(documents, runtime.chosen_columns(column_list(files.labels)))
    return sentences, sum(document.account.skipped_count for document in documents)


class Trial:
    """A model's answers for some sentences, beside their labels, with the words end to end."""

    def __init__(self, runtime: TagsRuntime, sentences: Sequence[Sentence]) -> None:
        self.runtime = runtime
        self.sentences = sentences
        self.columns = runtime.chosen_columns(list(sentences[0].labels))
        self.words = [word for sentence in sentences for word in sentence.words]
        self.bounds = list(
            pairwise(accumulate((len(sentence.words) for sentence in sentences), initial=0))
        )
        self.given = {
            column.name: [label for sentence in sentences for label in sentence.labels[column.name]]
            for column in self.columns
        }
        lengths = [length for sentence in sentences for length in given_lengths(sentence.words)]
        self.outputs = runtime.run(self.words, lengths, runtime.targets(self.words, self.given))
        self.answers = runtime.label(self.words, self.outputs, self.columns)
        # These three are [N, columns].
        self.is_given: Bools = np.array(list(self.given.values()), dtype=object).astype(bool).T
        self.is_right: Bools = np.column_stack(
            [self._are_right(column, self.answers.labels[column.name]) for column in self.columns]
        )
        places = [runtime.columns.index(column) for column in self.columns]
        log_probs = np.fmax(self.outputs.target_log_probs[:, places], UNSEEN_LOG_PROB)
        self.given_log_probs = log_probs * self.is_given
        self.log_prob = float(self.given_log_probs.sum(dtype=np.float64))

    @property
    def measured(self) -> list[Column]:
        """The columns in which the sentences have any label."""
        has_labels = self.is_given.sum(axis=0) > 0
        return [column for column, has in zip(self.columns, has_labels, strict=True) if has]

    @property
    def main_column(self) -> Column:
        """The measured column of spans if there is one, and otherwise the first."""
        return next((column for column in self.measured if column.scheme), self.measured[0])

    def _are_right(self, column: Column, answers: Sequence[str]) -> Bools:
        pairs = zip(self.given[column.name], answers, strict=True)
        return np.array([given == answer for given, answer in pairs], dtype=bool)

    def baseline(self, column: Column) -> list[str]:
        """Return each word's commonest label in training. An unseen word is its own lemma."""
        look_up = self.runtime.baseline[column.name].get
        usual = None if column.kind == EDITS else look_up("")
        return [look_up(word) or look_up(word.lower()) or usual or word for word in self.words]

    def is_seen(self, column: Column) -> Bools:
        """Return whether training had each word, spelt exactly so, with a label in this column."""
        lookup = self.runtime.baseline[column.name]
        return np.array([word in lookup for word in self.words], dtype=bool)

    @cached_property
    def column_figures(self) -> dict[str, Figures]:
        """The figures of each measured column."""
        return {column.name: self._figures(column) for column in self.measured}

    def _figures(self, column: Column) -> Figures:
        answers, baseline = self.answers.labels[column.name], self.baseline(column)
        is_scored, is_right = self._marks(column, answers)
        is_seen = self.is_seen(column)

        def accuracy(marks: Bools, among: Bools) -> float:
            return percent(int((marks & among).sum()), int(among.sum()))

        figures = {
            "words": int(is_scored.sum()),
            "accuracy": accuracy(is_right, is_scored),
            "baseline_accuracy": accuracy(self._marks(column, baseline)[1], is_scored),
            "unseen_words": int((is_scored & ~is_seen).sum()),
        }
        for name, among in (("seen", is_scored & is_seen), ("unseen", is_scored & ~is_seen)):
            if among.any():
                figures[f"{name}_accuracy"] = accuracy(is_right, among)
        if column.scheme:
            given = self._spans(column, self.given[column.name])
            figures |= _retrieval_figures(given, self._spans(column, answers))
            figures["baseline_f1"] = _retrieval_figures(given, self._spans(column, baseline))["f1"]
        return figures

    def _marks(self, column: Column, answers: Sequence[str]) -> tuple[Bools, Bools]:
        """Return which words count, and which are right. A treebank has CoNLL 2018's rules."""
        is_given = self.is_given[:, self.columns.index(column)]
        is_right = self._are_right(column, answers)
        is_treebank = self.sentences[0].tokens is not None
        if is_treebank and column.name == "lemma":
            return np.ones_like(is_given), is_right | ~is_given
        if is_treebank and column.name == "feats":
            given = [label or "" for label in self.given[column.name]]
            universal = {label: _universal_features(label) for label in {*given, *answers}}
            pairs = zip(given, answers, strict=True)
            is_right = np.array([universal[one] == universal[other] for one, other in pairs])
        return is_given, is_right

    def _spans(self, column: Column, labels: Sequence[str | None]) -> set[Item]:
        """Return the spans among the words that the file labels."""
        pairs = zip(self.given[column.name], labels, strict=True)
        known = [label if given and label else OUTSIDE for given, label in pairs]
        return {(at, *span) for at, stop in self.bounds for span in spans_of(known[at:stop])}

    def main_figures(self) -> Figures:
        """Return the loss of all the labels, and the figures of the main column."""
        figures = self.column_figures[self.main_column.name]
        unknown_rate = percent(figures["unseen_words"], figures["words"])
        main = ("words", "accuracy", "baseline_accuracy", "f1", "baseline_f1")
        return {
            "examples": len(self.sentences),
            **{name: figures[name] for name in main if name in figures},
            **likelihood_figures(self.log_prob, int(self.is_given.sum()), unknown_rate),
        }

    def figures_by_kind_of_span(self) -> dict[str, dict[str, Figures]]:
        """Return the precision, recall and F1 of each kind of span, in each column of spans."""
        return {
            column.name: _figures_by_kind(
                self._spans(column, self.given[column.name]),
                self._spans(column, self.answers.labels[column.name]),
            )
            for column in self.measured
            if column.scheme
        }

    def figures_by_label(self) -> dict[str, dict[str, Figures]]:
        """Return the precision, recall and F1 of each label, in each column but those of edits."""
        figures = {}
        for column in (column for column in self.measured if column.kind != EDITS):
            given = {(index, label) for index, label in enumerate(self.given[column.name]) if label}
            answers = self.answers.labels[column.name]
            figures[column.name] = _figures_by_kind(given, {(at, answers[at]) for at, _ in given})
        return figures


def _universal_features(label: str) -> set[str]:
    return {pair for pair in label.split("|") if pair.partition("=")[0] in _UNIVERSAL_FEATURES}


def _retrieval_figures(given: set[Item], answers: set[Item]) -> Figures:
    return _from_counts(len(given & answers), len(given), len(answers))


def _from_counts(right: int, given: int, answered: int) -> Figures:
    return {
        "precision": percent(right, answered),
        "recall": percent(right, given),
        "f1": percent(2 * right, given + answered),
    }


def _figures_by_kind(given: set[Item], answers: set[Item]) -> dict[str, Figures]:
    """Return the figures of each kind of item, the commonest first."""

    def kinds(items: Iterable[Item]) -> Counter[str]:
        return Counter(item[-1] for item in items)

    right, support, answered = kinds(given & answers), kinds(given), kinds(answers)
    return {
        kind: {"support": support[kind], **_from_counts(right[kind], support[kind], answered[kind])}
        for kind in sorted(support | answered, key=lambda kind: (-support[kind], kind))
    }


def beaten_columns(trial: Trial) -> list[str]:
    """Return the columns in which the lookup baseline does better than the model."""
    return [
        name
        for name, figures in trial.column_figures.items()
        for measure in ["f1" if "f1" in figures else "accuracy"]
        if figures[measure] < figures[f"baseline_{measure}"]
    ]


def warn_if_beaten(trial: Trial) -> None:
    """Log a warning if the model loses to the lookup baseline."""
    if names := beaten_columns(trial):
        log.warning(
            "In %s the model does worse than giving each word its commonest label. Train it for "
            "longer, or on more sentences.",
            " and ".join(names),
        )
