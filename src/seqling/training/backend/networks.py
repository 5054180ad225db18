"""The encoder-decoder and the language model in torch, over the weights that layout.py names."""

import random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqling.ids import END, Ids, floats
from seqling.jobs.base.batches import Batch
from seqling.modelfile.layout import BIDIRECTIONAL_CONTEXT, DIRECTIONS, Layout
from seqling.training.backend.attention import ATTENTIONS, LstmState
from seqling.training.backend.device import fused_lstm

Tensors = dict[str, Tensor]
# For the gates i, f, g and o: they shut the input gate and open the forget gate.
_PADDING_WEIGHTS = floats([-1e4, 1e4, 0, 0])


def rows_of(table: Tensor, ids: Tensor) -> Tensor:
    """Return `table[ids]`. A large table's gradient is sparse, as a dense one is mostly zeros."""
    return functional.embedding(ids, table, sparse=table.is_cpu and len(table) > 2 * ids.numel())


class Dropout:
    """Cuts dropout masks from one long random mask.

    Drawing each mask afresh would cost as much as a small LSTM.
    """

    _POOL_SIZE = 1 << 21

    def __init__(self, rate: float, seed: int, template: Tensor) -> None:
        self.rate = rate
        if rate:
            is_kept = np.random.default_rng(seed).random(self._POOL_SIZE, dtype=np.float32) >= rate
            self._pool = torch.from_numpy(is_kept).to(template) / (1 - rate)

    def mask(self, shape: torch.Size, rng: random.Random) -> Tensor:
        """Return a mask of 0 and 1 / (1 - rate), cut at a random place."""
        size = shape.numel()
        pool = self._pool
        if size > len(pool) // 2:
            pool = pool.repeat(2 + size // len(pool))
        start = rng.randrange(len(pool) - size)
        return pool[start : start + size].view(shape)


class ForwardPass:
    """One forward pass of one network, with its own dropout masks.

    Embeddings are fp32, and every other weight has the type to compute in.
    """

    def __init__(
        self, layout: Layout, weights: Tensors, dropout: Dropout | None = None, seed: str = ""
    ) -> None:
        self.layout = layout
        self.network = layout.network
        self.weights = weights
        self._template = weights["output.bias"]  # Has the type and device to compute in.
        self._dropout = dropout if dropout and dropout.rate else None
        self._rng = random.Random(seed)

    def features(self, batch: Batch, state: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """Return the output layer's input [T * B, F], and running text's state to carry on."""
        if self.network.bidirectional:
            return self.drop(self._read_prefixes(batch.inputs)), None
        embedded = self.embed(self.layout.target_embedding, batch.inputs)
        if batch.source is None:
            features, state = self._read_text(embedded, batch, state)
        else:
            attention = ATTENTIONS[self.network.attention]
            decoder = attention(self, batch.inputs, batch.source, *self._encode(batch.source))
            features = decoder.decode(embedded)
        return self.drop(features.flatten(0, 1)), state

    def tensor(self, array: np.ndarray) -> Tensor:
        """Return `array` as a tensor on the weights' device."""
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._template.device)

    def drop(self, x: Tensor) -> Tensor:
        """Apply dropout, if this pass has any."""
        return x * self._dropout.mask(x.shape, self._rng) if self._dropout else x

    def embed(self, name: str, ids: Ids) -> Tensor:
        """Look `ids` up in the embedding table `name`."""
        return rows_of(self.weights[name], self.tensor(ids)).to(self._template.dtype)

    def linear(self, name: str, x: Tensor) -> Tensor:
        """Return `x @ W.T` for the matrix `name`, with no bias."""
        return functional.linear(x, self.weights[name])

    def lstm(self, name: str, inputs: Tensor, state: LstmState | None) -> tuple[Tensor, LstmState]:
        """Run an LSTM over `inputs` [T, B, I] in one fused call. Return its outputs and state."""
        state = state or self._zero_state(inputs)
        outputs, h, c = fused_lstm(self.drop(inputs), state, self._lstm_weights(name))
        return outputs, (h, c)

    def lstm_step(
        self, name: str, inputs: Tensor, state: LstmState | None
    ) -> tuple[Tensor, LstmState]:
        """Do as `lstm` for one step [1, B, I], for which a fused call costs too much to set up."""
        h, c = state or self._zero_state(inputs)
        h, c = torch.lstm_cell(self.drop(inputs)[0], (h[0], c[0]), *self._lstm_weights(name))
        return h[None], (h[None], c[None])

    def bilstm(self, name: str, inputs: Tensor, is_padding: Tensor) -> tuple[Tensor, Tensor]:
        """Run a BiLSTM over `inputs`. Return the outputs [T, B, 2H] and the final c [2, B, H].

        Packed sequences would leave the fused kernel. Instead one more input marks padding, and
        its fixed weights shut the input gate and open the forget gate: cells cross it unchanged.
        """
        hidden = self.weights[f"{name}.forward.hidden"].shape[1]
        padding_column = self.tensor(_PADDING_WEIGHTS.repeat(hidden)[:, None]).to(inputs.dtype)
        weights = []
        for direction in DIRECTIONS:
            input_matrix, *others = self._lstm_weights(f"{name}.{direction}")
            weights += [torch.cat([input_matrix, padding_column], dim=1), *others]
        inputs = torch.cat([self.drop(inputs), is_padding[:, :, None].to(inputs.dtype)], dim=2)
        zeros = inputs.new_zeros(2, inputs.shape[1], hidden)
        outputs, _, c = fused_lstm(inputs, (zeros, zeros), weights, bidirectional=True)
        return outputs, c

    def _lstm_weights(self, name: str) -> list[Tensor]:
        """Return an LSTM's weights for torch's kernels, which want a second bias."""
        input_matrix = self.weights[f"{name}.input"]
        hidden_matrix = self.weights[f"{name}.hidden"]
        bias = self.weights[f"{name}.bias"]
        return [input_matrix, hidden_matrix, bias, torch.zeros_like(bias)]

    def _zero_state(self, inputs: Tensor) -> LstmState:
        zeros = inputs.new_zeros(1, inputs.shape[1], self.network.hidden)
        return zeros, zeros

    def _final_h(self, outputs: Tensor, lengths: Ids) -> Tensor:
        """Return each direction's last output [2, B, H] among a BiLSTM's `outputs` [T, B, 2H]."""
        forward, backward = outputs.chunk(2, dim=2)
        last = forward[self.tensor(lengths - 1), self.tensor(np.arange(len(lengths)))]
        return torch.stack([last, backward[0]])

    def _encode(self, source: Ids) -> tuple[Tensor, Tensor, list[LstmState | None]]:
        """Return the encoder's outputs, its padding [S, B], and the decoder's first states."""
        if self.layout.tags:  # The encoder does not read tags.
            source = np.where(self.layout.is_tag[source], END, source)
            longest = np.count_nonzero(source.any(axis=1))
            source = source[: longest + 1]
        lengths = (source != END).sum(axis=0) + 1
        is_padding = self.tensor(np.arange(len(source))[:, None] >= lengths)
        outputs = self.embed("source.embedding", source)
        final_states = []
        for layer in range(self.network.encoder_layers):
            outputs, c = self.bilstm(f"encoder.{layer}", outputs, is_padding)
            if self.network.bridge != "zero":
                final_states.append((self._final_h(outputs, lengths), c))
        return outputs, is_padding, self._bridge(final_states)

    def _bridge(self, final_states: list[tuple[Tensor, Tensor]]) -> list[LstmState | None]:
        """Return each decoder layer's first state, from each encoder layer's h and c [2, B, H]."""
        if self.network.bridge == "interleaved":
            return [(h[i : i + 1], c[i : i + 1]) for h, c in final_states for i in (0, 1)]
        if self.network.bridge == "joined":
            h, c = (torch.cat([*part], dim=1)[None] for part in final_states[-1])  # [1, B, 2H]
            if self.layout.resizes_bridge:
                h = self.linear("bridge.h", h)
                c = self.linear("bridge.c", c)
            return [(h, c)] * self.network.layers
        return [None] * self.network.layers

    def _read_text(
        self, embedded: Tensor, batch: Batch, state: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """Run the language model's LSTM. Return its outputs, and for running text its final state.

        A state is [2 * layers, B, H]: each layer's h, then its c.
        """
        if state is not None and batch.carried is not None:
            # A row that starts a new text starts from zeros.
            state = state.to(embedded.dtype) * self.tensor(batch.carried)[:, None]
        features = embedded
        final_state: list[Tensor] = []
        for layer in range(self.network.layers):
            start = None if state is None else (state[2 * layer, None], state[2 * layer + 1, None])
            outputs, (h, c) = self.lstm(f"lstm.{layer}", features, start)
            features = features + outputs if self.network.residual and layer > 0 else outputs
            final_state += [h, c]
        if batch.carried is None:
            return features, None
        return features, torch.cat(final_state).detach().float()

    def _read_prefixes(self, inputs: Ids) -> Tensor:
        """Run the BiLSTM over every prefix of `inputs` [T, B], and return [T * B, 2H].

        Each prefix has a column of its own, which ends before the word to predict.
        """
        ends, rows = np.indices(inputs.shape).reshape(2, -1)  # Each [T * B].
        lengths = np.minimum(ends + 1, BIDIRECTIONAL_CONTEXT)
        starts = ends + 1 - lengths
        offsets = np.arange(lengths.max())[:, None]
        is_padding = offsets >= lengths
        prefixes = np.where(is_padding, END, inputs[np.minimum(starts + offsets, ends), rows])
        outputs = self.embed("target.embedding", prefixes)
        for layer in range(self.network.layers):
            outputs, _ = self.bilstm(f"lstm.{layer}", outputs, self.tensor(is_padding))
        return torch.cat([*self._final_h(outputs, lengths)], dim=1)
