"""A run shared among the processes that torchrun starts, on one machine or several."""

import atexit
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from seqling.errors import TrainingError
from seqling.storage import Packed
from seqling.training.group import Group

# The longest that one process waits for another, as it reads its data or checks the model.
_PATIENCE = timedelta(minutes=10)


def joined() -> Group:
    """The processes meet once, and stay together for any later run."""
    if not distributed.is_initialized():
        with _contact():
            backend = "cpu:gloo,cuda:nccl" if _has_nccl() else "gloo"
            distributed.init_process_group(backend, timeout=_PATIENCE)
        atexit.register(_leave)
    return Processes()


def _leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


def _has_nccl() -> bool:
    return torch.cuda.is_available() and distributed.is_nccl_available()


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise MemoryError from None
    except RuntimeError as error:
        raise TrainingError(
            f"Lost contact with the run's other processes ({str(error).splitlines()[0]:.200}). "
            "See their messages, then run the same command with --resume."
        ) from None


class _Handed(torch.autograd.Function):
    """Passes gradients that the threads have already computed to autograd, where DDP sees them."""

    @staticmethod
    def forward(context: Any, gradients: list[Tensor], *weights: Tensor) -> Tensor:
        context.gradients = gradients
        return weights[0].new_zeros(())

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(gradient * slopes[0] for gradient in context.gradients)


class _Weights(nn.Module):
    def __init__(self, weights: list[Tensor], gradients: list[Tensor]) -> None:
        super().__init__()
        self.weights, self.gradients = nn.ParameterList(weights), gradients

    def forward(self, scale: float) -> Tensor:
        return scale * _Handed.apply(self.gradients, *self.weights)


class Processes(Group):
    def __init__(self) -> None:
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()

    @_contact()
    def highest(self, *values: float) -> list[float]:
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    @_contact()
    def total(self, tensor: Tensor) -> Tensor:
        distributed.all_reduce(tensor)
        return tensor

    def leaders(self, value: Any) -> Any:
        return json.loads(self._leaders_bytes(json.dumps(value).encode()))

    def leaders_arrays(self, packed: Packed | None) -> Packed | None:
        header, arrays = packed or (None, {})
        content = safetensors.numpy.save({n: np.ascontiguousarray(a) for n, a in arrays.items()})
        header, content = self.leaders(header), self._leaders_bytes(content)
        return header and (header, safetensors.numpy.load(content))

    @_contact()
    def _leaders_bytes(self, content: bytes) -> bytes:
        """torch's own way to send an object is pickle, which would run whatever arrived."""
        size = torch.tensor(len(content))
        distributed.broadcast(size, 0)
        shared = bytearray(int(size) if self.rank else content)
        distributed.broadcast(torch.frombuffer(shared, dtype=torch.uint8), 0)
        return bytes(shared)

    @_contact()
    def gradient_adder(
        self, weights: list[Tensor], gradients: list[Tensor]
    ) -> Callable[[float], float]:
        module = _Weights(weights, gradients)
        replicas = DistributedDataParallel(module, gradient_as_bucket_view=True)

        @_contact()
        def add_up(loss: float) -> float:
            replicas.zero_grad()
            # DDP takes a mean, but each process's part is already scaled for the whole batch.
            replicas(self.size).backward()
            torch._foreach_copy_(gradients, [weight.grad for weight in module.weights])
            return float(self.total(torch.tensor(loss, dtype=torch.float64)))

        return add_up
