"""An export that takes a batch of sources, and holds the beam search."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Generic

import numpy as np

from seqling import limits
from seqling.exporting.exporter import Exporter, Program
from seqling.jobs.base.seq2seq.model import Search, Seq2SeqModel
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.runtime.beam import Searched
from seqling.runtime.graph import Graph
from seqling.runtime.seq2seq import add_scoring
from seqling.text import units
from seqling.text.vocabulary import by_id


class Seq2SeqExporter(Exporter, Generic[Search]):
    def __init__(self, model: Seq2SeqModel[Search], check: Inputs | None, given: Given) -> None:
        self.contents, self.codec = model.contents, model.codec
        self.lexicon = model.listed
        self.description = model.description()
        options = model.search_options(given)
        self.options = replace(options, nbest=given.get("nbest", options.beam))
        self.best_only = replace(options, beam=max(options.beam, self.options.nbest), nbest=1)
        self.references = model.references(model.read_examples(check, given)[0] if check else [])
        self.has_examples = check is not None

    @abstractmethod
    def add_search(self, g: Graph) -> Searched: ...

    def add_nodes(self, g: Graph) -> None:
        nbest = self.options.nbest
        found = self.add_search(g)
        g.output("ids", g.slice(found.ids, 0, nbest), np.int64, ("B", nbest, "T"))
        g.output("log_probs", g.slice(found.log_probs, 0, nbest), np.float32, ("B", nbest))
        g.output("truncated", g.slice(found.truncated, 0, nbest), np.bool_, ("B", nbest))

    def facts(self) -> Mapping[str, object]:
        return {
            "source_symbols": by_id(self.contents.source_symbols),
            "either_case": self.codec.either_case,
            "lexicon": self.lexicon,
            "lexicon_ignores_case": self.codec.ignores_case,
        }

    def programs(self) -> dict[str, Program]:
        return {"score": lambda g: add_scoring(g, self.contents.layout, self.contents.members)}

    def library(self) -> Mapping[str, object]:
        return {
            "limits": {
                "BEAM": limits.BEAM,
                "SEARCHED": limits.SEARCHED,
                "PAIR_CHARACTERS": limits.PAIR_CHARACTERS,
                "LINE_CHARACTERS": limits.LINE_CHARACTERS,
            },
            "units": {"SEPARATORS": units.SEPARATORS},
            "description": self.description,
            "beam": self.options.beam,
            "most_characters": self.codec.text.most_characters,
        }
