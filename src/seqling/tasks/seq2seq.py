"""What training on pairs and on couplets share: the split, the vocabularies and the batches."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from seqling import subwords
from seqling.errors import DataError
from seqling.modelfile import Contents
from seqling.models.seq2seq import Seq2SeqModel
from seqling.options import FileOptions, Given, NetworkOptions, TrainOptions
from seqling.pair_text import PairText
from seqling.reading.columns import requested
from seqling.reading.pairs import Pair, PairCorpus, read_pairs
from seqling.search import force
from seqling.step import IGNORED, RESERVED, Weights
from seqling.tasks.base import Inputs, Task, fingerprint, held_out, sample, shown, warn_of_overlap
from seqling.tasks.batches import Batch, bucketed
from seqling.vocabulary import Tally, Vocabulary, commonest


class Seq2SeqTask(Task):
    text_class = PairText
    model_class: Any

    def __init__(self, inputs: Inputs, given: Given, base: Contents | None) -> None:
        files = FileOptions.pick(given)
        corpus = read_pairs(
            inputs.data,
            files,
            inputs.targets,
            trained_columns=base.text["columns"] if base else (),
            objection=self.text_class.objection,
        )
        if len(corpus.columns) > 2 and self.job == "couplets":
            raise DataError("A couplet has one upper line. Choose one --source-column.")
        corpus.pairs = self._tidy(corpus.pairs)
        self.accounts = corpus.accounts
        self.facts = {}
        train, self.dev = self._split(corpus, inputs, files)
        chosen = requested(files)
        chosen = chosen if len(chosen) == len(corpus.columns) else []
        self.text = replace(
            self.choose_text(replace(corpus, pairs=train), given, base), chosen_columns=chosen
        )
        if len(self.text.source_units) != len(corpus.columns) - 1:
            raise DataError(
                f"The model takes {len(self.text.source_units)} source columns, but the data has "
                f"{len(corpus.columns) - 1}. Choose them with --source-column."
            )
        sources = Tally(self.text.split_source(source) for source, _ in train)
        targets = Tally(self.text.split_target(target) for _, target in train)
        self.source, self.target = self._vocabularies(sources, targets, given, base)
        self.source_rows, self.target_rows = sources.rows(self.source), targets.rows(self.target)
        self.source_symbols, self.target_symbols = self.source.symbols, self.target.symbols
        self.target_counts = np.bincount(self.target_rows.ids, minlength=len(self.target))
        self.tokens = len(self.source_rows.ids) + len(self.target_rows.ids)
        self.fingerprints = {
            "training data": fingerprint(map("\t".join, train)),
            "dev data": fingerprint(map("\t".join, self.dev)),
        }
        if self.text.subwords:  # Another version of SentencePiece may learn other pieces.
            self.fingerprints["subword table"] = fingerprint(subwords.pieces(self.text.subwords))
        self.examples = [
            f"{shown(self.text.split_source(source))} → {shown(self.text.split_target(target))}"
            for source, target in corpus.pairs[:5]
        ]
        self.facts["tokens"] = (
            f"source {' + '.join(self.text.source_units)} ({len(self.source_symbols):,} kinds), "
            f"target {self.text.target_unit} ({len(self.target_symbols):,} kinds)"
        )
        self.checked = self.reported = self.dev

    @abstractmethod
    def choose_text(self, corpus: PairCorpus, given: Given, base: Contents | None) -> PairText: ...

    @abstractmethod
    def choose_min_count(self, targets: Tally) -> int: ...

    @abstractmethod
    def shares_embedding(self) -> bool: ...

    def _tidy(self, pairs: list[Pair]) -> list[Pair]:
        tidy = self.text_class.tidy
        return [(tidy(source), tidy(target)) for source, target in pairs]

    def _split(
        self, corpus: PairCorpus, inputs: Inputs, files: FileOptions
    ) -> tuple[list[Pair], list[Pair]]:
        sources = dict.fromkeys(source for source, _ in corpus.pairs)
        chosen = held_out(
            list(sources), "distinct sources", 1000
        )  # With --dev too, it refuses too few.
        if inputs.dev is None:
            train = [pair for pair in corpus.pairs if pair[0] not in chosen]
            dev = [pair for pair in corpus.pairs if pair[0] in chosen]
            origin = "held out by source"
        else:
            train, origin = corpus.pairs, "given"
            dev = read_pairs(
                inputs.dev,
                files,
                inputs.dev_targets,
                trained_columns=corpus.columns,
                objection=self.text_class.objection,
            ).pairs
            dev = self._tidy(dev)
            warn_of_overlap((source for source, _ in dev), sources, "sources")
        self.facts["split"] = f"{len(train):,} pairs to train on, {len(dev):,} for dev ({origin})"
        return train, dev

    def _vocabularies(
        self, sources: Tally, targets: Tally, given: Given, base: Contents | None
    ) -> tuple[Vocabulary, Vocabulary]:
        least = given.get("min_count") or self.choose_min_count(targets)
        target = [*(base.target_symbols if base else ()), *commonest(targets.counts, least)]
        source = [*(base.source_symbols if base else ()), *commonest(sources.counts, least)]
        if self.text.subwords:  # New text can split into pieces that no training text did.
            listed = subwords.pieces(self.text.subwords)
            source += listed * ("subwords" in self.text.source_units)
            target += listed * (self.text.target_unit == "subwords")
        self.shared = given.get("shared_embedding", self.shares_embedding())
        return Vocabulary(target + source if self.shared else source), Vocabulary(target)

    def dev_sample(self, tokens: float) -> list[Pair]:
        """About this many tokens of the dev set, keeping each source's targets together."""
        sources = list(dict.fromkeys(source for source, _ in self.dev))
        size = max(20, int(tokens * len(self.source_rows) / self.tokens))
        chosen = set(sample(sources, size))
        return [pair for pair in self.dev if pair[0] in chosen]

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        lengths = self.source_rows.lengths + self.target_rows.lengths
        for rows in bucketed(lengths, options.batch_size, options.seed, first_step):
            yield Batch(self.target_rows.padded(rows, IGNORED), self.source_rows.padded(rows))

    def tokens_a_step(self, options: TrainOptions) -> float:
        rows = self.target_rows
        return min(options.batch_size, len(rows)) * len(rows.ids) / len(rows)

    def model(self, network: NetworkOptions, members: list[Weights]) -> Seq2SeqModel:
        symbols = self.source_symbols, self.target_symbols
        return self.model_class(Contents(self.job, network, *symbols, asdict(self.text), members))

    def report(self, model: Seq2SeqModel) -> dict[str, Any]:
        return model.measure(self.reported, model.search_options({}))

    def runtime_log_prob(self, model: Seq2SeqModel, batch: Batch) -> float:
        assert batch.source is not None
        return float(force(model.stepper, model.stepper.start(batch.source), batch.targets).sum())

    def source_to_target(self) -> np.ndarray:
        """The target id of each source id's symbol."""
        return np.array([*range(RESERVED), *self.target.encode(self.source_symbols)])


def structure(given: Given, hidden: int, attention: str) -> dict[str, Any]:
    """Sizes that follow from the hidden size, and a bridge where there is no attention."""
    hidden, attention = given.get("hidden", hidden), given.get("attention", attention)
    chosen = {"hidden": hidden, "encoder_hidden": hidden, "attention": attention}
    if attention == "none":
        chosen["bridge"] = "joined"
    return chosen
