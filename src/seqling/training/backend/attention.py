"""Each way for the decoder to read its source, in torch. The runtime has a twin of each."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqling.ids import END, Ids

if TYPE_CHECKING:
    from seqling.training.backend.networks import Pass

LstmState = tuple[Tensor, Tensor]  # h and c, each [1, B, H].


@dataclass
class NoAttention:
    run: "Pass"
    inputs: Ids  # What the decoder reads, [T, B].
    source: Ids  # [S, B]
    encoded: Tensor  # [S, B, 2H]
    is_padding: Tensor  # [S, B]
    states: list[LstmState | None]  # Where each decoder layer starts.

    def decode(self, x: Tensor) -> Tensor:
        """Turn the embeddings `x` [T, B, E] into what the output layer reads."""
        return self.layers(x)

    def layers(self, x: Tensor, first: int = 0, stop: int | None = None) -> Tensor:
        for layer in range(self.run.net.layers)[first:stop]:
            x, _ = self.run.lstm(f"decoder.{layer}", x, self.states[layer])
        return x

    def memory(self) -> Tensor:
        return self.run.linear("attention.memory", self.run.drop(self.encoded))  # [S, B, H]

    def context(self, scores: Tensor, memory: Tensor) -> Tensor:
        """Weigh `memory` [S, B, H] by `scores` [B, T, S], giving [T, B, H]."""
        shares = scores.masked_fill(self.is_padding.T[:, None], -math.inf).softmax(dim=2)
        return torch.bmm(shares, memory.transpose(0, 1)).transpose(0, 1)


class Aligned(NoAttention):
    def decode(self, x: Tensor) -> Tensor:
        context = self.read_at(
            np.minimum(np.arange(len(x))[:, None], (self.source != END).sum(axis=0))
        )
        return torch.cat([self.layers(torch.cat([x, context], dim=2)), context], dim=2)

    def read_at(self, positions: Ids) -> Tensor:
        rows = self.source.shape[1]
        flat = self.run.tensor(positions * rows + np.arange(rows))
        return functional.embedding(flat, self.memory().flatten(0, 1))  # [T, B, H]


class Stepping(Aligned):
    def decode(self, x: Tensor) -> Tensor:
        run, source = self.run, self.source
        is_tag = run.layout.is_tag[source]
        last = ((source != END) & ~is_tag).sum(axis=0)
        context = self.read_at(np.minimum((self.inputs % 2).cumsum(axis=0), last))
        if run.layout.tags:
            tags = run.embed("source.embedding", source) * run.tensor(is_tag)[:, :, None]
            context = context + run.linear("attention.tags", tags.sum(dim=0))
        return torch.cat([self.layers(torch.cat([x, context], dim=2)), context], dim=2)


class Dot(NoAttention):
    def decode(self, x: Tensor) -> Tensor:
        memory, x = self.memory(), self.layers(x, stop=1)
        # In bf16, oneDNN would compile and keep six kernels for each pair of lengths.
        queries, memory = x.float(), memory.float()
        context = self.context(self.scores(queries, memory), memory).to(x.dtype)
        if self.run.net.layers > 1:
            x = self.layers(torch.cat([x, context], dim=2), first=1)
        return torch.cat([x, context], dim=2)

    def scores(self, queries: Tensor, memory: Tensor) -> Tensor:
        scores = torch.bmm(queries.transpose(0, 1), memory.permute(1, 2, 0))  # [B, T, S]
        return scores * self.run.layout.attention_scale


class Monotonic(Dot):
    def scores(self, queries: Tensor, memory: Tensor) -> Tensor:
        """Each output pays for reading a source symbol far from its own place."""
        scores = super().scores(queries, memory)
        gap = self._places("source", memory)[:, None] - self._places("target", queries)[:, :, None]
        return scores - self.run.weights["pace.pull"].float().exp() * torch.log1p(gap * gap)

    def _places(self, side: str, x: Tensor) -> Tensor:
        """Each symbol of `x` [T, B, H] has a width from 0 to 2. Return their middles, [B, T]."""
        weight, bias = (self.run.weights[f"pace.{side}.{p}"].float() for p in ("weight", "bias"))
        half = torch.sigmoid((x * weight).sum(dim=2) + bias)
        return (2 * half.cumsum(dim=0) - half).T


class Additive(NoAttention):
    def decode(self, x: Tensor) -> Tensor:
        """Each step reads the last one's context, so this decoder cannot be one fused call."""
        run, memory, states = self.run, self.memory(), self.states
        direction = run.weights["attention.direction"]
        normalised = run.weights["attention.gain"] * direction / direction.norm()
        keys = run.linear("attention.key", memory) + run.weights["attention.bias"]  # [S, B, H]
        context, features = torch.zeros_like(memory[:1]), []
        for y in x.split(1):
            y = torch.cat([y, context], dim=2)
            for layer in range(run.net.layers):
                y, states[layer] = run.cell(f"decoder.{layer}", y, states[layer])
            scores = torch.tanh(keys + run.linear("attention.query", y)) @ normalised  # [S, B]
            context = self.context(scores.T[:, None], memory)
            features.append(torch.cat([y, context], dim=2))
        return torch.cat(features)


ATTENTIONS = {
    "none": NoAttention,
    "aligned": Aligned,
    "stepping": Stepping,
    "dot": Dot,
    "monotonic": Monotonic,
    "additive": Additive,
}
