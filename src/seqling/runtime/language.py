"""The language model as one ONNX graph, which takes a single step or reads a whole window."""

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
    """Return the names of the graph inputs that hold the LSTM's state: h0, c0, h1 and so on."""
    return [f"{part}{layer}" for layer in range(layout.network.layers) for part in "hc"]


def read_forward(g: Blocks, tokens: str) -> str:
    """Run the LSTM over `tokens` [T, B], and return the top layer's outputs [T, B, H].

    The state becomes the graph's inputs h0, c0 and so on, and its outputs next_h0, next_c0...
    """
    network = g.layout.network
    state_shape = "B", network.hidden
    features = g.embed("target.embedding", tokens)
    for layer in range(network.layers):
        h = g.input(f"h{layer}", np.float32, state_shape)
        c = g.input(f"c{layer}", np.float32, state_shape)
        outputs, h, c = g.lstm(f"lstm.{layer}", features, h, c)
        features = g.op("Add", features, outputs) if network.residual and layer > 0 else outputs
        g.output(f"next_h{layer}", h, np.float32, state_shape)
        g.output(f"next_c{layer}", c, np.float32, state_shape)
    return features


def read_both_ways(g: Blocks, prefixes: str) -> str:
    """Run the BiLSTM over `prefixes` [T, B], and return the top layer's final states [B, 2H]."""
    features = g.embed("target.embedding", prefixes)
    for layer in range(g.layout.network.layers):
        features, h, _ = g.bilstm(f"lstm.{layer}", features, lengths="")  # There is no padding.
    return g.concat_directions(h)


def forward_graph(layout: Layout, weights: Weights) -> Blocks:
    """Build the graph that turns `tokens` [T, B] and a state into `log_probs` [T, B, V]."""
    g = Blocks(Graph(), layout, weights)
    features = read_forward(g, g.input("tokens", np.int64, ("T", "B")))
    g.output("log_probs", g.log_probs(features), np.float32, ("T", "B", layout.target_size))
    return g


def bidirectional_graph(layout: Layout, weights: Weights) -> Blocks:
    """Build the graph that turns `prefixes` [T, B] into the next token's `log_probs` [B, V]."""
    g = Blocks(Graph(), layout, weights)
    features = read_both_ways(g, g.input("prefixes", np.int64, ("T", "B")))
    g.output("log_probs", g.log_probs(features), np.float32, ("B", layout.target_size))
    return g


class LanguageStepper:
    """Runs a language model over a batch of texts. The caller holds the state between calls."""

    _build_graph = staticmethod(forward_graph)

    def __init__(self, layout: Layout, weights: Weights) -> None:
        self._hidden = layout.network.hidden
        self._state_names = state_names(layout)
        self._session = open_session(self._build_graph(layout, weights).serialized())

    def start(self, rows: int) -> TextState:
        """Return the state of `rows` texts of which nothing has been read."""
        return [np.zeros((rows, self._hidden), dtype=np.float32) for _ in self._state_names]

    def read(self, state: TextState, tokens: Ids) -> tuple[Floats, TextState]:
        """Read `tokens` [T, B]. Return the log-probabilities [T, B, V] after each, and a state."""
        feed = dict(zip(self._state_names, state, strict=True), tokens=tokens)
        *state, log_probs = self._session.run(None, feed)
        return log_probs, state

    def step(self, state: TextState, tokens: Ids) -> tuple[Floats, TextState]:
        """Read `tokens` [B]. Return the next token's log-probabilities [B, V], and a state."""
        log_probs, state = self.read(state, tokens[None])
        return log_probs[0], state

    def select(self, state: TextState, rows: Ids) -> TextState:
        """Return the state of only these texts, in this order."""
        return [part[rows] for part in state]


class BidirectionalStepper(LanguageStepper):
    """Runs a BiLSTM language model, whose state is just the latest tokens.

    Each prefix is encoded by itself, so the backward direction never sees the token to predict.
    """

    _build_graph = staticmethod(bidirectional_graph)

    def start(self, rows: int) -> TextState:
        """Return `rows` empty prefixes."""
        return [np.full((rows, 0), END)]

    def read(self, state: TextState, tokens: Ids) -> tuple[Floats, TextState]:
        """Append `tokens` [T, B] one step at a time, and encode the prefixes afresh at each."""
        [prefixes] = state
        log_probs = []
        for step_tokens in tokens:
            prefixes = np.column_stack([prefixes, step_tokens])[:, -BIDIRECTIONAL_CONTEXT:]
            log_probs += self._session.run(None, {"prefixes": np.ascontiguousarray(prefixes.T)})
        return np.stack(log_probs), [prefixes]


def language_stepper(layout: Layout, weights: Weights) -> LanguageStepper:
    """Return the stepper that suits this network."""
    if layout.network.bidirectional:
        return BidirectionalStepper(layout, weights)
    return LanguageStepper(layout, weights)
