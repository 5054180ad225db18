"""Turns pairs into a training and dev split, vocabularies and batches."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from seqling.errors import DataError
from seqling.ids import IGNORED, Doubles
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.data import (
    Data,
    DataRequest,
    choose_dev,
    fingerprint,
    sample,
    show_tokens,
    warn_of_overlap,
)
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.options import TableOptions, TextOptions, TrainOptions
from seqling.reading.columns import UNTRAINED, TrainedColumns, requested_columns
from seqling.reading.pairs import Pair, PairCorpus
from seqling.text import subwords
from seqling.text.vocabulary import Sequences, Tally, Vocabulary, commonest

MAX_DEV_SOURCES = 1000
# Pairs of exactly one length are so alike that a batch of them teaches less.
_LENGTH_JITTER = 3


@dataclass(frozen=True)
class Split:
    """A corpus, divided into training pairs and dev pairs."""

    corpus: PairCorpus
    train: list[Pair]
    dev: list[Pair]
    dev_origin: str  # Where the dev pairs came from, to show.
    chosen_columns: list[str]
    weights: list[float]  # One for each training pair, or none at all.
    adds_symbols: bool = True  # Whether new symbols join the vocabulary of the --from model.

    def holding_out(self, dev_sources: Container[str]) -> Self:
        """Return a split of the same corpus whose dev pairs are those with these sources."""
        pairs = self.corpus.pairs
        weighted = zip(pairs, self.corpus.weights, strict=False)
        return replace(
            self,
            train=[pair for pair in pairs if pair[0] not in dev_sources],
            dev=[pair for pair in pairs if pair[0] in dev_sources],
            dev_origin="held out by source",
            weights=[weight for (source, _), weight in weighted if source not in dev_sources],
        )


@dataclass(frozen=True, kw_only=True)
class Seq2SeqData(Data):
    """Training data in which each row of `sources` has its target in `targets`."""

    text: Seq2SeqText
    source: Vocabulary
    sources: Sequences
    shares_embedding: bool
    dev: list[Pair]
    weights: Doubles | None  # How often each row appears in an epoch, relative to the others.

    @property
    def source_symbols(self) -> list[str]:
        """The source vocabulary."""
        return self.source.symbols

    @property
    def tokens(self) -> int:
        """The number of source and target tokens in one epoch."""
        return len(self.sources.ids) + len(self.targets.ids)

    @property
    def max_epochs(self) -> float:
        """The number of times that a timed run may read the rows."""
        return math.inf

    def max_steps(self, batch_size: int) -> float:
        """Return the step at which a timed run has read the rows `max_epochs` times."""
        return self.max_epochs * max(len(self.targets) / batch_size, 1)

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Yield batches of pairs of similar length."""
        lengths = self.sources.lengths + self.targets.lengths
        for rows in bucketed(
            lengths, options.batch_size, options.seed, first_step, self.weights, _LENGTH_JITTER
        ):
            yield Batch(self.targets.padded(rows, IGNORED), self.sources.padded(rows))

    def dev_sample(self, tokens: float) -> list[Pair]:
        """Return about this many tokens of the dev set, keeping a source's targets together."""
        sources = list(dict.fromkeys(source for source, _ in self.dev))
        tokens_per_row = self.tokens / len(self.sources)
        # A token costs more to answer in a long row, and with a large vocabulary.
        token_cost = max(tokens_per_row / 200, len(self.target) / 10_000, 1)
        chosen = set(sample(sources, max(3, int(tokens / tokens_per_row / token_cost))))
        return [pair for pair in self.dev if pair[0] in chosen]


DataT = TypeVar("DataT", bound=Seq2SeqData)


def read_split(
    text_class: type[Seq2SeqText], request: DataRequest[TableOptions, Any], holds_out: bool = True
) -> Split:
    """Read the training pairs, and read the dev pairs or hold some out.

    If `holds_out` is false, no pairs are held out, and a corpus of any size is accepted.
    """
    inputs, files, base = request.inputs, request.files, request.base
    trained = base.text_as(text_class).trained_columns if base else UNTRAINED
    corpus = text_class.read(inputs, files, trained)
    column_names = _column_names(corpus, files, trained)
    sources = dict.fromkeys(source for source, _ in corpus.pairs)
    dev_sources: set[str] = set()
    if holds_out:  # Also with --dev, because this refuses a corpus that is too small.
        dev_sources = choose_dev(list(sources), "distinct sources", MAX_DEV_SOURCES)
    if inputs.dev is None:
        return Split(corpus, [], [], "", column_names, []).holding_out(dev_sources)
    dev_columns = TrainedColumns(corpus.columns, tuple(column_names) or corpus.names)
    dev = text_class.read(inputs.dev, replace(files, weight_column=None), dev_columns).pairs
    warn_of_overlap((source for source, _ in dev), sources, "sources")
    return Split(corpus, corpus.pairs, dev, "given", column_names, corpus.weights)


def _column_names(corpus: PairCorpus, files: TableOptions, trained: TrainedColumns) -> list[str]:
    """Return the names by which the model will find its columns in later files, if it needs any."""
    names = requested_columns(files) or [name for name in trained.names if not name.isdecimal()]
    if corpus.has_mixed_orders and not names:
        names = list(corpus.names)
    if len(names) == len(corpus.columns):
        return names
    if files.weight_column:  # Later files may have the weights too, which must then be ignored.
        return [str(column + 1) for column in corpus.columns]
    return []


def check_columns(text: Seq2SeqText, corpus: PairCorpus) -> None:
    """Refuse a corpus that has more or fewer source columns than the model."""
    if len(text.source_units) != len(corpus.columns) - 1:
        raise DataError(
            f"The model takes {len(text.source_units)} source columns, but the data has "
            f"{len(corpus.columns) - 1}. Choose them with --source-column."
        )


def encode_split(
    data_class: type[DataT],
    split: Split,
    text: Seq2SeqText,
    request: DataRequest[TableOptions, TextOptions],
    default_min_count: Callable[[Tally], int],
    shares_embedding: bool,
    extra_target_symbols: Sequence[str] = (),
) -> DataT:
    """Build the vocabularies, and turn the training pairs into ids.

    `default_min_count`, which is given the targets' counts, and `shares_embedding` apply unless
    the user has set those options.
    """
    corpus, train = split.corpus, split.train
    text = replace(text, columns=list(corpus.columns), chosen_columns=split.chosen_columns)
    check_columns(text, corpus)
    sources = Tally(text.split_source(source) for source, _ in train)
    targets = Tally(text.split_target(target) for _, target in train)
    if request.overrides.shared_embedding is not None:
        shares_embedding = request.overrides.shared_embedding

    if request.resumed:
        source_symbols = request.resumed.source_symbols
        target_symbols = request.resumed.target_symbols
    else:
        source_symbols = [*request.base.source_symbols] if request.base else []
        target_symbols = [*request.base.target_symbols] if request.base else []
        if split.adds_symbols:
            min_count = request.options.min_count or default_min_count(targets)
            target_symbols += commonest(targets.counts, min_count)
            source_symbols += commonest(sources.counts, min_count)
        target_symbols += extra_target_symbols
        # New text can split into subwords that no training text did, so all of them are added.
        if "subwords" in text.source_units:
            source_symbols += subwords.pieces(text.subwords)
        if text.target_unit == "subwords":
            target_symbols += subwords.pieces(text.subwords)
        if shares_embedding:
            source_symbols = target_symbols + source_symbols
    source, target = Vocabulary(source_symbols), Vocabulary(target_symbols)

    return data_class(
        accounts=corpus.accounts,
        facts={
            "split": f"{len(train):,} pairs to train on, {len(split.dev):,} for dev "
            f"({split.dev_origin})",
            "tokens": f"source {' + '.join(text.source_units)} ({len(source.symbols):,} kinds), "
            f"target {text.target_unit} ({len(target.symbols):,} kinds)",
        },
        examples=[
            f"{show_tokens(text.split_source(source))} → {show_tokens(text.split_target(target))}"
            for source, target in corpus.pairs[:5]
        ],
        fingerprints=_fingerprints(split, text),
        earlier_examples=request.earlier_examples,
        text=text,
        source=source,
        sources=sources.rows(source),
        target=target,
        targets=targets.rows(target),
        shares_embedding=shares_embedding,
        dev=split.dev,
        weights=_row_weights(train, split.weights) if split.weights else None,
    )


def _fingerprints(split: Split, text: Seq2SeqText) -> dict[str, str]:
    fingerprints = {
        "training data": fingerprint(map("\t".join, split.train)),
        "dev data": fingerprint(map("\t".join, split.dev)),
    }
    if split.weights:
        fingerprints["weight column"] = fingerprint(map(str, split.weights))
    if text.subwords:  # Another version of SentencePiece may learn other subwords.
        fingerprints["subword table"] = fingerprint(subwords.pieces(text.subwords))
    return fingerprints


def _row_weights(pairs: list[Pair], weights: list[float]) -> Doubles:
    """Scale the weights so that a source counts by the square root of its total.

    Otherwise the commonest words of a frequency list would crowd out all the rest. The targets of
    one source keep their proportions.
    """
    source_ids: dict[str, int] = {}
    sources = np.array([source_ids.setdefault(source, len(source_ids)) for source, _ in pairs])
    scaled = np.array(weights) / max(weights)
    totals = np.bincount(sources, scaled).clip(min=1e-300)
    return scaled / np.sqrt(totals)[sources]
