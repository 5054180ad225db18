"""Runs the beam search for lines that meet some constraints, and decodes its answers."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from seqling.ids import END, Ids
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.couplets.characters import TONE_SYSTEMS
from seqling.jobs.couplets.constraints import Constraints
from seqling.jobs.couplets.rules import ConstraintNodes, FormRules
from seqling.jobs.couplets.script import ScriptConverter
from seqling.jobs.couplets.tones import codes_of, padded_matrix
from seqling.modelfile.contents import Contents
from seqling.runtime.beam import add_search
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph


class Hypothesis(NamedTuple):
    """A whole line that the search wrote."""

    ids: list[int]  # Without END.
    log_prob: float  # The network's alone, without the costs of tones.


class _RulesFromInputs(FormRules):
    """The rules for a caller who has worked out every constraint, and feeds them to the graph."""

    def constraints(self, g: Graph, source: str) -> ConstraintNodes:
        """Add an input for each constraint. P is a line's length, plus one for END."""
        return ConstraintNodes(
            source=source,
            codes=g.input("codes", np.int64, ("B", "P")),
            wanted=g.input("wanted", np.float32, ("B", "P")),
            system=g.input("system", np.int64, ("B", 1)),
            fixed=g.input("fixed", np.int64, ("B", "P")),
            banned=g.input("banned", np.int64, ("B", "N")),
            is_strict=g.input("is_strict", np.bool_, ()),
            earlier=g.input("earlier", np.int64, ("B", "P", "E")),
        )


def add_constrained_search(
    g: Graph, contents: Contents, codec: PairCodec, script: ScriptConverter
) -> None:
    """Add the beam search as a whole graph, with its beam size and constraints as inputs."""
    beam_size = g.input("beam", np.int64, ())
    answers = add_search(g, contents, _RulesFromInputs(codec, script), beam_size, math.inf)
    g.output("ids", answers.ids, np.int64, ("B", "K", "T"))
    g.output("log_probs", answers.log_probs, np.float32, ("B", "K"))


class Searcher:
    """Runs the graph of `add_constrained_search`."""

    def __init__(self, contents: Contents, codec: PairCodec, script: ScriptConverter) -> None:
        self._codec, self._script = codec, script
        g = Graph()
        add_constrained_search(g, contents, codec, script)
        self._session = open_session(g.serialized())

    def search(
        self,
        batch: Sequence[Constraints],
        beam_size: int,
        is_strict: bool,
        earlier: Ids | None = None,
    ) -> list[list[Hypothesis]]:
        """Run one beam search, and return each input's hypotheses, best first.

        `is_strict` makes a wrong tone forbidden, and not just costly. `earlier` [B, S + 1, answers]
        holds the ids to discourage at each position.
        """
        if earlier is None:
            earlier = np.zeros((len(batch), _padded_width(batch), 1), np.int64)
        feed = {
            **self._encode(batch),
            "is_strict": np.array(is_strict),
            "earlier": earlier,
            "beam": np.array(beam_size),
        }
        all_ids, all_log_probs = self._session.run(None, feed)  # [B, K, T] and [B, K]
        beams = zip(batch, all_ids.tolist(), all_log_probs.tolist(), strict=True)
        return [
            [
                Hypothesis(ids[: len(constraints.reading.line)], log_prob)
                for ids, log_prob in zip(beam_ids, beam_log_probs, strict=True)
                if log_prob > -math.inf
            ]
            for constraints, beam_ids, beam_log_probs in beams
        ]

    def _encode(self, batch: Sequence[Constraints]) -> dict[str, Any]:
        """Return the constraints as the graph's inputs."""
        readings = [constraints.reading for constraints in batch]
        sources = [self._source_ids(constraints) for constraints in batch]
        fixed = [self._fixed_ids(constraints) for constraints in batch]
        banned = [self._banned_ids(constraints) for constraints in batch]
        width = _padded_width(batch)
        return {
            "source": padded_matrix(sources, width - 1),
            "codes": padded_matrix([codes_of(reading.line) for reading in readings], width),
            "wanted": padded_matrix([reading.wanted for reading in readings], width, np.float32),
            "system": np.array([[TONE_SYSTEMS.index(reading.system)] for reading in readings]),
            "fixed": padded_matrix(fixed, width),
            "banned": padded_matrix(banned, max(map(len, banned)) + 1),  # Never of width 0.
        }

    def _source_ids(self, constraints: Constraints) -> list[int]:
        line = self._script.to_known(constraints.reading.line, constraints.is_foreign)
        return self._codec.encode_source(line).ids

    def _fixed_ids(self, constraints: Constraints) -> list[int]:
        """Return the target id that each position must have, or END where it is free."""
        codec, fixed = self._codec, constraints.fixed
        # The fixed characters are converted as one line, since a phrase may decide their forms.
        pattern = "".join(fixed.get(index, "?") for index in range(len(constraints.reading.line)))
        pattern = self._script.to_known(pattern, constraints.is_foreign)
        ids = codec.target.encode(codec.text.split_target(pattern))
        return [token if index in fixed else END for index, token in enumerate(ids)]

    def _banned_ids(self, constraints: Constraints) -> list[int]:
        """Return the target ids of the banned characters, as typed and in the model's script."""
        in_model_script = self._script.to_known(constraints.banned, is_foreign=True)
        return self._codec.target.encode(constraints.banned + in_model_script)

    def search_diverse(
        self, batch: Sequence[Constraints], beam_size: int, nbest: int, is_strict: bool
    ) -> list[list[Hypothesis]]:
        """Return up to `nbest` answers for each input, which differ widely.

        A beam's runners-up differ in one character, so each answer gets a search of its own. That
        search pays a Hamming diversity penalty for the earlier answers (Vijayakumar et al. 2016).
        """
        chosen: list[list[Hypothesis]] = [[] for _ in batch]
        chosen_ids = np.zeros((len(batch), _padded_width(batch), nbest), np.int64)
        for rank in range(nbest):
            # The first search gets a column of END, to keep the axis from being empty.
            beams = self.search(batch, beam_size, is_strict, chosen_ids[:, :, : max(rank, 1)])
            for row, constraints in enumerate(batch):
                if len(chosen[row]) < rank:  # This input has run out of answers.
                    continue
                earlier = chosen_ids[row, :, :rank]
                best = _most_different(beams[row], earlier, constraints.free_positions)
                if rank > 0 and best is None:
                    # A beam wider than all the earlier answers has a new one, if any exists.
                    [wider_beam] = self.search([constraints], beam_size + rank, is_strict)
                    best = _most_different(wider_beam, earlier, constraints.free_positions)
                if best is not None:
                    chosen[row].append(best)
                    chosen_ids[row, : len(best.ids), rank] = best.ids
            if all(len(answers) <= rank for answers in chosen):
                break
        return chosen

    def decode(self, ids: Sequence[int], constraints: Constraints) -> str:
        """Return an answer's text in the writer's script, with its fixed characters as typed."""
        line, fixed = constraints.reading.line, constraints.fixed
        written = "".join(
            fixed.get(index) or self._codec.target[token] for index, token in enumerate(ids)
        )
        if constraints.is_foreign:
            written = self._script.to_foreign(written)
        # A repeated character keeps one form, whichever words it stands in.
        return "".join(
            fixed.get(index) or written[line.index(opposite)] for index, opposite in enumerate(line)
        )


def _padded_width(batch: Sequence[Constraints]) -> int:
    """Return the length of the longest line, plus one for END."""
    return max(len(constraints.reading.line) for constraints in batch) + 1


def _most_different(
    candidates: list[Hypothesis], earlier: Ids, free_positions: list[int]
) -> Hypothesis | None:
    """Return the best candidate that differs from every earlier answer in half the free positions.

    Failing that, return the one that comes nearest to it, or None if all repeat an earlier answer.
    `candidates` come best first, and `earlier` is [S + 1, answers].
    """
    if earlier.shape[1] == 0:
        return candidates[0] if candidates else None
    ids = np.array([candidate.ids for candidate in candidates])  # [K, S]
    differs = ids[:, free_positions, None] != earlier[free_positions]  # [K, free, answers]
    distances = differs.sum(axis=1).min(axis=1)  # [K]: to the nearest earlier answer.
    distances = distances.clip(max=len(free_positions) / 2)
    return candidates[distances.argmax()] if distances.any() else None
