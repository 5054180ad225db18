"""A job's data, read, split and turned into ids, and the helpers that prepare it."""

import hashlib
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from seqling.errors import DataError
from seqling.ids import IGNORED, Ids
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.job import Settings
from seqling.modelfile.contents import TextSettings
from seqling.modelfile.storage import Arrays
from seqling.reading.account import Account
from seqling.results import percent
from seqling.text.vocabulary import Sequences, Vocabulary

log = logging.getLogger(__name__)
Item = TypeVar("Item")
FEWEST_EXAMPLES = 10


@dataclass(frozen=True, kw_only=True)
class Data:
    """Each row of `targets` is one text to learn. A job with other batches overrides these."""

    accounts: list[Account]  # Of the training files.
    facts: dict[str, str]  # How the data was understood, as lines to show.
    examples: list[str]  # The first few, split into tokens.
    fingerprints: dict[str, str]
    text: TextSettings
    target: Vocabulary
    targets: Sequences
    tables: Arrays = field(default_factory=dict)

    @property
    def source_symbols(self) -> list[str]:
        return []

    @property
    def tokens(self) -> int:
        """In one epoch, both sides."""
        return len(self.targets.ids)

    @cached_property
    def target_counts(self) -> Ids:
        return np.bincount(self.targets.ids, minlength=len(self.target))

    @property
    def examples_read(self) -> int:
        return sum(account.examples for account in self.accounts)

    @property
    def rows_skipped(self) -> int:
        return sum(account.skipped_count for account in self.accounts)

    @property
    def enough_work(self) -> float:
        """In `Effort`'s unit: past this, a model is no better."""
        return math.inf

    def most_steps(self, batch_size: int) -> float:
        """Where a run ends that has time left."""
        return math.inf

    def batches(self, settings: Settings[Any], first_step: int) -> Iterator[Batch]:
        run = settings.run
        for rows in bucketed(self.targets.lengths, run.batch_size, run.seed, first_step):
            yield Batch(self.targets.padded(rows, IGNORED))

    def tokens_a_step(self, settings: Settings[Any]) -> float:
        """The mean number of targets in a batch."""
        rows = self.targets
        return min(settings.run.batch_size, len(rows)) * len(rows.ids) / len(rows)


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
