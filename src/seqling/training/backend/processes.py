"""A run shared among the processes that torchrun starts, on one machine or several."""

import atexit
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor, distributed

from seqling.errors import TrainingError
from seqling.training.group import ProcessGroup

# The longest that one process waits for another, as it reads its data or checks the model.
_PATIENCE = timedelta(minutes=10)


def join() -> ProcessGroup:
    """The processes meet once, and stay together for any later run."""
    if not distributed.is_initialized():
        with _contact():
            backend = "cpu:gloo,cuda:nccl" if _has_nccl() else "gloo"
            distributed.init_process_group(backend, timeout=_PATIENCE)
        atexit.register(_leave)
    return ProcessGroup(distributed.get_rank(), distributed.get_world_size(), _Collectives())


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
            "See their messages, then run the same command with --resume. Between machines, set "
            "GLOO_SOCKET_IFNAME to the network interface that joins them, such as eth0."
        ) from None


class _Collectives:
    @_contact()
    def highest(self, values: Sequence[float]) -> list[float]:
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    @_contact()
    def leaders_bytes(self, content: bytes) -> bytes:
        """torch's own way to send an object is pickle, which would run whatever arrived."""
        size = torch.tensor(len(content))
        distributed.broadcast(size, 0)
        shared = bytearray(int(size) if distributed.get_rank() else content)
        distributed.broadcast(torch.frombuffer(shared, dtype=torch.uint8), 0)
        return bytes(shared)


@_contact()
def add_up(tensors: list[Tensor]) -> None:
    """Replace each tensor by its sum over the processes, in one exchange."""
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    distributed.all_reduce(flat)
    for tensor, total in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
        tensor.copy_(total.view_as(tensor))
