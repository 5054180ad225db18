"""The language model as one graph, which takes a step or reads a whole window."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, Floats, Ids, Weights
from seqling.modelfile.layout import BIDIRECTIONAL_CONTEXT, Layout
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph

# Arrays with one row for each text: every layer's h and c, or a BiLSTM's prefix.
TextState = list[NDArray[Any]]


def state_names(layout: Layout) -> list[str]:
    return [f"{part}{layer}" for layer in range(layout.network.layers) for part in "hc"]


def read_forward(g: Blocks, tokens: str) -> str:
    """Read `tokens` [T, B], giving the top layer's outputs. The state is an input and an output."""
    net, x = g.layout.network, g.embed("target.embedding", tokens)
    form = np.float32, ("B", net.hidden)
    for layer in range(net.layers):
        names = f"h{layer}", f"c{layer}"
        y, *state = g.lstm(f"lstm.{layer}", x, *(g.input(name, *form) for name in names))
        x = g.op("Add", x, y) if net.residual and layer else y
        for name, value in zip(names, state, strict=True):
            g.output(f"next_{name}", value, *form)
    return x


def read_both_ways(g: Blocks, prefixes: str) -> str:
    x = g.embed("target.embedding", prefixes)
    for layer in range(g.layout.network.layers):
        x, h, _ = g.bilstm(f"lstm.{layer}", x, "")
    return g.both_directions(h)


def forward_graph(layout: Layout, weights: Weights) -> Blocks:
    g = Blocks(Graph(), layout, weights)
    x = read_forward(g, g.input("tokens", np.int64, ("T", "B")))
    g.output("log_probs", g.log_probs(x), np.float32, ("T", "B", layout.target_size))
    return g


def bidirectional_graph(layout: Layout, weights: Weights) -> Blocks:
    g = Blocks(Graph(), layout, weights)
    x = read_both_ways(g, g.input("prefixes", np.int64, ("T", "B")))
    g.output("log_probs", g.log_probs(x), np.float32, ("B", layout.target_size))
    return g


class LanguageStepper:
    def __init__(self, layout: Layout, weights: Weights) -> None:
        self._hidden = layout.network.hidden
        self._names = state_names(layout)
        self._session = open_session(self._graph(layout, weights).serialized())

    _graph = staticmethod(forward_graph)

    def start(self, rows: int) -> TextState:
        return [np.zeros((rows, self._hidden), dtype=np.float32) for _ in self._names]

    def read(self, state: TextState, tokens: Ids) -> tuple[Floats, TextState]:
        """Read `tokens` [T, B]; return the log-probabilities after each, [T, B, V]."""
        feed = dict(zip(self._names, state, strict=True), tokens=tokens)
        *state, log_probs = self._session.run(None, feed)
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
