"""Each weight's name and shape: what training, the runtime and the model file agree on.

Matrices are [outputs, inputs]. An LSTM has `input`, `hidden` and one `bias`, each with its gates
stacked in the order input, forget, cell, output.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seqling.ids import Bools
from seqling.options import NetworkOptions

Shapes = dict[str, tuple[int, ...]]
DIRECTIONS = ("forward", "backward")
# A BiLSTM language model reads every prefix afresh, so this bounds the cost of one word.
BIDIRECTIONAL_CONTEXT = 32
# Dot attention learns to focus sooner with sharper scores than 1 / sqrt(width) gives.
ATTENTION_SHARPNESS = 4.0


@dataclass(frozen=True)
class Layout:
    """A language model has no source. A shared embedding holds the target's symbols first."""

    network: NetworkOptions
    target_size: int
    source_size: int = 0
    # Source ids that a stepping decoder reads at every step, as a sum, and its encoder never does.
    tags: tuple[int, ...] = ()

    @property
    def target_embedding(self) -> str:
        return "source.embedding" if self.network.shared_embedding else "target.embedding"

    @property
    def resizes_bridge(self) -> bool:
        net = self.network
        return net.bridge == "joined" and net.hidden != 2 * net.encoder_hidden

    @property
    def is_tag(self) -> Bools:
        return np.isin(np.arange(self.source_size), self.tags)

    @property
    def attention_scale(self) -> float:
        return ATTENTION_SHARPNESS / math.sqrt(self.network.hidden)

    def shapes(self) -> Shapes:
        net = self.network
        shapes, features = self._seq2seq() if self.source_size else self._language()
        if not net.shared_embedding:
            shapes["target.embedding"] = (self.target_size, net.embedding)
        if net.tied_output:
            shapes["output.projection"] = (net.embedding, features)
        else:
            shapes["output.weight"] = (self.target_size, features)
        return shapes | {"output.bias": (self.target_size,)}

    def weight_count(self) -> int:
        return sum(math.prod(shape) for shape in self.shapes().values())

    def _seq2seq(self) -> tuple[Shapes, int]:
        net = self.network
        hidden, encoded = net.hidden, 2 * net.encoder_hidden
        shapes: Shapes = {"source.embedding": (self.source_size, net.embedding)}
        shapes |= _bilstms("encoder", net.encoder_layers, net.embedding, net.encoder_hidden)
        if self.resizes_bridge:
            shapes |= {"bridge.h": (hidden, encoded), "bridge.c": (hidden, encoded)}
        attention, reads_context = _ATTENTIONS[net.attention]
        context = 0 if reads_context is None else hidden
        if context:
            shapes["attention.memory"] = (hidden, encoded)
        shapes |= attention(hidden)
        if self.tags:
            shapes["attention.tags"] = (hidden, net.embedding)
        for layer in range(net.layers):
            width = (hidden if layer else net.embedding) + context * (layer == reads_context)
            shapes |= _lstm(f"decoder.{layer}", width, hidden)
        return shapes, hidden + context

    def _language(self) -> tuple[Shapes, int]:
        net = self.network
        if net.bidirectional:
            return _bilstms("lstm", net.layers, net.embedding, net.hidden), 2 * net.hidden
        shapes: Shapes = {}
        for layer in range(net.layers):
            shapes |= _lstm(f"lstm.{layer}", net.hidden if layer else net.embedding, net.hidden)
        return shapes, net.hidden


def _additive(hidden: int) -> Shapes:
    return {
        "attention.key": (hidden, hidden),
        "attention.query": (hidden, hidden),
        "attention.bias": (hidden,),
        "attention.direction": (hidden,),
        "attention.gain": (1,),
    }


def _monotonic(hidden: int) -> Shapes:
    shapes: Shapes = {}
    for side in ("source", "target"):
        shapes |= {f"pace.{side}.weight": (hidden,), f"pace.{side}.bias": (1,)}
    return shapes | {"pace.pull": (1,)}


# For each attention: its own weights, and the decoder layer that reads its context.
_ATTENTIONS: dict[str, tuple[Callable[[int], Shapes], int | None]] = {
    "none": (lambda _: {}, None),
    "aligned": (lambda _: {}, 0),
    "stepping": (lambda _: {}, 0),
    "additive": (_additive, 0),
    "dot": (lambda _: {}, 1),
    "monotonic": (_monotonic, 1),
}


def _lstm(name: str, width: int, hidden: int) -> Shapes:
    gates = 4 * hidden
    return {
        f"{name}.input": (gates, width),
        f"{name}.hidden": (gates, hidden),
        f"{name}.bias": (gates,),
    }


def _bilstms(name: str, layers: int, width: int, hidden: int) -> Shapes:
    shapes: Shapes = {}
    for layer in range(layers):
        for direction in DIRECTIONS:
            shapes |= _lstm(f"{name}.{layer}.{direction}", 2 * hidden if layer else width, hidden)
    return shapes
