"""Both networks as functions of their weights, which have the names in layout.py."""

import random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqling.ids import END, Ids, floats
from seqling.jobs.base.batches import Batch
from seqling.modelfile.layout import BIDIRECTIONAL_CONTEXT, DIRECTIONS, Layout
from seqling.training.backend.attention import ATTENTIONS, LstmState

Tensors = dict[str, Tensor]


def rows_of(table: Tensor, ids: Tensor) -> Tensor:
    """A large table's gradient lists the rows that were read, where a dense one is mostly zeros."""
    return functional.embedding(ids, table, sparse=table.is_cpu and len(table) > 2 * ids.numel())


class Dropout:
    """Cuts masks from one long random one. Drawing each afresh costs as much as a small LSTM."""

    _POOL = 1 << 21

    def __init__(self, rate: float, seed: int, like: Tensor) -> None:
        self.rate = rate
        if rate:
            kept = np.random.default_rng(seed).random(self._POOL, dtype=np.float32) >= rate
            self._pool = torch.from_numpy(kept).to(like) / (1 - rate)

    def mask(self, shape: torch.Size, rng: random.Random) -> Tensor:
        size, pool = shape.numel(), self._pool
        if size > len(pool) // 2:
            pool = pool.repeat(2 + size // len(pool))
        start = rng.randrange(len(pool) - size)
        return pool[start : start + size].view(shape)


class Pass:
    """One forward pass. Embeddings are fp32; every other weight has the type to compute in."""

    def __init__(
        self, layout: Layout, weights: Tensors, dropout: Dropout | None = None, seed: str = ""
    ) -> None:
        self.layout, self.net, self.weights = layout, layout.network, weights
        self._like = weights["output.bias"]
        self._dropout = dropout if dropout and dropout.rate else None
        self._rng = random.Random(seed)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._like.device)

    def features(self, batch: Batch, state: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """Return what the output layer reads, [T * B, F], and the state to carry on."""
        if self.net.bidirectional:
            return self.drop(self._read_prefixes(batch.inputs)), None
        x = self.embed(self.layout.target_embedding, batch.inputs)
        if batch.source is not None:
            attention = ATTENTIONS[self.net.attention]
            x = attention(self, batch.inputs, batch.source, *self._encode(batch.source)).decode(x)
        else:
            x, state = self._read_text(x, batch, state)
        return self.drop(x.flatten(0, 1)), state

    def drop(self, x: Tensor) -> Tensor:
        return x * self._dropout.mask(x.shape, self._rng) if self._dropout else x

    def embed(self, name: str, ids: Ids) -> Tensor:
        return rows_of(self.weights[name], self.tensor(ids)).to(self._like.dtype)

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.weights[name])

    def lstm(self, name: str, x: Tensor, state: LstmState | None) -> tuple[Tensor, LstmState]:
        """One fused call over `x` [T, B, I]."""
        input, hidden, bias = (self.weights[f"{name}.{p}"] for p in ("input", "hidden", "bias"))
        state = state or (x.new_zeros(1, x.shape[1], self.net.hidden),) * 2
        weights = [input, hidden, bias, torch.zeros_like(bias)]
        y, h, c = torch.lstm(self.drop(x), state, weights, True, 1, 0.0, True, False, False)
        return y, (h, c)

    def cell(self, name: str, x: Tensor, state: LstmState | None) -> tuple[Tensor, LstmState]:
        """For a single step, the fused call's set-up would cost more than its sums."""
        h, c = state or (x.new_zeros(1, x.shape[1], self.net.hidden),) * 2
        input, hidden, bias = (self.weights[f"{name}.{p}"] for p in ("input", "hidden", "bias"))
        weights = input, hidden, bias, torch.zeros_like(bias)  # CUDA's kernel wants both biases.
        h, c = torch.lstm_cell(self.drop(x)[0], (h[0], c[0]), *weights)
        return h[None], (h[None], c[None])

    def bilstm(self, name: str, x: Tensor, is_padding: Tensor) -> tuple[Tensor, Tensor]:
        """Return the outputs [T, B, 2H] and the final cells [2, B, H].

        Packed sequences would leave the fused kernel. Instead one more input marks padding, and
        its fixed weights shut the input gate and open the forget gate: cells cross it unchanged.
        """
        hidden = self.weights[f"{name}.forward.hidden"].shape[1]
        freeze = self.tensor(floats([-1e4, 1e4, 0, 0]).repeat(hidden)[:, None]).to(x.dtype)
        no_bias, weights = x.new_zeros(4 * hidden), []
        for direction in DIRECTIONS:
            own = [self.weights[f"{name}.{direction}.{p}"] for p in ("input", "hidden", "bias")]
            weights += [torch.cat([own[0], freeze], dim=1), *own[1:], no_bias]
        x = torch.cat([self.drop(x), is_padding[:, :, None].to(x.dtype)], dim=2)
        zeros = x.new_zeros(2, x.shape[1], hidden)
        y, _, c = torch.lstm(x, (zeros, zeros), weights, True, 1, 0.0, True, True, False)
        return y, c

    def _final_outputs(self, y: Tensor, lengths: Ids) -> Tensor:
        forward, backward = y.chunk(2, dim=2)
        last = forward[self.tensor(lengths - 1), self.tensor(np.arange(len(lengths)))]
        return torch.stack([last, backward[0]])  # [2, B, H]

    def _encode(self, source: Ids) -> tuple[Tensor, Tensor, list[LstmState | None]]:
        """Return the top layer's outputs, the padding [S, B], and each decoder layer's start."""
        if self.layout.tags:
            source = np.where(self.layout.is_tag[source], END, source)
            source = source[: np.count_nonzero(source.any(axis=1)) + 1]
        net, lengths = self.net, (source != END).sum(axis=0) + 1
        is_padding = self.tensor(np.arange(len(source))[:, None] >= lengths)
        x, finals = self.embed("source.embedding", source), []
        for layer in range(net.encoder_layers):
            x, c = self.bilstm(f"encoder.{layer}", x, is_padding)
            if net.bridge != "zero":
                finals.append((self._final_outputs(x, lengths), c))
        starts: list[LstmState | None] = [None] * net.layers
        if net.bridge == "interleaved":
            starts = [(h[d : d + 1], c[d : d + 1]) for h, c in finals for d in (0, 1)]
        elif net.bridge == "joined":
            h, c = (torch.cat([*part], dim=1)[None] for part in finals[-1])  # [1, B, 2H]
            if self.layout.resizes_bridge:
                h, c = self.linear("bridge.h", h), self.linear("bridge.c", c)
            starts = [(h, c)] * net.layers
        return x, is_padding, starts

    def _read_text(
        self, x: Tensor, batch: Batch, state: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """`state` is [2 * layers, B, H]: each layer's h, then its c."""
        if state is not None and batch.carried is not None:
            state = state.to(x.dtype) * self.tensor(batch.carried)[:, None]
        finals: list[Tensor] = []
        for layer in range(self.net.layers):
            start = None if state is None else (state[2 * layer, None], state[2 * layer + 1, None])
            y, final = self.lstm(f"lstm.{layer}", x, start)
            x = x + y if self.net.residual and layer else y
            finals += final
        return x, None if batch.carried is None else torch.cat(finals).detach().float()

    def _read_prefixes(self, inputs: Ids) -> Tensor:
        """Give every prefix a column of its own, which ends before the word to predict."""
        ends, rows = np.indices(inputs.shape).reshape(2, -1)
        lengths = np.minimum(ends + 1, BIDIRECTIONAL_CONTEXT)
        steps = np.arange(lengths.max())[:, None]
        is_padding = steps >= lengths
        prefixes = np.where(
            is_padding, END, inputs[np.minimum(ends + 1 - lengths + steps, ends), rows]
        )
        x = self.embed("target.embedding", prefixes)
        for layer in range(self.net.layers):
            x, _ = self.bilstm(f"lstm.{layer}", x, self.tensor(is_padding))
        return torch.cat([*self._final_outputs(x, lengths)], dim=1)
