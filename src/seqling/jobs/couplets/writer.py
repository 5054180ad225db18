"""Searching for the lines that meet some demands."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqling.ids import Ids
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.couplets.characters import SYSTEMS, converted
from seqling.jobs.couplets.demands import Demands
from seqling.jobs.couplets.rules import DemandNodes, FormRules
from seqling.jobs.couplets.script import Script
from seqling.jobs.couplets.tones import codes_of, padded_matrix
from seqling.modelfile.contents import Contents
from seqling.runtime.beam import add_search
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph


class Line(NamedTuple):
    ids: list[int]
    log_prob: float


class _FedRules(FormRules):
    def demands(self, g: Graph, given: str) -> DemandNodes:
        return DemandNodes(
            given,
            g.input("codes", np.int64, ("B", "P")),
            g.input("wanted", np.float32, ("B", "P")),
            g.input("system", np.int64, ("B", 1)),
            g.input("fixed", np.int64, ("B", "P")),
            g.input("banned", np.int64, ("B", "N")),
            g.input("is_strict", np.bool_, ()),
            g.input("earlier", np.int64, ("B", "P", "E")),
        )


def add_writing(g: Graph, contents: Contents, codec: PairCodec, script: Script) -> None:
    beam = g.input("beam", np.int64, ())
    found = add_search(g, contents, _FedRules(codec, script), beam, math.inf)
    g.output("ids", found.ids, np.int64, ("B", "K", "T"))
    g.output("log_probs", found.log_probs, np.float32, ("B", "K"))


class Writer:
    def __init__(self, contents: Contents, codec: PairCodec, script: Script) -> None:
        add_writing(g := Graph(), contents, codec, script)
        self._session, self._codec, self._script = open_session(g.serialized()), codec, script

    def search(
        self, batch: Sequence[Demands], beam: int, is_strict: bool, earlier: Ids | None = None
    ) -> list[list[Line]]:
        """Each input's beam, best first. `earlier` [B, S + 1, answers] are ids to discourage."""
        codec, as_known = self._codec, self._script.as_known
        width = max(len(own.given.line) for own in batch) + 1
        sources, fixed, banned = [], [], []
        for own in batch:
            sources.append(codec.encode_source(as_known(own.given.line, own.is_foreign)).ids)
            pattern = "".join(own.fixed.get(at, "?") for at in range(len(own.given.line)))
            ids = codec.target.encode(codec.text.split_target(as_known(pattern, own.is_foreign)))
            fixed.append([token * (at in own.fixed) for at, token in enumerate(ids)])
            banned.append(codec.target.encode(own.banned + as_known(own.banned, True)))
        feed = {
            "source": padded_matrix(sources, width - 1),
            "codes": padded_matrix([codes_of(own.given.line) for own in batch], width),
            "wanted": padded_matrix([own.given.wanted for own in batch], width, np.float32),
            "system": np.array([[SYSTEMS.index(own.given.system)] for own in batch]),
            "fixed": padded_matrix(fixed, width),
            "banned": padded_matrix(banned, max(map(len, banned)) + 1),
            "is_strict": np.array(is_strict),
            "earlier": np.zeros((len(batch), width, 1), np.int64) if earlier is None else earlier,
            "beam": np.array(beam),
        }
        found = (own.tolist() for own in self._session.run(None, feed))
        return [
            [
                Line(ids[: len(own.given.line)], p)
                for ids, p in zip(*both, strict=True)
                if p > -math.inf
            ]
            for own, *both in zip(batch, *found, strict=True)
        ]

    def alternatives(
        self, batch: Sequence[Demands], beam: int, count: int, is_strict: bool
    ) -> list[list[Line]]:
        """A beam's runners-up differ in one character, so each alternative gets its own search."""
        chosen: list[list[Line]] = [[] for _ in batch]
        width = max(len(own.given.line) for own in batch) + 1
        earlier = np.zeros((len(batch), width, count), np.int64)
        for turn in range(count):
            found = self.search(batch, beam, is_strict, earlier[:, :, : max(turn, 1)])
            for row, (asked, lines) in enumerate(zip(batch, chosen, strict=True)):
                if len(lines) < turn:  # It has no more.
                    continue
                own = earlier[row, :, :turn]
                best = _most_different(found[row], own, asked.free)
                if turn and not best:  # A beam wider than all the earlier answers has a new one.
                    [wider] = self.search([asked], beam + turn, is_strict)
                    best = _most_different(wider, own, asked.free)
                if best:
                    lines.append(best)
                    earlier[row, : len(best.ids), turn] = best.ids
            if all(len(lines) <= turn for lines in chosen):
                break
        return chosen

    def text(self, asked: Demands, ids: Sequence[int]) -> str:
        line, fixed = asked.given.line, asked.fixed
        written = "".join(
            fixed.get(at) or self._codec.target[token] for at, token in enumerate(ids)
        )
        if asked.is_foreign:
            written = converted(written, -self._script.own)
        # A repeated character keeps one form, whichever words it stands in.
        return "".join(fixed.get(at) or written[line.index(own)] for at, own in enumerate(line))


def _most_different(candidates: list[Line], earlier: Ids, free: list[int]) -> Line | None:
    """The best that differs from each earlier answer in half its free places, or the next thing."""
    if not earlier.shape[1]:
        return next(iter(candidates), None)
    ids = np.array([own.ids for own in candidates])[:, free, None]
    distances = (ids != earlier[free]).sum(axis=1).min(axis=1).clip(max=len(free) / 2)
    return candidates[distances.argmax()] if distances.any() else None
