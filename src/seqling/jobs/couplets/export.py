"""A couplets model as an export, and its rules as nodes for the search in the graph."""

import math
from collections.abc import Mapping

import numpy as np

from seqling.errors import DataError
from seqling.exporting.check import best_answers, differences, made_up_ids
from seqling.ids import END, RESERVED, UNKNOWN, floats
from seqling.jobs.common.seq2seq.codec import PairCodec
from seqling.jobs.common.seq2seq.export import Seq2SeqExporter
from seqling.jobs.couplets.model import CoupletsModel
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.rules import WRONG_LAST_TONE, WRONG_TONE, Alphabet
from seqling.jobs.couplets.text import FULL_WIDTH, is_punctuation, unspaced
from seqling.jobs.couplets.tones import LEVEL, OBLIQUE, tones_in
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.results import Figures
from seqling.runtime.beam import NEVER, GraphRules, Searched, Turn, add_search
from seqling.runtime.graph import Graph, Value, ints

UNKNOWN_PUNCTUATION = -1


class CoupletsExporter(Seq2SeqExporter[CoupletSearch]):
    def __init__(self, model: CoupletsModel, check: Inputs | None, given: Given) -> None:
        super().__init__(model, check, given)
        self.model = model

    def add_search(self, g: Graph) -> Searched:
        return add_search(g, self.contents, CoupletRules(self.codec), self.best_only.beam, math.inf)

    def facts(self) -> Mapping[str, object]:
        return {**super().facts(), "replacements": FULL_WIDTH}

    def not_carried(self) -> list[str]:
        return [
            "Tones in context: the export reads each known character by its usual tone, so a "
            "line with a rarer reading or an unknown character may get another answer.",
            "--pattern, --ban and --strict-tones.",
            "Varied alternatives: after the best answer come the beam's runners-up.",
        ]

    def compare(self, graph: bytes) -> Figures:
        """Lines whose tones the export must misread are counted apart."""
        model, source, texts = self.model, self.codec.source, list(self.references)
        texts = texts or ["".join(map(source.__getitem__, ids)) for ids in made_up_ids(len(source))]
        lines, ours = [], []
        for line in map(unspaced, texts):
            if tones_in(line) == [usual_tone(c) if c in source.ids else "" for c in line]:
                try:
                    best = model.search([line], self.best_only)[0][0][0]
                except DataError:  # The model knows too few characters to answer it.
                    continue
                lines.append(line)
                ids = model.codec.target.encode(model.codec.text.split_target(best.text))
                ours.append((tuple(ids), best.log_prob))
        if not lines:
            raise DataError(
                "No line could be compared, so the export is not written. Give --check FILE, with "
                "short couplets that the model can answer and that have no rare readings."
            )
        theirs = best_answers(graph, [couplet_ids(model, line) for line in lines])
        return differences(ours, theirs) | {"not_comparable": len(texts) - len(lines)}


def couplet_ids(model: CoupletsModel, line: str) -> list[int]:
    """An unknown character gets an id of its own past the vocabulary, so that repeats show."""
    ids, size = model.codec.encode_source(line).ids, len(model.codec.source)
    return [
        token
        if token != UNKNOWN
        else UNKNOWN_PUNCTUATION
        if is_punctuation(c)
        else size + line.index(c)
        for c, token in zip(line, ids, strict=True)
    ]


def usual_tone(character: str) -> str:
    return tones_in(character)[0]


class CoupletRules(GraphRules):
    """rules.Form with no pattern or ban, reading each character by its usual tone."""

    def __init__(self, codec: PairCodec) -> None:
        symbols, self._alphabet = codec.source.symbols, Alphabet(codec.target)
        self._source_size, self._target_size = len(codec.source), len(codec.target)
        self._is_mark = ints(*[0] * RESERVED, *map(is_punctuation, symbols))
        self._as_target = ints(*range(RESERVED), *codec.target.encode(symbols))
        tones = [*[""] * RESERVED, *map(usual_tone, symbols)]
        self._has_tone = {t: floats(own == t for own in tones) for t in (LEVEL, OBLIQUE)}

    def prepare(self, g: Graph, given: str) -> str:
        is_odd_mark = g.op("Equal", given, UNKNOWN_PUNCTUATION)
        is_unknown = g.op("Or", is_odd_mark, g.op("Greater", given, self._source_size - 1))
        source = g.op("Where", is_unknown, UNKNOWN, given)
        is_mark = g.op("Or", is_odd_mark, g.cast(g.row(self._is_mark, source), np.bool_))
        is_fixed = g.op("Or", is_mark, g.op("Equal", given, END))  # END answers END.
        same = g.cast(g.op("Equal", g.unsqueeze(given, 2), g.unsqueeze(given, 1)), np.float32)

        self._line = g.row(self._as_target, source)
        self._is_fixed, self._firsts = is_fixed, g.op("ArgMax", same, axis=2, keepdims=0)
        # One choice serves all of a character's repeats, so it bears the costs of them all.
        self._stakes = {
            tone: g.squeeze(g.op("MatMul", same, g.unsqueeze(stake, 2)), 2)
            for tone, stake in self._tone_stakes(g, source, is_fixed).items()
        }
        return source

    def _tone_stakes(self, g: Graph, source: str, is_fixed: str) -> dict[str, str]:
        """tones.wanted_tones: for each tone, what missing it costs at each position, [B, S]."""
        numbers = g.op("Range", 1, g.op("Add", g.size(source, 1), 1), 1)
        is_before = g.op("LessOrEqual", numbers, g.unsqueeze(numbers, 1))  # [S, S]

        def last_of(condition: str) -> str:
            found = g.cast(g.op("Where", condition, numbers, 0), np.float32)
            return g.cast(g.op("ReduceMax", found, axes=[-1], keepdims=0), np.int64)

        clause_start = last_of(g.op("And", g.unsqueeze(is_fixed, 1), is_before))
        is_even = g.op("Equal", g.op("Mod", g.op("Sub", numbers, clause_start), 2), 0)
        ends_clause = g.join(g.slice(is_fixed, 1), g.slice(is_fixed, -1))
        is_free = g.op("Not", is_fixed)
        is_stressed = g.op("And", is_free, g.op("Or", is_even, ends_clause))
        is_last = g.op("Equal", numbers, g.unsqueeze(last_of(is_free), 1))

        def stake(opposed: str, at_last: Value) -> str:
            usual = g.op("Mul", g.row(self._has_tone[opposed], source), WRONG_TONE)
            return g.op("Where", is_last, at_last, g.op("Where", is_stressed, usual, 0.0))

        return {LEVEL: stake(OBLIQUE, WRONG_LAST_TONE), OBLIQUE: stake(LEVEL, 0.0)}

    def apply(self, turn: Turn) -> str:
        g, following, prefixes, position = turn.g, turn.following, turn.prefixes, turn.position

        def here(x: str) -> str:
            return turn.own(g.row(x, g.unsqueeze(position, 0), axis=1))  # [B, S] -> [R, 1]

        free = g.op("Where", self._alphabet.unwritable, NEVER, following)
        for tone, stakes in self._stakes.items():
            free = g.op("Sub", free, g.op("Mul", here(stakes), self._alphabet.misfit[tone]))
        used = g.join(turn.own(self._line), prefixes)
        free = g.op("ScatterElements", free, used, g.filled(NEVER, used), axis=1)

        first, is_fixed = here(self._firsts), here(self._is_fixed)
        written = g.op("Min", g.op("Add", first, 1), position)  # A prefix begins with END.
        repeated = g.op("GatherElements", prefixes, written, axis=1)
        only = g.op("Where", is_fixed, here(self._line), repeated)
        is_only = g.op("Equal", only, g.op("Range", 0, self._target_size, 1))
        is_forced = g.op("Or", is_fixed, g.op("Less", first, position))
        return g.op("Where", is_forced, g.op("Where", is_only, following, NEVER), free)
