"""A pairs model as an export."""

from collections.abc import Mapping

import numpy as np

from seqling.exporting.check import best_answers, differences, made_up_ids
from seqling.exporting.exporter import Program
from seqling.exporting.portable import exported_pattern, prose_rules
from seqling.ids import UNKNOWN
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.base.seq2seq.export import Seq2SeqExporter
from seqling.jobs.pairs import model as answering
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict import chunks, running_text
from seqling.jobs.pairs.predict.confidence import USUAL
from seqling.jobs.pairs.predict.search import add_searcher
from seqling.jobs.pairs.transducer.actions import Steps
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.results import Figures
from seqling.runtime.beam import Searched, add_search
from seqling.runtime.graph import Graph
from seqling.text import subwords


class PairsExporter(Seq2SeqExporter[PairSearch]):
    def __init__(self, model: PairsModel, check: Inputs | None, given: Given) -> None:
        model = model.with_lexicon(given.get("lexicon"))
        super().__init__(model, check, given)
        self.model = model

    def add_search(self, g: Graph) -> Searched:
        breadth = self.model.breadth(self.options)
        rules = self.model.rules(self.options.max_length or 0)
        return add_search(g, self.contents, rules, breadth.beam, breadth.margin)

    def facts(self) -> Mapping[str, object]:
        text = self.model.text
        return {
            **super().facts(),
            "source_units": text.source_units,
            "target_unit": text.target_unit,
            "copy_unseen": text.copy_unseen,
            "replacements": self.codec.replacements,
            "subwords": subwords.pieces(text.subwords) if text.subwords else [],
        }

    def programs(self) -> dict[str, Program]:
        return super().programs() | {
            "search": lambda g: add_searcher(g, self.contents, self.model.rules)
        }

    def library(self) -> Mapping[str, object]:
        model, text = self.model, self.model.text
        return {
            **super().library(),
            "joins_sentences": text.joins_sentences,
            "sorts_tags": text.sorts_tags,
            "edits_only": text.edits_only,
            "edits_sentences": text.edits_sentences,
            "composes_targets": text.composes_targets,
            "ngram_weight": text.ngram_weight,
            "longest_source": model.longest_source,
            "max_length": self.options.max_length or 0,
            "calibration": text.calibration or USUAL,
            "word_patterns": model.running_text and _word_patterns(model.running_text),
            "steps": model.steps and _alignment(model.steps),
            "model": {"MARGIN": answering.MARGIN, "EDITED_PIECE": answering.EDITED_PIECE},
            "pieces": {
                "BOUNDS": [exported_pattern(boundary) for boundary in chunks.BOUNDS],
                "NEXT_BOUND": exported_pattern(chunks.NEXT_BOUND),
                "NUMBER": exported_pattern(chunks.NUMBER),
                "SHORT_WORD": exported_pattern(chunks.SHORT_WORD),
                "LOOK_AHEAD": chunks.LOOK_AHEAD,
                "CONTEXT": chunks.CONTEXT,
            },
            "prose": prose_rules(),
            "running_text": {
                "JOINERS": running_text.JOINERS,
                "AT_THE_EDGE": running_text.AT_THE_EDGE,
                "CHUNK": exported_pattern(running_text.CHUNK),
            },
        }

    def compare(self, graph: bytes) -> Figures:
        model, codec, texts = self.model, self.codec, list(self.references)
        sources = [codec.encode_source(text) for text in texts]
        sources = sources or [Source(ids, [], []) for ids in made_up_ids(len(codec.source))]
        found = model.search_ids(sources, model.breadth(self.options), self.options.max_length)
        ours = [(tuple(own[0].ids), own[0].log_prob) for own in found]
        theirs = best_answers(graph, [source.ids for source in sources])
        figures = differences(ours, theirs)
        if texts:
            own = [outputs[0].text for outputs, _ in model.search(texts, self.best_only)]
            answers = [codec.decode(ids, s) for (ids, _), s in zip(theirs, sources, strict=True)]
            figures["model_wer"] = model.error_rates(own, self.references)["wer"]
            figures["wer"] = model.error_rates(answers, self.references)["wer"]
        return figures


def _word_patterns(splitter: running_text.RunningText) -> Mapping[str, object]:
    return {
        "word": exported_pattern(splitter.patterns.word),
        "token": exported_pattern(splitter.patterns.token),
        "compound": exported_pattern(splitter.patterns.compound),
    }


def _alignment(steps: Steps) -> Mapping[str, object]:
    """Most of the table of costs is one row, again and again."""
    usual = steps.costs[UNKNOWN]
    places = np.flatnonzero(steps.costs != usual)
    return {
        "copies": steps.copies.tolist(),
        "copies_stems": steps.copies_stems,
        "usual_costs": usual.tolist(),
        "places": places.tolist(),
        "costs": steps.costs.ravel()[places].tolist(),
    }
