"""One network's weights and optimiser state, and the update that moves them.

The updates call torch's kernels directly. torch.optim would import the whole compiler, which
takes longer than a tenth of a short run; the tests hold each update to its torch.optim twin.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from seqling.ids import Weights
from seqling.options import TrainOptions
from seqling.training.backend.device import product
from seqling.training.backend.networks import Tensors

_BETAS = {"adam": (0.9, 0.999), "adamw": (0.9, 0.98), "muon": (0.9, 0.98)}
_EPSILON = 1e-8
_RMSPROP_DECAY = 0.9
_MUON_MOMENTUM = 0.95
# The momentum changes slowly, so the matrix that whitens it serves several updates.
_FRESH_UPDATES, _WHITENER_LIFE = 8, 4
_MOST_SINGULAR_VALUE = 1.1


class Learner:
    def __init__(self, weights: Weights, options: TrainOptions, like: Tensor) -> None:
        self._options, self._like = options, like
        self.master = {n: torch.tensor(w, device=like.device) for n, w in weights.items()}
        # Summed in bf16, the many gradients of a common token would lose their small parts.
        self.live = {
            name: (weight if name.endswith("embedding") else weight.to(like))
            .detach()
            .requires_grad_()
            for name, weight in self.master.items()
        }
        self.gradient, self.first, self.second = (
            {name: torch.zeros_like(weight) for name, weight in self.master.items()}
            for _ in range(3)
        )

    def state(self) -> dict[str, Tensors]:
        return {"weights": self.master, "first_moment": self.first, "second_moment": self.second}

    def weights(self) -> Weights:
        return as_arrays(self.master)

    @torch.no_grad()
    def restore(self, state: dict[str, Weights]) -> None:
        """Load these parts of `state()`, and zero the others."""
        for part, tensors in self.state().items():
            for name, tensor in tensors.items():
                tensor.copy_(
                    torch.from_numpy(state[part][name])
                ) if part in state else tensor.zero_()
        self.refresh(list(self.master))

    def parts(self, count: int) -> list[list[str]]:
        """Share the weights out, so that each of `count` threads has about as much to update."""
        parts: list[list[str]] = [[] for _ in range(count)]
        cost = {n: w.numel() * (20 if self._uses_muon(n) else 1) for n, w in self.master.items()}
        for name in sorted(cost, key=lambda name: -cost[name]):
            min(parts, key=lambda part: sum(map(cost.__getitem__, part))).append(name)
        return [part for part in parts if part]

    def gather(self, names: list[str], shards: Sequence[Tensors]) -> float:
        """Add up the shards' gradients for these weights, and return the sum's squared norm."""
        for name in names:
            total, parts = self.gradient[name], [shard[name] for shard in shards]
            if parts and not parts[0].is_sparse:
                total.copy_(parts.pop(0))
            else:  # There is no shard if the batch had fewer rows than there are processes.
                total.zero_()
            for part in parts:
                total += part
        return self.squared_norm(names)

    def squared_norm(self, names: list[str]) -> float:
        norms = torch._foreach_norm([self.gradient[name] for name in names])
        return sum(norm * norm for norm in torch.stack(norms).tolist())

    @torch.no_grad()
    def update(self, names: list[str], norm: float, rate: float, count: int) -> None:
        """Take update number `count`, from 1. `norm` is that of the whole gradient."""
        options = self._options
        if options.clip and norm > options.clip:
            torch._foreach_mul_([self.gradient[name] for name in names], options.clip / norm)
        for name in filter(self._uses_muon, names):
            self._muon(name, rate, count)
        rest = [name for name in names if not self._uses_muon(name)]
        if options.optimizer == "rmsprop":
            self._rmsprop(rest, rate)
        elif rest:
            self._adam(rest, rate, count)
        self.refresh(names)

    @torch.no_grad()
    def refresh(self, names: list[str]) -> None:
        if stale := [name for name in names if self.live[name].dtype != torch.float32]:
            torch._foreach_copy_([self.live[n] for n in stale], [self.master[n] for n in stale])

    def _uses_muon(self, name: str) -> bool:
        return self._options.optimizer == "muon" and name.endswith((".input", ".hidden"))

    def _adam(self, names: list[str], rate: float, count: int) -> None:
        options = self._options
        beta1, beta2 = _BETAS[options.optimizer]
        weights, gradients, first, second = (
            [tensors[name] for name in names]
            for tensors in (self.master, self.gradient, self.first, self.second)
        )
        counts = [torch.tensor(float(count), device=self._like.device)] * len(names)
        torch._fused_adamw_(
            *(weights, gradients, first, second, [], counts),
            lr=rate, beta1=beta1, beta2=beta2, eps=_EPSILON, amsgrad=False, maximize=False,
            weight_decay=0.0 if options.optimizer == "adam" else options.weight_decay,
        )  # fmt: skip

    def _rmsprop(self, names: list[str], rate: float) -> None:
        for name in names:
            gradient, second = self.gradient[name], self.second[name]
            second.mul_(_RMSPROP_DECAY).addcmul_(gradient, gradient, value=1 - _RMSPROP_DECAY)
            self.master[name].addcdiv_(gradient, second.sqrt().add_(_EPSILON), value=-rate)

    def _muon(self, name: str, rate: float, count: int) -> None:
        """Step along the momentum with its singular values all pushed towards 1."""
        weight, gradient = self.master[name], self.gradient[name]
        momentum = self.first[name].lerp_(gradient, 1 - _MUON_MOMENTUM)
        x = gradient.lerp_(momentum, _MUON_MOMENTUM)
        x = x.div_(x.norm().clamp(min=1e-7))
        is_wide, side = x.shape[0] < x.shape[1], min(x.shape)
        x = x.T if is_wide else x
        # Muon has no second moment, so that tensor keeps the whitener, in a checkpoint too.
        whitener = self.second[name].view(-1)[: side * side].view(side, side)
        if count <= _FRESH_UPDATES or count % _WHITENER_LIFE == 0 or not whitener[0, 0]:
            whitener.copy_(_whitener(product(x.T, x.T)))
        x = (x.to(self._like.dtype) @ whitener.to(self._like.dtype)).float()
        # An old whitener overshoots in a direction that has grown since.
        x *= (_MOST_SINGULAR_VALUE * math.sqrt(side) / x.norm()).clamp(max=1)
        # This scale gives the step the size of AdamW's, so that one rate serves both.
        step = 0.2 * math.sqrt(max(weight.shape)) * rate
        weight.mul_(1 - rate * self._options.weight_decay).sub_(x.T if is_wide else x, alpha=step)


def _whitener(gram: Tensor) -> Tensor:
    """Q such that X Q is five Newton-Schulz steps from X, given X'X. Its factors are symmetric."""
    whitener = None
    for remaining in reversed(range(5)):
        step = product(gram, gram).mul_(2.0315).sub_(gram, alpha=4.775)  # The usual quintic.
        step.diagonal().add_(3.4445)
        whitener = step if whitener is None else product(whitener, step)
        gram = product(product(step, gram), step) if remaining else gram
    assert whitener is not None
    return whitener


def as_arrays(tensors: Tensors) -> Weights:
    # numpy() shares the tensor's memory: without the copy, later steps would overwrite it.
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
