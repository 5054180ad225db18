"""A words model as an export, with its n-gram mixed in."""

from collections.abc import Mapping, Sequence

import numpy as np

from seqling.ids import Floats
from seqling.jobs.common.language.export import LanguageExporter, StateInput, latest_tokens
from seqling.jobs.words import format1
from seqling.jobs.words.model import WordsModel
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.runtime.graph import Graph
from seqling.runtime.ngram import ngram_distribution
from seqling.text.prose import LAST_END
from seqling.text.vocabulary import by_id


class WordsExporter(LanguageExporter):
    def __init__(self, model: WordsModel, check: Inputs | None, given: Given) -> None:
        super().__init__(model, check, given)
        self.model = model

    def states(self) -> dict[str, StateInput]:
        if self.model.ngram is None:
            return super().states()
        return super().states() | {
            "history": StateInput(type="int64", width=self.model.ngram.order - 1)
        }

    def add_mix(self, g: Graph, tokens: str, log_probs: str) -> str:
        if self.model.ngram is None:
            return log_probs
        width = self.model.ngram.order - 1
        history = latest_tokens(g, "history", tokens, width, (width, width))
        weight = float(self.model.text.ngram_weight)
        counted = g.op("Mul", ngram_distribution(g, self.model.ngram, history), weight)
        return g.op("Log", g.op("Add", counted, g.op("Mul", g.op("Exp", log_probs), 1 - weight)))

    def mixed(self, log_probs: Floats, context: Sequence[int]) -> Floats:
        return np.log(self.model.mixed(log_probs, tuple(context))).astype(np.float32)

    def facts(self) -> Mapping[str, object]:
        model = self.model
        return {
            "lowercase": model.text.lowercase,
            "either_case": not model.text.lowercase,
            "bounds": model.text.bounds,
            "is_turkic": model.text.is_turkic,
            "cased": model.text.cased,
            "spellings": by_id(model.spellings),
            "suggestable": sorted(model.suggester(model.blocked(None)).ids.tolist()),
            "token_pattern": format1.TOKEN.pattern,
            "sentence_start_pattern": LAST_END[model.text.wrapped].pattern,
            **super().facts(),
        }

    def not_carried(self) -> list[str]:
        case = "Letter case: suggest follows what is typed, and capitalises a first word."
        left = [*super().not_carried(), case, "Corrections of typos, and a personal layer."]
        if any(map(self.model.text.splitter.is_unspaced, self.contents.target_symbols)):
            left.append(
                "Scripts without spaces: suggest cuts their words with a dictionary, and weighs "
                "whether the last has ended."
            )
        return left
