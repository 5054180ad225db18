"""Training on pairs: token units, the length limit, and copying."""

import logging
import math
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from statistics import fmean, mode
from typing import Any

import numpy as np

from seqling.errors import OptionError
from seqling.ids import COLUMN_MARK, COPY, END, RESERVED, Bools, Ids
from seqling.jobs.base.batches import Batch
from seqling.jobs.base.data import sample
from seqling.jobs.base.job import Settings
from seqling.jobs.base.seq2seq.data import Seq2SeqData, Split, check_columns, encoded, read_split
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import UNITS
from seqling.jobs.pairs.predict.chunks import cut_alike, sentences_of, stretches
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.train.augmentation import Redrawing, hide_copied_symbols
from seqling.jobs.pairs.train.fine_tuning import Continuation, continued
from seqling.jobs.pairs.transducer.actions import LARGEST_TABLE, Steps
from seqling.modelfile.contents import Contents
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import Pair
from seqling.text import subwords, units
from seqling.text.hashed import hashes_of
from seqling.text.ngram import Tables
from seqling.text.vocabulary import Tally

log = logging.getLogger(__name__)
_IN_ORDER = 0.35  # Reversed or translated text is near 0.1 or 0.2, and spelling to sound above 0.5.
_MOSTLY_COPIED = 0.7
_SPARE_RUN = 3
_MOST_TAGGED_ROWS = 500  # With more, soft attention learns to copy stems, and inflects better.
_PHRASES = 0.05  # The share of sources with a space from which a line is one input.
_LONGEST_ALIGNED = 400


@dataclass(frozen=True, kw_only=True)
class PairsData(Seq2SeqData):
    text: PairText
    continuation: Continuation | None = None
    # For each row: whether the --from model's n-gram has counted it already.
    is_counted: Bools | None = None

    def most_steps(self, batch_size: int) -> float:
        epochs = self.continuation.most_epochs if self.continuation else math.inf
        return epochs * max(len(self.targets) / batch_size, 1)

    def batches(self, settings: Settings[Any], first_step: int) -> Iterator[Batch]:
        to_target = np.array([*range(RESERVED), *self.target.encode(self.source_symbols)])
        for step, batch in enumerate(super().batches(settings, first_step), first_step):
            if self.text.copy_unseen:
                rng = np.random.default_rng([settings.run.seed, step])
                hide_copied_symbols(batch, to_target, rng)
            yield batch


@dataclass(frozen=True, kw_only=True)
class SteppingData(PairsData):
    """Its `targets` are actions."""

    steps: Steps
    wants_ngram: bool

    @property
    def enough_work(self) -> float:
        # A line's edits hang on its words, which take longer to learn than letters' sounds.
        return math.inf if self.text.edits_sentences else max(20, len(self.targets.ids) / 2400)

    @cached_property
    def target_counts(self) -> Ids:
        return np.bincount(self.targets.ids, minlength=2 * len(self.target))

    @cached_property
    def ngram_tables(self) -> Tables:
        own = self.continuation
        old = own.base.contents.tables if own and own.keeps else {}
        if not self.wants_ngram or (old and "ngram.counts.1" not in old):
            return {}
        kept = np.ones(len(self.sources), dtype=bool)
        if self.weights is not None:  # It cannot weigh rows, so it leaves out the rarer variants.
            _, sources = np.unique(
                [hash(tuple(row)) for row in self.sources.lists()], return_inverse=True
            )
            np.maximum.at(heaviest := np.zeros(len(kept)), sources, self.weights)
            kept = self.weights > heaviest[sources] / 4
        if self.is_counted is not None:
            kept[1:] &= ~self.is_counted[1:]  # Counting needs one row.
        has_words = self.text.edits_sentences
        return self.steps.count_ngrams(self.sources, self.targets, kept, has_words, old)

    def batches(self, settings: Settings[Any], first_step: int) -> Iterator[Batch]:
        batches = Seq2SeqData.batches(self, settings, first_step)
        if not self.text.copy_unseen:
            yield from batches
            return
        redraw = Redrawing(self.steps.walked(self.sources), self.targets, self.text.edits_only)
        for step, batch in enumerate(batches, first_step):
            yield redraw(batch, np.random.default_rng([settings.run.seed, step]))


def prepare(inputs: Inputs, given: Given, base: Contents | None) -> PairsData:
    is_old_run, continuation = given.get("begun_in_format") == 1, None
    if "keep" in given and not base:
        raise OptionError("--keep and --no-keep go with --from. Leave it out.", "keep")
    split = read_split(PairText, inputs, given, base, holds_out=is_old_run or not base)
    text = base.text_as(PairText) if base else _choose_text(split.train, given)
    if base and not is_old_run:
        check_columns(text, split.corpus)
        continuation, split = continued(PairsModel(base), split, given)
    if not is_old_run:
        split = _respelt(split, text, base)
    # A shared embedding is one of symbols, and a stepping decoder reads actions.
    may_step = "subwords" not in (*text.source_units, text.target_unit)
    may_step &= not given.get("shared_embedding") and set(text.source_units[1:]) <= {"tags"}
    must_step = given.get("attention") == "stepping"
    if must_step and not may_step:
        raise OptionError(
            "--attention stepping takes no subwords, no --shared-embedding, and only tags after "
            "the first column. Leave it out.",
            "attention",
        )
    data: PairsData | None = None
    may_step &= len(text.source_units) == 1 or len(split.train) < _MOST_TAGGED_ROWS
    if must_step or (may_step and "attention" not in given and not _repeats_stems(split.train)):
        data = _stepping(_encoded(split, text, given, base, is_stepping=True), given, base)
    data = data or _encoded(split, text, given, base, is_stepping=False)
    if text.copy_unseen:
        data.facts["tokens"] += "; one alphabet, so unseen symbols are copied through"
    if data.text.edits_only:
        data.facts["edits"] = "targets are edited sources, so only training's own edits are made"
    _warn_of_odd_units(data)
    return _with_memory(data, [source for source, _ in split.train], continuation)


def _with_memory(data: PairsData, sources: list[str], own: Continuation | None) -> PairsData:
    """Note which sources were trained on, and what a continued model keeps."""
    seen = hashes_of(source.replace("’", "'") for source in sources)
    takes_phrases = fmean(" " in source for source in sources) >= _PHRASES
    text = replace(data.text, takes_phrases=takes_phrases)
    if own is None:
        return replace(data, text=text, tables=data.tables | {"seen": seen})
    data.facts["from"], base = own.meaning, own.base
    takes_phrases = base.running_text is None or (takes_phrases and not own.are_corrections)
    is_more = own.keeps and not own.are_corrections
    return replace(
        data,
        text=replace(text, takes_phrases=takes_phrases, corrections=own.corrections),
        tables=data.tables | {"seen": np.union1d(seen, base.contents.tables.get("seen", seen))},
        continuation=own,
        is_counted=np.array([*map(base.has_seen, sources)]) if is_more else None,
    )


def _respelt(split: Split, text: PairText, base: Contents | None) -> Split:
    """Give both apostrophes one spelling, and cut long lines as they are cut when answered."""
    if text.copy_unseen and text.source_units == ["characters"]:  # It may edit apostrophes.
        cut = [list(_in_pieces(*pair)) for pair in split.train]
        weights = [weight for weight, own in zip(split.weights, cut, strict=False) for _ in own]
        dev = [piece for pair in split.dev for piece in _in_pieces(*pair)]
        return replace(split, train=[*chain(*cut)], dev=dev, weights=weights)
    if text.subwords or not any("’" in source for source, _ in split.train):
        return split
    old = "".join(base.source_symbols) if base else ""
    swap = ("'", "’") if "’" in old and "'" not in old else ("’", "'")
    train = [
        (s.replace(*swap), t.replace(*swap) if text.copy_unseen else t) for s, t in split.train
    ]
    return replace(split, train=train)


def _in_pieces(source: str, target: str) -> Iterator[Pair]:
    """Aligning two texts costs the product of their lengths."""
    if len(source) <= _LONGEST_ALIGNED:
        yield source, target
        return
    pieces = list(stretches(source, _LONGEST_ALIGNED // 2, at_any_cost=True))
    both = zip(pieces, cut_alike(pieces, target), strict=True)
    yield from ((a.strip(" "), b.strip(" ")) for a, b in both if a.strip(" ") and b.strip(" "))


def _encoded(
    split: Split, text: PairText, given: Given, base: Contents | None, is_stepping: bool
) -> PairsData:
    def min_count(targets: Tally) -> int:
        return 2 if len(targets.counts) > 5000 and not (text.subwords or is_stepping) else 1

    is_shared = text.copy_unseen or {text.target_unit, *text.source_units} == {"subwords"}
    text = replace(text, sorts_tags=text.sorts_tags and not is_stepping)  # That kind sums them.
    copied: Iterable[str] = ()
    if is_stepping and text.copy_unseen:
        cells = (source.partition("\t")[0] for source, _ in split.train)
        copied = sorted({symbol for cell in cells for symbol in text.split_target(cell)})
    data = encoded(
        PairsData, split, text, given, base, min_count, is_shared and not is_stepping, copied
    )
    sources, targets = data.sources.lengths - 1, data.targets.lengths - 1
    ratio = round(1.5 * float(targets.sum() / max(sources.sum(), 1)), 2)
    slack = 5 + max(0, math.ceil((targets - ratio * sources).max()))
    # A few odd rows teach a network nothing about their length.
    longest = math.ceil(np.quantile(sources, 0.999))
    if base:
        ratio, slack = max(ratio, text.length_ratio), max(slack, text.length_slack)
        longest = max(longest, PairsModel(base).longest_source)
    text = replace(data.text, length_ratio=ratio, length_slack=slack, longest_source=longest)
    return replace(data, text=replace(text, ngram_weight=0.0, calibration=()))


def _stepping(data: PairsData, given: Given, base: Contents | None) -> SteppingData | None:
    """Align the pairs, if their targets follow their sources' order or the user says so."""
    steps, is_asked = (
        Steps.blank(data.source, data.target, data.text.copy_unseen),
        "attention" in given,
    )
    if math.prod(steps.shape) > LARGEST_TABLE:
        if is_asked:
            raise OptionError(
                "--attention stepping needs fewer kinds of symbol. Raise --min-count.", "attention"
            )
        return None
    if not is_asked and np.mean(data.sources.lengths * data.targets.lengths) > _LONGEST_ALIGNED**2:
        return None
    if base and (old := PairsModel(base).steps):
        steps = old.renumbered(data.source, data.target)
    steps, actions = steps.learn(data.sources, data.targets)
    copied = float(np.mean(actions.ids[actions.ids % 2 == 1] == COPY))
    is_mostly_copied = copied >= _MOSTLY_COPIED
    if not (
        is_asked
        or is_mostly_copied
        or steps.explained(data.sources, data.targets, actions) >= _IN_ORDER
    ):
        return None
    has_one_column = len(data.text.source_units) == 1
    edits_only = data.text.edits_only if base else has_one_column and is_mostly_copied
    steps = steps.with_edits(data.sources, actions) if edits_only else steps
    run = (
        int(
            np.diff(np.flatnonzero((actions.ids % 2 == 1) | (actions.ids == END)), prepend=-1).max()
        )
        - 1
    )
    run = max(run + _SPARE_RUN * (not edits_only), data.text.longest_run)
    text = replace(data.text, edits_only=edits_only, longest_run=run)
    own = {field.name: getattr(data, field.name) for field in fields(data)}
    own |= {"text": text, "targets": actions, "tables": steps.tables()}
    return SteppingData(**own, steps=steps, wants_ngram=has_one_column and given.get("ngram", True))


def _repeats_stems(pairs: list[Pair]) -> bool:
    """A stepping decoder cannot go back, to write a stem twice."""
    rows = sample(pairs, 500)
    twice = sum(
        target.count(source[:4]) > source.count(source[:4]) > 0 and target.count(source[:4]) > 1
        for source, target in rows
        if len(source) >= 3
    )
    return twice > 0.15 * len(rows)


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
    is_old_run = given.get("begun_in_format") == 1
    is_free = not (is_old_run or {"source_unit", "target_unit"} & given.keys())
    if is_free and len(columns) == 1 and _are_edited_texts(pairs, [*source_units, target_unit]):
        source_units, target_unit = ["characters"], "characters"
    several = sum(len(sentences_of(source)) > 1 for source, _ in pairs)
    text = PairText(
        source_units,
        target_unit,
        [],
        joins_sentences=several >= len(pairs) / 10,
        sorts_tags=len(columns) > 1 and "tags" in source_units and not is_old_run,
    )
    if text.sorts_tags:
        changed = [s for s, target in pairs if target not in s.split("\t")] or [pairs[0][0]]
        tags = [source.split("\t")[source_units.index("tags")] for source in changed]
        text = replace(text, example=changed[tags.index(mode(tags))])
    if "subwords" in (each := [*source_units, target_unit]):
        rows = (zip([*s.split("\t"), t], each, strict=True) for s, t in train)
        cells = [units.composed(c) for row in rows for c, unit in row if unit == "subwords"]
        text = replace(text, subwords=subwords.learn(cells))
    text = replace(
        text, copy_unseen=given.get("copy_unseen", _shares_alphabet(text, pairs, is_old_run))
    )
    adds_marks = text.copy_unseen and each == ["characters"] * 2 and not is_old_run
    adds_marks = adds_marks and all(unicodedata.is_normalized("NFD", source) for source, _ in train)
    return replace(text, composes_targets=adds_marks)


def _are_edited_texts(pairs: list[Pair], chosen_units: list[str]) -> bool:
    """Whether each target keeps most of its source's characters, in order."""
    from rapidfuzz.distance import LCSseq

    for side, unit in zip(zip(*pairs, strict=True), chosen_units, strict=True):
        words = " ".join(side).split()
        are_phones = unit == "symbols" and fmean(map(len, words)) < 3 and len(set(words)) < 300
        if are_phones or unit == "tags":
            return False
    split = [[units.split(side, "characters") for side in pair] for pair in pairs]
    kept = sum(LCSseq.similarity(*pair) for pair in split)
    return kept >= _MOSTLY_COPIED * sum(len(source) for source, _ in split)


def _shares_alphabet(text: PairText, pairs: list[Pair], is_old_run: bool) -> bool:
    """Whether targets are mostly made of their own source's symbols, or keep nearly all."""
    if text.target_unit not in text.source_units:
        return False
    copied = total = kept = read = 0
    for source, target in pairs:
        own, symbols = set(text.split_source(source)) - {COLUMN_MARK}, text.split_target(target)
        copied, total = copied + sum(symbol in own for symbol in symbols), total + len(symbols)
        first, written = text.split_target(source.partition("\t")[0]), set(symbols)
        kept, read = kept + sum(symbol in written for symbol in first), read + len(first)
    return copied >= 0.6 * total or (
        not is_old_run and text.target_unit == "characters" and kept >= 0.8 * read
    )
