"""An n-gram as ONNX nodes."""

import numpy as np

from seqling.runtime.graph import Graph, ints
from seqling.text.ngram import Level, NGram, narrow


def ngram_distribution(g: Graph, ngram: NGram, history: str) -> str:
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
