"""A language model as a step graph: tokens and a state in, what may come next and a state out."""

from typing import Any

import numpy as np

from seqling.layout import BIDIRECTIONAL_CONTEXT
from seqling.modelfile import Contents
from seqling.ngram import ORDER, Level, NGram, narrow
from seqling.runtime.blocks import Blocks
from seqling.runtime.graph import Graph, ints
from seqling.runtime.language import read_both_ways, read_forward, state_names

# For each input that is state: its type, and its width when a text starts, all zeros.
States = dict[str, dict[str, Any]]


def add_step(graph: Graph, contents: Contents, ngram: NGram | None) -> States:
    g = Blocks(graph, contents.layout, contents.members[0])
    tokens = g.input("tokens", np.int64, ("B", "T"))
    if contents.network.bidirectional:
        prefix = _window(g, "prefix", tokens, BIDIRECTIONAL_CONTEXT, ("P", "next_P"))
        features = read_both_ways(g, g.op("Transpose", prefix))
        states: States = {"prefix": {"type": "int64", "width": 0}}
    else:
        features = g.row(read_forward(g, g.op("Transpose", tokens)), -1)
        vector = {"type": "float32", "width": contents.network.hidden}
        states = dict.fromkeys(state_names(g.layout), vector)
    log_probs = g.log_probs(features)
    if ngram:
        history = _window(g, "history", tokens, ORDER - 1, (ORDER - 1, ORDER - 1))
        states["history"] = {"type": "int64", "width": ORDER - 1}
        weight = float(contents.text["ngram_weight"])
        counted = g.op("Mul", _counted(g, ngram, history), weight)
        learnt = g.op("Mul", g.op("Exp", log_probs), 1 - weight)
        log_probs = g.op("Log", g.op("Add", counted, learnt))
    g.output("log_probs", log_probs, np.float32, ("B", g.layout.target_size))
    return states


def _window(g: Graph, name: str, tokens: str, most: int, widths: tuple[Any, Any]) -> str:
    """A state that holds the latest tokens."""
    latest = g.slice(g.join(g.input(name, np.int64, ("B", widths[0])), tokens), -most)
    g.output(f"next_{name}", latest, np.int64, ("B", widths[1]))
    return latest


def _counted(g: Graph, ngram: NGram, history: str) -> str:
    """NGram.distribution. No n-gram reaches back past an END, so zeros before one do no harm."""
    size = len(ngram.unigram)
    found = g.op("Expand", ngram.unigram.astype(np.float32), g.op("Shape", g.slice(history, -1)))
    levels = [_LevelTables(g, level, size) for level in ngram.levels]
    for length, level in enumerate(levels, 1):
        node, *rest = (g.row(history, ints(place), axis=1) for place in range(-length, 0))
        for shorter, token in zip(levels, rest, strict=False):
            node = shorter.child(node, token)
        found = level.interpolate(found, node)
    return found


class _LevelTables:
    """One level of the trie. After its last context comes one more, with no children: "unseen"."""

    def __init__(self, g: Graph, level: Level, size: int) -> None:
        parents, ids = np.divmod(level.keys, size)
        self._g, self._unseen_child = g, len(ids)
        self._starts = narrow(parents.searchsorted(np.arange(len(level.leftovers) + 2)))
        self._ids = narrow(np.append(ids, 0))
        self._shares = np.append(level.shares, np.float32(0))
        self._leftovers = np.append(level.leftovers, np.float32(1))

    def _children(self, node: str) -> tuple[str, str]:
        """The places and ids [B, W] of each node's children, padded with the unseen one."""
        g = self._g
        start, stop = (
            g.cast(g.row(self._starts, own), np.int64) for own in (node, g.op("Add", node, 1))
        )
        widest = g.op("ReduceMax", g.cast(g.op("Sub", stop, start), np.float32), keepdims=0)
        places = g.op("Add", start, g.op("Range", 0, g.op("Add", g.cast(widest, np.int64), 1), 1))
        places = g.op("Where", g.op("Less", places, stop), places, self._unseen_child)
        return places, g.cast(g.row(self._ids, places), np.int64)

    def child(self, node: str, token: str) -> str:
        g = self._g
        places, ids = self._children(node)
        places = g.op("Where", g.op("Equal", ids, token), places, self._unseen_child)
        return g.op("ReduceMin", places, axes=[1])

    def interpolate(self, found: str, node: str) -> str:
        g = self._g
        places, ids = self._children(node)
        found = g.op("Mul", found, g.row(self._leftovers, node))
        shares = g.row(self._shares, places)
        return g.op("ScatterElements", found, ids, shares, axis=1, reduction="add")
