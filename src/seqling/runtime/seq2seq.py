"""The encoder-decoder as ONNX nodes, and a loop that scores given targets."""

from collections.abc import Sequence

import numpy as np

from seqling.ids import END, IGNORED, Floats, Ids, Weights
from seqling.modelfile.layout import Layout
from seqling.runtime.attention import DecoderStep, Encoded, attention_of
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph, Signature, Value, ints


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


def add_scoring(g: Graph, layout: Layout, members: list[Weights]) -> None:
    """`source` [S, B] and `targets` [T, B] are each closed and padded by END."""
    source, targets = (
        g.input(name, np.int64, (length, "B"))
        for name, length in (("source", "S"), ("targets", "T"))
    )
    encoded, moving = (
        encode_all(g, layout, members, source),
        of_members(state_forms(layout), layout),
    )
    read = g.op("Pad", targets, ints(1, 0, 0, 0))
    owners = g.op("Range", 0, g.size(source, 1), 1)

    body = g.inner()
    position = body.input("position", np.int64, ())
    body.output("goes_on", body.input("went_on", np.bool_, ()), np.bool_, ())
    old = {name: body.input(f"old_{name}", *form) for name, form in moving.items()}
    following, new = decode_all(
        body, layout, members, body.row(read, position), owners, encoded | old
    )
    for name, form in moving.items():
        body.output(f"new_{name}", new[name], *form)
    wanted = body.unsqueeze(body.row(targets, position), 1)
    steps = {
        "log_probs": (body.squeeze(body.op("GatherElements", following, wanted, axis=1), 1), ["B"])
    }
    if shares := [value for name, value in new.items() if name.startswith("shares")]:
        steps["shares"] = body.squeeze(body.op("Mean", *shares), 1), ["B", "S"]
    for name, (value, shape) in steps.items():
        body.output(f"step_{name}", value, np.float32, shape)

    first: list[Value] = [g.size(targets, 0), np.array(True), *(encoded[name] for name in moving)]
    stacked = g.ops("Loop", len(moving) + len(steps), *first, body=body)[len(moving) :]
    for (name, (_, shape)), value in zip(steps.items(), stacked, strict=True):
        g.output(name, value, np.float32, ("T", *shape))


def column(ids: Sequence[int]) -> Ids:
    """One row as a batch, [T + 1, 1]."""
    return ints(*ids, END)[:, None]


class Scorer:
    def __init__(self, layout: Layout, members: list[Weights]) -> None:
        add_scoring(g := Graph(), layout, members)
        self._session = open_session(g.serialized())

    def log_probs(self, source: Ids, targets: Ids) -> Floats:
        """Of each of `targets` [T, B], and 0 where it is IGNORED."""
        feed = {"source": source, "targets": np.maximum(targets, END)}
        return self._session.run(["log_probs"], feed)[0] * (targets != IGNORED)

    def attention(self, source: Sequence[int], target: Sequence[int]) -> Floats:
        """The share [T + 1, S + 1] of each source symbol in each step, counting both ENDs."""
        feed = {"source": column(source), "targets": column(target)}
        return self._session.run(["shares"], feed)[0][:, 0]
