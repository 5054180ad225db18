"""Training on pairs: token units, the length limit, copying, and default settings."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from seqling import subwords, units
from seqling.errors import OptionError
from seqling.modelfile import Contents
from seqling.models.pairs import PairsModel
from seqling.options import UNITS, Given, SearchOptions, TrainOptions
from seqling.pair_text import COLUMN_MARK, PairText
from seqling.reading.pairs import Pair, PairCorpus
from seqling.step import RESERVED, UNKNOWN
from seqling.tasks import sizing
from seqling.tasks.base import Check, Inputs, sample
from seqling.tasks.batches import Batch
from seqling.tasks.seq2seq import Seq2SeqTask, structure
from seqling.tasks.sizing import Effort
from seqling.vocabulary import Tally

log = logging.getLogger(__name__)
_GREEDY = SearchOptions(beam=1)


class PairsTask(Seq2SeqTask):
    job = "pairs"
    model_class = PairsModel

    def __init__(self, inputs: Inputs, given: Given, base: Contents | None) -> None:
        super().__init__(inputs, given, base)
        sources, targets = self.source_rows.lengths - 1, self.target_rows.lengths - 1
        ratio = round(1.5 * float(targets.sum() / max(sources.sum(), 1)), 2)
        slack = 5 + max(0, math.ceil((targets - ratio * sources).max()))
        if base:
            ratio, slack = max(ratio, self.text.length_ratio), max(slack, self.text.length_slack)
        self.text = replace(self.text, length_ratio=ratio, length_slack=slack)
        if self.text.copy_unseen:
            self.facts["tokens"] += "; one alphabet, so unseen symbols are copied through"
        for side, rows, kinds in (
            ("source", self.source_rows, len(self.source)),
            ("target", self.target_rows, len(self.target)),
        ):
            if rows.lengths.mean() < 2.2 and kinds > max(len(rows) / 2, 10):
                log.warning(
                    "Nearly every %s is one symbol of its own, so the token unit looks wrong. "
                    "Try --%s-unit characters.", side, side,
                )  # fmt: skip

    def choose_text(self, corpus: PairCorpus, given: Given, base: Contents | None) -> PairText:
        if base:
            return replace(PairText(**base.text), columns=list(corpus.columns))
        pairs = sample(corpus.pairs, 2000)
        columns = list(zip(*(source.split("\t") for source, _ in pairs), strict=True))
        source_units = [units.choose_unit(c, one_of_several=len(columns) > 1) for c in columns]
        if "source_unit" in given:
            source_units = given["source_unit"].split(",")
            if len(source_units) != len(columns) or not set(source_units) <= set(UNITS):
                raise OptionError(
                    f"--source-unit is {given['source_unit']!r}. Give one of {', '.join(UNITS)} "
                    f"for each source column; there are {len(columns)}."
                )
        target_unit = given.get("target_unit") or units.choose_unit([t for _, t in pairs])
        text = PairText(source_units, target_unit, list(corpus.columns))
        if "subwords" in (each := [*source_units, target_unit]):
            rows = (zip([*s.split("\t"), t], each, strict=True) for s, t in corpus.pairs)
            cells = [units.composed(c) for row in rows for c, unit in row if unit == "subwords"]
            text = replace(text, subwords=subwords.learn(cells))
        return replace(text, copy_unseen=given.get("copy_unseen", _shares_alphabet(text, pairs)))

    def shares_embedding(self) -> bool:
        text = self.text
        return text.copy_unseen or {text.target_unit, *text.source_units} == {"subwords"}

    def choose_min_count(self, targets: Tally) -> int:
        return 2 if len(targets.counts) > 5000 and not self.text.subwords else 1

    def choose(self, effort: Effort, given: Given) -> dict[str, Any]:
        rows = len(self.target_rows)
        # A second encoder layer and Muon each slow a step, which only more data and time repay.
        is_deep = self.tokens >= 200_000 and effort.work >= 100
        by_work = (100 if is_deep else 128) * (effort.work / 80) ** 0.25
        has_time_to_spare = effort.work >= 0.003 * self.tokens
        by_data = max(100 * (self.tokens / 140_000) ** 0.3, 128 if has_time_to_spare else 96)
        hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
        batch_size = given.get("batch_size", _batch_size(rows, effort.work))
        output = sizing.output_layer(len(self.target))
        token_work = (
            8e-6 + (1.7e-9 if is_deep else 8e-10) * hidden**2 + 1e-5 * ("shortlist" in output)
        )
        epochs = effort.epochs(self.tokens, batch_size * self.tokens / rows, token_work)
        # A small step is mostly fixed cost, so two threads train two as fast as they train one.
        is_second_free = effort.threads > 1 and batch_size * hidden <= 64 * 96
        ensemble = given.get("ensemble", _ensemble(epochs, is_second_free))
        epochs /= 1 if effort.steps else ensemble
        rate = 0.012 * min(1, 96 / hidden) ** 0.8 * min(1, batch_size / 64) ** 0.5
        rate = round(rate * max(1, batch_size / 128) ** 0.5, 4)
        decay = sizing.weight_decay(epochs, rate, epochs * rows / batch_size)
        layers = {"encoder_layers": 2} if is_deep and given.get("bridge") != "interleaved" else {}
        return {
            **structure(given, hidden, "monotonic"),
            **output,
            **layers,
            "bridge": "joined",
            "shared_embedding": self.shared,
            "ensemble": ensemble,
            "batch_size": batch_size,
            "optimizer": "muon" if is_deep else "adamw",
            "learning_rate": rate,
            # A network cannot copy exactly what it is not shown.
            "dropout": min(sizing.dropout(epochs, 0.04 if self.text.copy_unseen else 0.065), 0.33),
            # With that much to learn, the full decay leaves a network underfitted.
            "weight_decay": round(decay / 3, 3) if is_deep else decay,
            "label_smoothing": 0.1,
        }

    def size_checks(self, check_work: float, report_work: float) -> None:
        self.checked = self.dev_sample(max(20_000, 300 * check_work))
        self.reported = self.dev_sample(max(20_000, 1500 * report_work))
        self.closing_cost = 2 * len(self.reported) / len(self.checked)

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        to_target = self.source_to_target()
        for step, batch in enumerate(super().batches(options, first_step), first_step):
            if self.text.copy_unseen:
                _hide_copied_symbols(batch, to_target, np.random.default_rng([options.seed, step]))
            yield batch

    def check(self, model: PairsModel) -> Check:
        # Whole sentences are seldom exactly right, so their error rate would rank by luck.
        is_exact = not self.text.has_sentences
        figures = (
            model.measure(self.checked, _GREEDY) if is_exact else model.likelihood(self.checked)
        )
        references = model.references(sample(self.checked, 3))
        samples = [
            f"{source} → {outputs[0].text}"
            + f" (wanted {wanted[0]})" * (outputs[0].text not in wanted)
            for (source, wanted), (outputs, _) in zip(
                references.items(), model.search(list(references), _GREEDY), strict=True
            )
        ]
        if not is_exact:
            return Check(figures["loss"], samples=samples)
        # Two more right and two more wrong, so that a rate of 0% or 100% still has some noise.
        count = figures["examples"] + 4
        share = (figures["wer"] / 100 * figures["examples"] + 2) / count
        noise = 100 * math.sqrt(share * (1 - share) / count)
        return Check(figures["loss"], figures["wer"], samples, noise)


def _ensemble(epochs: float, is_second_free: bool) -> int:
    """Once one network has time to learn the data by heart, another helps more than more time."""
    if epochs >= 400:
        return 8
    if epochs >= 90:
        return 4
    return 2 if epochs >= 24 or is_second_free else 1


def _batch_size(rows: int, work: float) -> int:
    if rows >= 60_000 and work >= 200:
        return 256
    return 128 if rows >= 20_000 and work >= 60 else 64 if rows >= 5000 else 32


def _shares_alphabet(text: PairText, pairs: list[Pair]) -> bool:
    """Whether targets are mostly made of their own source's symbols, in the same unit."""
    if text.target_unit not in text.source_units:
        return False
    copied = total = 0
    for source, target in pairs:
        own, symbols = set(text.split_source(source)) - {COLUMN_MARK}, text.split_target(target)
        copied, total = copied + sum(symbol in own for symbol in symbols), total + len(symbols)
    return copied >= 0.6 * total


def _hide_copied_symbols(batch: Batch, to_target: np.ndarray, rng: np.random.Generator) -> None:
    """Make some symbols UNKNOWN on both sides, which teaches the network to copy unseen ones."""
    source, targets = batch.source, batch.targets
    assert source is not None
    # Later rounds take fewer of the same rows, so that a few rows have several to copy.
    luck = rng.random(batch.rows)
    for share in (0.15, 0.05, 0.03):
        picked = source[rng.integers(len(source), size=batch.rows), np.arange(batch.rows)]
        in_source, in_target = source == picked, targets == to_target[picked]
        hidden = (luck < share) & (to_target[picked] >= RESERVED)
        hidden &= in_source.sum(axis=0) == in_target.sum(axis=0)
        source[in_source & hidden] = UNKNOWN
        targets[in_target & hidden] = UNKNOWN


make_task = PairsTask
