"""The encoder-decoder as two graphs: one reads the sources, one takes a decoder step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.ids import END, Floats, Ids, Weights
from seqling.modelfile.layout import Layout
from seqling.runtime.attention import DecoderStep, Encoded, attention_of
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph, Signature, ints

Named = dict[str, NDArray[Any]]


def source_forms(layout: Layout) -> Signature:
    """What the encoder leaves for every step to read, with a row for each input."""
    return attention_of(layout).source_forms(layout.network.hidden)


def state_forms(layout: Layout) -> Signature:
    """What each step hands to the next."""
    net = layout.network
    vector = (np.float32, ("B", net.hidden))
    forms: Signature = {f"{part}{layer}": vector for layer in range(net.layers) for part in "hc"}
    return forms | attention_of(layout).state_forms(net.hidden)


def encode(g: Blocks, source: str) -> dict[str, str]:
    """Turn `source` [S, B], closed and padded by END, into the values of both sets of forms."""
    net, given = g.layout.network, source
    if g.layout.tags:
        source = g.op("Where", g.row(g.layout.is_tag, given), END, given)
    is_symbol = g.cast(g.op("Greater", source, END), np.int64)
    last = g.op("Transpose", g.op("ReduceSum", is_symbol, ints(0)))  # [B, 1]
    lengths = g.cast(g.op("Add", g.squeeze(last, 1), 1), np.int32)
    x, finals = g.embed("source.embedding", source), []
    for layer in range(net.encoder_layers):
        x, h, c = g.bilstm(f"encoder.{layer}", x, lengths)
        finals.append({"h": h, "c": c})

    zeros = g.op("Expand", g.filled(0.0, last), ints(1, net.hidden))
    values = attention_of(g.layout).encode(g, Encoded(given, x, is_symbol, last, zeros))
    for part in "hc":
        starts = [zeros] * net.layers
        if net.bridge == "interleaved":
            starts = [g.row(final[part], direction) for final in finals for direction in (0, 1)]
        elif net.bridge == "joined":
            top = g.both_directions(finals[-1][part])
            top = g.linear(f"bridge.{part}", top) if g.layout.resizes_bridge else top
            starts = [top] * net.layers
        values |= {f"{part}{layer}": start for layer, start in enumerate(starts)}
    return values


def decode(g: Blocks, tokens: str, owners: str, old: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Read `tokens` [B]. Return log-probabilities [B, V], and the new state with any `shares`."""
    step = DecoderStep(g, tokens, owners, old)
    features = attention_of(g.layout).decode(step, g.embed(g.layout.target_embedding, tokens))
    return g.log_probs(features), step.new


def of_members(forms: Signature, layout: Layout) -> Signature:
    members = range(layout.network.ensemble)
    return {f"{name}_{member}": form for member in members for name, form in forms.items()}


def encode_all(g: Graph, layout: Layout, members: list[Weights], source: str) -> dict[str, str]:
    return {
        f"{name}_{member}": value
        for member, weights in enumerate(members)
        for name, value in encode(Blocks(g, layout, weights), source).items()
    }


def decode_all(
    g: Graph, layout: Layout, members: list[Weights], tokens: str, owners: str, old: dict[str, str]
) -> tuple[str, dict[str, str]]:
    """An ensemble's probability is the mean of its members'."""
    answers = []
    new: dict[str, str] = {}
    for member, weights in enumerate(members):
        own = {name: old[f"{name}_{member}"] for name in source_forms(layout) | state_forms(layout)}
        log_probs, state = decode(Blocks(g, layout, weights), tokens, owners, own)
        answers.append(log_probs)
        new |= {f"{name}_{member}": value for name, value in state.items()}
    if len(answers) == 1:
        return answers[0], new
    highest = g.op("Max", *answers)
    shares = [g.op("Exp", g.op("Sub", answer, highest)) for answer in answers]
    return g.op("Add", g.op("Log", g.op("Mean", *shares)), highest), new


def encoder_graph(layout: Layout, members: list[Weights]) -> Graph:
    g = Graph()
    values = encode_all(g, layout, members, g.input("source", np.int64, ("S", "B")))
    for forms in (source_forms(layout), state_forms(layout)):
        for name, form in of_members(forms, layout).items():
            g.output(name, values[name], *form)
    return g


def decoder_graph(layout: Layout, members: list[Weights]) -> Graph:
    g = Graph()
    forms = of_members(source_forms(layout) | state_forms(layout), layout)
    old = {name: g.input(name, *form) for name, form in forms.items()}
    tokens, owners = (g.input(name, np.int64, ("B",)) for name in ("tokens", "owners"))
    log_probs, new = decode_all(g, layout, members, tokens, owners, old)
    g.output("log_probs", log_probs, np.float32, ("B", layout.target_size))
    for name, form in of_members(state_forms(layout), layout).items():
        g.output(f"next_{name}", new[name], *form)
    if shares := [value for name, value in new.items() if name.startswith("shares")]:
        g.output("shares", g.op("Mean", *shares), np.float32, ("B", 1, "S"))
    return g


@dataclass(frozen=True)
class DecoderState:
    owners: Ids  # [B]: the input that each row answers.
    source: Named
    moving: Named


class Seq2SeqStepper:
    def __init__(self, layout: Layout, members: list[Weights]) -> None:
        self._encoder = open_session(encoder_graph(layout, members).serialized())
        self._decoder = open_session(decoder_graph(layout, members).serialized())
        self._source_names = list(of_members(source_forms(layout), layout))
        self._state_names = list(of_members(state_forms(layout), layout))
        self._outputs = ["log_probs", *(f"next_{name}" for name in self._state_names)]

    def start(self, source: Ids) -> DecoderState:
        """Read `source` [S, B], each column closed and padded by END."""
        values = self._encoder.run(None, {"source": source})
        fixed = len(self._source_names)
        return DecoderState(
            np.arange(source.shape[1]),
            dict(zip(self._source_names, values[:fixed], strict=True)),
            dict(zip(self._state_names, values[fixed:], strict=True)),
        )

    def step(self, state: DecoderState, tokens: Ids) -> tuple[Floats, DecoderState]:
        feed = {"tokens": tokens, "owners": state.owners, **state.source, **state.moving}
        log_probs, *values = self._decoder.run(self._outputs, feed)
        moving = dict(zip(self._state_names, values, strict=True))
        return log_probs, DecoderState(state.owners, state.source, moving)

    def attention(self, state: DecoderState, tokens: Ids) -> Floats:
        """The share [B, S] of each source symbol in the step that reads `tokens`."""
        feed = {"tokens": tokens, "owners": state.owners, **state.source, **state.moving}
        return self._decoder.run(["shares"], feed)[0][:, 0]

    def select(self, state: DecoderState, rows: Ids) -> DecoderState:
        moving = {name: value[rows] for name, value in state.moving.items()}
        return DecoderState(state.owners[rows], state.source, moving)
