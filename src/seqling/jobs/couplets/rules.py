"""Enforces a couplet's form inside the beam search, as ONNX nodes.

The answer has the input line's length, punctuation and pattern of repeats, and none of its
characters. So a position either has one possible character, because it is fixed or repeats an
earlier one, or is a choice among the characters not yet used, where a wrong tone has a cost.

A character's tone class is its lean in characters.py: oblique, usually oblique, no known tone,
usually level, or level. runtime/beam.py names the shapes.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from seqling.ids import END, RESERVED
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.couplets.characters import leans_of
from seqling.jobs.couplets.script import ScriptConverter
from seqling.runtime.beam import IMPOSSIBLE, GraphRules, SearchStep
from seqling.runtime.graph import Graph, Value, ints

_TONE_CLASSES = np.arange(-2, 3)
# The share of a wrong tone's cost that each class pays.
_COST_SHARES = np.array(
    [
        [1, 0.5, 1, 0, 0],  # Where a level tone is wanted.
        [0, 0, 1, 0.5, 1],  # Where an oblique tone is wanted.
    ],
    np.float32,
)
# The sets of classes to which strict tones may confine a position, and their unions. Every position
# can be filled if each pool has as many characters left as there are positions confined to it
# (Hall's theorem).
_POOLS = np.array(
    [
        [0, 1, 0, 1, 0],  # Can be read in both tones.
        [0, 1, 0, 1, 1],  # Can be read as level.
        [1, 1, 0, 1, 0],  # Can be read as oblique.
        [1, 1, 0, 1, 1],  # Has a known tone.
        [1, 1, 1, 1, 1],  # Any character.
    ],
    np.float32,
)
# A finite cost, since costs are multiplied by 0. `rescore` turns it into IMPOSSIBLE.
_FORBIDDEN = 1e9
# What an alternative pays for each earlier answer that has the same character in the same place.
_DIVERSITY_PENALTY = 4.0


@dataclass(frozen=True)
class ConstraintNodes:
    """What each input's answer must meet. The shape is [B, S] unless another is given."""

    source: str  # The input line's source ids.
    codes: str  # Equal where the line repeats, and 0 at punctuation and from its end on.
    wanted: str  # The tone wanted at each position, times what missing it costs. See tones.py.
    system: str  # [B, 1]: the index of the tone system.
    fixed: str  # Target ids, and 0 where the position is free.
    banned: str  # [B, N]: target ids.
    is_strict: Value  # A scalar: whether a wrong tone is forbidden, and not just costly.
    earlier: str | None = None  # [B, S, answers]: the ids of the answers to differ from.


class FormRules(GraphRules):
    """The rules that make the search write a couplet's other line, given some `constraints`."""

    def __init__(self, codec: PairCodec, script: ScriptConverter) -> None:
        self.codec = codec
        self._variants = script.variant_ids()  # For each id, its forms in both scripts.
        self._writable = script.writable_ids()
        leans = np.pad(leans_of("".join(codec.target.symbols)), [(0, 0), (RESERVED, 0)])
        in_class = leans[:, None] == _TONE_CLASSES[:, None]  # [systems, classes, V]
        self._in_class = in_class.reshape(-1, len(codec.target))  # [systems * classes, V]

    @abstractmethod
    def constraints(self, g: Graph, source: str) -> ConstraintNodes:
        """Add the nodes that say what the answers to `source` [B, S] must meet."""

    def prepare(self, g: Graph, source: str) -> str:
        """Work out which positions are choices and what tones cost, and return the source ids."""
        constraints = self._constraints = self.constraints(g, source)
        to_target_id = ints(*range(RESERVED), *self.codec.target.encode(self.codec.source.symbols))
        line = g.gather(to_target_id, constraints.source)
        is_punctuation = g.op("Equal", constraints.codes, 0)
        is_same = g.op(
            "Equal", g.unsqueeze(constraints.codes, 2), g.unsqueeze(constraints.codes, 1)
        )
        is_same = g.cast(is_same, np.float32)  # [B, S, S]: 1 where two positions repeat.
        self._first_occurrence = g.op("ArgMax", is_same, axis=2, keepdims=0)

        # What is fixed at one position is fixed at its repeats. Punctuation and END answer
        # themselves.
        repeated = g.op("Mul", is_same, g.unsqueeze(g.cast(constraints.fixed, np.float32), 1))
        repeated = g.cast(g.op("ReduceMax", repeated, axes=[2], keepdims=0), np.int64)
        is_fixed_by_caller = g.op("Greater", constraints.fixed, 0)
        implied = g.op("Where", is_punctuation, line, repeated)
        self._fixed = g.op("Where", is_fixed_by_caller, constraints.fixed, implied)
        self._is_fixed = g.op("Or", is_punctuation, g.op("Greater", self._fixed, 0))
        is_first = g.op("Equal", self._first_occurrence, g.op("Range", 0, g.size(source, 1), 1))
        self._is_choice = g.op("And", is_first, g.op("Not", self._is_fixed))

        self._class_matrix = g.cast(g.constant(self._in_class), np.float32)
        self._is_classical = g.op("Equal", constraints.system, 0)
        writable = g.op("Add", g.filled(0.0, constraints.system), self._writable.astype(np.float32))
        self._usable = self._exclude(g, writable, g.concat(line, self._fixed, constraints.banned))
        self._tone_costs, is_barred = self._price_tones(g, is_same)
        self._needed_later = self._count_later_needs(g, is_barred)
        return constraints.source

    def _exclude(self, g: Graph, usable: str, ids: str) -> str:
        """Return `usable` [rows, V] with 0 for each row's `ids`, and for their variants."""
        ids = g.op("Flatten", g.gather(self._variants, ids), axis=1)
        return g.op("ScatterElements", usable, ids, g.filled(0.0, ids), axis=1)

    def _price_tones(self, g: Graph, is_same: str) -> tuple[str, str]:
        """Return what each class costs at each position, and where it is barred, [B, S, classes].

        One choice serves all of a character's repeats, so it bears the costs of them all.
        """
        level_and_oblique = np.array([1, -1], np.float32)
        signed = g.op("Mul", g.unsqueeze(self._constraints.wanted, 2), level_and_oblique)
        stakes = g.op("MatMul", is_same, g.op("Relu", signed))  # [B, S, 2]: of missing each tone.
        is_wrong = g.op("Greater", g.op("MatMul", stakes, np.floor(_COST_SHARES)), 0.0)
        is_barred = g.op("And", is_wrong, self._constraints.is_strict)
        costs = g.op("Where", is_barred, _FORBIDDEN, g.op("MatMul", stakes, _COST_SHARES))
        return costs, is_barred

    def _count_later_needs(self, g: Graph, is_barred: str) -> str:
        """Return how many choices after each position are confined to each pool, [B, S, pools]."""
        is_allowed = g.cast(g.op("Not", is_barred), np.float32)
        allowed_outside = g.op("MatMul", is_allowed, 1 - _POOLS.T)
        is_confined = g.op("Equal", allowed_outside, 0.0)
        is_confined = g.op("And", is_confined, g.unsqueeze(self._is_choice, 2))
        return g.op("CumSum", g.cast(is_confined, np.float32), 1, exclusive=1, reverse=1)

    def score_tokens(self, step: SearchStep) -> str:
        """Return the scores of a free choice, or allow only the one character that must follow."""
        g = step.g
        usable = self._exclude(g, step.per_hypothesis(self._usable), step.prefixes)  # [R, V]
        scores = g.op("Sub", step.log_probs, self._character_costs(step, usable))
        if self._constraints.earlier:
            earlier_ids = _at_position(step, self._constraints.earlier)
            penalties = g.filled(-_DIVERSITY_PENALTY, earlier_ids)
            scores = g.op(
                "ScatterElements", scores, earlier_ids, penalties, axis=1, reduction="add"
            )

        is_choice = g.unsqueeze(_at_position(step, self._is_choice), 1)  # [R, 1]
        forced_ids = self._forced_ids(step)
        # Sums over all characters are several times quicker than choosing among them.
        is_allowed = g.op("Mul", usable, g.cast(is_choice, np.float32))
        scores = g.op("Add", scores, g.op("Mul", g.op("Sub", is_allowed, 1.0), _FORBIDDEN))
        # Restore the forced character. Where there is a choice, this forbids END instead.
        forced_scores = g.op("GatherElements", step.log_probs, forced_ids, axis=1)
        forced_scores = g.op("Where", is_choice, IMPOSSIBLE, forced_scores)
        forced_ids = g.op("Where", is_choice, END, forced_ids)
        return g.op("ScatterElements", scores, forced_ids, forced_scores, axis=1)

    def _character_costs(self, step: SearchStep, usable: str) -> str:
        """Return what each character's tone costs here, [R, V].

        A character is forbidden if later positions need all that is left of one of its pools.
        """
        g = step.g
        class_count = len(_TONE_CLASSES)
        is_classical = step.per_hypothesis(self._is_classical)
        remaining = g.op("Gemm", usable, self._class_matrix, transB=1)  # [R, systems * classes]
        remaining_classical = g.slice(remaining, 0, class_count)
        remaining_modern = g.slice(remaining, class_count)
        remaining = g.op("Where", is_classical, remaining_classical, remaining_modern)
        pool_sizes = g.op("MatMul", remaining, _POOLS.T)
        is_reserved = g.op("LessOrEqual", pool_sizes, _at_position(step, self._needed_later))
        reserve_costs = g.op("MatMul", g.cast(is_reserved, np.float32), _POOLS * _FORBIDDEN)
        costs = g.op("Add", _at_position(step, self._tone_costs), reserve_costs)  # [R, classes]
        classical_costs = g.op("Where", is_classical, costs, 0.0)
        modern_costs = g.op("Where", is_classical, 0.0, costs)
        return g.op("MatMul", g.concat(classical_costs, modern_costs), self._class_matrix)

    def _forced_ids(self, step: SearchStep) -> str:
        """Return the id [R, 1] that must come next where there is no choice: fixed, or repeated."""
        g = step.g
        is_fixed = g.unsqueeze(_at_position(step, self._is_fixed), 1)
        fixed = g.unsqueeze(_at_position(step, self._fixed), 1)
        first = g.unsqueeze(_at_position(step, self._first_occurrence), 1)
        index = g.op("Min", g.op("Add", first, 1), step.position)  # A prefix begins with END.
        repeated = g.op("GatherElements", step.prefixes, index, axis=1)
        return g.op("Where", is_fixed, fixed, repeated)

    def rescore(self, step: SearchStep, tokens: str, scores: str) -> tuple[str, dict[str, str]]:
        """Rule out the candidates that have paid the cost of a forbidden character."""
        is_forbidden = step.g.op("Less", scores, -_FORBIDDEN / 2)
        return step.g.op("Where", is_forbidden, IMPOSSIBLE, scores), {}


def _at_position(step: SearchStep, table: str) -> str:
    """Return each hypothesis's entry [R, ...] in `table` [B, S, ...] for the next position."""
    return step.per_hypothesis(step.g.gather(table, step.position, axis=1))
