"""The one way to torch, which takes seconds to load. Bad input is refused before that."""

from importlib.util import find_spec
from typing import Any

from seqling.errors import SeqlingError


class LazyBackend:
    def __getattr__(self, name: str) -> Any:
        from seqling.training import backend

        return getattr(backend, name)


def require_torch() -> None:
    if find_spec("torch") is None:
        raise SeqlingError(
            "Training needs PyTorch, which seqling-runtime leaves out. Run `pip uninstall "
            "seqling-runtime`, then install seqling itself: in a clone, `pip install .`"
        )
