"""The interpolated Kneser-Ney n-gram of text/ngram.py, as ONNX nodes.

A token's probability after a context is the discounted probability of that n-gram, plus the
context's backoff weight times the token's probability after the next shorter context.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, Floats, Ids
from seqling.runtime.graph import Graph, Value, ints
from seqling.text.ngram import Level, NGram, narrow


def ngram_distribution(g: Graph, ngram: NGram, history: str) -> str:
    """Return the next token's probabilities [B, V], as `NGram.distribution` does.

    `history` [B, order - 1] holds the latest tokens. No n-gram reaches back past an END, so zeros
    before one do no harm.
    """
    column_shape = g.op("Shape", g.slice(history, -1))  # (B, 1)
    probs = g.op("Expand", ngram.unigram.astype(np.float32), column_shape)
    levels = [_TrieLevel(g, level, len(ngram.unigram)) for level in ngram.levels]
    for context_length, level in enumerate(levels, 1):
        context = [g.gather(history, ints(index), axis=1) for index in range(-context_length, 0)]
        node = context[0]  # A 1-gram's node is its id.
        for shorter_level, token in zip(levels, context[1:], strict=False):
            node = shorter_level.child(node, token)
        probs = level.interpolate(probs, node)
    return probs


def _probability_table(g: Graph, probs: Floats) -> str:
    """Add a table. An 8-bit graph rounds to 0, or to 255 steps on a logarithmic scale up to 1."""
    if not g.int8:
        return g.constant(probs)
    smallest = probs[probs > 0].min(initial=0.5)
    codebook = np.append(0, np.geomspace(smallest, 1, 255)).astype(np.float32)
    boundaries = np.sqrt(codebook[1:] * codebook[:-1])
    codes = boundaries.searchsorted(probs).astype(np.uint8)
    return g.gather(codebook, g.cast(g.constant(codes), np.int64))


def _cumulative_sum(g: Graph, counts: Ids) -> str:
    """Add `counts.cumsum()`. An 8-bit graph saves space by leaving the sum until it is loaded."""
    if not g.int8:
        return g.constant(counts.cumsum().astype(np.int32))
    return g.op("CumSum", g.cast(g.constant(narrow(counts)), np.int32), 0)


class _TrieLevel:
    """The n-grams of one order, as the children of their contexts.

    One more context and one more n-gram follow the real ones, and stand for "unseen". That context
    has no children and a backoff weight of 1, and that n-gram has a probability of 0.
    """

    def __init__(self, g: Graph, level: Level, vocabulary_size: int) -> None:
        parents, ids = np.divmod(level.keys, vocabulary_size)
        self._g = g
        self._unseen_child = len(ids)
        child_counts = np.bincount(parents + 1, minlength=len(level.backoff_weights) + 2)
        self._first_child = g.cast(_cumulative_sum(g, child_counts), np.int64)
        self._ids = narrow(np.append(ids, 0))
        self._discounted_probs = _probability_table(
            g, np.append(level.discounted_probs, np.float32(0))
        )
        self._backoff_weights = _probability_table(
            g, np.append(level.backoff_weights, np.float32(1))
        )

    def _children(self, node: str) -> tuple[str, str]:
        """Return the nodes and ids [B, W] of each node's children, padded with the unseen one."""
        g = self._g
        next_node = g.op("Add", node, 1)
        start = g.gather(self._first_child, node)
        stop = g.gather(self._first_child, next_node)
        most_children = g.op("ReduceMax", g.cast(g.op("Sub", stop, start), np.float32), keepdims=0)
        width = g.op("Add", g.cast(most_children, np.int64), 1)
        children = g.op("Add", start, g.op("Range", 0, width, 1))
        children = g.op("Where", g.op("Less", children, stop), children, self._unseen_child)
        return children, g.cast(g.gather(self._ids, children), np.int64)

    def child(self, node: str, token: str) -> str:
        """Return the node [B, 1] that extends each `node` by `token`, or else the unseen one."""
        g = self._g
        children, ids = self._children(node)
        matches = g.op("Where", g.op("Equal", ids, token), children, self._unseen_child)
        return g.op("ReduceMin", matches, axes=[1])

    def interpolate(self, lower_order_probs: str, node: str) -> str:
        """Return the probabilities [B, V] after the context `node`, given the shorter context's."""
        g = self._g
        children, ids = self._children(node)
        backed_off = g.op("Mul", lower_order_probs, g.gather(self._backoff_weights, node))
        discounted = g.gather(self._discounted_probs, children)
        return g.op("ScatterElements", backed_off, ids, discounted, axis=1, reduction="add")


class NGramScorer:
    """Scores a search's few candidate tokens, where `ngram_distribution` would score them all.

    The n-grams of every order are numbered in one sequence, shorter ones first, and the last
    number means "unseen". A hypothesis's state holds the numbers of its latest 1-gram, 2-gram and
    so on, which are the contexts of its next token. A state's width W is the order less 1.
    """

    def __init__(self, ngram: NGram) -> None:
        size = len(ngram.unigram)
        levels = ngram.levels
        self._state_width = len(levels)
        order_starts = np.cumsum([0, size, *(len(level.keys) for level in levels)])
        self._unseen = int(order_starts[-1])
        # The longest n-grams are never a state, so "unseen" follows the others as a context.
        self._unseen_context = int(order_starts[-2])

        # For each context. The counts begin with the root's, whose children are the 1-grams.
        child_counts = [
            np.bincount(level.keys // size, minlength=len(level.backoff_weights))
            for level in levels
        ]
        self._child_counts = np.concatenate([[size], *child_counts, [0]])
        self._most_children = int(self._child_counts[1:].max())
        backoff_weights = [level.backoff_weights for level in levels]
        self._backoff_weights = np.concatenate([*backoff_weights, [1]]).astype(np.float32)

        # For each n-gram.
        last_ids = [np.arange(size), *(level.keys % size for level in levels)]
        self._last_ids = np.concatenate([*last_ids, [0]]).astype(np.int32)
        discounted_probs = [ngram.unigram, *(level.discounted_probs for level in levels)]
        self._discounted_probs = np.concatenate([*discounted_probs, [0]]).astype(np.float32)

    def initial_state(self) -> Ids:
        """Return the state [W] at the start of a sequence, whose only context is END."""
        return ints(END, *[self._unseen_context] * (self._state_width - 1))

    def step(self, g: Graph, state: str, tokens: str) -> tuple[str, str]:
        """Return the log-probabilities of `tokens` [R, C], and the states [R, C, W] after them."""
        contexts = g.unsqueeze(state, 1)  # [R, 1, W]
        ngrams = self._extend(g, contexts, tokens)  # [R, C, order]
        # Each n-gram is weighted by the product of the backoff weights of all longer contexts.
        log_backoffs = g.op("Log", g.gather(_probability_table(g, self._backoff_weights), contexts))
        log_backoffs = g.op("Pad", log_backoffs, ints(0, 0, 0, 0, 0, 1))
        weights = g.op("Exp", g.op("CumSum", log_backoffs, 2, reverse=1))
        terms = g.op(
            "Mul", g.gather(_probability_table(g, self._discounted_probs), ngrams), weights
        )
        log_probs = g.op("Log", g.op("ReduceSum", terms, ints(2), keepdims=0))
        next_state = g.op("Min", g.slice(ngrams, 0, -1, axis=2), self._unseen_context)
        return log_probs, next_state

    def _extend(self, g: Graph, contexts: str, tokens: str) -> str:
        """Return the number of each order's n-gram that ends with each token, [R, C, order]."""
        queries = g.unsqueeze(g.cast(tokens, np.int32), 2)
        first_child = _cumulative_sum(g, self._child_counts)
        next_contexts = g.op("Add", contexts, 1)
        one = np.array(1, np.int32)
        before_first = g.op("Sub", g.gather(first_child, contexts), one)
        last = g.op("Sub", g.gather(first_child, next_contexts), one)
        child, is_seen = binary_search(
            g, self._last_ids, queries, before_first, last, self._most_children
        )
        longer_ngrams = g.op("Where", is_seen, g.cast(child, np.int64), self._unseen)
        return g.concat(g.unsqueeze(tokens, 2), longer_ngrams)


def binary_search(
    g: Graph, table: NDArray[Any], queries: str, before_first: Value, last: Value, longest: int
) -> tuple[str, str]:
    """Look for each query in its sorted range `table[before_first + 1 : last + 1]`.

    Return the indices, which have the table's type, and whether each query is there. The search is
    unrolled into enough halvings for a range of `longest` entries.
    """
    shape = g.op("Shape", g.op("Add", queries, before_first))
    if g.int8 and table.max(initial=0) < 2**16:
        values = g.cast(g.constant(narrow(table)), table.dtype)
    else:
        values = g.constant(table)

    def flat(tensor: Value) -> str:
        # Flat arrays of one shape take ONNX Runtime's quick loops, which broadcasting would leave.
        return g.reshape(g.op("Expand", tensor, shape), -1)

    queries = flat(queries)
    before_first = flat(before_first)
    last = flat(last)
    index = before_first  # Moves to the last entry that is not above the query.
    for bit in reversed(range(max(longest, 1).bit_length())):
        probe = g.op("Min", g.op("Add", index, np.array(1 << bit, table.dtype)), last)
        is_too_far = g.op("Greater", g.op("GatherElements", values, probe), queries)
        step_back = g.op("Mul", g.op("Sub", probe, index), g.cast(is_too_far, table.dtype))
        index = g.op("Sub", probe, step_back)
    is_equal = g.op("Equal", g.op("GatherElements", values, index), queries)
    is_present = g.op("And", is_equal, g.op("Greater", index, before_first))
    return g.op("Reshape", index, shape), g.op("Reshape", is_present, shape)
