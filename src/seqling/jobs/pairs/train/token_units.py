"""Chooses how a new model splits its text into symbols, from a sample of the training pairs."""

import unicodedata
from dataclasses import replace
from statistics import fmean, mode

from rapidfuzz.distance import LCSseq

from seqling.errors import OptionError
from seqling.ids import COLUMN_MARK
from seqling.jobs.base.data import sample
from seqling.jobs.pairs.options import UNITS, PairOptions
from seqling.jobs.pairs.predict.chunks import split_sentences
from seqling.jobs.pairs.text import PairText
from seqling.reading.pairs import Pair
from seqling.text import subwords, units

SAMPLE_SIZE = 2000
MOSTLY_COPIED = 0.7  # Targets that keep this share of their sources' symbols are edits of them.


def choose_text(train: list[Pair], options: PairOptions) -> PairText:
    """Return the token units and the other text settings that suit these pairs."""
    pairs = sample(train, SAMPLE_SIZE)
    source_units, target_unit = choose_units(pairs, options)
    units_are_given = options.source_unit is not None or options.target_unit is not None
    if not units_are_given and _are_edited_texts(pairs, source_units, target_unit):
        source_units, target_unit = ["characters"], "characters"
    text = PairText(
        source_units, target_unit, columns=[], joins_sentences=have_several_sentences(pairs)
    )
    if len(source_units) > 1 and "tags" in source_units:
        example = _tagged_example(pairs, source_units.index("tags"))
        text = replace(text, sorts_tags=True, example=example)
    text = with_subwords(text, train)

    copy_unseen = options.copy_unseen
    if copy_unseen is None:
        copy_unseen = targets_reuse_symbols(text, pairs) or _targets_keep_letters(text, pairs)
    adds_accents = (
        copy_unseen
        and [*source_units, target_unit] == ["characters", "characters"]
        and all(unicodedata.is_normalized("NFD", source) for source, _ in train)
    )
    return replace(text, copy_unseen=copy_unseen, composes_targets=adds_accents)


def choose_units(pairs: list[Pair], options: PairOptions) -> tuple[list[str], str]:
    """Return the unit of each source column and of the target, each judged by itself."""
    columns = list(zip(*(source.split("\t") for source, _ in pairs), strict=True))
    if options.source_unit is None:
        source_units = [
            units.choose_unit(cells, one_of_several=len(columns) > 1) for cells in columns
        ]
    else:
        source_units = options.source_unit.split(",")
        if len(source_units) != len(columns) or not set(source_units) <= set(UNITS):
            raise OptionError(
                f"--source-unit is {options.source_unit!r}. Give one of {', '.join(UNITS)} "
                f"for each source column; there are {len(columns)}.",
                "source_unit",
            )
    return source_units, options.target_unit or units.choose_unit([target for _, target in pairs])


def have_several_sentences(pairs: list[Pair]) -> bool:
    """Return whether at least a tenth of the sources have more than one sentence."""
    return sum(len(split_sentences(source)) > 1 for source, _ in pairs) >= len(pairs) / 10


def with_subwords(text: PairText, train: list[Pair]) -> PairText:
    """Learn one table of subwords from all the columns that have that unit, if any do."""
    column_units = [*text.source_units, text.target_unit]
    if "subwords" not in column_units:
        return text
    cells = [
        units.composed(cell)
        for source, target in train
        for cell, unit in zip([*source.split("\t"), target], column_units, strict=True)
        if unit == "subwords"
    ]
    return replace(text, subwords=subwords.learn(cells))


def targets_reuse_symbols(text: PairText, pairs: list[Pair]) -> bool:
    """Return whether at least 60% of the target symbols also occur in their source."""
    if text.target_unit not in text.source_units:
        return False
    reused = total = 0
    for source, target in pairs:
        source_symbols = set(text.split_source(source)) - {COLUMN_MARK}
        target_symbols = text.split_target(target)
        reused += sum(symbol in source_symbols for symbol in target_symbols)
        total += len(target_symbols)
    return reused >= 0.6 * total


def _targets_keep_letters(text: PairText, pairs: list[Pair]) -> bool:
    """Return whether at least 80% of the first column's letters also occur in their target."""
    if text.target_unit != "characters" or "characters" not in text.source_units:
        return False
    kept = total = 0
    for source, target in pairs:
        letters = text.split_target(source.partition("\t")[0])
        target_letters = set(text.split_target(target))
        kept += sum(letter in target_letters for letter in letters)
        total += len(letters)
    return kept >= 0.8 * total


def _are_edited_texts(pairs: list[Pair], source_units: list[str], target_unit: str) -> bool:
    """Return whether the targets keep most of their sources' characters, in order."""
    if len(source_units) > 1:
        return False
    sources, targets = zip(*pairs, strict=True)
    for texts, unit in ((sources, source_units[0]), (targets, target_unit)):
        words = " ".join(texts).split()
        are_phones = unit == "symbols" and fmean(map(len, words)) < 3 and len(set(words)) < 300
        if are_phones or unit == "tags":
            return False
    kept = total = 0
    for source, target in pairs:
        characters = units.split(source, "characters")
        kept += LCSseq.similarity(characters, units.split(target, "characters"))
        total += len(characters)
    return kept >= MOSTLY_COPIED * total


def _tagged_example(pairs: list[Pair], tags_column: int) -> str:
    """Return a source that has the commonest tags, among those whose target changes the word."""
    sources = [source for source, target in pairs if target not in source.split("\t")]
    sources = sources or [pairs[0][0]]
    tags = [source.split("\t")[tags_column] for source in sources]
    return sources[tags.index(mode(tags))]
