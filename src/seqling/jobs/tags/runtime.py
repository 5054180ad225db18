"""Labels the words of sentences with a tagger."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqling.errors import DataError, OptionError
from seqling.ids import FORBIDDEN, IGNORED, Doubles, Floats, Ids
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.runtime import Runtime
from seqling.jobs.tags import network
from seqling.jobs.tags.confidence import calibrated
from seqling.jobs.tags.features import word_inputs
from seqling.jobs.tags.labels import EDITS, Column, columns_of
from seqling.jobs.tags.lemmas import Lemmatiser
from seqling.jobs.tags.sentences import given_lengths
from seqling.jobs.tags.splitter import Splitter
from seqling.jobs.tags.text import TagText, from_table
from seqling.modelfile.contents import Contents
from seqling.results import Score
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph
from seqling.text.units import composed

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch

_WORDS_PER_BATCH = 1024
_TRANSITIONS_PER_WORD = 2048  # A step of Viterbi's search may have this many for each of those.
UNSEEN_LOG_PROB = -20.0  # Of a label that the model cannot give, and the least of any.


class Labelled(NamedTuple):
    """The labels of N words, in some of a model's columns."""

    labels: dict[str, list[str]]
    probs: Doubles  # [N, columns], before calibration.


class Outputs(NamedTuple):
    """What the network gives for N words."""

    classes: list[Ids]  # For each column, the best ones [N, K], counted from 0.
    log_probs: list[Floats]  # The same shapes.
    # [N, columns], if targets were given. NaN where a word has no label that the model can give.
    target_log_probs: Floats


class TagsRuntime(Runtime):
    """A tagger's columns, lookups and sessions."""

    text_class = TagText

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(TagText)
        self.columns = columns_of(self.text, contents.target_symbols)
        self._sessions: dict[bool, Any] = {}

    def description(self) -> dict[str, Any]:
        """Return the names of the columns, for the playground."""
        return {"columns": self.text.columns}

    @cached_property
    def splitter(self) -> Splitter:
        """What splits raw text into tokens."""
        return Splitter(network.alphabet_of(self.contents), self.contents.tables["splitter"])

    @cached_property
    def lemmatisers(self) -> dict[str, Lemmatiser]:
        """What chooses the label in each column of edits."""
        lookups = from_table(self.contents.tables["lemmas"])
        return {
            column.name: Lemmatiser(column, lookups[column.name])
            for column in self.columns
            if column.kind == EDITS
        }

    @cached_property
    def baseline(self) -> dict[str, dict[str, str]]:
        """Each training word's commonest label, by column. The word "" has the column's own."""
        return from_table(self.contents.tables["baseline"])

    def chosen_columns(self, names: Sequence[str]) -> list[Column]:
        """Return the columns with these names, or all if there is none."""
        by_name = {column.name: column for column in self.columns}
        if missing := [name for name in names if name not in by_name]:
            raise OptionError(
                f"--labels names {missing[0]}, which this model lacks. "
                f"Choose from {', '.join(by_name)}.",
                "labels",
            )
        return [by_name[name] for name in names] or self.columns

    def run(
        self, words: Sequence[str], lengths: Sequence[int], targets: Ids | None = None
    ) -> Outputs:
        """Run the network on sentences that are laid end to end, and have these lengths.

        `targets` [N, groups] are ids to score.
        """
        session = self._session(scores=targets is not None)
        numbers = dict(zip(dict.fromkeys(words), count()))
        word_numbers = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
        distinct = np.array([*map(composed, numbers)], dtype=object)
        sizes = np.array(lengths, dtype=np.int64)
        starts = sizes.cumsum() - sizes
        first_ids = [ids.start for ids in self.contents.layout.group_ids]
        results: list[NDArray[Any]] = [
            np.zeros(
                (len(words), output.shape[2]), np.int64 if "int" in output.type else np.float32
            )
            for output in session.get_outputs()
        ]

        def label_batch(rows: list[int]) -> list[None]:
            offsets = np.arange(sizes[rows[0]])
            is_word = offsets < sizes[rows, None]  # [B, T]
            places = (starts[rows, None] + offsets)[is_word]
            used, indices = np.unique(word_numbers[places], return_inverse=True)
            sentences = np.zeros(is_word.shape, dtype=np.int64)
            sentences[is_word] = indices + 1
            feed = {**word_inputs(distinct[used].tolist()), "sentences": sentences}
            if targets is not None:
                feed["targets"] = np.zeros((*is_word.shape, len(first_ids)), dtype=np.int64)
                feed["targets"][is_word] = np.maximum(targets[places] - first_ids, 0)
            for result, output in zip(results, session.run(None, feed), strict=True):
                result[places] = output[is_word]
            return [None] * len(rows)

        transitions = max(
            len(column.labels) ** 2 if column.scheme else 0 for column in self.columns
        )
        costs = sizes + transitions // _TRANSITIONS_PER_WORD
        in_batches(label_batch, costs.tolist(), _WORDS_PER_BATCH)
        target_log_probs = np.zeros(0, np.float32)
        if targets is not None:
            by_group = np.where(targets == IGNORED, np.nan, results.pop())
            first_groups = np.cumsum([0, *map(len, self.text.group_sizes[:-1])])
            target_log_probs = np.add.reduceat(by_group, first_groups, axis=1)
        return Outputs(results[::2], results[1::2], target_log_probs)

    def _session(self, scores: bool) -> Any:
        if scores not in self._sessions:
            graph = Graph()
            network.add_tagger(graph, self.contents, self.columns, scores)
            self._sessions[scores] = open_session(graph.serialized())
        return self._sessions[scores]

    def label(self, words: Sequence[str], outputs: Outputs, columns: Sequence[Column]) -> Labelled:
        """Turn the network's outputs for these words into their labels in these columns."""

        def best_labels(column: Column) -> list[str]:
            classes = outputs.classes[self.columns.index(column)][:, 0]
            return np.array(column.labels, dtype=object)[classes].tolist()

        labelled = Labelled({}, np.zeros((len(words), len(columns))))
        for place, column in enumerate(columns):
            index = self.columns.index(column)
            probs = np.exp(outputs.log_probs[index].astype(np.float64))
            if column.kind == EDITS:
                tag_column = first_tag_column(self.columns)
                tags = best_labels(tag_column) if tag_column else [""] * len(words)
                lemmatiser = self.lemmatisers[column.name]
                labels, probs = lemmatiser.choose(words, tags, outputs.classes[index], probs)
            else:
                labels, probs = best_labels(column), probs[:, 0]
            labelled.labels[column.name], labelled.probs[:, place] = labels, probs
        return labelled

    def confidences(self, labelled: Labelled) -> Doubles:
        """Return the chance that each label is right, and then that all are, [N, columns + 1]."""
        calibration = self.text.calibration
        by_column = [
            calibrated(probs, calibration[self.text.columns.index(name)])
            for name, probs in zip(labelled.labels, labelled.probs.T, strict=True)
        ]
        joint = np.prod(by_column, axis=0)
        if len(by_column) == len(self.columns) > 1:  # Their errors tend to come together.
            joint = np.minimum(calibrated(joint, calibration[-1]), np.min(by_column, axis=0))
        return np.column_stack([*by_column, joint])

    def targets(self, words: Sequence[str], labels: Mapping[str, Sequence[str | None]]) -> Ids:
        """Return the target ids [N, groups] of these words' labels, which may lack any column."""
        no_labels = [None] * len(words)
        ids = [column.encode(words, labels.get(column.name, no_labels)) for column in self.columns]
        return np.hstack(ids)

    def score(self, texts: Sequence[str]) -> list[Score]:
        """Return the log-probability of the labels in each text such as `The/DET cat/NOUN`."""
        from seqling.jobs.tags.reading.sentence import label_or_none
        from seqling.jobs.tags.reading.sentence_rows import split_labels

        column = first_tag_column(self.columns)
        if column is None:
            raise DataError("This model has only lemmas, which it cannot score.")
        place = self.columns.index(column)
        scores = []
        for text in texts:
            words, cells = split_labels(text, "/")
            if len(words) != len(cells):
                raise DataError(
                    "A word has no label. Write each as word/LABEL, or word/_ for none."
                )
            labels = [label_or_none(cell) for cell in cells]
            targets = self.targets(words, {column.name: labels})
            log_probs = self.run(words, given_lengths(words), targets).target_log_probs[:, place]
            given = [(index, label) for index, label in enumerate(labels) if label is not None]
            unknown = [label for index, label in given if np.isnan(log_probs[index])]
            total = math.fsum(np.fmax(log_probs[index], UNSEEN_LOG_PROB) for index, _ in given)
            scores.append(Score(text, total, len(given), unknown))
        return scores

    def batch_log_prob(self, batch: "Batch") -> float:
        """Return a training batch's log-probability, from the features that it kept."""
        assert batch.source is not None
        length, rows, width = batch.source.shape
        g = Graph()
        words = g.constant(np.arange(length * rows).reshape(length, rows))
        lengths = g.constant(np.count_nonzero(batch.source[:, :, 0], axis=0).astype(np.int32))
        feature_ids = g.input("features", np.int64, ["W", width])
        heads = network.add_heads(g, self.contents, feature_ids, words, lengths)
        logits = network.add_logits(g, self.contents, heads, slice(None))
        g.output("logits", logits, np.float32, ["T", "B", "V"])
        feed = {"features": batch.source.reshape(-1, width)}
        [scores] = open_session(g.serialized()).run(None, feed)
        if batch.allowed is not None:
            scores = scores + FORBIDDEN * ~batch.allowed
        total = 0.0
        for index, ids in enumerate(self.contents.layout.group_ids):
            is_labelled = batch.targets[:, :, index] != IGNORED
            targets, labelled = batch.targets[is_labelled, index], scores[is_labelled]
            log_sums = np.logaddexp.reduce(labelled[:, ids], axis=1)
            total += float((labelled[range(len(targets)), targets] - log_sums).sum())
        return total


def first_tag_column(columns: Sequence[Column]) -> Column | None:
    """Return the column by whose label a word's lemma is looked up."""
    return next((column for column in columns if column.kind != EDITS), None)
