"""Decides each column's kind and classes, and builds the lookups that a model keeps."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from seqling.ids import RESERVED
from seqling.jobs.base.data import sample
from seqling.jobs.tags.labels import (
    EDITS,
    FEW_CLASSES,
    LABELS,
    NO_READING,
    READINGS,
    Column,
    class_of,
)
from seqling.jobs.tags.lemmas import KEEP
from seqling.jobs.tags.reading.corpus import labelled_words
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.jobs.tags.runtime import first_tag_column
from seqling.jobs.tags.spans import OUTSIDE, find_scheme, role_and_kind

log = logging.getLogger(__name__)
_MAX_CLASSES = 3000
_SNIFFED_WORDS = 2000
# A column holds readings if its few labelled words recur, and the other words never have a label.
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
    if never_labelled > _MIN_NEVER_LABELLED_SHARE * len(
        words
    ) and singletons <= _MAX_SHARE_OF_SINGLETONS * len(labelled):
        return READINGS
    pairs = set(sample(labelled, _SNIFFED_WORDS))
    edits = {class_of(EDITS, word, label) for word, label in pairs}
    return EDITS if len(edits) < len({label for _, label in pairs}) else LABELS


def new_columns(names: Sequence[str], sentences: Sequence[Sentence]) -> list[Column]:
    """Return the columns with these names, as these sentences show them."""
    empty = [Column(name, choose_kind(name, sentences), [], RESERVED) for name in names]
    return extended(empty, sentences)


def extended(columns: Sequence[Column], sentences: Sequence[Sentence]) -> list[Column]:
    """Return the columns with any new classes that these sentences have, the commonest first."""
    results = []
    first_id = RESERVED
    for column in columns:
        counts: Counter[str] = Counter()
        for (word, label), count in Counter(labelled_words(sentences, column.name)).items():
            counts[class_of(column.kind, word, label)] += count
        needed = {EDITS: [str(KEEP)], READINGS: [NO_READING]}.get(column.kind, [])
        if column.kind == READINGS:
            new = list(counts)
        else:
            min_count = 1 if len(counts) <= FEW_CLASSES or column.scheme else 2
            new = [name for name, count in counts.most_common(_MAX_CLASSES) if count >= min_count]
        classes = list(dict.fromkeys([*column.classes, *new, *needed])) or list(counts)[:1]
        results.append(Column(column.name, column.kind, classes, first_id))
        first_id += len(classes)
    return results


def commonest_labels(labelled: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return each word's commonest label."""
    return {word: label for (word, label), _ in reversed(Counter(labelled).most_common())}


def lemma_lookups(
    columns: Sequence[Column], sentences: Sequence[Sentence]
) -> dict[str, dict[str, dict[str, str]]]:
    """Return the commonest label in each column of edits, by tag and then by word."""
    tag_column = first_tag_column(columns)
    lookups = {}
    for column in (column for column in columns if column.kind == EDITS):
        by_tag: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for sentence in sentences:
            tags = sentence.labels[tag_column.name] if tag_column else [""] * len(sentence.words)
            for word, tag, lemma in zip(
                sentence.words, tags, sentence.labels[column.name], strict=True
            ):
                if lemma is not None:
                    by_tag[tag or ""].append((word, lemma))
        lookups[column.name] = {tag: commonest_labels(pairs) for tag, pairs in by_tag.items()}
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
