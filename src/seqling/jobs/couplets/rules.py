"""The couplet's form, as nodes for the search. The given line is usually the upper one."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from seqling.ids import RESERVED
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.couplets.characters import leans_of
from seqling.jobs.couplets.script import Script
from seqling.runtime.beam import NEVER, GraphRules, Turn
from seqling.runtime.graph import Graph, Value, ints

# A character's kind is its lean, from -2 to 2. These are the shares of a wrong tone's cost that
# each kind pays where a level tone is wanted, and an oblique one.
_MISFITS = np.array([[1, 0.5, 1, 0, 0], [0, 0, 1, 0.5, 1]], np.float32)
# The kinds that a place may be confined to, and their unions. Every place can be filled if each
# of these has as many characters left as there are places confined to it (Hall's theorem).
_POOLS = np.array(
    [[0, 1, 0, 1, 0], [0, 1, 0, 1, 1], [1, 1, 0, 1, 0], [1, 1, 0, 1, 1], [1, 1, 1, 1, 1]],
    np.float32,
)
_FORBIDDEN = 1e9
# What an alternative pays for each earlier answer that has the same character in the same place.
_SAME_AGAIN = 4.0


@dataclass(frozen=True)
class DemandNodes:
    """Each has a row for each input and, but for `system` and `banned`, the source's length."""

    source: str
    codes: str  # Equal where the line repeats, and 0 at punctuation and from its end on.
    wanted: str  # See tones.py.
    system: str
    fixed: str  # Target ids, and 0 where the place is free.
    banned: str
    is_strict: Value
    earlier: str | None = None  # [B, S, answers]


class FormRules(GraphRules):
    def __init__(self, codec: PairCodec, script: Script) -> None:
        self.codec, self._twins, self._writable = codec, script.twins(), script.writable()
        leans = np.pad(leans_of("".join(codec.target.symbols)), [(0, 0), (RESERVED, 0)])
        kinds = leans[:, None] == np.arange(-2, 3)[:, None]
        self._is_kind = kinds.reshape(-1, len(codec.target))  # [system and kind, V]

    @abstractmethod
    def demands(self, g: Graph, given: str) -> DemandNodes: ...

    def prepare(self, g: Graph, given: str) -> str:
        self._asked = asked = self.demands(g, given)
        as_target = ints(*range(RESERVED), *self.codec.target.encode(self.codec.source.symbols))
        line, is_mark = g.row(as_target, asked.source), g.op("Equal", asked.codes, 0)
        same = g.op("Equal", g.unsqueeze(asked.codes, 2), g.unsqueeze(asked.codes, 1))
        same = g.cast(same, np.float32)  # [B, S, S]
        self._firsts = g.op("ArgMax", same, axis=2, keepdims=0)

        # What is fixed at one place is fixed at its repeats. Punctuation and END answer themselves.
        spread = g.op("Mul", same, g.unsqueeze(g.cast(asked.fixed, np.float32), 1))
        spread = g.cast(g.op("ReduceMax", spread, axes=[2], keepdims=0), np.int64)
        is_given = g.op("Greater", asked.fixed, 0)
        self._fixed = g.op("Where", is_given, asked.fixed, g.op("Where", is_mark, line, spread))
        self._is_fixed = g.op("Or", is_mark, g.op("Greater", self._fixed, 0))
        is_first = g.op("Equal", self._firsts, g.op("Range", 0, g.size(given, 1), 1))
        self._is_choice = g.op("And", is_first, g.op("Not", self._is_fixed))

        self._kinds = g.cast(g.constant(self._is_kind), np.float32)
        self._is_classical = g.op("Equal", asked.system, 0)
        everything = g.op("Add", g.filled(0.0, asked.system), self._writable.astype(np.float32))
        self._usable = self._without(g, everything, g.join(line, self._fixed, asked.banned))
        self._price_places(g, same)
        return asked.source

    def _without(self, g: Graph, usable: str, ids: str) -> str:
        ids = g.op("Flatten", g.row(self._twins, ids), axis=1)
        return g.op("ScatterElements", usable, ids, g.filled(0.0, ids), axis=1)

    def _price_places(self, g: Graph, same: str) -> None:
        """One choice serves all of a character's repeats, so it bears the costs of them all."""
        signed = g.op("Mul", g.unsqueeze(self._asked.wanted, 2), np.array([1, -1], np.float32))
        stakes = g.op("MatMul", same, g.op("Relu", signed))  # [B, S, 2]
        is_wrong = g.op("Greater", g.op("MatMul", stakes, np.floor(_MISFITS)), 0.0)
        is_barred = g.op("And", is_wrong, self._asked.is_strict)  # [B, S, kinds]
        self._costs = g.op("Where", is_barred, _FORBIDDEN, g.op("MatMul", stakes, _MISFITS))
        outside = g.op("MatMul", g.cast(g.op("Not", is_barred), np.float32), 1 - _POOLS.T)
        draws = g.op("And", g.op("Equal", outside, 0.0), g.unsqueeze(self._is_choice, 2))
        self._needed = g.op("CumSum", g.cast(draws, np.float32), 1, exclusive=1, reverse=1)

    def apply(self, turn: Turn) -> str:
        g, following, position = turn.g, turn.following, turn.position

        def here(x: str) -> str:
            return turn.own(g.row(x, position, axis=1))

        usable = self._without(g, turn.own(self._usable), turn.prefixes)
        is_classical, count = turn.own(self._is_classical), _MISFITS.shape[1]
        left = g.op("Gemm", usable, self._kinds, transB=1)
        left = g.op("Where", is_classical, g.slice(left, 0, count), g.slice(left, count))
        is_spent = g.op("LessOrEqual", g.op("MatMul", left, _POOLS.T), here(self._needed))
        saved = g.op("MatMul", g.cast(is_spent, np.float32), _POOLS * _FORBIDDEN)
        costs = g.op("Add", here(self._costs), saved)
        costs = g.join(*(g.op("Where", is_classical, *own) for own in ((costs, 0.0), (0.0, costs))))
        free = g.op("Sub", following, g.op("MatMul", costs, self._kinds))
        if self._asked.earlier:
            ids = here(self._asked.earlier)
            penalties = g.filled(-_SAME_AGAIN, ids)
            free = g.op("ScatterElements", free, ids, penalties, axis=1, reduction="add")

        is_choice, is_fixed, fixed, first = (
            g.unsqueeze(here(own), 1)
            for own in (self._is_choice, self._is_fixed, self._fixed, self._firsts)
        )
        written = g.op("Min", g.op("Add", first, 1), position)  # A prefix begins with END.
        only = g.op(
            "Where", is_fixed, fixed, g.op("GatherElements", turn.prefixes, written, axis=1)
        )
        # Sums over all characters are several times quicker than choosing among them.
        allowed = g.op("Mul", usable, g.cast(is_choice, np.float32))
        gains = g.op("Add", free, g.op("Mul", g.op("Sub", allowed, 1.0), _FORBIDDEN))
        forced = g.op("Where", is_choice, NEVER, g.op("GatherElements", following, only, axis=1))
        return g.op("ScatterElements", gains, g.op("Where", is_choice, 0, only), forced, axis=1)

    def rescore(self, turn: Turn, tokens: str, gains: str) -> tuple[str, dict[str, str]]:
        return turn.g.op("Where", turn.g.op("Less", gains, -_FORBIDDEN / 2), NEVER, gains), {}
