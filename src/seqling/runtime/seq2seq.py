"""The encoder-decoder as two graphs: one reads the sources, one takes a decoder step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqling.layout import Layout
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph, Shape, ints
from seqling.step import END, Floats, Ids, Weights

Named = dict[str, NDArray[Any]]
Forms = dict[str, tuple[type, Shape]]


def source_forms(layout: Layout) -> Forms:
    """What the encoder leaves for every step to read. Rows are on axis 0, as in the state."""
    memory = (np.float32, ("B", "S", layout.network.hidden))
    padding = (np.float32, ("B", 1, "S"))
    forms: dict[str, Forms] = {
        "monotonic": {"memory": memory, "padding": padding, "places": (np.float32, ("B", "S", 1))},
        "dot": {"memory": memory, "padding": padding},
        "additive": {"memory": memory, "padding": padding, "keys": memory},
        "aligned": {"memory": memory, "last": (np.int64, ("B", 1))},
        "none": {},
    }
    return forms[layout.network.attention]


def state_forms(layout: Layout) -> Forms:
    """What each step hands to the next."""
    net = layout.network
    vector = (np.float32, ("B", net.hidden))
    forms: Forms = {f"{part}{layer}": vector for layer in range(net.layers) for part in "hc"}
    if net.attention == "additive":
        forms["context"] = vector
    if net.attention == "monotonic":
        forms["covered"] = (np.float32, ("B", 1))
    if net.attention == "aligned":
        forms["position"] = (np.int64, ("B", 1))
    return forms


def encode(g: Blocks, source: str) -> dict[str, str]:
    """Turn `source` [S, B], closed and padded by END, into the values of both sets of forms."""
    net = g.layout.network
    is_symbol = g.cast(g.op("Greater", source, END), np.int64)
    last = g.op("Transpose", g.op("ReduceSum", is_symbol, ints(0)))  # [B, 1]
    lengths = g.cast(g.op("Add", g.squeeze(last, 1), 1), np.int32)
    x, finals = g.embed("source.embedding", source), []
    for layer in range(net.encoder_layers):
        x, h, c = g.bilstm(f"encoder.{layer}", x, lengths)
        finals.append({"h": h, "c": c})

    covered = g.filled(0.0, last)
    zeros = g.op("Expand", covered, ints(1, net.hidden))
    values = {"last": last, "position": g.filled(0, last), "covered": covered, "context": zeros}
    for part in "hc":
        starts = [zeros] * net.layers
        if net.bridge == "interleaved":
            starts = [g.row(final[part], direction) for final in finals for direction in (0, 1)]
        elif net.bridge == "joined":
            top = g.both_directions(finals[-1][part])
            top = g.linear(f"bridge.{part}", top) if g.layout.resizes_bridge else top
            starts = [top] * net.layers
        values |= {f"{part}{layer}": start for layer, start in enumerate(starts)}
    if net.attention != "none":
        values["memory"] = g.op("Transpose", g.linear("attention.memory", x), perm=[1, 0, 2])
    if "padding" in source_forms(g.layout):
        ends_before = g.op("CumSum", g.op("Sub", 1, is_symbol), 0, exclusive=1)
        ends_before = g.cast(g.op("Transpose", ends_before), np.float32)
        values["padding"] = g.unsqueeze(g.op("Mul", ends_before, -1e30), 1)
    if net.attention == "monotonic":
        half = _half_width(g, "source", values["memory"])
        values["places"] = g.op("Sub", g.op("Mul", g.op("CumSum", half, 1), 2.0), half)
    if net.attention == "additive":
        keys = g.linear("attention.key", values["memory"])
        values["keys"] = g.op("Add", keys, g.weights["attention.bias"])
    return values


def _half_width(g: Blocks, side: str, x: str) -> str:
    weight, bias = (g.weights[f"pace.{side}.{part}"] for part in ("weight", "bias"))
    return g.op("Sigmoid", g.op("Add", g.op("MatMul", x, weight[:, None]), bias))


def _straying(g: Blocks, query: str, old: dict[str, str]) -> tuple[str, str]:
    """Return the cost [B, S, 1] of reading each source symbol, and the width covered so far."""
    half = _half_width(g, "target", query)
    place = g.op("Add", old["covered"], half)
    gap = g.op("Sub", old["places"], g.unsqueeze(place, 1))
    cost = g.op("Log", g.op("Add", g.op("Mul", gap, gap), 1.0))
    return g.op("Mul", cost, np.exp(g.weights["pace.pull"])), g.op("Add", place, half)


def decode(g: Blocks, tokens: str, old: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Read `tokens` [B]. Return log-probabilities [B, V], and the new state with any `shares`."""
    net, new = g.layout.network, {}
    x, context = g.embed(g.layout.target_embedding, tokens), None
    if net.attention == "aligned":
        position = g.op("Min", old["position"], old["last"])
        context = g.op("GatherND", old["memory"], position, batch_dims=1)
        new["position"] = g.op("Add", position, 1)
    elif net.attention == "additive":
        context = old["context"]
    for layer in range(net.layers):
        if context and layer == int(net.has_query_layer):
            x = g.join(x, context)
        h, c = f"h{layer}", f"c{layer}"
        _, x, new[c] = g.lstm(f"decoder.{layer}", g.unsqueeze(x, 0), old[h], old[c])
        new[h] = x
        if net.has_query_layer and layer == 0:
            query = g.op("Mul", x, g.layout.attention_scale)
            scores = g.op("MatMul", old["memory"], g.unsqueeze(query, 2))  # [B, S, 1]
            if net.attention == "monotonic":
                cost, new["covered"] = _straying(g, x, old)
                scores = g.op("Sub", scores, cost)
            context, new["shares"] = _attend(g, scores, old)
    if net.attention == "additive":
        query = g.unsqueeze(g.linear("attention.query", x), 1)  # [B, 1, H]
        direction = g.weights["attention.direction"]
        normalised = g.weights["attention.gain"] * direction / np.linalg.norm(direction)
        scores = g.op("MatMul", g.op("Tanh", g.op("Add", old["keys"], query)), normalised[:, None])
        context, new["shares"] = _attend(g, scores, old)
        new["context"] = context
    return g.log_probs(g.join(x, context) if context else x), new


def _attend(g: Blocks, scores: str, source: dict[str, str]) -> tuple[str, str]:
    """Return the context [B, H], and each source symbol's share in it [B, 1, S]."""
    shares = g.op("Softmax", g.op("Add", g.reshape(scores, 0, 1, -1), source["padding"]), axis=-1)
    return g.squeeze(g.op("MatMul", shares, source["memory"]), 1), shares


def of_members(forms: Forms, layout: Layout) -> Forms:
    members = range(layout.network.ensemble)
    return {f"{name}_{member}": form for member in members for name, form in forms.items()}


def encode_all(g: Graph, layout: Layout, members: list[Weights], source: str) -> dict[str, str]:
    return {
        f"{name}_{member}": value
        for member, weights in enumerate(members)
        for name, value in encode(Blocks(g, layout, weights), source).items()
    }


def decode_all(
    g: Graph, layout: Layout, members: list[Weights], tokens: str, old: dict[str, str]
) -> tuple[str, dict[str, str]]:
    """An ensemble's probability is the mean of its members'."""
    answers = []
    new: dict[str, str] = {}
    for member, weights in enumerate(members):
        own = {name: old[f"{name}_{member}"] for name in source_forms(layout) | state_forms(layout)}
        log_probs, state = decode(Blocks(g, layout, weights), tokens, own)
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
    log_probs, new = decode_all(g, layout, members, g.input("tokens", np.int64, ("B",)), old)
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
        feed = {"tokens": tokens, **state.source, **state.moving}
        log_probs, *values = self._decoder.run(self._outputs, feed)
        moving = dict(zip(self._state_names, values, strict=True))
        return log_probs, DecoderState(state.owners, state.source, moving)

    def attention(self, state: DecoderState, tokens: Ids) -> Floats:
        """The share [B, S] of each source symbol in the step that reads `tokens`."""
        feed = {"tokens": tokens, **state.source, **state.moving}
        return self._decoder.run(["shares"], feed)[0][:, 0]

    def select(self, state: DecoderState, rows: Ids) -> DecoderState:
        owners, source = state.owners[rows], state.source
        # The source is by far the largest part, and is the same for all of one input's rows.
        if not np.array_equal(owners, state.owners):
            source = {name: value[rows] for name, value in source.items()}
        return DecoderState(owners, source, {n: value[rows] for n, value in state.moving.items()})
