"""Exports a tagger. js/src/schema.js declares the keys that are written here."""

from collections.abc import Mapping

import numpy as np

from seqling import limits
from seqling.exporting.check import BestAnswer, differences
from seqling.exporting.exporter import Exporter, Program
from seqling.exporting.portable import exported_pattern
from seqling.ids import Floats, Ids
from seqling.jobs.base.data import sample
from seqling.jobs.tags import lemmas, network, sentences, spans, splitter
from seqling.jobs.tags.evaluate.metrics import read_test
from seqling.jobs.tags.features import word_inputs
from seqling.jobs.tags.options import TagFiles
from seqling.jobs.tags.runtime import UNSEEN_LOG_PROB, TagsRuntime
from seqling.jobs.tags.text import from_table
from seqling.reading.inputs import Inputs
from seqling.results import Figures
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph

_MADE_UP_SENTENCES = 100


class TagsExporter(Exporter):
    """Builds and checks the export of a tagger."""

    def __init__(self, runtime: TagsRuntime, check: Inputs | None, files: TagFiles) -> None:
        self.runtime, self.contents = runtime, runtime.contents
        self.has_examples = check is not None
        if check:
            examples, _ = read_test(runtime, check, files)
            self._sentences = [example.words[: sentences.MAX_WORDS] for example in examples]
        else:
            rng = np.random.default_rng(0)
            words = ["Word", *filter(None, runtime.baseline[runtime.columns[0].name])]
            words = [*runtime.text.common_words, *sample(words, len(runtime.text.common_words))]
            self._sentences = [
                [words[index] for index in rng.integers(len(words), size=length)]
                for length in rng.integers(1, 20, _MADE_UP_SENTENCES)
            ]

    def add_nodes(self, g: Graph) -> None:
        """Add the graph that labels words."""
        network.add_tagger(g, self.contents, self.runtime.columns, scores=False)

    def programs(self) -> dict[str, Program]:
        """Return the graphs that split raw text, and that score given labels."""
        contents = self.contents
        alphabet = network.alphabet_of(contents)
        return {
            "split": lambda g: splitter.add_splitter(g, alphabet, contents.tables["splitter"]),
            "score": lambda g: network.add_tagger(g, contents, self.runtime.columns, scores=True),
        }

    def public_metadata(self) -> Mapping[str, object]:
        """Return each column's name and kind, with the label or the edit of each class."""
        columns = [
            {
                "name": column.name,
                "kind": column.kind,
                "labels": column.labels,
                "words": column.words,
                "start_edits": column.edits[0],
                "end_edits": column.edits[1],
            }
            for column in self.runtime.columns
        ]
        return {"either_case": False, "columns": columns}

    def javascript_metadata(self) -> Mapping[str, object]:
        """Return what JavaScript needs to split text, choose lemmas and calibrate."""
        text = self.runtime.text
        return {
            "description": self.runtime.description(),
            "contractions": text.contractions,
            "endings": text.endings,
            "calibration": text.calibration,
            "lemmas": from_table(self.contents.tables["lemmas"]),
            "schemes": list(spans.SCHEMES),
            "roles": {
                label: spans.role_and_kind(label)
                for column in self.runtime.columns
                if column.scheme
                for label in column.labels
            },
            "rules": {
                "LINE_CHARACTERS": limits.LINE_CHARACTERS,
                "REACH": splitter.REACH,
                "CHARACTERS_PER_RUN": splitter.CHARACTERS_PER_RUN,
                "ADDRESS": exported_pattern(splitter.ADDRESS),
                "MAX_WORDS": sentences.MAX_WORDS,
                "SENTENCE_END": exported_pattern(sentences.SENTENCE_END),
                "CLOSER": exported_pattern(sentences.CLOSER),
                "GOES_ON": exported_pattern(sentences.GOES_ON),
                "KNOWN_LEMMA_ODDS": lemmas.KNOWN_LEMMA_ODDS,
                "LOOKUP_CONFIDENCE": lemmas.LOOKUP_CONFIDENCE,
                "COMMONEST_LEMMA_BONUS": lemmas.COMMONEST_LEMMA_BONUS,
                "MIN_EDIT_PROB": lemmas.MIN_EDIT_PROB,
                "UNSEEN_LOG_PROB": UNSEEN_LOG_PROB,
            },
        }

    def compare(self, graph: bytes) -> Figures:
        """Compare the classes that the export gives each word with the model's."""
        session = open_session(graph)
        from_model, from_export = [], []
        for words in self._sentences:
            feed = {**word_inputs(words), "sentences": np.arange(1, len(words) + 1)[None]}
            outputs = [output[0, :, 0] for output in session.run(None, feed)]
            from_export += _best_answers(np.array(outputs[::2]).T, outputs[1::2])
            ids, log_probs, _ = self.runtime.run(words, [len(words)])
            best_ids = np.column_stack([column[:, 0] for column in ids])
            from_model += _best_answers(best_ids, [column[:, 0] for column in log_probs])
        return differences(from_model, from_export)


def _best_answers(ids: Ids, log_probs: list[Floats]) -> list[BestAnswer]:
    """Return each word's classes [N, columns] with the sum of their log-probabilities."""
    totals = np.sum(log_probs, axis=0).tolist()
    return [BestAnswer(tuple(row), total) for row, total in zip(ids.tolist(), totals, strict=True)]
