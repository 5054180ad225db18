"""The language model as one graph, which takes a step or reads a whole window."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.layout import BIDIRECTIONAL_CONTEXT, Layout
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph
from seqling.step import END, Floats, Ids, Weights

# Arrays with one row for each text: every layer's h and c, or a BiLSTM's prefix.
TextState = list[NDArray[Any]]


def forward_graph(layout: Layout, weights: Weights) -> Blocks:
    g, net = Blocks(Graph(), layout, weights), layout.network
    x = g.op("Gather", weights["target.embedding"], g.input("tokens", np.int64, ("T", "B")))
    form, state = (np.float32, ("B", net.hidden)), {}
    for layer in range(net.layers):
        h, c = f"h{layer}", f"c{layer}"
        y, state[h], state[c] = g.lstm(f"lstm.{layer}", x, g.input(h, *form), g.input(c, *form))
        x = g.op("Add", x, y) if net.residual and layer else y
    g.output("log_probs", g.log_probs(x), np.float32, ("T", "B", layout.target_size))
    for name, value in state.items():
        g.output(f"next_{name}", value, *form)
    return g


def bidirectional_graph(layout: Layout, weights: Weights) -> Blocks:
    g = Blocks(Graph(), layout, weights)
    x = g.op("Gather", weights["target.embedding"], g.input("prefixes", np.int64, ("T", "B")))
    for layer in range(layout.network.layers):
        x, h, _ = g.bilstm(f"lstm.{layer}", x, "")
    g.output("log_probs", g.log_probs(g.both_directions(h)), np.float32, ("B", layout.target_size))
    return g


class LanguageStepper:
    def __init__(self, layout: Layout, weights: Weights) -> None:
        self._hidden = layout.network.hidden
        self._names = [f"{part}{layer}" for layer in range(layout.network.layers) for part in "hc"]
        self._session = open_session(self._graph(layout, weights))

    _graph = staticmethod(forward_graph)

    def start(self, rows: int) -> TextState:
        return [np.zeros((rows, self._hidden), dtype=np.float32) for _ in self._names]

    def read(self, state: TextState, tokens: Ids) -> tuple[Floats, TextState]:
        """Read `tokens` [T, B]; return the log-probabilities after each, [T, B, V]."""
        feed = dict(zip(self._names, state, strict=True), tokens=tokens)
        log_probs, *state = self._session.run(None, feed)
        return log_probs, state

    def step(self, state: TextState, tokens: Ids) -> tuple[Floats, TextState]:
        log_probs, state = self.read(state, tokens[None])
        return log_probs[0], state

    def select(self, state: TextState, rows: Ids) -> TextState:
        return [part[rows] for part in state]


class BidirectionalStepper(LanguageStepper):
    """Encodes each prefix by itself, so the backward pass has nothing of the answer to read."""

    _graph = staticmethod(bidirectional_graph)

    def start(self, rows: int) -> TextState:
        return [np.full((rows, 0), END)]

    def read(self, state: TextState, tokens: Ids) -> tuple[Floats, TextState]:
        prefixes, log_probs = state[0], []
        for column in tokens:
            prefixes = np.column_stack([prefixes, column])[:, -BIDIRECTIONAL_CONTEXT:]
            log_probs += self._session.run(None, {"prefixes": np.ascontiguousarray(prefixes.T)})
        return np.stack(log_probs), [prefixes]


def language_stepper(layout: Layout, weights: Weights) -> LanguageStepper:
    kind = BidirectionalStepper if layout.network.bidirectional else LanguageStepper
    return kind(layout, weights)
