"""Each way for a decoder step to read its source, as ONNX nodes. Training has a twin of each."""

from dataclasses import dataclass, field

import numpy as np

from seqling.modelfile.layout import Layout
from seqling.runtime.blocks import Blocks
from seqling.runtime.graph import Signature, ints


@dataclass(frozen=True)
class Encoded:
    source: str  # [S, B]
    outputs: str  # Of the top layer, [S, B, 2H].
    is_symbol: str  # 1 before a source's END, [S, B].
    last: str  # The place of that END, [B, 1].
    zeros: str  # [B, H].


@dataclass(frozen=True)
class DecoderStep:
    g: Blocks
    tokens: str  # [B]
    owners: str  # [B]: the input that each row answers.
    old: dict[str, str]  # The source's values, a row for each input, and the state.
    new: dict[str, str] = field(default_factory=dict)
    _rows: dict[str, str] = field(default_factory=dict)

    def source(self, name: str) -> str:
        """One of the source's values, for each row."""
        if name not in self._rows:
            self._rows[name] = self.g.row(self.old[name], self.owners)
        return self._rows[name]

    def layers(self, x: str, first: int = 0, stop: int | None = None) -> str:
        g, old, new = self.g, self.old, self.new
        for layer in range(g.layout.network.layers)[first:stop]:
            h, c = f"h{layer}", f"c{layer}"
            _, x, new[c] = g.lstm(f"decoder.{layer}", g.unsqueeze(x, 0), old[h], old[c])
            new[h] = x
        return x


class NoAttention:
    def source_forms(self, hidden: int) -> Signature:
        return {}

    def state_forms(self, hidden: int) -> Signature:
        return {}

    def encode(self, g: Blocks, source: Encoded) -> dict[str, str]:
        """Give the values of both sets of forms."""
        return {}

    def decode(self, step: DecoderStep, x: str) -> str:
        """Turn a token's embedding into what the output layer reads, and set `step.new`."""
        return step.layers(x)


class Aligned(NoAttention):
    def source_forms(self, hidden: int) -> Signature:
        return {"memory": (np.float32, ("I", "S", hidden)), "last": (np.int64, ("I", 1))}

    def state_forms(self, hidden: int) -> Signature:
        return {"position": (np.int64, ("B", 1))}

    def encode(self, g: Blocks, source: Encoded) -> dict[str, str]:
        last = source.last
        return {"memory": _memory(g, source), "last": last, "position": g.filled(0, last)}

    def decode(self, step: DecoderStep, x: str) -> str:
        g, old = step.g, step.old
        position = g.op("Min", old["position"], step.source("last"))
        step.new["position"] = g.op("Add", position, 1)
        return self.read_at(step, x, position)

    def read_at(self, step: DecoderStep, x: str, position: str) -> str:
        g = step.g
        context = g.op(
            "GatherND", step.old["memory"], g.join(g.unsqueeze(step.owners, 1), position)
        )
        return g.join(step.layers(g.join(x, context)), context)


class Stepping(Aligned):
    def encode(self, g: Blocks, source: Encoded) -> dict[str, str]:
        values = super().encode(g, source)
        if g.layout.tags:
            is_tag = g.row(g.layout.is_tag.astype(np.float32)[:, None], source.source)
            tags = g.op("Mul", g.embed("source.embedding", source.source), is_tag)
            tags = g.linear("attention.tags", g.op("ReduceSum", tags, ints(0), keepdims=0))
            values["memory"] = g.op("Add", values["memory"], g.unsqueeze(tags, 1))
        return values

    def decode(self, step: DecoderStep, x: str) -> str:
        g, old = step.g, step.old
        moved = g.op("Add", old["position"], g.unsqueeze(g.op("Mod", step.tokens, 2), 1))
        step.new["position"] = position = g.op("Min", moved, step.source("last"))
        return self.read_at(step, x, position)


class Weighing(NoAttention):
    """The kinds that give each source symbol a share."""

    def source_forms(self, hidden: int) -> Signature:
        return {"memory": (np.float32, ("I", "S", hidden)), "padding": (np.float32, ("I", 1, "S"))}

    def encode(self, g: Blocks, source: Encoded) -> dict[str, str]:
        ends_before = g.op("CumSum", g.op("Sub", 1, source.is_symbol), 0, exclusive=1)
        ends_before = g.cast(g.op("Transpose", ends_before), np.float32)
        padding = g.unsqueeze(g.op("Mul", ends_before, -1e30), 1)
        return {"memory": _memory(g, source), "padding": padding}

    def context(self, step: DecoderStep, scores: str) -> str:
        """Turn `scores` [B, S, 1] into [B, H]."""
        g = step.g
        padded = g.op("Add", g.reshape(scores, 0, 1, -1), step.source("padding"))
        step.new["shares"] = shares = g.op("Softmax", padded, axis=-1)  # [B, 1, S]
        return g.squeeze(g.op("MatMul", shares, step.source("memory")), 1)


class Dot(Weighing):
    def decode(self, step: DecoderStep, x: str) -> str:
        g, x = step.g, step.layers(x, stop=1)
        context = self.context(step, self.scores(step, x))
        if g.layout.network.layers > 1:
            x = step.layers(g.join(x, context), first=1)
        return g.join(x, context)

    def scores(self, step: DecoderStep, query: str) -> str:
        g = step.g
        query = g.op("Mul", query, g.layout.attention_scale)
        return g.op("MatMul", step.source("memory"), g.unsqueeze(query, 2))


class Monotonic(Dot):
    def source_forms(self, hidden: int) -> Signature:
        return super().source_forms(hidden) | {"places": (np.float32, ("I", "S", 1))}

    def state_forms(self, hidden: int) -> Signature:
        return {"covered": (np.float32, ("B", 1))}

    def encode(self, g: Blocks, source: Encoded) -> dict[str, str]:
        values = super().encode(g, source)
        half = self._half_width(g, "source", values["memory"])
        places = g.op("Sub", g.op("Mul", g.op("CumSum", half, 1), 2.0), half)
        return values | {"places": places, "covered": g.filled(0.0, source.last)}

    def scores(self, step: DecoderStep, query: str) -> str:
        g, half = step.g, self._half_width(step.g, "target", query)
        place = g.op("Add", step.old["covered"], half)
        step.new["covered"] = g.op("Add", place, half)
        gap = g.op("Sub", step.source("places"), g.unsqueeze(place, 1))
        cost = g.op("Log", g.op("Add", g.op("Mul", gap, gap), 1.0))
        cost = g.op("Mul", cost, np.exp(g.weights["pace.pull"]))
        return g.op("Sub", super().scores(step, query), cost)

    @staticmethod
    def _half_width(g: Blocks, side: str, x: str) -> str:
        weight, bias = (g.weights[f"pace.{side}.{part}"] for part in ("weight", "bias"))
        return g.op("Sigmoid", g.op("Add", g.op("MatMul", x, weight[:, None]), bias))


class Additive(Weighing):
    def source_forms(self, hidden: int) -> Signature:
        return super().source_forms(hidden) | {"keys": (np.float32, ("I", "S", hidden))}

    def state_forms(self, hidden: int) -> Signature:
        return {"context": (np.float32, ("B", hidden))}

    def encode(self, g: Blocks, source: Encoded) -> dict[str, str]:
        values = super().encode(g, source)
        keys = g.op("Add", g.linear("attention.key", values["memory"]), g.weights["attention.bias"])
        return values | {"keys": keys, "context": source.zeros}

    def decode(self, step: DecoderStep, x: str) -> str:
        g, old = step.g, step.old
        x = step.layers(g.join(x, old["context"]))
        query = g.unsqueeze(g.linear("attention.query", x), 1)  # [B, 1, H]
        direction = g.weights["attention.direction"]
        normalised = g.weights["attention.gain"] * direction / np.linalg.norm(direction)
        scores = g.op(
            "MatMul", g.op("Tanh", g.op("Add", step.source("keys"), query)), normalised[:, None]
        )
        step.new["context"] = context = self.context(step, scores)
        return g.join(x, context)


def _memory(g: Blocks, source: Encoded) -> str:
    return g.op("Transpose", g.linear("attention.memory", source.outputs), perm=[1, 0, 2])


_ATTENTIONS = {
    "none": NoAttention(),
    "aligned": Aligned(),
    "stepping": Stepping(),
    "dot": Dot(),
    "monotonic": Monotonic(),
    "additive": Additive(),
}


def attention_of(layout: Layout) -> NoAttention:
    return _ATTENTIONS[layout.network.attention]
