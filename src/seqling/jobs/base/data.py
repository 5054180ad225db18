"""Defines a job's training data, read and turned into ids, with helpers for preparing it."""

import hashlib
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from seqling.errors import DataError
from seqling.ids import IGNORED, Ids
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.options import FilesT, TextT
from seqling.jobs.base.sizing import Overrides
from seqling.modelfile.contents import Contents, TextSettings, Tokenization
from seqling.modelfile.storage import Arrays
from seqling.options import TrainOptions
from seqling.reading.account import Account
from seqling.reading.inputs import Inputs
from seqling.results import percent
from seqling.text.vocabulary import Sequences, Vocabulary

log = logging.getLogger(__name__)
ItemT = TypeVar("ItemT")
SettingsT = TypeVar("SettingsT", bound=TextSettings)
MIN_EXAMPLES = 10
_VISIBLE_BLANKS = {" ": "␣", "\t": "⇥", "\n": "↵"}


@dataclass(frozen=True)
class DataRequest(Generic[FilesT, TextT]):
    """All that a job needs to prepare its training data."""

    inputs: Inputs
    files: FilesT
    options: TextT
    overrides: Overrides
    base: Contents | None = None  # The --from model.
    resumed: Tokenization | None = None  # The checkpoint's, which the data must then use.

    @property
    def earlier_examples(self) -> int:
        """The number of examples that the --from model has learnt from, or 0."""
        return self.base.record.all_examples if self.base else 0

    def inherited_text(self, text_class: type[SettingsT]) -> SettingsT | None:
        """Return the text settings of the checkpoint or else of the --from model, if any."""
        earlier = self.resumed or self.base
        if earlier is None:
            return None
        assert isinstance(earlier.text, text_class)
        return earlier.text


@dataclass(frozen=True, kw_only=True)
class Data:
    """Training data in which each row of `targets` is one text. Jobs add to it."""

    accounts: list[Account]  # How each training file was read.
    facts: dict[str, str]  # How the data was understood, as lines to show.
    examples: list[str]  # The first few, split into tokens, to show.
    fingerprints: dict[str, str]  # Hashes by which a resumed run knows that nothing has changed.
    text: TextSettings
    target: Vocabulary
    targets: Sequences
    tables: Arrays = field(default_factory=dict)  # Saved in the model file beside the weights.
    earlier_examples: int  # How many the --from model has learnt from, or 0.

    @property
    def source_symbols(self) -> list[str]:
        """The source vocabulary, which is empty for a language model."""
        return []

    @property
    def tokenization(self) -> Tokenization:
        """The text settings and vocabularies that gave the data its ids."""
        return Tokenization(self.text, self.source_symbols, self.target.symbols)

    @property
    def tokens(self) -> int:
        """The number of tokens in one epoch, sources included."""
        return len(self.targets.ids)

    @cached_property
    def target_counts(self) -> Ids:
        """How often each of the network's outputs is a target."""
        return np.bincount(self.targets.ids, minlength=len(self.target))

    @property
    def examples_read(self) -> int:
        """The number of examples in the training files."""
        return sum(account.examples for account in self.accounts)

    @property
    def new_share(self) -> float:
        """These examples, as a share of all that the model will have learnt from."""
        return self.examples_read / (self.examples_read + self.earlier_examples)

    @property
    def rows_skipped(self) -> int:
        """The number of rows in the training files that could not be used."""
        return sum(account.skipped_count for account in self.accounts)

    @property
    def enough_work(self) -> float:
        """The `Budget.work` beyond which a model of this data gets no better."""
        return math.inf

    def max_steps(self, batch_size: int) -> float:
        """Return the step at which a timed run should end even if it has time left."""
        return math.inf

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Yield the batch of each step, from `first_step` on and without end."""
        for rows in bucketed(self.targets.lengths, options.batch_size, options.seed, first_step):
            yield Batch(self.targets.padded(rows, IGNORED))

    def tokens_per_step(self, batch_size: int) -> float:
        """Return the mean number of target tokens in a batch."""
        rows = len(self.targets)
        return min(batch_size, rows) * len(self.targets.ids) / rows


def fingerprint(texts: Iterable[str]) -> str:
    """Return a short hash of these texts and their order."""
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="surrogatepass") + b"\n")
    return digest.hexdigest()[:16]


def choose_dev(distinct: Sequence[ItemT], noun: str, max_size: int) -> set[ItemT]:
    """Return the items to hold out: a tenth of a small set, and a twentieth of a large one.

    They are the same whatever the seed, so that runs can be compared.
    """
    if len(distinct) < MIN_EXAMPLES:
        raise DataError(
            f"Too little data: {len(distinct)} {noun}. Give at least {MIN_EXAMPLES}, "
            "and some hundreds for a useful model."
        )
    size = max(len(distinct) // 20, min(len(distinct) // 10, 100))
    return set(sample(distinct, min(size, max_size)))


def warn_of_overlap(dev: Iterable[str], train: Iterable[str], noun: str) -> None:
    """Log a warning if any dev examples are also training examples."""
    distinct = set(dev)
    if shared := len(distinct.intersection(train)):
        log.warning(
            "The dev set overlaps the training data: %s of its %s %s (%.1f%%) are in both, so dev "
            "figures will look better than they are.",
            f"{shared:,}", f"{len(distinct):,}", noun, percent(shared, len(distinct)),
        )  # fmt: skip


def sample(items: Sequence[ItemT], size: int) -> list[ItemT]:
    """Return at least one of the items, in their order. The sample is the same at every call."""
    chosen = np.random.default_rng(0).permutation(len(items))[: max(size, 1)]
    return [items[index] for index in np.sort(chosen)]


def show_tokens(symbols: Iterable[str], limit: int = 40) -> str:
    """Return the first tokens, each in brackets, with blanks made visible."""
    tokens = [_VISIBLE_BLANKS.get(symbol, symbol.lstrip("\t")) for symbol in symbols]
    shown = " ".join(f"[{token}]" for token in tokens[:limit])
    return f"{shown} …" if len(tokens) > limit else shown
