"""The encoder-decoder as ONNX nodes, and a loop that scores given targets by teacher forcing."""

from collections.abc import Sequence

import numpy as np

from seqling.ids import END, IGNORED, Floats, Ids, Weights
from seqling.modelfile.layout import Layout
from seqling.runtime.attention import DecoderStep, Encoded, attention_of
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph, Shape, Signature, ints


def state_signature(layout: Layout) -> Signature:
    """Declare what each step of one network's decoder hands to the next."""
    network = layout.network
    names = [f"{part}{layer}" for layer in range(network.layers) for part in "hc"]
    lstm_state: Signature = dict.fromkeys(names, (np.float32, ("B", network.hidden)))
    return lstm_state | attention_of(layout).state_signature(network.hidden)


def encode(g: Blocks, source: str) -> dict[str, str]:
    """Encode `source` [S, B], which END closes and pads.

    Return, by name, the source values that every decoder step reads, and the decoder's first state.
    """
    network = g.layout.network
    symbols = source
    if g.layout.tags:  # The encoder does not read tags.
        symbols = g.op("Where", g.gather(g.layout.is_tag, source), END, source)
    is_symbol = g.cast(g.op("Greater", symbols, END), np.int64)
    end_position = g.op("Transpose", g.op("ReduceSum", is_symbol, ints(0)))  # [B, 1]
    lengths = g.cast(g.op("Add", g.squeeze(end_position, 1), 1), np.int32)

    outputs = g.embed("source.embedding", symbols)
    final_states: dict[str, list[str]] = {"h": [], "c": []}
    for layer in range(network.encoder_layers):
        outputs, h, c = g.bilstm(f"encoder.{layer}", outputs, lengths)
        final_states["h"].append(h)
        final_states["c"].append(c)

    zeros = g.op("Expand", g.filled(0.0, end_position), ints(1, network.hidden))
    encoded = Encoded(source, outputs, is_symbol, end_position, zeros)
    values = attention_of(g.layout).encode(g, encoded)
    for part, finals in final_states.items():
        for layer, initial in enumerate(_bridge(g, part, finals, zeros)):
            values[f"{part}{layer}"] = initial
    return values


def _bridge(g: Blocks, part: str, finals: list[str], zeros: str) -> list[str]:
    """Return each decoder layer's first h or c, from each encoder layer's final one [2, B, H]."""
    network = g.layout.network
    if network.bridge == "interleaved":
        return [g.gather(final, direction) for final in finals for direction in (0, 1)]
    if network.bridge == "joined":
        top = g.concat_directions(finals[-1])
        if g.layout.resizes_bridge:
            top = g.linear(f"bridge.{part}", top)
        return [top] * network.layers
    return [zeros] * network.layers


def decode(
    g: Blocks, tokens: str, input_index: str, old: dict[str, str]
) -> tuple[str, dict[str, str]]:
    """Read `tokens` [B], and return the next token's log-probabilities [B, V] and the new state.

    With soft attention, the state comes with that step's `attention_weights`.
    """
    step = DecoderStep(g, tokens, input_index, old)
    features = attention_of(g.layout).decode(step, g.embed(g.layout.target_embedding, tokens))
    return g.log_probs(features), step.new


def ensemble_state_signature(layout: Layout) -> Signature:
    """Declare the decoder state of every member. Each name ends with its member's number."""
    signature = state_signature(layout)
    return {
        f"{name}_{member}": declared
        for member in range(layout.network.ensemble)
        for name, declared in signature.items()
    }


def encode_ensemble(
    g: Graph, layout: Layout, members: list[Weights], source: str
) -> dict[str, str]:
    """Return what `encode` gives for every member. Each name ends with its member's number."""
    return {
        f"{name}_{member}": value
        for member, weights in enumerate(members)
        for name, value in encode(Blocks(g, layout, weights), source).items()
    }


def decode_ensemble(
    g: Graph,
    layout: Layout,
    members: list[Weights],
    tokens: str,
    input_index: str,
    old: dict[str, str],
) -> tuple[str, dict[str, str]]:
    """Run `decode` for every member. Return the log of their mean probability, and their states."""
    member_log_probs = []
    new: dict[str, str] = {}
    for member, weights in enumerate(members):
        suffix = f"_{member}"
        member_old = {
            name.removesuffix(suffix): value for name, value in old.items() if name.endswith(suffix)
        }
        log_probs, state = decode(Blocks(g, layout, weights), tokens, input_index, member_old)
        member_log_probs.append(log_probs)
        new |= {name + suffix: value for name, value in state.items()}
    return _log_mean_exp(g, member_log_probs), new


def _log_mean_exp(g: Graph, terms: list[str]) -> str:
    if len(terms) == 1:
        return terms[0]
    highest = g.op("Max", *terms)
    scaled = [g.op("Exp", g.op("Sub", term, highest)) for term in terms]
    return g.op("Add", g.op("Log", g.op("Mean", *scaled)), highest)


def add_scoring(g: Graph, layout: Layout, members: list[Weights]) -> None:
    """Add a loop that scores `targets` [T, B] for `source` [S, B], each closed and padded by END.

    The outputs are `log_probs` [T, B] and, with soft attention, its weights `shares` [T, B, S].
    """
    source = g.input("source", np.int64, ("S", "B"))
    targets = g.input("targets", np.int64, ("T", "B"))
    encoded = encode_ensemble(g, layout, members, source)
    state = ensemble_state_signature(layout)
    decoder_inputs = g.op("Pad", targets, ints(1, 0, 0, 0))  # END, and then the targets.
    input_index = g.op("Range", 0, g.size(source, 1), 1)

    # The loop's body takes one decoder step.
    body = g.inner()
    position = body.input("position", np.int64, ())
    body.output("goes_on", body.input("went_on", np.bool_, ()), np.bool_, ())
    old = {name: body.input(f"old_{name}", *declared) for name, declared in state.items()}
    tokens = body.gather(decoder_inputs, position)
    log_probs, new = decode_ensemble(body, layout, members, tokens, input_index, encoded | old)
    for name, declared in state.items():
        body.output(f"new_{name}", new[name], *declared)

    # The loop stacks each step's outputs along a new first axis.
    target = body.unsqueeze(body.gather(targets, position), 1)
    target_log_probs = body.squeeze(body.op("GatherElements", log_probs, target, axis=1), 1)
    step_outputs: list[tuple[str, str, Shape]] = [("log_probs", target_log_probs, ["B"])]
    attention = [value for name, value in new.items() if name.startswith("attention_weights")]
    if attention:
        step_outputs.append(("shares", body.squeeze(body.op("Mean", *attention), 1), ["B", "S"]))
    for name, value, shape in step_outputs:
        body.output(f"step_{name}", value, np.float32, shape)

    step_count = g.size(targets, 0)
    initial_state = [encoded[name] for name in state]
    output_count = len(state) + len(step_outputs)
    results = g.ops("Loop", output_count, step_count, np.array(True), *initial_state, body=body)
    for (name, _, shape), stacked in zip(step_outputs, results[len(state) :], strict=True):
        g.output(name, stacked, np.float32, ("T", *shape))


def column(ids: Sequence[int]) -> Ids:
    """Return one sequence as a batch [T + 1, 1], closed by END."""
    return ints(*ids, END)[:, None]


class Scorer:
    """Runs the graph of `add_scoring` on NumPy arrays."""

    def __init__(self, layout: Layout, members: list[Weights]) -> None:
        g = Graph()
        add_scoring(g, layout, members)
        self._session = open_session(g.serialized())

    def log_probs(self, source: Ids, targets: Ids) -> Floats:
        """Return the log-probability of each of `targets` [T, B], and 0 where it is IGNORED."""
        feed = {"source": source, "targets": np.maximum(targets, END)}
        [log_probs] = self._session.run(["log_probs"], feed)
        return log_probs * (targets != IGNORED)

    def attention(self, source: Sequence[int], target: Sequence[int]) -> Floats:
        """Return one pair's attention weights [T + 1, S + 1], counting the END of each side."""
        feed = {"source": column(source), "targets": column(target)}
        [weights] = self._session.run(["shares"], feed)
        return weights[:, 0]
