"""A pairs model as an export."""

from collections.abc import Mapping

from seqling.exporting.check import best_answers, differences, made_up_ids
from seqling.jobs.common.seq2seq.codec import Source
from seqling.jobs.common.seq2seq.export import Seq2SeqExporter
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import PairSearch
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
            "lexicon": self.model.listed,
            "lexicon_ignores_case": self.codec.ignores_case,
            "subwords": subwords.pieces(text.subwords) if text.subwords else [],
        }

    def not_carried(self) -> list[str]:
        respelt = (
            "Rescoring: where an answer can be split or aligned in several ways, predict reports "
            "the score of the usual way, and the export that of the way it found."
        )
        text = self.model.text
        may_respell = text.target_unit == "subwords" or bool(self.model.steps)
        long = "Long inputs: predict answers them in pieces, cut at sentences, clauses or spaces."
        is_cut = text.edits_only or "subwords" in text.source_units
        return [respelt] * may_respell + [long] * is_cut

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
