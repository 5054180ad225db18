"""Communication among the processes that torchrun starts, on one machine or several."""

import atexit
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor, distributed

from seqling.errors import TrainingError
from seqling.training.group import ProcessGroup

# The longest that one process waits for another, as it reads its data or checks the model.
_TIMEOUT = timedelta(minutes=10)


def join() -> ProcessGroup:
    """Join the other processes, and return their group. They stay together for any later run."""
    if not distributed.is_initialized():
        with _explain_failures():
            backend = "cpu:gloo,cuda:nccl" if _has_nccl() else "gloo"
            distributed.init_process_group(backend, timeout=_TIMEOUT)
        atexit.register(_leave)
    return ProcessGroup(distributed.get_rank(), distributed.get_world_size(), _Collectives())


def _leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


def _has_nccl() -> bool:
    return torch.cuda.is_available() and distributed.is_nccl_available()


@contextmanager
def _explain_failures() -> Iterator[None]:
    """Turn torch's errors in an exchange into ones that tell the user what to do."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise MemoryError from None
    except RuntimeError as error:
        cause = str(error).splitlines()[0][:200]
        raise TrainingError(
            f"Lost contact with the run's other processes ({cause}). "
            "See their messages, then run the same command with --resume. Between machines, set "
            "GLOO_SOCKET_IFNAME to the network interface that joins them, such as eth0."
        ) from None


class _Collectives:
    """The exchanges that a `ProcessGroup` needs, done by torch.distributed."""

    @_explain_failures()
    def all_reduce_max(self, values: Sequence[float]) -> list[float]:
        """Return each value's maximum over the processes."""
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    @_explain_failures()
    def broadcast_bytes(self, content: bytes) -> bytes:
        """Return the first process's `content`.

        torch's own way to send an object is pickle, which would run whatever arrived.
        """
        size = torch.tensor(len(content))
        distributed.broadcast(size, src=0)
        shared = bytearray(content) if distributed.get_rank() == 0 else bytearray(int(size))
        distributed.broadcast(torch.frombuffer(shared, dtype=torch.uint8), src=0)
        return bytes(shared)


@_explain_failures()
def sum_over_processes(tensors: list[Tensor]) -> None:
    """Replace each tensor by its sum over the processes, in one exchange."""
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    distributed.all_reduce(flat)
    totals = flat.split([tensor.numel() for tensor in tensors])
    for tensor, total in zip(tensors, totals, strict=True):
        tensor.copy_(total.view_as(tensor))
