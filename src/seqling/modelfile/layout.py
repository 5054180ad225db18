"""The name and shape of each weight, which training, the runtime and the model file share.

Matrices are [outputs, inputs]. An LSTM has `input`, `hidden` and one `bias`, each with its gates
stacked in the order input, forget, cell, output.
"""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from seqling.ids import RESERVED, Bools
from seqling.options import NetworkOptions

Shapes = dict[str, tuple[int, ...]]
DIRECTIONS = ("forward", "backward")
# A BiLSTM language model reads every prefix afresh, so this bounds the cost of one word.
BIDIRECTIONAL_CONTEXT = 32
# A tagger also learns to predict each word's neighbours, as one of so many classes.
NEIGHBOUR_CLASSES = 160
# Dot attention learns to focus sooner with sharper scores than 1 / sqrt(width) gives.
ATTENTION_SHARPNESS = 4.0
# For each attention, the decoder layer that has the context vector among its inputs. The output
# layer reads the context too.
_LAYER_READING_CONTEXT = {
    "none": None,
    "aligned": 0,
    "stepping": 0,
    "additive": 0,
    "dot": 1,
    "monotonic": 1,
}


@dataclass(frozen=True)
class Layout:
    """A network's options and vocabulary sizes, from which the shape of every weight follows.

    A language model has no source. A shared embedding holds the target's symbols first.
    """

    network: NetworkOptions
    target_size: int
    source_size: int = 0
    # Source ids that a stepping decoder reads at every step, as a sum, and its encoder never does.
    tags: tuple[int, ...] = ()
    # Only a tagger has these. Its target ids form groups of these sizes, each with its own softmax.
    groups: tuple[int, ...] = ()

    @property
    def group_ids(self) -> list[slice]:
        """The target ids in each of the `groups`."""
        return [slice(*ends) for ends in pairwise(accumulate(self.groups, initial=RESERVED))]

    @property
    def target_embedding(self) -> str:
        """The name of the weight that embeds target symbols."""
        return "source.embedding" if self.network.shared_embedding else "target.embedding"

    @property
    def resizes_bridge(self) -> bool:
        """Whether the encoder's final state needs a projection to start the decoder."""
        network = self.network
        return network.bridge == "joined" and network.hidden != 2 * network.encoder_hidden

    @property
    def is_tag(self) -> Bools:
        """Whether each source id is one of the `tags`, [source_size]."""
        return np.isin(np.arange(self.source_size), self.tags)

    @property
    def attention_scale(self) -> float:
        """The factor by which dot-product attention multiplies its scores."""
        return ATTENTION_SHARPNESS / math.sqrt(self.network.hidden)

    def shapes(self) -> Shapes:
        """Return the shape of every weight, by name."""
        network = self.network
        if self.groups:
            return self._tagger_shapes()
        if self.source_size:
            shapes, feature_size = self._encoder_decoder_shapes()
        else:
            shapes, feature_size = self._language_model_shapes()
        if not network.shared_embedding:
            shapes["target.embedding"] = (self.target_size, network.embedding)
        if network.tied_output:
            shapes["output.projection"] = (network.embedding, feature_size)
        else:
            shapes["output.weight"] = (self.target_size, feature_size)
        shapes["output.bias"] = (self.target_size,)
        return shapes

    def weight_count(self) -> int:
        """Return the number of parameters in one network."""
        return sum(math.prod(shape) for shape in self.shapes().values())

    def _encoder_decoder_shapes(self) -> tuple[Shapes, int]:
        """Return the shapes below the output layer, and the size of that layer's input."""
        network = self.network
        hidden = network.hidden
        encoded_size = 2 * network.encoder_hidden
        context_layer = _LAYER_READING_CONTEXT[network.attention]
        context_size = 0 if context_layer is None else hidden

        shapes: Shapes = {"source.embedding": (self.source_size, network.embedding)}
        shapes |= _bilstm_shapes(
            "encoder", network.encoder_layers, network.embedding, network.encoder_hidden
        )
        if self.resizes_bridge:
            shapes["bridge.h"] = (hidden, encoded_size)
            shapes["bridge.c"] = (hidden, encoded_size)
        if context_size:
            shapes["attention.memory"] = (hidden, encoded_size)
        if network.attention == "additive":
            shapes |= _additive_attention_shapes(hidden)
        elif network.attention == "monotonic":
            shapes |= _monotonic_attention_shapes(hidden)
        if self.tags:
            shapes["attention.tags"] = (hidden, network.embedding)
        for layer in range(network.layers):
            input_size = network.embedding if layer == 0 else hidden
            if layer == context_layer:
                input_size += context_size
            shapes |= _lstm_shapes(f"decoder.{layer}", input_size, hidden)
        return shapes, hidden + context_size

    def _tagger_shapes(self) -> Shapes:
        network = self.network
        head_size = 4 * network.hidden // 3
        return {
            "source.embedding": (self.source_size, network.embedding),
            **_bilstm_shapes("encoder", network.layers, network.embedding, network.hidden),
            **{f"neighbours.{side}": (NEIGHBOUR_CLASSES, network.hidden) for side in DIRECTIONS},
            "head.input": (head_size, 2 * network.hidden + network.embedding),
            "head.bias": (head_size,),
            "output.weight": (self.target_size, head_size),
            "output.bias": (self.target_size,),
        }

    def _language_model_shapes(self) -> tuple[Shapes, int]:
        """Return the shapes of the LSTM layers, and the size of the output layer's input."""
        network = self.network
        if network.bidirectional:
            shapes = _bilstm_shapes("lstm", network.layers, network.embedding, network.hidden)
            return shapes, 2 * network.hidden
        shapes = {}
        for layer in range(network.layers):
            input_size = network.embedding if layer == 0 else network.hidden
            shapes |= _lstm_shapes(f"lstm.{layer}", input_size, network.hidden)
        return shapes, network.hidden


def _additive_attention_shapes(hidden: int) -> Shapes:
    return {
        "attention.key": (hidden, hidden),
        "attention.query": (hidden, hidden),
        "attention.bias": (hidden,),
        "attention.direction": (hidden,),
        "attention.gain": (1,),
    }


def _monotonic_attention_shapes(hidden: int) -> Shapes:
    return {
        "pace.source.weight": (hidden,),
        "pace.source.bias": (1,),
        "pace.target.weight": (hidden,),
        "pace.target.bias": (1,),
        "pace.pull": (1,),
    }


def _lstm_shapes(name: str, input_size: int, hidden: int) -> Shapes:
    gates_size = 4 * hidden
    return {
        f"{name}.input": (gates_size, input_size),
        f"{name}.hidden": (gates_size, hidden),
        f"{name}.bias": (gates_size,),
    }


def _bilstm_shapes(name: str, layers: int, input_size: int, hidden: int) -> Shapes:
    shapes: Shapes = {}
    for layer in range(layers):
        layer_input_size = input_size if layer == 0 else 2 * hidden
        for direction in DIRECTIONS:
            shapes |= _lstm_shapes(f"{name}.{layer}.{direction}", layer_input_size, hidden)
    return shapes
