"""The one search of a pairs model: the graph that an export holds, with its settings as inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from seqling.ids import Ids
from seqling.jobs.pairs.predict.rules import PairRules
from seqling.modelfile.contents import Contents
from seqling.runtime.beam import add_search
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph, Value
from seqling.text.vocabulary import Sequences


class Found(NamedTuple):
    ids: list[int]
    log_prob: float  # Of `tokens`.
    merit: float
    truncated: bool
    tokens: list[int]  # As the decoder wrote them: `ids`, or a stepping decoder's actions.


@dataclass(frozen=True)
class Breadth:
    beam: int
    margin: float  # In nats. A row this far behind its input's best is dropped.


def add_searcher(g: Graph, contents: Contents, rules: Callable[[Value], PairRules]) -> None:
    beam, max_length = (g.input(name, np.int64, ()) for name in ("beam", "max_length"))
    margin, own = g.input("margin", np.float32, ()), rules(max_length)
    own.ngram_weight = g.input("ngram_weight", np.float32, ())
    found = add_search(g, contents, own, beam, margin)
    for name, kind in (("ids", np.int64), ("tokens", np.int64)):
        g.output(name, getattr(found, name), kind, ("B", "K", "T"))
    for name in ("log_probs", "merits"):
        g.output(name, getattr(found, name), np.float32, ("B", "K"))
    g.output("truncated", found.truncated, np.bool_, ("B", "K"))


class Searcher:
    def __init__(self, contents: Contents, rules: Callable[[Value], PairRules]) -> None:
        add_searcher(g := Graph(), contents, rules)
        self._session = open_session(g.serialized())

    def search(
        self, sources: Sequence[Sequence[int]], breadth: Breadth, max_length: int, weight: float
    ) -> list[list[Found]]:
        feed = {
            "source": Sequences.of(sources).padded(np.arange(len(sources)))[:-1].T,
            "beam": np.array(breadth.beam),
            "margin": np.array(breadth.margin, np.float32),
            "max_length": np.array(max_length),
            "ngram_weight": np.array(weight, np.float32),
        }
        ids, tokens, log_probs, merits, truncated = self._session.run(None, feed)
        kept = merits > merits[:, :1] - breadth.margin
        rows = (
            _unpadded(ids[kept]),
            *(own[kept].tolist() for own in (log_probs, merits, truncated)),
        )
        found = map(Found, *rows, _unpadded(tokens[kept]))
        return [list(islice(found, count)) for count in kept.sum(axis=1).tolist()]


def _unpadded(rows: Ids) -> list[list[int]]:
    lengths = np.count_nonzero(rows, axis=1).tolist()
    return [row[:length] for row, length in zip(rows.tolist(), lengths, strict=True)]
