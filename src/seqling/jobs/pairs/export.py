"""A pairs model as an export, and its rules as nodes for the search in the graph."""

from collections.abc import Mapping

import numpy as np

from seqling.exporting.beam import NEVER, GraphRules
from seqling.exporting.check import best_answers, differences, made_up_ids
from seqling.ids import END, UNKNOWN
from seqling.jobs.common.seq2seq.codec import Source
from seqling.jobs.common.seq2seq.export import Seq2SeqExporter
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import PairSearch
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.results import Figures
from seqling.runtime.graph import Graph
from seqling.text import subwords


class PairsExporter(Seq2SeqExporter[PairSearch]):
    def __init__(self, model: PairsModel, check: Inputs | None, given: Given) -> None:
        super().__init__(model, check, given)
        self.model = model

    def rules(self) -> GraphRules:
        return PairRules(self.model, self.options.max_length)

    def facts(self) -> Mapping[str, object]:
        text = self.model.text
        return {
            **super().facts(),
            "source_units": text.source_units,
            "target_unit": text.target_unit,
            "copy_unseen": text.copy_unseen,
            "subwords": subwords.pieces(text.subwords) if text.subwords else [],
        }

    def not_carried(self) -> list[str]:
        respelt = (
            "Rescoring: where an answer's subwords are not how its text splits, predict reports "
            "the score of the usual split, and the export that of the split it found."
        )
        return [respelt] * (self.model.text.target_unit == "subwords")

    def compare(self, graph: bytes) -> Figures:
        model, codec, texts = self.model, self.codec, list(self.references)
        sources = [codec.encode_source(text) for text in texts]
        sources = sources or [Source(ids, [], []) for ids in made_up_ids(len(codec.source))]
        ours = [
            (own[0].tokens, own[0].log_prob) for own in model.search_ids(sources, self.best_only)
        ]
        theirs = best_answers(graph, [source.ids for source in sources])
        figures = differences(ours, theirs)
        if texts:
            own = [outputs[0].text for outputs, _ in model.search(texts, self.best_only)]
            answers = [codec.decode(ids, s) for (ids, _), s in zip(theirs, sources, strict=True)]
            figures["model_wer"] = model.error_rates(own, self.references)["wer"]
            figures["wer"] = model.error_rates(answers, self.references)["wer"]
        return figures


def _is_id(size: int, token: int) -> np.ndarray:
    return np.arange(size) == token


class PairRules:
    """WholeAnswers, and the length limit."""

    def __init__(self, model: PairsModel, max_length: int | None) -> None:
        self._text, self._size, self._max_length = model.text, len(model.codec.target), max_length

    def prepare(self, g: Graph, given: str, owners: str) -> tuple[str, str]:
        rows = g.row(given, owners)
        unknown = g.count(g.op("Equal", rows, UNKNOWN))
        self._copies = g.op("Mul", unknown, int(self._text.copy_unseen))
        lengths = g.count(g.op("Greater", rows, END))
        if self._max_length:
            return given, g.filled(self._max_length, lengths)
        # The ratio has two decimals, and whole numbers round up exactly.
        hundredths = g.op("Mul", lengths, round(100 * self._text.length_ratio))
        limits = g.op("Div", g.op("Add", hundredths, 99), 100)
        return given, g.op("Add", limits, self._text.length_slack)

    def apply(self, g: Graph, following: str, prefixes: str, position: str) -> str:
        owed = g.op("Greater", self._copies, g.count(g.op("Equal", prefixes, UNKNOWN)))
        unfinished = g.op("Or", owed, g.op("Equal", position, 0))
        forbidden = g.op(
            "Or",
            g.op("And", g.op("Not", owed), _is_id(self._size, UNKNOWN)),
            g.op("And", unfinished, _is_id(self._size, END)),
        )
        return g.op("Where", forbidden, NEVER, following)
