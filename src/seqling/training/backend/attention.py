"""Each kind of attention, as a torch decoder that reads a whole target by teacher forcing.

runtime/attention.py has a twin of each class, which takes one step at a time.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqling.ids import END, Ids

if TYPE_CHECKING:
    from seqling.training.backend.networks import ForwardPass

LstmState = tuple[Tensor, Tensor]  # h and c, each [1, B, H].


@dataclass
class NoAttention:
    """A decoder that knows its source only by its first state. Every attention extends this."""

    forward: "ForwardPass"
    inputs: Ids  # [T, B]: the tokens that the decoder reads.
    source: Ids  # [S, B]
    encoded: Tensor  # [S, B, 2H]
    is_padding: Tensor  # [S, B]
    initial_states: list[LstmState | None]  # For each decoder layer. None stands for zeros.

    def decode(self, embedded: Tensor) -> Tensor:
        """Return the output layer's input [T, B, F] for the embeddings [T, B, E] of `inputs`."""
        return self._run_layers(embedded)

    def _run_layers(self, x: Tensor, start: int = 0, stop: int | None = None) -> Tensor:
        """Run the LSTM layers from `start` to `stop`, and return the last one's outputs."""
        for layer in range(self.forward.network.layers)[start:stop]:
            x, _ = self.forward.lstm(f"decoder.{layer}", x, self.initial_states[layer])
        return x

    def _memory(self) -> Tensor:
        """Project the encoder's outputs to what attention reads, [S, B, H]."""
        return self.forward.linear("attention.memory", self.forward.drop(self.encoded))

    def _attend(self, scores: Tensor, memory: Tensor) -> Tensor:
        """Weigh `memory` [S, B, H] by the softmax of `scores` [B, T, S], giving [T, B, H]."""
        weights = scores.masked_fill(self.is_padding.T[:, None], -math.inf).softmax(dim=2)
        return torch.bmm(weights, memory.transpose(0, 1)).transpose(0, 1)


class Aligned(NoAttention):
    """Hard attention along the diagonal: step t reads source position t, or else the END."""

    def decode(self, embedded: Tensor) -> Tensor:
        """Give each step's context both to the LSTM and to the output layer."""
        context = self._context()
        outputs = self._run_layers(torch.cat([embedded, context], dim=2))
        return torch.cat([outputs, context], dim=2)

    def _context(self) -> Tensor:
        end_positions = (self.source != END).sum(axis=0)
        return self._memory_at(np.minimum(np.arange(len(self.inputs))[:, None], end_positions))

    def _memory_at(self, positions: Ids) -> Tensor:
        """Return the memory [T, B, H] at the source `positions` [T, B]."""
        rows = self.source.shape[1]
        flat_indices = self.forward.tensor(positions * rows + np.arange(rows))
        return functional.embedding(flat_indices, self._memory().flatten(0, 1))


class Stepping(Aligned):
    """Hard monotonic attention (Aharoni and Goldberg 2017): the decoder's actions move it on."""

    def _context(self) -> Tensor:
        """Return the memory where each action is taken, plus the sum of the tags' embeddings."""
        forward = self.forward
        is_tag = forward.layout.is_tag[self.source]
        end_positions = ((self.source != END) & ~is_tag).sum(axis=0)
        positions = (self.inputs % 2).cumsum(axis=0)  # The odd actions advance.
        context = self._memory_at(np.minimum(positions, end_positions))
        if forward.layout.tags:
            embedded = forward.embed("source.embedding", self.source)
            tags = embedded * forward.tensor(is_tag)[:, :, None]
            context = context + forward.linear("attention.tags", tags.sum(dim=0))
        return context


class Dot(NoAttention):
    """Scaled dot-product attention, after Luong et al. 2015, without input feeding."""

    def decode(self, embedded: Tensor) -> Tensor:
        """Make all queries with the first layer, and give the contexts to the layers above it."""
        memory = self._memory()
        outputs = self._run_layers(embedded, stop=1)
        # In bf16, oneDNN would compile and keep six kernels for each pair of lengths.
        queries = outputs.float()
        memory = memory.float()
        context = self._attend(self._scores(queries, memory), memory).to(outputs.dtype)
        if self.forward.network.layers > 1:
            outputs = self._run_layers(torch.cat([outputs, context], dim=2), start=1)
        return torch.cat([outputs, context], dim=2)

    def _scores(self, queries: Tensor, memory: Tensor) -> Tensor:
        """Score `memory` [S, B, H] against `queries` [T, B, H], giving [B, T, S]."""
        scores = torch.bmm(queries.transpose(0, 1), memory.permute(1, 2, 0))
        return scores * self.forward.layout.attention_scale


class Monotonic(Dot):
    """Dot attention with a learnt preference for reading the source in order.

    Every source and target symbol predicts a width from 0 to 2, and each side's symbols are laid
    end to end. A score loses `pull * log(1 + gap**2)` for the gap between two symbols' centres.
    """

    def _scores(self, queries: Tensor, memory: Tensor) -> Tensor:
        scores = super()._scores(queries, memory)
        source_centres = self._centres("source", memory)[:, None]  # [B, 1, S]
        target_centres = self._centres("target", queries)[:, :, None]  # [B, T, 1]
        gap = source_centres - target_centres
        pull = self.forward.weights["pace.pull"].float().exp()
        return scores - pull * torch.log1p(gap * gap)

    def _centres(self, side: str, states: Tensor) -> Tensor:
        """Return the centre [B, T] of each symbol, from its state [T, B, H]."""
        weight = self.forward.weights[f"pace.{side}.weight"].float()
        bias = self.forward.weights[f"pace.{side}.bias"].float()
        half_widths = torch.sigmoid((states * weight).sum(dim=2) + bias)
        return (2 * half_widths.cumsum(dim=0) - half_widths).T


class Additive(NoAttention):
    """Additive attention (Bahdanau et al. 2015), with input feeding and weight normalisation."""

    def decode(self, embedded: Tensor) -> Tensor:
        """Decode in a loop. Each step reads the last one's context, so no fused call can do it."""
        forward = self.forward
        memory = self._memory()
        direction = forward.weights["attention.direction"]
        v = forward.weights["attention.gain"] * direction / direction.norm()
        keys = forward.linear("attention.key", memory) + forward.weights["attention.bias"]
        states = list(self.initial_states)
        context = torch.zeros_like(memory[:1])  # [1, B, H]
        features = []
        for token_embedding in embedded.split(1):
            x = torch.cat([token_embedding, context], dim=2)
            for layer in range(forward.network.layers):
                x, states[layer] = forward.lstm_step(f"decoder.{layer}", x, states[layer])
            scores = torch.tanh(keys + forward.linear("attention.query", x)) @ v  # [S, B]
            context = self._attend(scores.T[:, None], memory)
            features.append(torch.cat([x, context], dim=2))
        return torch.cat(features)


ATTENTIONS = {
    "none": NoAttention,
    "aligned": Aligned,
    "stepping": Stepping,
    "dot": Dot,
    "monotonic": Monotonic,
    "additive": Additive,
}
