"""Exports an encoder-decoder as a graph that takes a batch of sources and runs the beam search."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from seqling import limits
from seqling.exporting.exporter import Exporter, Program
from seqling.jobs.base.options import CallOptions
from seqling.jobs.base.seq2seq.runtime import Seq2SeqRuntime
from seqling.jobs.base.seq2seq.text import group_targets
from seqling.options import SearchOptions, TableOptions, TextOptions
from seqling.reading.inputs import Inputs
from seqling.runtime.beam import SearchNodes
from seqling.runtime.graph import Graph
from seqling.runtime.seq2seq import add_scoring
from seqling.text import units
from seqling.text.vocabulary import symbols_by_id

RuntimeT = TypeVar("RuntimeT", bound=Seq2SeqRuntime)
SearchT = TypeVar("SearchT", bound=SearchOptions)


class Seq2SeqExporter(Exporter, Generic[RuntimeT, SearchT]):
    """The parts of an export that pairs and couplets share."""

    def __init__(
        self,
        runtime: RuntimeT,
        check: Inputs | None,
        options: CallOptions[TableOptions, TextOptions, SearchT],
    ) -> None:
        self.runtime, self.contents, self.codec = runtime, runtime.contents, runtime.codec
        search = options.answering
        # By default, an export returns the whole beam.
        self.options = replace(search, nbest=search.nbest or search.beam)
        self.beam_size = max(search.beam, self.options.answer_count)
        self.lexicon = runtime.lexicon.updated(search.lexicon)
        self.has_examples = check is not None
        pairs = runtime.read_examples(check, options.files).pairs if check else []
        self.references = group_targets(pairs)

    @abstractmethod
    def add_search(self, g: Graph) -> SearchNodes:
        """Add the beam search, with its settings fixed."""

    def add_nodes(self, g: Graph) -> None:
        """Add the search, and outputs for its best answers."""
        nbest = self.options.answer_count
        answers = self.add_search(g)
        g.output("ids", g.slice(answers.ids, 0, nbest), np.int64, ("B", nbest, "T"))
        g.output("log_probs", g.slice(answers.log_probs, 0, nbest), np.float32, ("B", nbest))
        g.output("truncated", g.slice(answers.truncated, 0, nbest), np.bool_, ("B", nbest))

    def public_metadata(self) -> Mapping[str, object]:
        """Return the source vocabulary and the lexicon."""
        return {
            "source_symbols": symbols_by_id(self.contents.source_symbols),
            "either_case": self.codec.either_case,
            "lexicon": self.lexicon.by_standard_spelling,
            "lexicon_ignores_case": self.codec.ignores_case,
        }

    def programs(self) -> dict[str, Program]:
        """Return the graph that scores given targets."""
        return {"score": lambda g: add_scoring(g, self.contents.layout, self.contents.members)}

    def javascript_metadata(self) -> Mapping[str, object]:
        """Return the default beam, and the limits on an input."""
        return {
            "description": self.runtime.description(),
            "beam": self.options.beam,
            "most_characters": self.codec.text.max_characters,
            "limits": {
                "BEAM": limits.BEAM,
                "SEARCHED": limits.SEARCH_WORK,
                "PAIR_CHARACTERS": limits.PAIR_CHARACTERS,
                "LINE_CHARACTERS": limits.LINE_CHARACTERS,
            },
            "units": {"SEPARATORS": units.SEPARATORS},
        }
