"""Pairs -> a split, vocabularies and batches."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from seqling.errors import DataError
from seqling.ids import IGNORED, Doubles
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.data import Data, fingerprint, held_out, sample, shown, warn_of_overlap
from seqling.jobs.base.job import Settings
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.modelfile.contents import Contents
from seqling.options import Given, TableOptions
from seqling.reading.columns import UNTRAINED, TrainedColumns, requested
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import Pair, PairCorpus
from seqling.text import subwords
from seqling.text.vocabulary import Sequences, Tally, Vocabulary, commonest


@dataclass(frozen=True)
class Split:
    corpus: PairCorpus
    train: list[Pair]
    dev: list[Pair]
    origin: str  # Of the dev set.
    chosen_columns: list[str]
    weights: list[float]  # Of `train`, if it has any.
    adds_symbols: bool = True  # To those of the --from model.

    def holding_out(self, held: Container[str]) -> Self:
        pairs = self.corpus.pairs
        both = zip(pairs, self.corpus.weights, strict=False)
        return replace(
            self,
            train=[pair for pair in pairs if pair[0] not in held],
            dev=[pair for pair in pairs if pair[0] in held],
            origin="held out by source",
            weights=[weight for (source, _), weight in both if source not in held],
        )


@dataclass(frozen=True, kw_only=True)
class Seq2SeqData(Data):
    text: Seq2SeqText
    source: Vocabulary
    sources: Sequences
    shares_embedding: bool
    dev: list[Pair]
    weights: Doubles | None  # How much of each row an epoch has.

    @property
    def source_symbols(self) -> list[str]:
        return self.source.symbols

    @property
    def tokens(self) -> int:
        return len(self.sources.ids) + len(self.targets.ids)

    def batches(self, settings: Settings[Any], first_step: int) -> Iterator[Batch]:
        lengths, run = self.sources.lengths + self.targets.lengths, settings.run
        # Pairs of exactly one length are so alike that a batch of them teaches less.
        for rows in bucketed(lengths, run.batch_size, run.seed, first_step, self.weights, blur=3):
            yield Batch(self.targets.padded(rows, IGNORED), self.sources.padded(rows))

    def dev_sample(self, tokens: float) -> list[Pair]:
        """About this many tokens of the dev set, keeping each source's targets together."""
        sources = list(dict.fromkeys(source for source, _ in self.dev))
        row = self.tokens / len(self.sources)
        # A token costs more to answer in a long row, and among many symbols.
        size = max(3, int(tokens / row / max(row / 200, len(self.target) / 10_000, 1)))
        chosen = set(sample(sources, size))
        return [pair for pair in self.dev if pair[0] in chosen]


OwnData = TypeVar("OwnData", bound=Seq2SeqData)


def read_split(
    kind: type[Seq2SeqText],
    inputs: Inputs,
    given: Given,
    base: Contents | None,
    holds_out: bool = True,
) -> Split:
    """Unless it `holds_out`, the dev set is only one that was given, and any size will do."""
    files = TableOptions.pick(given)
    trained = base.text_as(kind).trained if base else UNTRAINED
    corpus = kind.read(inputs, files, trained)
    names = requested(files) or [name for name in trained.names if not name.isdecimal()]
    if corpus.has_mixed_orders and not names:
        names = list(corpus.names)
    if len(names) != len(corpus.columns):  # Later files may have the weights too, to be ignored.
        names = [str(place + 1) for place in corpus.columns] if files.weight_column else []
    sources = dict.fromkeys(source for source, _ in corpus.pairs)
    # With --dev too, this refuses too few.
    held = held_out(list(sources), "distinct sources", 1000) if holds_out else set()
    if inputs.dev is None:
        return Split(corpus, [], [], "", names, []).holding_out(held)
    dev = kind.read(
        inputs.dev,
        replace(files, weight_column=None),
        TrainedColumns(corpus.columns, tuple(names) or corpus.names),
    ).pairs
    warn_of_overlap((source for source, _ in dev), sources, "sources")
    return Split(corpus, corpus.pairs, dev, "given", names, corpus.weights)


def check_columns(text: Seq2SeqText, corpus: PairCorpus) -> None:
    if len(text.source_units) != len(corpus.columns) - 1:
        raise DataError(
            f"The model takes {len(text.source_units)} source columns, but the data has "
            f"{len(corpus.columns) - 1}. Choose them with --source-column."
        )


def encoded(
    kind: type[OwnData],
    split: Split,
    text: Seq2SeqText,
    given: Given,
    base: Contents | None,
    min_count: Callable[[Tally], int],
    shares_embedding: bool,
    also_written: Iterable[str] = (),
) -> OwnData:
    """`min_count`, which is given the targets, and `shares_embedding` are the job's defaults."""
    corpus, train = split.corpus, split.train
    text = replace(text, columns=list(corpus.columns), chosen_columns=split.chosen_columns)
    check_columns(text, corpus)
    sources = Tally(text.split_source(source) for source, _ in train)
    targets = Tally(text.split_target(target) for _, target in train)
    least = given.get("min_count") or min_count(targets)
    written = [
        *(base.target_symbols if base else ()),
        *(commonest(targets.counts, least) if split.adds_symbols else ()),
        *also_written,
    ]
    read = [*(base.source_symbols if base else ())]
    read += commonest(sources.counts, least) if split.adds_symbols else ()
    fingerprints = {
        "training data": fingerprint(map("\t".join, train)),
        "dev data": fingerprint(map("\t".join, split.dev)),
    }
    if split.weights:
        fingerprints["weight column"] = fingerprint(map(str, split.weights))
    if text.subwords:
        listed = subwords.pieces(text.subwords)
        # New text can split into pieces that no training text did.
        read += listed * ("subwords" in text.source_units)
        written += listed * (text.target_unit == "subwords")
        # Another version of SentencePiece may learn other pieces.
        fingerprints["subword table"] = fingerprint(listed)
    is_shared = given.get("shared_embedding", shares_embedding)
    source, target = Vocabulary(written + read if is_shared else read), Vocabulary(written)
    return kind(
        accounts=corpus.accounts,
        facts={
            "split": f"{len(train):,} pairs to train on, {len(split.dev):,} for dev "
            f"({split.origin})",
            "tokens": f"source {' + '.join(text.source_units)} ({len(source.symbols):,} kinds), "
            f"target {text.target_unit} ({len(target.symbols):,} kinds)",
        },
        examples=[
            f"{shown(text.split_source(source))} → {shown(text.split_target(target))}"
            for source, target in corpus.pairs[:5]
        ],
        fingerprints=fingerprints,
        text=text,
        source=source,
        sources=sources.rows(source),
        target=target,
        targets=targets.rows(target),
        shares_embedding=is_shared,
        dev=split.dev,
        weights=_row_weights(train, split.weights) if split.weights else None,
    )


def _row_weights(pairs: list[Pair], weights: list[float]) -> Doubles:
    """A source's targets keep their proportions. Sources count by the square root of their total,
    or else the commonest words of a frequency list would crowd out all the rest."""
    numbers: dict[str, int] = {}
    sources = np.array([numbers.setdefault(source, len(numbers)) for source, _ in pairs])
    scaled = np.array(weights) / max(weights)
    return scaled / np.sqrt(np.bincount(sources, scaled).clip(min=1e-300))[sources]
