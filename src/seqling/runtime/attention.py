"""Each kind of attention, as ONNX nodes for one decoder step.

training/backend/attention.py has a torch twin of each class. In the shapes here, I counts the
inputs and B the decoder's rows, since a search has several hypotheses for each input.
"""

from dataclasses import dataclass, field

import numpy as np

from seqling.modelfile.layout import Layout
from seqling.runtime.blocks import Blocks
from seqling.runtime.graph import Signature, ints

_PADDING_SCORE = -1e30


@dataclass(frozen=True)
class Encoded:
    """What the encoder gives an attention to start from."""

    source: str  # [S, I]: the ids, with any tags.
    outputs: str  # [S, I, 2H]: of the top layer.
    is_symbol: str  # [S, I]: 1 before a source's END, and 0 from there on.
    end_position: str  # [I, 1]: where that END is.
    zeros: str  # [I, H]


@dataclass(frozen=True)
class DecoderStep:
    """One step of one network's decoder, which reads `old` and fills `new`."""

    g: Blocks
    tokens: str  # [B]: each row's previous token.
    input_index: str  # [B]: the input that each row answers.
    old: dict[str, str]  # The source values, with a row for each input, and the state.
    new: dict[str, str] = field(default_factory=dict)  # The next state.
    _gathered: dict[str, str] = field(default_factory=dict)

    def source_value(self, name: str) -> str:
        """Return one of the source values for each row, turning [I, ...] into [B, ...]."""
        if name not in self._gathered:
            self._gathered[name] = self.g.gather(self.old[name], self.input_index)
        return self._gathered[name]

    def run_layers(self, inputs: str, start: int = 0, stop: int | None = None) -> str:
        """Advance the LSTM layers from `start` to `stop`, and return the last one's h [B, H]."""
        g = self.g
        for layer in range(g.layout.network.layers)[start:stop]:
            h, c = self.old[f"h{layer}"], self.old[f"c{layer}"]
            _, h, c = g.lstm(f"decoder.{layer}", g.unsqueeze(inputs, 0), h, c)
            self.new[f"h{layer}"] = h
            self.new[f"c{layer}"] = c
            inputs = h
        return inputs


class NoAttention:
    """A decoder that knows its source only by its first state. Every attention extends this."""

    def state_signature(self, hidden: int) -> Signature:
        """Declare what each step hands to the next, besides the LSTMs' h and c."""
        return {}

    def encode(self, g: Blocks, encoded: Encoded) -> dict[str, str]:
        """Return the source values, which every step reads, and this attention's first state."""
        return {}

    def decode(self, step: DecoderStep, embedded: str) -> str:
        """Return the output layer's input for a token's embedding [B, E], and fill `step.new`."""
        return step.run_layers(embedded)


class Aligned(NoAttention):
    """Hard attention along the diagonal: step t reads source position t, or else the END."""

    def state_signature(self, hidden: int) -> Signature:
        """Declare the source position to read."""
        return {"position": (np.int64, ("B", 1))}

    def encode(self, g: Blocks, encoded: Encoded) -> dict[str, str]:
        """Return the memory and where it ends, and start at position 0."""
        return {
            "memory": _memory(g, encoded),
            "end_position": encoded.end_position,
            "position": g.filled(0, encoded.end_position),
        }

    def decode(self, step: DecoderStep, embedded: str) -> str:
        """Read the current position, and move on by one."""
        g = step.g
        position = g.op("Min", step.old["position"], step.source_value("end_position"))
        step.new["position"] = g.op("Add", position, 1)
        return self._decode_at(step, embedded, position)

    def _decode_at(self, step: DecoderStep, embedded: str, position: str) -> str:
        """Run the decoder with the memory at `position` [B, 1] as its context."""
        g = step.g
        indices = g.concat(g.unsqueeze(step.input_index, 1), position)  # [B, 2]
        context = g.op("GatherND", step.old["memory"], indices)  # [B, H]
        output = step.run_layers(g.concat(embedded, context))
        return g.concat(output, context)


class Stepping(Aligned):
    """Hard monotonic attention (Aharoni and Goldberg 2017): the decoder's actions move it on."""

    def encode(self, g: Blocks, encoded: Encoded) -> dict[str, str]:
        """Also add the sum of a source's tag embeddings to every position of its memory."""
        values = super().encode(g, encoded)
        if g.layout.tags:
            is_tag = g.gather(g.layout.is_tag.astype(np.float32)[:, None], encoded.source)
            tags = g.op("Mul", g.embed("source.embedding", encoded.source), is_tag)  # [S, I, E]
            tags = g.linear("attention.tags", g.op("ReduceSum", tags, ints(0), keepdims=0))
            values["memory"] = g.op("Add", values["memory"], g.unsqueeze(tags, 1))
        return values

    def decode(self, step: DecoderStep, embedded: str) -> str:
        """Move on if the previous action says so, and read the position reached."""
        g = step.g
        advance = g.unsqueeze(g.op("Mod", step.tokens, 2), 1)  # The odd actions advance.
        position = g.op("Add", step.old["position"], advance)
        position = g.op("Min", position, step.source_value("end_position"))
        step.new["position"] = position
        return self._decode_at(step, embedded, position)


class SoftAttention(NoAttention):
    """Soft attention, whose context is a weighted mean of the memory. Subclasses score it."""

    def encode(self, g: Blocks, encoded: Encoded) -> dict[str, str]:
        """Return the memory, and a mask [I, 1, S] that is added to the scores to hide padding."""
        # A position is padding if an END comes before it.
        earlier_ends = g.op("CumSum", g.op("Sub", 1, encoded.is_symbol), 0, exclusive=1)
        earlier_ends = g.cast(g.op("Transpose", earlier_ends), np.float32)
        padding_mask = g.unsqueeze(g.op("Mul", earlier_ends, _PADDING_SCORE), 1)
        return {"memory": _memory(g, encoded), "padding_mask": padding_mask}

    def _attend(self, step: DecoderStep, scores: str) -> str:
        """Return the context [B, H] for `scores` [B, S, 1], and put the weights in `step.new`."""
        g = step.g
        scores = g.op("Add", g.reshape(scores, 0, 1, -1), step.source_value("padding_mask"))
        weights = g.op("Softmax", scores, axis=-1)  # [B, 1, S]
        step.new["attention_weights"] = weights
        return g.squeeze(g.op("MatMul", weights, step.source_value("memory")), 1)


class Dot(SoftAttention):
    """Scaled dot-product attention, after Luong et al. 2015, without input feeding."""

    def decode(self, step: DecoderStep, embedded: str) -> str:
        """Make the query with the first layer, and give the context to the layers above it."""
        g = step.g
        output = step.run_layers(embedded, stop=1)
        context = self._attend(step, self._scores(step, query=output))
        if g.layout.network.layers > 1:
            output = step.run_layers(g.concat(output, context), start=1)
        return g.concat(output, context)

    def _scores(self, step: DecoderStep, query: str) -> str:
        """Score each source position against `query` [B, H], giving [B, S, 1]."""
        g = step.g
        query = g.op("Mul", query, g.layout.attention_scale)
        return g.op("MatMul", step.source_value("memory"), g.unsqueeze(query, 2))


class Monotonic(Dot):
    """Dot attention with a learnt preference for reading the source in order.

    Every source and target symbol predicts a width from 0 to 2, and each side's symbols are laid
    end to end. A score loses `pull * log(1 + gap**2)` for the gap between two symbols' centres.
    """

    def state_signature(self, hidden: int) -> Signature:
        """Declare the total width of the target symbols so far."""
        return {"covered": (np.float32, ("B", 1))}

    def encode(self, g: Blocks, encoded: Encoded) -> dict[str, str]:
        """Also return the centres [I, S, 1] of the source symbols."""
        values = super().encode(g, encoded)
        half_widths = self._half_width(g, "source", values["memory"])
        right_edges = g.op("Mul", g.op("CumSum", half_widths, 1), 2.0)
        centres = g.op("Sub", right_edges, half_widths)
        return values | {"centres": centres, "covered": g.filled(0.0, encoded.end_position)}

    def _scores(self, step: DecoderStep, query: str) -> str:
        g = step.g
        half_width = self._half_width(g, "target", query)
        centre = g.op("Add", step.old["covered"], half_width)
        step.new["covered"] = g.op("Add", centre, half_width)
        gap = g.op("Sub", step.source_value("centres"), g.unsqueeze(centre, 1))
        penalty = g.op("Log", g.op("Add", g.op("Mul", gap, gap), 1.0))
        penalty = g.op("Mul", penalty, np.exp(g.weights["pace.pull"]))
        return g.op("Sub", super()._scores(step, query), penalty)

    @staticmethod
    def _half_width(g: Blocks, side: str, states: str) -> str:
        weight = g.weights[f"pace.{side}.weight"]
        bias = g.weights[f"pace.{side}.bias"]
        return g.op("Sigmoid", g.op("Add", g.op("MatMul", states, weight[:, None]), bias))


class Additive(SoftAttention):
    """Additive attention (Bahdanau et al. 2015), with input feeding and weight normalisation."""

    def state_signature(self, hidden: int) -> Signature:
        """Declare the context, which the next step reads beside its token."""
        return {"context": (np.float32, ("B", hidden))}

    def encode(self, g: Blocks, encoded: Encoded) -> dict[str, str]:
        """Also return the keys [I, S, H], and start with a context of zeros."""
        values = super().encode(g, encoded)
        keys = g.op("Add", g.linear("attention.key", values["memory"]), g.weights["attention.bias"])
        return values | {"keys": keys, "context": encoded.zeros}

    def decode(self, step: DecoderStep, embedded: str) -> str:
        """Run every layer, then score the source by `v . tanh(key + query)`."""
        g = step.g
        output = step.run_layers(g.concat(embedded, step.old["context"]))
        query = g.unsqueeze(g.linear("attention.query", output), 1)  # [B, 1, H]
        direction = g.weights["attention.direction"]
        v = g.weights["attention.gain"] * direction / np.linalg.norm(direction)
        activations = g.op("Tanh", g.op("Add", step.source_value("keys"), query))  # [B, S, H]
        context = self._attend(step, g.op("MatMul", activations, v[:, None]))
        step.new["context"] = context
        return g.concat(output, context)


def _memory(g: Blocks, encoded: Encoded) -> str:
    """Project the encoder's outputs to what attention reads, [I, S, H]."""
    return g.op("Transpose", g.linear("attention.memory", encoded.outputs), perm=[1, 0, 2])


_ATTENTIONS = {
    "none": NoAttention(),
    "aligned": Aligned(),
    "stepping": Stepping(),
    "dot": Dot(),
    "monotonic": Monotonic(),
    "additive": Additive(),
}


def attention_of(layout: Layout) -> NoAttention:
    """Return the attention that a network uses."""
    return _ATTENTIONS[layout.network.attention]
