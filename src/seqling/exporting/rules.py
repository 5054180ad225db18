"""The rules of pairs and of couplets, as nodes for the search in the graph."""

import numpy as np

from seqling.couplet_rules import WRONG_LAST_TONE, WRONG_TONE, Alphabet
from seqling.couplet_text import is_punctuation
from seqling.exporting.beam import NEVER
from seqling.pair_text import PairCodec
from seqling.runtime.graph import Graph, Value, ints
from seqling.step import END, RESERVED, UNKNOWN, floats
from seqling.tones import LEVEL, OBLIQUE, tones_in

UNKNOWN_PUNCTUATION = -1


def _count(g: Graph, condition: str) -> str:
    return g.op("ReduceSum", g.cast(condition, np.int64), ints(1))  # [R, S] -> [R, 1]


def _is_id(size: int, token: int) -> np.ndarray:
    return np.arange(size) == token


class PairRules:
    """models.pairs.WholeAnswers, and the length limit."""

    def __init__(self, codec: PairCodec, max_length: int | None) -> None:
        self._text, self._size, self._max_length = codec.text, len(codec.target), max_length

    def prepare(self, g: Graph, given: str, owners: str) -> tuple[str, str]:
        rows = g.row(given, owners)
        unknown = _count(g, g.op("Equal", rows, UNKNOWN))
        self._copies = g.op("Mul", unknown, int(self._text.copy_unseen))
        lengths = _count(g, g.op("Greater", rows, END))
        if self._max_length:
            return given, g.filled(self._max_length, lengths)
        # The ratio has two decimals, and whole numbers round up exactly.
        hundredths = g.op("Mul", lengths, round(100 * self._text.length_ratio))
        limits = g.op("Div", g.op("Add", hundredths, 99), 100)
        return given, g.op("Add", limits, self._text.length_slack)

    def apply(self, g: Graph, following: str, prefixes: str, position: str) -> str:
        owed = g.op("Greater", self._copies, _count(g, g.op("Equal", prefixes, UNKNOWN)))
        unfinished = g.op("Or", owed, g.op("Equal", position, 0))
        forbidden = g.op(
            "Or",
            g.op("And", g.op("Not", owed), _is_id(self._size, UNKNOWN)),
            g.op("And", unfinished, _is_id(self._size, END)),
        )
        return g.op("Where", forbidden, NEVER, following)


def usual_tone(character: str) -> str:
    return tones_in(character)[0]


class CoupletRules:
    """couplet_rules.Form with no pattern or ban, reading each character by its usual tone."""

    def __init__(self, codec: PairCodec) -> None:
        symbols, self._alphabet = codec.source.symbols, Alphabet(codec.target)
        self._source_size, self._target_size = len(codec.source), len(codec.target)
        self._is_mark = ints(*[0] * RESERVED, *map(is_punctuation, symbols))
        self._as_target = ints(*range(RESERVED), *codec.target.encode(symbols))
        tones = [*[""] * RESERVED, *map(usual_tone, symbols)]
        self._has_tone = {t: floats(own == t for own in tones) for t in (LEVEL, OBLIQUE)}

    def prepare(self, g: Graph, given: str, owners: str) -> tuple[str, str]:
        is_odd_mark = g.op("Equal", given, UNKNOWN_PUNCTUATION)
        is_unknown = g.op("Or", is_odd_mark, g.op("Greater", given, self._source_size - 1))
        source = g.op("Where", is_unknown, UNKNOWN, given)
        is_mark = g.op("Or", is_odd_mark, g.cast(g.row(self._is_mark, source), np.bool_))
        is_fixed = g.op("Or", is_mark, g.op("Equal", given, END))  # END answers END.
        same = g.cast(g.op("Equal", g.unsqueeze(given, 2), g.unsqueeze(given, 1)), np.float32)

        def rows(x: str) -> str:
            return g.row(x, owners)

        self._line = rows(g.row(self._as_target, source))
        self._is_fixed, self._firsts = (
            rows(is_fixed),
            rows(g.op("ArgMax", same, axis=2, keepdims=0)),
        )
        # One choice serves all of a character's repeats, so it bears the costs of them all.
        self._stakes = {
            tone: rows(g.squeeze(g.op("MatMul", same, g.unsqueeze(stake, 2)), 2))
            for tone, stake in self._tone_stakes(g, source, is_fixed).items()
        }
        return source, g.op("Add", rows(_count(g, g.op("Greater", source, END))), 1)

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

    def apply(self, g: Graph, following: str, prefixes: str, position: str) -> str:
        def here(x: str) -> str:
            return g.row(x, g.unsqueeze(position, 0), axis=1)  # [R, S] -> [R, 1]

        free = g.op("Where", self._alphabet.unwritable, NEVER, following)
        for tone, stakes in self._stakes.items():
            free = g.op("Sub", free, g.op("Mul", here(stakes), self._alphabet.misfit[tone]))
        used = g.join(self._line, prefixes)
        free = g.op("ScatterElements", free, used, g.filled(NEVER, used), axis=1)

        first, is_fixed = here(self._firsts), here(self._is_fixed)
        written = g.op("Min", g.op("Add", first, 1), position)  # A prefix begins with END.
        repeated = g.op("GatherElements", prefixes, written, axis=1)
        only = g.op("Where", is_fixed, here(self._line), repeated)
        is_only = g.op("Equal", only, g.op("Range", 0, self._target_size, 1))
        is_forced = g.op("Or", is_fixed, g.op("Less", first, position))
        return g.op("Where", is_forced, g.op("Where", is_only, following, NEVER), free)
