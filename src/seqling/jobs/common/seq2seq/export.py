"""An export that takes a batch of sources, and holds the beam search."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Generic

from seqling.exporting.beam import GraphRules, add_search
from seqling.exporting.exporter import Exporter, by_id
from seqling.jobs.common.seq2seq.model import Search, Seq2SeqModel
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.runtime.graph import Graph


class Seq2SeqExporter(Exporter, Generic[Search]):
    def __init__(self, model: Seq2SeqModel[Search], check: Inputs | None, given: Given) -> None:
        self.contents, self.codec = model.contents, model.codec
        options = model.search_options(given)
        self.options = replace(options, nbest=given.get("nbest", options.beam))
        self.best_only = replace(options, beam=max(options.beam, self.options.nbest), nbest=1)
        self.references = model.references(model.read_examples(check, given)[0] if check else [])
        self.has_examples = check is not None

    @abstractmethod
    def rules(self) -> GraphRules: ...

    def add_nodes(self, g: Graph) -> None:
        add_search(g, self.contents, self.rules(), self.options.beam, self.options.nbest)

    def facts(self) -> Mapping[str, object]:
        symbols = by_id(self.contents.source_symbols)
        return {"source_symbols": symbols, "either_case": self.codec.either_case}
