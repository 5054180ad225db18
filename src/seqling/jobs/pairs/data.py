"""Training on pairs: token units, the length limit, and copying."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqling.errors import OptionError
from seqling.ids import RESERVED, UNKNOWN
from seqling.jobs.common.batches import Batch
from seqling.jobs.common.data import sample
from seqling.jobs.common.job import Settings
from seqling.jobs.common.seq2seq.data import Seq2SeqData, encoded, read_split
from seqling.jobs.common.seq2seq.text import COLUMN_MARK
from seqling.jobs.pairs.options import UNITS
from seqling.jobs.pairs.text import PairText
from seqling.modelfile.contents import Contents
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import Pair
from seqling.text import subwords, units
from seqling.text.vocabulary import Tally

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class PairsData(Seq2SeqData):
    text: PairText

    def batches(self, settings: Settings[Any], first_step: int) -> Iterator[Batch]:
        to_target = np.array([*range(RESERVED), *self.target.encode(self.source_symbols)])
        for step, batch in enumerate(super().batches(settings, first_step), first_step):
            if self.text.copy_unseen:
                rng = np.random.default_rng([settings.run.seed, step])
                _hide_copied_symbols(batch, to_target, rng)
            yield batch


def prepare(inputs: Inputs, given: Given, base: Contents | None) -> PairsData:
    split = read_split(PairText, inputs, given, base)
    text = base.text_as(PairText) if base else _choose_text(split.train, given)

    def min_count(targets: Tally) -> int:
        return 2 if len(targets.counts) > 5000 and not text.subwords else 1

    is_shared = text.copy_unseen or {text.target_unit, *text.source_units} == {"subwords"}
    data = encoded(PairsData, split, text, given, base, min_count, is_shared)
    if text.copy_unseen:
        data.facts["tokens"] += "; one alphabet, so unseen symbols are copied through"
    _warn_of_odd_units(data)
    return replace(data, text=_with_length_limit(data, is_continued=base is not None))


def _with_length_limit(data: PairsData, is_continued: bool) -> PairText:
    sources, targets = data.sources.lengths - 1, data.targets.lengths - 1
    ratio = round(1.5 * float(targets.sum() / max(sources.sum(), 1)), 2)
    slack = 5 + max(0, math.ceil((targets - ratio * sources).max()))
    if is_continued:
        ratio, slack = max(ratio, data.text.length_ratio), max(slack, data.text.length_slack)
    return replace(data.text, length_ratio=ratio, length_slack=slack)


def _warn_of_odd_units(data: PairsData) -> None:
    for side, rows, kinds in (
        ("source", data.sources, len(data.source)),
        ("target", data.targets, len(data.target)),
    ):
        if rows.lengths.mean() < 2.2 and kinds > max(len(rows) / 2, 10):
            log.warning(
                "Nearly every %s is one symbol of its own, so the token unit looks wrong. "
                "Try --%s-unit characters.", side, side,
            )  # fmt: skip


def _choose_text(train: list[Pair], given: Given) -> PairText:
    pairs = sample(train, 2000)
    columns = list(zip(*(source.split("\t") for source, _ in pairs), strict=True))
    source_units = [units.choose_unit(c, one_of_several=len(columns) > 1) for c in columns]
    if "source_unit" in given:
        source_units = given["source_unit"].split(",")
        if len(source_units) != len(columns) or not set(source_units) <= set(UNITS):
            raise OptionError(
                f"--source-unit is {given['source_unit']!r}. Give one of {', '.join(UNITS)} "
                f"for each source column; there are {len(columns)}.",
                "source_unit",
            )
    target_unit = given.get("target_unit") or units.choose_unit([t for _, t in pairs])
    text = PairText(source_units, target_unit, [])
    if "subwords" in (each := [*source_units, target_unit]):
        rows = (zip([*s.split("\t"), t], each, strict=True) for s, t in train)
        cells = [units.composed(c) for row in rows for c, unit in row if unit == "subwords"]
        text = replace(text, subwords=subwords.learn(cells))
    return replace(text, copy_unseen=given.get("copy_unseen", _shares_alphabet(text, pairs)))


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
