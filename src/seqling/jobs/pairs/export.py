"""Exports a pairs model. js/src/schema.js declares the keys that are written here."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from seqling.exporting.check import BestAnswer, best_answers, differences, random_sources
from seqling.exporting.exporter import Program
from seqling.exporting.portable import exported_pattern, prose_rules
from seqling.ids import UNKNOWN
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.base.seq2seq.export import Seq2SeqExporter
from seqling.jobs.pairs.evaluate.metrics import error_rates
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict import chunks, running_text
from seqling.jobs.pairs.predict.beam import add_beam_search
from seqling.jobs.pairs.predict.pipeline import search_sources
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import PRUNING_MARGIN, Search
from seqling.jobs.pairs.transducer.actions import Transducer
from seqling.results import Figures
from seqling.runtime.beam import SearchNodes, add_search
from seqling.runtime.graph import Graph
from seqling.text import subwords


class PairsExporter(Seq2SeqExporter[PairsRuntime, PairSearch]):
    """Builds and checks the export of a pairs model."""

    def add_search(self, g: Graph) -> SearchNodes:
        """Add the beam search, with the export's beam and length limit fixed in it."""
        beam = Search(self.runtime, self.options).beam
        rules = self.runtime.decoding_rules(self.options.max_length or 0)
        return add_search(g, self.contents, rules, beam.size, beam.margin)

    def public_metadata(self) -> Mapping[str, object]:
        """Return what any caller needs to turn text into ids and back."""
        text = self.runtime.text
        return {
            **super().public_metadata(),
            "source_units": text.source_units,
            "target_unit": text.target_unit,
            "copy_unseen": text.copy_unseen,
            "replacements": self.codec.replacements,
            "subwords": subwords.pieces(text.subwords) if text.subwords else [],
        }

    def programs(self) -> dict[str, Program]:
        """Return the scoring graph, and the search graph that takes its settings as inputs."""
        return super().programs() | {
            "search": lambda g: add_beam_search(g, self.contents, self.runtime.decoding_rules)
        }

    def javascript_metadata(self) -> Mapping[str, object]:
        """Return what JavaScript needs to follow the steps of `predict/pipeline.py`."""
        runtime, text = self.runtime, self.runtime.text
        return {
            **super().javascript_metadata(),
            "joins_sentences": text.joins_sentences,
            "sorts_tags": text.sorts_tags,
            "edits_only": text.edits_only,
            "edits_sentences": text.edits_sentences,
            "composes_targets": text.composes_targets,
            "ngram_weight": text.ngram_weight,
            "longest_source": runtime.longest_source,
            "max_length": self.options.max_length or 0,
            "calibration": list(runtime.calibration),
            "word_patterns": runtime.running_text and _word_patterns(runtime.running_text),
            "steps": runtime.transducer and _alignment_costs(runtime.transducer),
            "model": {"MARGIN": PRUNING_MARGIN, "EDITED_PIECE": chunks.EDITED_CHUNK},
            "pieces": {
                "BOUNDS": [exported_pattern(boundary) for boundary in chunks.BOUNDARIES],
                "NEXT_BOUND": exported_pattern(chunks.NEXT_BOUNDARY),
                "NUMBER": exported_pattern(chunks.FINAL_NUMBER),
                "SHORT_WORD": exported_pattern(chunks.FINAL_SHORT_WORD),
                "LOOK_AHEAD": chunks.LOOK_AHEAD,
                "CONTEXT": chunks.CONTEXT,
            },
            "prose": prose_rules(),
            "running_text": {
                "JOINERS": running_text.JOINERS,
                "AT_THE_EDGE": running_text.EDGE_PUNCTUATION,
                "CHUNK": exported_pattern(running_text.RUN),
            },
        }

    def compare(self, graph: bytes) -> Figures:
        """Compare best answers on the caller's examples, or else on random sources."""
        codec, texts = self.codec, list(self.references)
        sources = [codec.encode_source(text) for text in texts]
        if not sources:
            sources = [Source(ids, [], []) for ids in random_sources(len(codec.source))]
        search = Search(self.runtime, self.options)
        from_model = [
            BestAnswer(tuple(best.ids), best.log_prob)
            for best, *_ in search.in_batches(sources, search.hypotheses)
        ]
        from_export = best_answers(graph, [source.ids for source in sources])
        figures = differences(from_model, from_export)
        if texts:
            options = replace(self.options, beam=self.beam_size, nbest=1)
            results = search_sources(Search(self.runtime, options), texts)
            figures["model_wer"] = self._wer([results[text].outputs[0].text for text in texts])
            pairs = zip(from_export, sources, strict=True)
            figures["wer"] = self._wer([codec.decode(best.ids, source) for best, source in pairs])
        return figures

    def _wer(self, answers: list[str]) -> float:
        return error_rates(self.runtime.text, answers, self.references)["wer"]


def _word_patterns(splitter: running_text.RunningText) -> Mapping[str, object]:
    return {
        "word": exported_pattern(splitter.patterns.word),
        "token": exported_pattern(splitter.patterns.token),
        "compound": exported_pattern(splitter.patterns.compound),
    }


def _alignment_costs(transducer: Transducer) -> Mapping[str, object]:
    """Return the table of costs as one usual row, and the few cells that differ from it."""
    usual_row = transducer.costs[UNKNOWN]
    cells = np.flatnonzero(transducer.costs != usual_row)
    return {
        "copies": transducer.copies.tolist(),
        "copies_stems": transducer.copies_stems,
        "usual_costs": usual_row.tolist(),
        "places": cells.tolist(),
        "costs": transducer.costs.ravel()[cells].tolist(),
    }
