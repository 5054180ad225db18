"""Reads a line's tones, and works out which tones they ask of the line that faces it.

The reading is done by ONNX nodes, so that an export can carry it. A tone is 1 for level (平), -1
for oblique (仄), or 0 for none. A flag is a float32 of 1 or 0, so that it can multiply a tone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from seqling.ids import Ids
from seqling.jobs.couplets.characters import CODE_POINTS, TONE_SYSTEMS, lean_table
from seqling.jobs.couplets.text import is_punctuation
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph, Value, ints

LEVEL, OBLIQUE = 1, -1
TONE_NAMES = {LEVEL: "平", OBLIQUE: "仄", 0: ""}
_ANY_SYSTEM = -1  # As a system's index, this asks for the one that fits the line best.

# What a wrong tone costs, in nats.
STRESSED_COST = 2.0  # At a clause's even positions, and at its last.
ENDING_COST = 14.0  # At the end of the line.
_THREE_ALIKE_COST = 1.5  # Third from the end, where it would make the last three tones alike.
THREE_ALIKE_MIN_LENGTH = 5  # A shorter clause may end on three alike.

_WRONG_ENDING = 1000.0  # In choosing a system, this outweighs any breaks in the alternation.
_AMBIGUOUS_VOTE = 0.01  # A character with two readings only breaks ties in its clause's pattern.


class ReadingNodes(NamedTuple):
    """The tones of a batch of lines, as values in a graph."""

    system: str  # [B, 1]: the index of the system in which each line is read.
    tones: str  # [B, S]
    wanted: str  # [B, S]: the facing line's tone, times what missing it costs.
    can_end: str  # [B, 1]: whether either system gives the line its proper last tone.


class _Clauses(NamedTuple):
    """Where each character stands in its clause, as [B, S] with 0 at punctuation."""

    is_character: str
    same_clause: str  # [B, S, S]: for each position, flags the characters of its clause.
    positions: str  # From 1.
    phases: str  # 1 at a clause's second position, -1 at its fourth, and so on. 0 at odd ones.
    is_last: str  # Flags the line's last character.


def add_reading(g: Graph, codes: str, hints: Value, system: Value, ending: Value) -> ReadingNodes:
    """Add the nodes that read the tones of the lines `codes` [B, S], and return their results.

    `codes` are code points, with 0 for punctuation and a closing 0. `ending` is the tone on which
    a line should end, and `hints` are tones to prefer. `system` may be _ANY_SYSTEM.
    """
    clauses = _find_clauses(g, codes)
    last_tone = g.op("Mul", clauses.is_last, ending)  # `ending` at the last character, or else 0.
    tones, alternation = _read_in_both_systems(g, codes, clauses, last_tone, hints)

    # Choose the system with the proper ending, and then the one with the better alternation.
    ending_faults = g.op("Mul", _count_clashes(g, tones, last_tone), _WRONG_ENDING)
    faults = g.op("Add", ending_faults, _count_clashes(g, tones, alternation))  # [2, B, 1]
    best_system = g.op("ArgMin", faults, axis=0, keepdims=0)
    chosen = g.op("Where", g.op("Less", system, 0), best_system, system)
    tones = g.op("Where", g.op("Equal", chosen, 0), g.gather(tones, 0), g.gather(tones, 1))

    wanted = _opposing_tones(g, clauses, tones, last_tone)
    third_from_last = _tone_to_avoid_three_alike(g, clauses, wanted, last_tone, ending)
    can_end = g.op("Less", g.op("ReduceMin", faults, axes=[0], keepdims=0), _WRONG_ENDING)
    wanted = _first_nonzero(g, wanted, g.op("Mul", third_from_last, _THREE_ALIKE_COST))
    return ReadingNodes(chosen, tones, wanted, can_end)


def _find_clauses(g: Graph, codes: str) -> _Clauses:
    is_character = _flag(g, g.op("Greater", codes, 0))
    clause_numbers = g.op("CumSum", g.op("Sub", 1.0, is_character), 1)
    same_clause = g.op("Equal", g.unsqueeze(clause_numbers, 1), g.unsqueeze(clause_numbers, 2))
    same_clause = g.op("Mul", _flag(g, same_clause), g.unsqueeze(is_character, 1))
    characters_so_far = g.op("ReduceSum", g.op("Trilu", same_clause, upper=0), ints(-1))
    positions = g.op("Mul", g.squeeze(characters_so_far, 2), is_character)
    phase_by_remainder = np.array([-1, 0, 1, 0], np.float32)
    phases = g.gather(phase_by_remainder, g.op("Mod", g.cast(positions, np.int64), 4))
    phases = g.op("Mul", phases, is_character)
    characters_left = g.op("CumSum", is_character, 1, reverse=1)
    is_last = g.op("Mul", _flag(g, g.op("Equal", characters_left, 1.0)), is_character)
    return _Clauses(is_character, same_clause, positions, phases, is_last)


def _read_in_both_systems(
    g: Graph, codes: str, clauses: _Clauses, last_tone: str, hints: Value
) -> tuple[str, str]:
    """Return the tones [2, B, S] by system, and the alternating pattern that fits them best.

    A character with two readings takes the one that its position needs: the line's ending, a hint,
    or what keeps the even positions of its clause alternating. Otherwise it takes its usual one.
    """
    indices = g.op("Clip", g.op("Sub", codes, CODE_POINTS.start - 1), 0, len(CODE_POINTS) + 1)
    lean = g.cast(g.gather(lean_table(), indices, axis=1), np.float32)
    usual = g.op("Sign", lean)
    has_one_reading = g.op("Greater", g.op("Abs", lean), 1.0)

    # A clause's even positions vote on whether its alternation starts level or oblique.
    votes = g.op("Where", has_one_reading, usual, g.op("Mul", usual, _AMBIGUOUS_VOTE))
    votes = g.op("Mul", votes, clauses.phases)
    tally = g.squeeze(g.op("MatMul", clauses.same_clause, g.unsqueeze(votes, 3)), 3)
    alternation = g.op("Mul", g.op("Sign", tally), clauses.phases)

    needed = _first_nonzero(g, last_tone, g.op("Identity", hints), alternation, usual)
    needed = g.op("Mul", needed, g.op("Abs", usual))  # A character of unknown tone gets none.
    return g.op("Where", has_one_reading, usual, needed), alternation


def _count_clashes(g: Graph, tones: str, pattern: str) -> str:
    """Return how many of each line's `tones` are the opposite of `pattern`, [2, B, 1]."""
    is_opposite = g.op("Less", g.op("Mul", tones, pattern), 0.0)
    return g.op("ReduceSum", _flag(g, is_opposite), ints(-1))


def _opposing_tones(g: Graph, clauses: _Clauses, tones: str, last_tone: str) -> str:
    """Return the opposite of each stressed tone and of the proper ending, times its cost."""
    ends_clause = g.op("Sub", clauses.is_character, _look_ahead(g, clauses.is_character, 1))
    is_stressed = g.op("Max", g.op("Abs", clauses.phases), ends_clause)
    stress = g.op("Mul", is_stressed, -STRESSED_COST)
    return _first_nonzero(g, g.op("Mul", last_tone, -ENDING_COST), g.op("Mul", tones, stress))


def _tone_to_avoid_three_alike(
    g: Graph, clauses: _Clauses, wanted: str, last_tone: str, ending: Value
) -> str:
    """Return the tone third from the end that keeps the facing line from ending on three alike.

    The result [B, S] is 0 everywhere else, and also there unless the last two `wanted` are alike.
    """
    is_long = _flag(g, g.op("GreaterOrEqual", clauses.positions, float(THREE_ALIKE_MIN_LENGTH)))
    # The facing line ends on the opposite of `ending`.
    next_tone = g.op("Mul", _look_ahead(g, wanted, 1), ending)
    next_is_like_last = _flag(g, g.op("Less", next_tone, 0.0))
    third_from_last = _look_ahead(g, g.op("Mul", last_tone, is_long), 2)
    return g.op("Mul", third_from_last, next_is_like_last)


def _flag(g: Graph, condition: str) -> str:
    return g.cast(condition, np.float32)


def _look_ahead(g: Graph, values: str, distance: int) -> str:
    """Give each position of `values` [B, S] the value `distance` later, or 0 past the end."""
    return g.slice(g.op("Pad", values, ints(0, 0, 0, distance)), distance)


def _first_nonzero(g: Graph, *choices: str) -> str:
    """Return, element by element, the first of `choices` that is not 0."""
    result = choices[-1]
    for choice in reversed(choices[:-1]):
        result = g.op("Where", g.op("Equal", choice, 0.0), result, choice)
    return result


def add_reader(g: Graph) -> None:
    """Add `add_reading` as a whole graph, with its arguments as inputs and results as outputs."""
    codes = g.input("codes", np.int64, ("B", "S"))
    hints = g.input("hints", np.float32, ("B", "S"))
    system = g.input("given_system", np.int64, ("B", 1))
    ending = g.input("ending", np.float32, ())
    reading = add_reading(g, codes, hints, system, ending)
    g.output("system", reading.system, np.int64, ("B", 1))
    g.output("read_tones", reading.tones, np.float32, ("B", "S"))
    g.output("wanted", reading.wanted, np.float32, ("B", "S"))
    g.output("can_end", reading.can_end, np.bool_, ("B", 1))


@cache
def _reader_session() -> Any:
    g = Graph()
    add_reader(g)
    return open_session(g.serialized())


def system_index(system: str | None) -> int:
    """Return the number by which the graphs know a system of tones. None lets them choose."""
    return TONE_SYSTEMS.index(system) if system else _ANY_SYSTEM


def codes_of(line: str) -> list[int]:
    """Return each character's code point, and 0 for punctuation. A NUL gets 1, to differ."""
    return [0 if is_punctuation(character) else max(ord(character), 1) for character in line]


def padded_matrix(rows: Sequence[Sequence[float]], width: int, dtype: type = np.int64) -> Ids:
    """Return `rows` as a matrix, each cut or padded with zeros to `width`."""
    return np.array([[*row[:width], *[0] * (width - len(row))] for row in rows], dtype=dtype)


@dataclass(frozen=True)
class Reading:
    """One line's tones in one system, and what they ask of the line that faces it."""

    line: str
    system: str
    ending: int  # The last tone that it should have.
    tones: list[int]
    wanted: list[float]  # The facing line's tone at each position, times what missing it costs.
    can_end: bool  # Whether either system gives the line that last tone.

    @property
    def tone_names(self) -> list[str]:
        """Each character's tone as 平 or 仄, or "" where it has none."""
        return [TONE_NAMES[tone] for tone in self.tones]

    @property
    def last_index(self) -> int:
        """The index of the last character that is not punctuation, or -1."""
        indices = (i for i, character in enumerate(self.line) if not is_punctuation(character))
        return max(indices, default=-1)

    @property
    def last_tone(self) -> int:
        """The tone on which the line ends, or 0."""
        return self.tones[self.last_index] if self.line else 0

    def facing(self, line: str) -> "Reading":
        """Read the couplet's other line, in the same system, as this one needs it."""
        return read_tones(line, self.system, -self.ending, self.wanted)


class CoupletReading(NamedTuple):
    """Both lines of a couplet, read in the same system."""

    upper: Reading
    lower: Reading


def read_tones(
    line: str, system: str | None = None, ending: int = OBLIQUE, hints: Sequence[float] = ()
) -> Reading:
    """Read a line's tones in `system`, or else in the one that suits it best.

    `ending` is the tone on which the line should end. The sign of each of `hints` is the tone to
    prefer at that position, for a character with two readings.
    """
    width = len(line) + 1  # With the closing 0.
    feed = {
        "codes": padded_matrix([codes_of(line)], width),
        "hints": np.sign(padded_matrix([hints], width, np.float32)),
        "given_system": np.array([[system_index(system)]]),
        "ending": np.array(ending, np.float32),
    }
    chosen, tones, wanted, can_end = _reader_session().run(None, feed)
    return Reading(
        line=line,
        system=TONE_SYSTEMS[chosen.item()],
        ending=ending,
        tones=tones[0, :-1].astype(int).tolist(),
        wanted=wanted[0, :-1].tolist(),
        can_end=can_end.item(),
    )
