"""One network's weights and optimiser state, and the updates of Adam, AdamW, RMSprop and Muon.

The updates call torch's kernels directly. torch.optim would import the whole compiler, which
takes longer than a tenth of a short run; the tests hold each update to its torch.optim twin.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from seqling.ids import Weights
from seqling.options import TrainOptions
from seqling.training.backend.device import matmul_transposed
from seqling.training.backend.networks import Tensors

# Muon updates only the LSTMs' matrices, and leaves the other weights to AdamW.
_BETAS = {"adam": (0.9, 0.999), "adamw": (0.9, 0.98), "muon": (0.9, 0.98)}
_EPSILON = 1e-8
_RMSPROP_DECAY = 0.9

_MUON_MOMENTUM = 0.95
_MUON_RELATIVE_COST = 20  # Of updating one number, where AdamW's cost is 1.
_ADAMW_UPDATE_RMS = 0.2
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315  # Muon's usual quintic.
# The momentum changes slowly, so after the first updates the matrix that whitens it serves several.
_WHITENER_WARMUP = 8
_WHITENER_LIFE = 4
_LARGEST_RMS_SINGULAR_VALUE = 1.1


class Learner:
    """One network's weights, gradient and moments, each kept by weight name.

    `master` holds the fp32 weights that the optimiser updates, and `working` their copies in the
    type that the forward pass computes in. Methods that take `names` touch only those weights, so
    threads can share one update.
    """

    def __init__(self, weights: Weights, options: TrainOptions, template: Tensor) -> None:
        self._options = options
        self._template = template
        self.master = {
            name: torch.tensor(array, device=template.device) for name, array in weights.items()
        }
        self.working: Tensors = {}
        for name, weight in self.master.items():
            # Summed in bf16, the many gradients of a common token would lose their small parts.
            converted = weight if name.endswith("embedding") else weight.to(template)
            self.working[name] = converted.detach().requires_grad_()
        self.gradient = _zeros_like(self.master)
        self.first_moment = _zeros_like(self.master)
        self.second_moment = _zeros_like(self.master)

    def state(self) -> dict[str, Tensors]:
        """Return the parts that a checkpoint keeps, without copying them."""
        return {
            "weights": self.master,
            "first_moment": self.first_moment,
            "second_moment": self.second_moment,
        }

    def weights(self) -> Weights:
        """Return a copy of the master weights."""
        return as_arrays(self.master)

    @torch.no_grad()
    def restore(self, state: dict[str, Weights]) -> None:
        """Load these parts of `state()`, and zero the others."""
        for part, tensors in self.state().items():
            for name, tensor in tensors.items():
                if part in state:
                    tensor.copy_(torch.from_numpy(state[part][name]))
                else:
                    tensor.zero_()
        self.refresh_working_copies(list(self.master))

    def partition(self, count: int) -> list[list[str]]:
        """Split the weights' names into at most `count` groups, about equally slow to update."""
        costs = {
            name: weight.numel() * (_MUON_RELATIVE_COST if self._uses_muon(name) else 1)
            for name, weight in self.master.items()
        }
        groups: list[list[str]] = [[] for _ in range(count)]
        for name in sorted(costs, key=lambda name: -costs[name]):
            cheapest = min(groups, key=lambda group: sum(costs[member] for member in group))
            cheapest.append(name)
        return [group for group in groups if group]

    def sum_gradients(self, names: list[str], shards: Sequence[Tensors]) -> float:
        """Set `gradient` to the sum of the shards' gradients, and return its squared norm."""
        for name in names:
            total = self.gradient[name]
            terms = [shard[name] for shard in shards]
            if terms and not terms[0].is_sparse:
                total.copy_(terms.pop(0))
            else:  # There is no shard if the batch had fewer rows than there are processes.
                total.zero_()
            for term in terms:
                total += term
        return self.squared_norm(names)

    def squared_norm(self, names: list[str]) -> float:
        """Return the squared norm of these weights' gradients."""
        norms = torch._foreach_norm([self.gradient[name] for name in names])
        return sum(norm * norm for norm in torch.stack(norms).tolist())

    @torch.no_grad()
    def update(self, names: list[str], norm: float, rate: float, update_number: int) -> None:
        """Clip the gradient by its whole `norm`, and update these weights. Updates count from 1."""
        options = self._options
        if options.clip and norm > options.clip:
            torch._foreach_mul_([self.gradient[name] for name in names], options.clip / norm)
        for name in filter(self._uses_muon, names):
            self._muon(name, rate, update_number)
        others = [name for name in names if not self._uses_muon(name)]
        if options.optimizer == "rmsprop":
            self._rmsprop(others, rate)
        elif others:
            self._adam(others, rate, update_number)
        self.refresh_working_copies(names)

    @torch.no_grad()
    def refresh_working_copies(self, names: list[str]) -> None:
        """Copy these master weights to `working`. Those in fp32 share their memory already."""
        stale = [name for name in names if self.working[name].dtype != torch.float32]
        if stale:
            torch._foreach_copy_(
                [self.working[name] for name in stale], [self.master[name] for name in stale]
            )

    def _uses_muon(self, name: str) -> bool:
        return self._options.optimizer == "muon" and name.endswith((".input", ".hidden"))

    def _adam(self, names: list[str], rate: float, update_number: int) -> None:
        options = self._options
        beta1, beta2 = _BETAS[options.optimizer]
        torch._fused_adamw_(
            [self.master[name] for name in names],
            [self.gradient[name] for name in names],
            [self.first_moment[name] for name in names],
            [self.second_moment[name] for name in names],
            [],  # Only AMSGrad keeps the largest second moments.
            [torch.tensor(float(update_number), device=self._template.device)] * len(names),
            lr=rate,
            beta1=beta1,
            beta2=beta2,
            eps=_EPSILON,
            weight_decay=0.0 if options.optimizer == "adam" else options.weight_decay,
            amsgrad=False,
            maximize=False,
        )

    def _rmsprop(self, names: list[str], rate: float) -> None:
        for name in names:
            gradient = self.gradient[name]
            mean_square = self.second_moment[name]
            mean_square.mul_(_RMSPROP_DECAY).addcmul_(gradient, gradient, value=1 - _RMSPROP_DECAY)
            self.master[name].addcdiv_(gradient, mean_square.sqrt().add_(_EPSILON), value=-rate)

    def _muon(self, name: str, rate: float, update_number: int) -> None:
        """Update one matrix by Muon (Jordan et al. 2024): along its orthogonalised momentum."""
        weight = self.master[name]
        gradient = self.gradient[name]
        momentum = self.first_moment[name].lerp_(gradient, 1 - _MUON_MOMENTUM)
        direction = gradient.lerp_(momentum, _MUON_MOMENTUM)  # Nesterov's momentum.
        direction.div_(direction.norm().clamp(min=1e-7))
        if weight.shape[0] < weight.shape[1]:
            direction = self._orthogonalise(name, direction.T, update_number).T
        else:
            direction = self._orthogonalise(name, direction, update_number)
        # This scale gives the step the size of AdamW's, so that one rate serves both.
        step_size = _ADAMW_UPDATE_RMS * math.sqrt(max(weight.shape)) * rate
        weight.mul_(1 - rate * self._options.weight_decay).sub_(direction, alpha=step_size)

    def _orthogonalise(self, name: str, tall: Tensor, update_number: int) -> Tensor:
        """Push all singular values towards 1, for a matrix with no more columns than rows."""
        columns = tall.shape[1]
        # Muon has no second moment, so that tensor keeps the whitener, in a checkpoint too.
        whitener = self.second_moment[name].view(-1)[: columns * columns].view(columns, columns)
        is_due = update_number <= _WHITENER_WARMUP or update_number % _WHITENER_LIFE == 0
        if is_due or whitener[0, 0] == 0:  # Going back to earlier weights zeroes it.
            whitener.copy_(_newton_schulz_whitener(matmul_transposed(tall.T, tall.T)))
        dtype = self._template.dtype
        whitened = (tall.to(dtype) @ whitener.to(dtype)).float()
        # An old whitener overshoots in a direction that has grown since.
        largest_norm = _LARGEST_RMS_SINGULAR_VALUE * math.sqrt(columns)
        whitened *= (largest_norm / whitened.norm()).clamp(max=1)
        return whitened


def _newton_schulz_whitener(gram: Tensor) -> Tensor:
    """Return Q such that X Q is the result of the Newton-Schulz iteration on X, given G = X'X.

    Each step multiplies X by a + b G + c G^2. These matrices are all symmetric, so the
    transposition in `matmul_transposed` changes nothing.
    """
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    whitener = None
    for steps_left in reversed(range(_NEWTON_SCHULZ_STEPS)):
        factor = matmul_transposed(gram, gram).mul_(c).add_(gram, alpha=b)
        factor.diagonal().add_(a)
        whitener = factor if whitener is None else matmul_transposed(whitener, factor)
        if steps_left:
            gram = matmul_transposed(matmul_transposed(factor, gram), factor)
    assert whitener is not None
    return whitener


def _zeros_like(tensors: Tensors) -> Tensors:
    return {name: torch.zeros_like(tensor) for name, tensor in tensors.items()}


def as_arrays(tensors: Tensors) -> Weights:
    """Return a NumPy copy of each tensor."""
    # numpy() shares the tensor's memory: without the copy, later steps would overwrite it.
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
