"""Lets the processes of one run agree. There is one, or as many as torchrun starts.

The leader is the process of rank 0.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import safetensors.numpy

from seqling.modelfile.storage import Packed


class Collectives(Protocol):
    """The two exchanges that a group is built on: an all-reduce and a broadcast."""

    def all_reduce_max(self, values: Sequence[float]) -> list[float]:
        """Return each value's maximum over the processes."""

    def broadcast_bytes(self, content: bytes) -> bytes:
        """Return the leader's `content`."""


class _SingleProcess:
    """The exchanges of a process that has only itself to agree with."""

    def all_reduce_max(self, values: Sequence[float]) -> list[float]:
        return list(values)

    def broadcast_bytes(self, content: bytes) -> bytes:
        return content


@dataclass(frozen=True)
class ProcessGroup:
    """The processes of a run. All of them must call the same methods in the same order."""

    rank: int = 0
    size: int = 1
    collectives: Collectives = field(default_factory=_SingleProcess)

    def all_reduce_max(self, *values: float) -> list[float]:
        """Return each value's maximum over the processes."""
        return self.collectives.all_reduce_max(values)

    def broadcast(self, value: Any) -> Any:
        """Return the leader's `value`, which JSON must be able to hold."""
        return json.loads(self.collectives.broadcast_bytes(json.dumps(value).encode()))

    def broadcast_arrays(self, packed: Packed | None) -> Packed | None:
        """Return the leader's header and arrays, or None if the leader has none."""
        if self.size == 1:  # The copies would be the run's largest use of memory.
            return packed
        header, arrays = packed or (None, {})
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        content = safetensors.numpy.save(contiguous)
        header = self.broadcast(header)
        content = self.collectives.broadcast_bytes(content)
        if header is None:
            return None
        return header, safetensors.numpy.load(content)
