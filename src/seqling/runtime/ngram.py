"""An n-gram as ONNX nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, Floats, Ids
from seqling.runtime.graph import Graph, Value, ints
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


def _chances(g: Graph, values: Floats) -> str:
    """In 8 bits, each is 0 or the nearest of 255 steps on a logarithmic scale up to 1."""
    if not g.int8:
        return g.constant(values)
    least = values[values > 0].min(initial=0.5)
    steps = np.append(0, np.geomspace(least, 1, 255)).astype(np.float32)
    places = np.sqrt(steps[1:] * steps[:-1]).searchsorted(values).astype(np.uint8)
    return g.row(steps, g.cast(g.constant(places), np.int64))


def _running_total(g: Graph, counts: Ids) -> str:
    """A file for which size counts leaves the adding up to the runtime, as it loads."""
    if not g.int8:
        return g.constant(counts.cumsum().astype(np.int32))
    return g.op("CumSum", g.cast(g.constant(narrow(counts)), np.int32), 0)


class _LevelTables:
    """One level of the trie. After its last context comes one more, with no children: "unseen"."""

    def __init__(self, g: Graph, level: Level, size: int) -> None:
        parents, ids = np.divmod(level.keys, size)
        self._g, self._unseen_child = g, len(ids)
        children = np.bincount(parents + 1, minlength=len(level.leftovers) + 2)
        self._starts = g.cast(_running_total(g, children), np.int64)
        self._ids = narrow(np.append(ids, 0))
        self._shares = _chances(g, np.append(level.shares, np.float32(0)))
        self._leftovers = _chances(g, np.append(level.leftovers, np.float32(1)))

    def _children(self, node: str) -> tuple[str, str]:
        """The places and ids [B, W] of each node's children, padded with the unseen one."""
        g = self._g
        start, stop = (g.row(self._starts, own) for own in (node, g.op("Add", node, 1)))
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


class NGramWalk:
    """Scores a few tokens for each row, where `ngram_distribution` would score them all.

    Every n-gram has one number here, shorter ones first, and the last number means "unseen". A
    row's state [R, order - 1] holds the numbers of its latest 1-gram, 2-gram and so on.
    """

    def __init__(self, ngram: NGram) -> None:
        size, levels = len(ngram.unigram), ngram.levels
        firsts = np.cumsum([0, size, *(len(level.keys) for level in levels)])
        self._unseen, self._width = int(firsts[-1]), len(levels)
        children = [np.bincount(own.keys // size, minlength=len(own.leftovers)) for own in levels]
        # The longest n-grams are never a state, so "unseen" follows the others as a context.
        self._unseen_context = int(firsts[-2])
        self._children = np.concatenate([[size], *children, [0]])
        self._widest = int(self._children[1:].max())
        self._ids = np.concatenate([np.arange(size), *(own.keys % size for own in levels), [0]])
        self._ids = self._ids.astype(np.int32)
        self._shares = np.concatenate([ngram.unigram, *(own.shares for own in levels), [0]])
        self._shares = self._shares.astype(np.float32)
        leftovers = np.concatenate([*(own.leftovers for own in levels), [1]])
        self._leftovers = leftovers.astype(np.float32)

    def start(self) -> Ids:
        return ints(END, *[self._unseen_context] * (self._width - 1))

    def step(self, g: Graph, state: str, tokens: str) -> tuple[str, str]:
        """Give the log-probabilities of `tokens` [R, C], and the states [R, C, W] after them."""
        contexts, wanted = g.unsqueeze(state, 1), g.unsqueeze(g.cast(tokens, np.int32), 2)
        starts = _running_total(g, self._children)
        low, last = (
            g.op("Sub", g.row(starts, own), np.array(1, np.int32))
            for own in (contexts, g.op("Add", contexts, 1))
        )
        place, is_found = search_sorted(g, self._ids, wanted, low, last, self._widest)
        longer = g.op("Where", is_found, g.cast(place, np.int64), self._unseen)
        ngrams = g.join(g.unsqueeze(tokens, 2), longer)  # [R, C, order]
        # Each n-gram's share counts as much as all the longer contexts leave to it.
        left = g.op("Log", g.row(_chances(g, self._leftovers), contexts))
        left = g.op("Pad", left, ints(0, 0, 0, 0, 0, 1))
        weights = g.op("Exp", g.op("CumSum", left, 2, reverse=1))
        shares = g.op("Mul", g.row(_chances(g, self._shares), ngrams), weights)
        total = g.op("ReduceSum", shares, ints(2), keepdims=0)
        return g.op("Log", total), g.op("Min", g.slice(ngrams, 0, -1, axis=2), self._unseen_context)


def search_sorted(
    g: Graph, table: NDArray[Any], wanted: str, before: Value, last: Value, widest: int
) -> tuple[str, str]:
    """Look for `wanted` after the place `before`, up to `last`. Places have the table's type."""
    # Flat arrays of one shape take ONNX Runtime's quick loops, which broadcasting would leave.
    shape = g.op("Shape", g.op("Add", wanted, before))
    is_small = g.int8 and table.max(initial=0) < 2**16
    values = g.cast(g.constant(narrow(table)), table.dtype) if is_small else g.constant(table)
    wanted, first, last = (g.reshape(g.op("Expand", x, shape), -1) for x in (wanted, before, last))
    place = first
    for bit in reversed(range(max(widest, 1).bit_length())):
        probe = g.op("Min", g.op("Add", place, np.array(1 << bit, table.dtype)), last)
        is_past = g.op("Greater", g.op("GatherElements", values, probe), wanted)
        step = g.op("Mul", g.op("Sub", probe, place), g.cast(is_past, table.dtype))
        place = g.op("Sub", probe, step)
    is_equal = g.op("Equal", g.op("GatherElements", values, place), wanted)
    is_found = g.op("And", is_equal, g.op("Greater", place, first))
    return g.op("Reshape", place, shape), g.op("Reshape", is_found, shape)
