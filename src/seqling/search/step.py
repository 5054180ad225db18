"""The interfaces that search works through."""

from typing import Protocol, TypeVar

from seqling.ids import Floats, Ids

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
