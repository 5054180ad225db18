"""Imports torch only when it is first used. That takes seconds, so bad input is refused before."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from seqling.errors import SeqlingError

__all__ = ["backend", "require_torch"]


class _LazyBackend:
    def __getattr__(self, name: str) -> Any:
        from seqling.training import backend

        return getattr(backend, name)


if TYPE_CHECKING:
    from seqling.training import backend
else:
    backend = _LazyBackend()


def require_torch() -> None:
    """Say how to install torch, if it is missing."""
    if find_spec("torch") is None:
        raise SeqlingError(
            "Training needs PyTorch, which seqling-runtime leaves out. Run `pip uninstall "
            "seqling-runtime`, then install seqling itself: in a clone, `pip install .`"
        )
