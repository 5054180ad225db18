"""Array aliases, the special ids, and the interfaces that search works through."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Bools = NDArray[np.bool_]
Weights = dict[str, Floats]

END = 0  # Ends a sequence, and is the first thing that a decoder reads.
UNKNOWN = 1
RESERVED = 2  # Symbols have the ids from here on.
IGNORED = -100  # Pads targets; the loss leaves it out.


def floats(values: Iterable[float]) -> Floats:
    return np.fromiter(values, dtype=np.float32)


State = TypeVar("State")


class Stepper(Protocol[State]):
    """Neither method changes its arguments or `self`, so threads can share one stepper."""

    def step(self, state: State, tokens: Ids) -> tuple[Floats, State]:
        """Read `tokens` [B]; return the next token's log-probabilities [B, V] and a new state."""

    def select(self, state: State, rows: Ids) -> State:
        """Keep these rows, in this order. A row may appear more than once."""


class Rules(Protocol):
    def apply(self, gains: Floats, owners: Ids, prefixes: Ids) -> None:
        """Lower `gains` [B, V] in place: to -inf to forbid a token, by less to discourage it.

        Row b continues `prefixes[b]`, an answer to input `owners[b]`.
        """
