"""The processes that share one run: one, or as many as torchrun starts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import safetensors.numpy

from seqling.modelfile.storage import Packed


class Link(Protocol):
    def highest(self, values: Sequence[float]) -> list[float]: ...

    def leaders_bytes(self, content: bytes) -> bytes: ...


class _Alone:
    def highest(self, values: Sequence[float]) -> list[float]:
        return list(values)

    def leaders_bytes(self, content: bytes) -> bytes:
        return content


@dataclass(frozen=True)
class ProcessGroup:
    """Every process must call the same methods in the same order."""

    rank: int = 0
    size: int = 1
    link: Link = field(default_factory=_Alone)

    def highest(self, *values: float) -> list[float]:
        """Each value's maximum over the processes."""
        return self.link.highest(values)

    def leaders(self, value: Any) -> Any:
        """The first process's value, which JSON must be able to hold."""
        return json.loads(self.link.leaders_bytes(json.dumps(value).encode()))

    def leaders_arrays(self, packed: Packed | None) -> Packed | None:
        if self.size == 1:  # The copies would be the run's largest use of memory.
            return packed
        header, arrays = packed or (None, {})
        content = safetensors.numpy.save({n: np.ascontiguousarray(a) for n, a in arrays.items()})
        header, content = self.leaders(header), self.link.leaders_bytes(content)
        return header and (header, safetensors.numpy.load(content))
