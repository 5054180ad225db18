"""Prepares the data of a pairs run, and decides between the transducer and soft attention."""

import logging
import math
from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import chain
from statistics import fmean

import numpy as np

from seqling.errors import OptionError
from seqling.ids import COPY, END
from seqling.jobs.base.data import DataRequest, sample
from seqling.jobs.base.seq2seq.data import Split, check_columns, encode_split, read_split
from seqling.jobs.pairs.options import PairOptions
from seqling.jobs.pairs.predict.chunks import split_at_boundaries, split_edited_text
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.text import LENGTH_ALLOWANCE, PairText
from seqling.jobs.pairs.train.examples import PairsData, TransducerData
from seqling.jobs.pairs.train.fine_tuning import FineTuning, plan_fine_tuning
from seqling.jobs.pairs.train.tagged import refuse_tagged_files, refuse_tagged_pairs
from seqling.jobs.pairs.train.token_units import MOSTLY_COPIED, choose_text
from seqling.jobs.pairs.transducer.actions import LARGEST_TABLE, Transducer
from seqling.modelfile.contents import Contents
from seqling.options import TableOptions
from seqling.reading.columns import has_column_options
from seqling.reading.pairs import Pair
from seqling.text.hashed import hashes_of
from seqling.text.vocabulary import Sequences, Tally

log = logging.getLogger(__name__)
PairsRequest = DataRequest[TableOptions, PairOptions]
# The share of the targets' information that a monotonic alignment must explain. Reversed or
# translated text gives 0.1 or 0.2, and spelling to sound gives more than 0.5.
_MIN_EXPLAINED = 0.35
_MAX_TAGGED_ROWS = 500  # With more, soft attention learns to copy stems, and inflects better.
_MIN_PHRASE_SHARE = 0.05  # If this share of the sources has a space, a line is one input.
_LONGEST_ALIGNED = 400  # Aligning two texts costs the product of their lengths.
_SPARE_WRITES = 3  # A new word may write this many more symbols in a row than training did.


def prepare(request: PairsRequest) -> PairsData:
    """Read the pairs, choose the token units and the decoder, and turn the pairs into ids."""
    base = request.base
    if request.options.keep is not None and not base:
        raise OptionError("--keep and --no-keep go with --from. Leave it out.", "keep")
    is_unguided = not (base or request.resumed or request.options.target_unit)
    if is_unguided and not has_column_options(request.files):
        refuse_tagged_files(request.inputs.data)
    split = read_split(PairText, request, holds_out=not base)
    if is_unguided:
        refuse_tagged_pairs(split.train)
    text = request.inherited_text(PairText) or choose_text(split.train, request.options)
    fine_tuning = None
    if base:
        check_columns(text, split.corpus)
        fine_tuning, split = plan_fine_tuning(PairsRuntime(base), split, request.options.keep)
    if text.copy_unseen and text.source_units == ["characters"]:
        split = _with_long_pairs_split(split)
    else:  # Not for the kind above, which may be learning to edit apostrophes.
        split = _with_one_apostrophe(split, text, base)

    data: PairsData | None = None
    if _should_try_transducer(split, text, request):
        data = _aligned(encode_pairs(split, text, request, for_transducer=True), request)
    if data is None:
        data = encode_pairs(split, text, request, for_transducer=False)

    if text.copy_unseen:
        data.facts["tokens"] += "; one alphabet, so unseen symbols are copied through"
    if data.text.edits_only:
        data.facts["edits"] = "targets are edited sources, so only training's own edits are made"
    _warn_of_wrong_units(data)
    return with_sources_noted(data, [source for source, _ in split.train], fine_tuning)


def _with_long_pairs_split(split: Split) -> Split:
    """Split long edited lines into chunks, as they are split when they are answered."""
    train = [list(_chunk_pairs(source, target)) for source, target in split.train]
    weights = [weight for weight, chunks in zip(split.weights, train, strict=False) for _ in chunks]
    dev = [pair for source, target in split.dev for pair in _chunk_pairs(source, target)]
    return replace(split, train=list(chain.from_iterable(train)), dev=dev, weights=weights)


def _chunk_pairs(source: str, target: str) -> Iterator[Pair]:
    if len(source) <= _LONGEST_ALIGNED:
        yield source, target
        return
    chunks = list(split_at_boundaries(source, _LONGEST_ALIGNED // 2, splits_words=True))
    for chunk, edited in zip(chunks, split_edited_text(chunks, target), strict=True):
        if chunk.strip(" ") and edited.strip(" "):
            yield chunk.strip(" "), edited.strip(" ")


def _with_one_apostrophe(split: Split, text: PairText, base: Contents | None) -> Split:
    """Spell every apostrophe as the straight one, unless the --from model has only the curly."""
    if text.subwords or not any("’" in source for source, _ in split.train):
        return split
    known = "".join(base.source_symbols) if base else ""
    old, new = ("'", "’") if "’" in known and "'" not in known else ("’", "'")
    train = [
        (source.replace(old, new), target.replace(old, new) if text.copy_unseen else target)
        for source, target in split.train
    ]
    return replace(split, train=train)


def _should_try_transducer(split: Split, text: PairText, request: PairsRequest) -> bool:
    """Return whether to align the pairs. `_aligned` may still find that they are not in order."""
    attention = request.overrides.attention
    is_possible = (
        "subwords" not in (*text.source_units, text.target_unit)
        and set(text.source_units[1:]) <= {"tags"}
        # A shared embedding is one of symbols, and a transducer's decoder reads actions.
        and not request.overrides.shared_embedding
    )
    if attention == "stepping" and not is_possible:
        raise OptionError(
            "--attention stepping takes no subwords, no --shared-embedding, and only tags after "
            "the first column. Leave it out.",
            "attention",
        )
    if attention is not None:
        return attention == "stepping"
    is_large_tagged_table = len(text.source_units) > 1 and len(split.train) >= _MAX_TAGGED_ROWS
    return is_possible and not is_large_tagged_table and not _has_reduplication(split.train)


def _has_reduplication(pairs: list[Pair]) -> bool:
    """Return whether many targets have their stem twice. A transducer cannot go back for it."""

    def repeats_stem(source: str, target: str) -> bool:
        stem = source[:4]
        return len(source) >= 3 and target.count(stem) > source.count(stem)

    pairs = sample(pairs, 500)
    return sum(repeats_stem(source, target) for source, target in pairs) > 0.15 * len(pairs)


def encode_pairs(
    split: Split, text: PairText, request: PairsRequest, for_transducer: bool
) -> PairsData:
    """Build the vocabularies that this kind of decoder needs, and turn the pairs into ids."""

    def default_min_count(targets: Tally) -> int:
        return 2 if len(targets.counts) > 5000 and not (text.subwords or for_transducer) else 1

    shares_embedding = text.copy_unseen or {text.target_unit, *text.source_units} == {"subwords"}
    copyable: list[str] = []
    if for_transducer:
        shares_embedding = False
        text = replace(text, sorts_tags=False)  # It reads the tags as a sum, in any order.
        if text.copy_unseen:
            stems = (source.partition("\t")[0] for source, _ in split.train)
            copyable = sorted({symbol for stem in stems for symbol in text.split_target(stem)})
    data = encode_split(
        PairsData, split, text, request, default_min_count, shares_embedding, copyable
    )
    text = _with_length_limits(data, request.base)
    # The dev set fits these two afresh, once the network is trained.
    return replace(data, text=replace(text, ngram_weight=0.0, calibration=()))


def _with_length_limits(data: PairsData, base: Contents | None) -> PairText:
    """Return the text settings, with limits that every training pair is well within."""
    source_lengths = data.sources.lengths - 1
    target_lengths = data.targets.lengths - 1
    ratio = round(LENGTH_ALLOWANCE * float(target_lengths.sum() / max(source_lengths.sum(), 1)), 2)
    slack = 5 + max(0, math.ceil((target_lengths - ratio * source_lengths).max()))
    # A few very long rows teach a network nothing about their length.
    longest = math.ceil(np.quantile(source_lengths, 0.999))
    if base:
        ratio = max(ratio, data.text.length_ratio)
        slack = max(slack, data.text.length_slack)
        longest = max(longest, PairsRuntime(base).longest_source)
    return replace(data.text, length_ratio=ratio, length_slack=slack, longest_source=longest)


def _aligned(data: PairsData, request: PairsRequest) -> TransducerData | None:
    """Align the pairs, and return them with actions for targets.

    Return None if the pairs do not suit a transducer, unless the user asked for one.
    """
    is_required = request.overrides.attention == "stepping"
    transducer = Transducer.blank(data.source, data.target, data.text.copy_unseen)
    if math.prod(transducer.shape) > LARGEST_TABLE:
        if is_required:
            raise OptionError(
                "--attention stepping needs fewer kinds of symbol. Raise --min-count.", "attention"
            )
        return None
    mean_cells = np.mean(data.sources.lengths * data.targets.lengths)
    if not is_required and mean_cells > _LONGEST_ALIGNED**2:
        return None
    if request.base and (earlier := PairsRuntime(request.base).transducer):
        transducer = earlier.renumbered(data.source, data.target)

    transducer, actions = transducer.learn(data.sources, data.targets)
    advances = actions.ids[actions.ids % 2 == 1]
    is_mostly_copied = float(np.mean(advances == COPY)) >= MOSTLY_COPIED
    if not (
        is_required
        or is_mostly_copied
        or transducer.explained_share(data.sources, data.targets, actions) >= _MIN_EXPLAINED
    ):
        return None

    has_one_column = len(data.text.source_units) == 1
    edits_only = data.text.edits_only if request.base else has_one_column and is_mostly_copied
    longest_run = _longest_run(actions)
    if edits_only:
        transducer = transducer.with_edits(data.sources, actions)
    else:
        longest_run += _SPARE_WRITES
    longest_run = max(longest_run, data.text.longest_run)
    text = replace(data.text, edits_only=edits_only, longest_run=longest_run)
    data = replace(data, text=text, targets=actions, tables=transducer.tables())
    return TransducerData(
        **{field.name: getattr(data, field.name) for field in fields(data)},
        transducer=transducer,
        wants_ngram=has_one_column and request.options.ngram is not False,
    )


def _longest_run(actions: Sequences) -> int:
    """Return the most symbols that any alignment writes in a row without advancing."""
    run_ends = np.flatnonzero((actions.ids % 2 == 1) | (actions.ids == END))
    return int(np.diff(run_ends, prepend=-1).max()) - 1


def _warn_of_wrong_units(data: PairsData) -> None:
    for side, rows, vocabulary in (
        ("source", data.sources, data.source),
        ("target", data.targets, data.target),
    ):
        has_one_symbol = rows.lengths.mean() < 2.2  # A length counts the end mark.
        if has_one_symbol and len(vocabulary) > max(len(rows) / 2, 10):
            log.warning(
                "Nearly every %s is one symbol of its own, so the token unit looks wrong. "
                "Try --%s-unit characters.", side, side,
            )  # fmt: skip


def with_sources_noted(
    data: PairsData, sources: list[str], fine_tuning: FineTuning | None
) -> PairsData:
    """Record which sources the model is trained on, and whether they are words or phrases."""
    seen = hashes_of(source.replace("’", "'") for source in sources)
    takes_phrases = fmean(" " in source for source in sources) >= _MIN_PHRASE_SHARE
    if fine_tuning is None:
        text = replace(data.text, takes_phrases=takes_phrases)
        return replace(data, text=text, tables=data.tables | {"seen": seen})

    base = fine_tuning.base
    data.facts["from"] = fine_tuning.explanation
    # A few corrections with spaces in them must not stop a model from answering word by word.
    takes_phrases = base.running_text is None or (takes_phrases and not fine_tuning.are_corrections)
    is_more_data = fine_tuning.keeps and not fine_tuning.are_corrections
    return replace(
        data,
        text=replace(data.text, takes_phrases=takes_phrases, corrections=fine_tuning.corrections),
        tables=data.tables | {"seen": np.union1d(seen, base.contents.tables.get("seen", seen))},
        fine_tuning=fine_tuning,
        is_counted=np.array([base.has_seen(source) for source in sources])
        if is_more_data
        else None,
    )
