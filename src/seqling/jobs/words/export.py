"""A words model as an export, with its n-gram mixed in."""

from collections.abc import Mapping, Sequence

import numpy as np

from seqling.exporting.portable import constants, portable
from seqling.ids import RESERVED, Floats
from seqling.jobs.common.language.export import LanguageExporter, StateInput, latest_tokens
from seqling.jobs.words import (
    bounds,
    casing,
    format1,
    personal,
    secrets,
    sounds,
    suggestions,
    typos,
)
from seqling.jobs.words import model as writing
from seqling.jobs.words.counts import thinned
from seqling.jobs.words.model import WordsModel
from seqling.modelfile.contents import with_prefix
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.runtime.graph import Graph
from seqling.runtime.ngram import ngram_distribution
from seqling.text import prose
from seqling.text.ngram import NGram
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
        ngram = (
            NGram(thinned(with_prefix(self.contents.tables, "ngram")))
            if g.int8
            else self.model.ngram
        )
        counted = g.op("Mul", ngram_distribution(g, ngram, history), weight)
        return g.op("Log", g.op("Add", counted, g.op("Mul", g.op("Exp", log_probs), 1 - weight)))

    def mixed(self, log_probs: Floats, context: Sequence[int]) -> Floats:
        return np.log(self.model.mixed(log_probs, tuple(context))).astype(np.float32)

    def facts(self) -> Mapping[str, object]:
        model = self.model
        end = portable(prose.LAST_END[model.text.wrapped].pattern)
        return {
            "lowercase": model.text.lowercase,
            "either_case": not model.text.lowercase,
            "bounds": model.text.bounds,
            "is_turkic": model.text.is_turkic,
            "cased": model.text.cased,
            "spellings": by_id(model.spellings),
            "suggestable": sorted(model.suggester(model.blocked(None)).ids.tolist()),
            "token_pattern": portable(format1.TOKEN.pattern),
            "sentence_start_pattern": rf"(?:{end})(?![\s\S]*?(?:{end}))",
            **super().facts(),
        }

    def library(self) -> Mapping[str, object]:
        model, blocked = self.model, self.model.blocked(None)
        levels, places = np.unique(model.suggester(blocked).usual, return_inverse=True)
        jamo = map(chr, [*range(0x1100, 0x1200), *range(0x3131, 0x318F)])
        modules = casing, format1, personal, prose, secrets, sounds, suggestions, typos
        return {
            **super().library(),
            **constants(*modules, writing),
            "splitting": constants(bounds)["bounds"],  # `bounds` names their kind.
            "wrapped": model.text.wrapped,
            "usual": {"levels": levels.tolist(), "places": places.tolist()},
            "blocked": [n for n, own in enumerate(model.spellings, RESERVED) if own in blocked],
            "pressed": {own: casing.pressed(own) for own in jamo},
        }

    def not_carried(self) -> list[str]:
        text = self.model.text
        if text.bounds == "patterns" and any(map(text.splitter.is_unspaced, self.model.spellings)):
            return ["A format 1 model cuts Chinese with rjieba, and JavaScript with ICU."]
        return []
