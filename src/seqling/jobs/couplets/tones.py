"""Reading a line's tones, and what they ask of the line that faces it. An export has these nodes.

A tone is 1 for level (平), -1 for oblique (仄), or 0 for none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from seqling.ids import Ids
from seqling.jobs.couplets.characters import CODES, SYSTEMS, leans
from seqling.jobs.couplets.text import is_punctuation
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph, Value, ints

LEVEL, OBLIQUE = 1, -1
NAMES = {LEVEL: "平", OBLIQUE: "仄", 0: ""}
# In nats, for a wrong tone: third from the end of three alike, at a stressed place, and last.
THIRD, STRESSED, LAST = 1.5, 2.0, 14.0
SHORTEST_WITH_THREE = 5
_WRONG_ENDING = 1000.0  # It outweighs any number of breaks in the alternation.


class ReadingNodes(NamedTuple):
    system: str  # [B, 1]
    tones: str  # [B, S]
    wanted: str  # [B, S]: the facing line's tone, times what missing it costs.
    can_end: str  # [B, 1]: whether either system gives the line its proper last tone.


def add_reading(g: Graph, codes: str, hints: Value, system: Value, ending: Value) -> ReadingNodes:
    """`codes` [B, S] are 0 for punctuation, and close with 0. A `system` of -1 is chosen.

    A character with two readings takes the one that its place needs: the line's `ending`, a hint,
    or what keeps the even places of its clause alternating. Otherwise it takes its usual one.
    """

    def number(condition: str) -> str:
        return g.cast(condition, np.float32)

    def total(x: str) -> str:
        return g.op("ReduceSum", x, ints(-1))

    def ahead(x: str, by: int) -> str:
        return g.slice(g.op("Pad", x, ints(0, 0, 0, by)), by)

    def either(first: str, second: str) -> str:
        return g.op("Where", g.op("Equal", first, 0.0), second, first)

    is_free = number(g.op("Greater", codes, 0))
    clauses = g.op("CumSum", g.op("Sub", 1.0, is_free), 1)
    together = number(g.op("Equal", g.unsqueeze(clauses, 1), g.unsqueeze(clauses, 2)))  # [B, S, S]
    together = g.op("Mul", together, g.unsqueeze(is_free, 1))
    places = g.op("Mul", g.squeeze(total(g.op("Trilu", together, upper=0)), 2), is_free)
    phases = g.row(np.array([-1, 0, 1, 0], np.float32), g.op("Mod", g.cast(places, np.int64), 4))
    phases = g.op("Mul", phases, is_free)  # 1 at a clause's second place, -1 at its fourth...
    is_last = g.op(
        "Mul", number(g.op("Equal", g.op("CumSum", is_free, 1, reverse=1), 1.0)), is_free
    )
    last_tone = g.op("Mul", is_last, ending)

    rows = g.op("Clip", g.op("Sub", codes, CODES.start - 1), 0, len(CODES) + 1)
    lean = g.cast(g.row(leans(), rows, axis=1), np.float32)  # [2, B, S], by system.
    usual, is_sure = g.op("Sign", lean), g.op("Greater", g.op("Abs", lean), 1.0)
    votes = g.op("Mul", g.op("Where", is_sure, usual, g.op("Mul", usual, 0.01)), phases)
    swing = g.op("Sign", g.squeeze(g.op("MatMul", together, g.unsqueeze(votes, 3)), 3))
    alternating = g.op("Mul", swing, phases)
    needed = either(last_tone, either(g.op("Identity", hints), either(alternating, usual)))
    tones = g.op("Where", is_sure, usual, g.op("Mul", needed, g.op("Abs", usual)))

    def breaks(pattern: str) -> str:
        return total(number(g.op("Less", g.op("Mul", tones, pattern), 0.0)))  # [2, B, 1]

    faults = g.op("Add", g.op("Mul", breaks(last_tone), _WRONG_ENDING), breaks(alternating))
    fitter = g.op("ArgMin", faults, axis=0, keepdims=0)
    chosen = g.op("Where", g.op("Less", system, 0), fitter, system)
    tones = g.op("Where", g.op("Equal", chosen, 0), g.row(tones, 0), g.row(tones, 1))

    ends_clause = g.op("Sub", is_free, ahead(is_free, 1))
    stress = g.op("Mul", g.op("Max", g.op("Abs", phases), ends_clause), -STRESSED)
    wanted = either(g.op("Mul", last_tone, -LAST), g.op("Mul", tones, stress))
    is_long = number(g.op("GreaterOrEqual", places, float(SHORTEST_WITH_THREE)))
    repeats_last = number(g.op("Less", g.op("Mul", ahead(wanted, 1), ending), 0.0))
    third = g.op("Mul", ahead(g.op("Mul", last_tone, is_long), 2), repeats_last)
    can_end = g.op("Less", g.op("ReduceMin", faults, axes=[0], keepdims=0), _WRONG_ENDING)
    return ReadingNodes(chosen, tones, either(wanted, g.op("Mul", third, THIRD)), can_end)


def add_reader(g: Graph) -> None:
    codes, hints = g.input("codes", np.int64, ("B", "S")), g.input("hints", np.float32, ("B", "S"))
    settings = g.input("given_system", np.int64, ("B", 1)), g.input("ending", np.float32, ())
    found = add_reading(g, codes, hints, *settings)
    g.output("system", found.system, np.int64, ("B", 1))
    g.output("read_tones", found.tones, np.float32, ("B", "S"))
    g.output("wanted", found.wanted, np.float32, ("B", "S"))
    g.output("can_end", found.can_end, np.bool_, ("B", 1))


@cache
def _session() -> Any:
    add_reader(g := Graph())
    return open_session(g.serialized())


def codes_of(line: str) -> list[int]:
    return [0 if is_punctuation(own) else ord(own) or 1 for own in line]


def stacked(rows: Sequence[Sequence[float]], width: int, kind: type = np.int64) -> Ids:
    return np.array([[*row[:width], *[0] * (width - len(row))] for row in rows], dtype=kind)


@dataclass(frozen=True)
class Reading:
    line: str
    system: str
    ending: int  # The last tone that it should have.
    tones: list[int]
    wanted: list[float]
    can_end: bool

    @property
    def names(self) -> list[str]:
        return [NAMES[tone] for tone in self.tones]

    @property
    def last(self) -> int:
        """The place of its last character, or -1."""
        return max((at for at, own in enumerate(self.line) if not is_punctuation(own)), default=-1)

    @property
    def last_tone(self) -> int:
        return self.tones[self.last] if self.line else 0

    def facing(self, line: str) -> "Reading":
        """Read the couplet's other line, in the same system, as this one needs it."""
        return read(line, self.system, -self.ending, self.wanted)


def read(
    line: str, system: str | None = None, ending: int = OBLIQUE, hints: Sequence[float] = ()
) -> Reading:
    feed = {
        "codes": stacked([codes_of(line)], len(line) + 1),
        "hints": np.sign(stacked([hints], len(line) + 1, np.float32)),
        "given_system": np.array([[SYSTEMS.index(system) if system else -1]]),
        "ending": np.array(ending, np.float32),
    }
    [chosen], tones, wanted, [can_end] = (own[0].tolist() for own in _session().run(None, feed))
    return Reading(line, SYSTEMS[chosen], ending, [*map(int, tones[:-1])], wanted[:-1], can_end)
