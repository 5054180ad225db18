"""The processes that share one run. This is the group of one; processes.py has the other kind."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from seqling.storage import Packed


class Group:
    """Every process must call the same methods in the same order."""

    rank, size = 0, 1

    def highest(self, *values: float) -> list[float]:
        """Each value's maximum over the processes."""
        return list(values)

    def total(self, tensor: Tensor) -> Tensor:
        return tensor

    def leaders(self, value: Any) -> Any:
        """The first process's value, which JSON must be able to hold."""
        return value

    def leaders_arrays(self, packed: Packed | None) -> Packed | None:
        return packed

    def gradient_adder(
        self, weights: list[Tensor], gradients: list[Tensor]
    ) -> Callable[[float], float] | None:
        """A function that sums `gradients` in place, and its loss, over all processes."""
        return None
