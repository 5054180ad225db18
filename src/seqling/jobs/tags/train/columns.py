"""Decides each column's kind and classes, and builds the lookups that a model keeps."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from seqling.jobs.base.data import sample
from seqling.jobs.tags.labels import (
    EDITS,
    FEW_CLASSES,
    LABELS,
    READINGS,
    Column,
    classes_of,
    first_classes,
    numbered,
)
from seqling.jobs.tags.lemmas import Lookup
from seqling.jobs.tags.reading.corpus import labelled_words
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.jobs.tags.runtime import first_tag_column
from seqling.jobs.tags.spans import OUTSIDE, find_scheme, role_and_kind

log = logging.getLogger(__name__)
_MAX_CLASSES = 3000
_SNIFFED_WORDS = 2000
# A column holds readings if its few labelled words recur with different labels, and the other words
# never have one.
_MIN_AMBIGUOUS_SHARE = 0.25
_MAX_SHARE_OF_SINGLETONS = 0.02
_MIN_NEVER_LABELLED_SHARE = 0.8


def choose_kind(name: str, sentences: Sequence[Sentence]) -> str:
    """Return the kind of column that suits these labels. labels.py lists the kinds."""
    labelled = labelled_words(sentences, name)
    if name in ("lemma", "lemmas"):
        return EDITS
    if scheme := find_scheme(sentence.labels[name] for sentence in sentences):
        is_partial = len(labelled) < sum(len(sentence.words) for sentence in sentences)
        if is_partial and all(role_and_kind(label)[0] != OUTSIDE for _, label in labelled):
            log.warning(
                "No word has the label O in %s, so the model will put every word in a span. "
                "_ means that a word's label is not known. Write O for a word outside the spans.",
                name,
            )
        return scheme
    counts = Counter(word.lower() for word, _ in labelled)
    words = [word.lower() for sentence in sentences for word in sentence.words]
    never_labelled = sum(word not in counts for word in words)
    singletons = sum(count == 1 for count in counts.values())
    readings = Counter(word for word, _ in {(word.lower(), label) for word, label in labelled})
    ambiguous = sum(count for word, count in counts.items() if readings[word] > 1)
    if (
        ambiguous >= _MIN_AMBIGUOUS_SHARE * len(labelled)
        and never_labelled > _MIN_NEVER_LABELLED_SHARE * len(words)
        and singletons <= _MAX_SHARE_OF_SINGLETONS * len(labelled)
    ):
        return READINGS
    pairs = set(sample(labelled, _SNIFFED_WORDS))
    edits = {classes_of(EDITS, word, label) for word, label in pairs}
    return EDITS if len(edits) < len({label for _, label in pairs}) else LABELS


def new_columns(names: Sequence[str], sentences: Sequence[Sentence]) -> list[Column]:
    """Return the columns with these names, as these sentences show them."""
    kinds = [choose_kind(name, sentences) for name in names]
    return extended(numbered(zip(names, kinds, map(first_classes, kinds), strict=True)), sentences)


def extended(columns: Sequence[Column], sentences: Sequence[Sentence]) -> list[Column]:
    """Return the columns with any new classes that these sentences have, the commonest first."""
    return numbered(
        (column.name, column.kind, _extended_groups(column, sentences)) for column in columns
    )


def _extended_groups(column: Column, sentences: Sequence[Sentence]) -> list[list[str]]:
    pairs: dict[tuple[str, str], int] = Counter(labelled_words(sentences, column.name))
    if column.kind == EDITS:
        # The lookup serves a word that has one lemma. An edit must serve two words, or a choice.
        lemma_counts = Counter(word for word, _ in pairs)
        pairs = {pair: count if lemma_counts[pair[0]] > 1 else 1 for pair, count in pairs.items()}
    groups = []
    for place, known in enumerate(column.groups):
        counts: Counter[str] = Counter()
        for (word, label), count in pairs.items():
            counts[classes_of(column.kind, word, label)[place]] += count
        keeps_rare = column.kind != EDITS and (column.kind != LABELS or len(counts) <= FEW_CLASSES)
        commonest = counts.most_common(None if column.kind == READINGS else _MAX_CLASSES)
        new = [name for name, count in commonest if keeps_rare or count > 1]
        groups.append(list(dict.fromkeys(known + new)) or list(counts)[:1])
    return groups


def commonest_labels(labelled: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return each word's commonest label."""
    return {word: label for (word, label), _ in reversed(Counter(labelled).most_common())}


def lemma_lookups(columns: Sequence[Column], sentences: Sequence[Sentence]) -> dict[str, Lookup]:
    """Return the labels that each word has with each tag, for each column of edits."""
    tag_column = first_tag_column(columns)
    lookups: dict[str, Lookup] = {}
    for column in (column for column in columns if column.kind == EDITS):
        counts: Counter[tuple[str | None, str, str | None]] = Counter()
        for sentence in sentences:
            tags = sentence.labels[tag_column.name] if tag_column else [""] * len(sentence.words)
            counts.update(zip(tags, sentence.words, sentence.labels[column.name], strict=True))
        lookup = lookups[column.name] = {}
        for (tag, word, lemma), _ in counts.most_common():
            if lemma is not None:
                lookup.setdefault(tag or "", {}).setdefault(word, []).append(lemma)
    return lookups


def baseline_lookups(
    columns: Sequence[Column], sentences: Sequence[Sentence]
) -> dict[str, dict[str, str]]:
    """Return each word's commonest label in each column. The word "" has the column's own."""
    lookups = {}
    for column in columns:
        labelled = labelled_words(sentences, column.name)
        lookups[column.name] = commonest_labels(
            [*labelled, *(("", label) for _, label in labelled)]
        )
    return lookups
