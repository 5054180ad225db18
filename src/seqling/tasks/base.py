"""What the trainer needs to know of a job."""

import hashlib
import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from seqling.errors import DataError
from seqling.modelfile import Contents
from seqling.models.base import Model
from seqling.options import Given, NetworkOptions, TrainOptions
from seqling.reading.account import Account
from seqling.results import percent
from seqling.step import Ids, Weights
from seqling.tasks.batches import Batch
from seqling.tasks.sizing import Effort

log = logging.getLogger(__name__)
Item = TypeVar("Item")
FEWEST_EXAMPLES = 10


@dataclass(frozen=True)
class Inputs:
    data: Any
    dev: Any = None
    targets: Any = None
    dev_targets: Any = None


@dataclass(frozen=True)
class Check:
    loss: float
    error: float | None = None  # A percentage.
    samples: list[str] = field(default_factory=list)
    noise: float = 0.0  # The standard error of `error`.
    network_loss: float | None = None  # Where `loss` has parts that the training loss lacks.

    @property
    def rank(self) -> list[float]:
        return [self.error or 0.0, self.loss]

    def beats(self, rank: list[float]) -> bool:
        """Errors within noise of each other would choose by luck, so then the loss decides."""
        error, loss = self.rank
        return loss <= rank[1] if abs(error - rank[0]) <= self.noise else error < rank[0]


class Task(ABC):
    job: str
    accounts: list[Account]  # Of the training files.
    facts: dict[str, str]  # How the data was understood, as lines to show.
    examples: list[str]  # The first few, split into tokens.
    fingerprints: dict[str, str]
    source_symbols: list[str]
    target_symbols: list[str]
    target_counts: Ids  # How often training has each id as a target.
    tokens: int  # In one epoch, both sides.
    reported: list[Any]  # The dev examples that `report` covers.
    # The time that `finish` and `report` take, in calls to `check`. Set by `size_checks`.
    closing_cost: float

    def counts(self) -> dict[str, int]:
        return {
            "examples": sum(account.examples for account in self.accounts),
            "skipped": sum(account.skipped_count for account in self.accounts),
        }

    def default_seconds(self) -> int:
        """More data earns more time, but less than in proportion."""
        wanted = 0.04 * self.tokens**0.62
        return min((20, 30, 60, 120, 180, 300, 600, 1200), key=lambda s: abs(math.log(s / wanted)))

    @abstractmethod
    def choose(self, effort: Effort, given: Given) -> dict[str, Any]:
        """Return network and training options that suit the data and go with those `given`."""

    @abstractmethod
    def size_checks(self, check_work: float, report_work: float) -> None:
        """Take as much of the dev set as runs with this much work can afford."""

    @abstractmethod
    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]: ...

    @abstractmethod
    def tokens_a_step(self, options: TrainOptions) -> float:
        """The mean number of targets in a batch."""

    @abstractmethod
    def model(self, network: NetworkOptions, members: list[Weights]) -> Model: ...

    @abstractmethod
    def check(self, model: Any) -> Check: ...

    def finish(self, model: Any) -> Contents:
        """Add whatever is fitted once the network is trained."""
        return model.contents

    @abstractmethod
    def report(self, model: Any) -> dict[str, Any]:
        """Evaluate the finished model on the dev set."""

    @abstractmethod
    def runtime_log_prob(self, model: Any, batch: Batch) -> float:
        """Score a batch from a zero state with the shipped runtime, to compare with torch."""


def fingerprint(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="surrogatepass") + b"\n")
    return digest.hexdigest()[:16]


def held_out(distinct: Sequence[Item], noun: str, most: int) -> set[Item]:
    """Choose the dev set. It is the same whatever the seed, so that runs can be compared."""
    if len(distinct) < FEWEST_EXAMPLES:
        raise DataError(
            f"Too little data: {len(distinct)} {noun}. Give at least {FEWEST_EXAMPLES}, "
            "and some hundreds for a useful model."
        )
    size = min(most, max(len(distinct) // 20, min(len(distinct) // 10, 100)))
    return set(sample(distinct, size))


def warn_of_overlap(dev: Iterable[str], train: Iterable[str], noun: str) -> None:
    distinct = set(dev)
    if shared := len(distinct.intersection(train)):
        log.warning(
            "The dev set overlaps the training data: %s of its %s %s (%.1f%%) are in both, so dev "
            "figures will look better than they are.",
            *(f"{shared:,}", f"{len(distinct):,}", noun, percent(shared, len(distinct))),
        )


def sample(items: Sequence[Item], size: int) -> list[Item]:
    chosen = np.random.default_rng(0).permutation(len(items))[: max(size, 1)]
    return [items[index] for index in np.sort(chosen)]


def shown(symbols: Iterable[str], most: int = 40) -> str:
    """Show tokens one by one, with blanks made visible."""
    visible = {" ": "␣", "\t": "⇥", "\n": "↵"}
    tokens = [visible.get(symbol, symbol.lstrip("\t")) for symbol in symbols]
    return " ".join(f"[{token}]" for token in tokens[:most]) + " …" * (len(tokens) > most)
