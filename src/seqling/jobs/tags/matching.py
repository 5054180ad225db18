"""Finds a model's columns among those of a file, which may have other names or another order."""

import logging
from collections.abc import Mapping, Sequence

from seqling.errors import DataError
from seqling.jobs.tags.labels import EDITS, Column
from seqling.jobs.tags.reading.columns import ONLY_COLUMN
from seqling.jobs.tags.reading.corpus import Document
from seqling.jobs.tags.reading.sentence import NO_LABEL, Sentence
from seqling.jobs.tags.spans import OUTSIDE, find_scheme

log = logging.getLogger(__name__)
_MIN_FITTING_SHARE = 0.5
_SNIFFED_WORDS = 2000


def _fitting_share(column: Column, labelled: Sequence[tuple[str, str]], may_be_new: bool) -> float:
    """Return the share of these words' labels that a model's column could give."""
    given = [pair for pair in labelled[:_SNIFFED_WORDS] if pair[1] != NO_LABEL]
    if column.kind == EDITS:
        pairs = [(word.lower(), lemma.lower()) for word, lemma in given]
        fitting = sum(
            word[:3] == lemma[:3] or (len(lemma) > 2 and lemma in word) for word, lemma in pairs
        )
        return fitting / max(len(given), 1)
    if column.scheme and not may_be_new:  # Spans of any kind have mostly O between them.
        given = [pair for pair in given if pair[1] != OUTSIDE] or given
    known = set(column.labels)
    return sum(label in known for _, label in given) / max(len(given), 1)


def match_columns(
    columns: Sequence[Column],
    found: Mapping[str, Sequence[tuple[str, str]]],
    may_be_new: bool = False,
) -> dict[str, str]:
    """Return the file's name for each of the model's columns that it has.

    `found` has the labelled words in each of the file's columns. A name that a file really has
    decides. Otherwise the labels do. In training, the kinds of span `may_be_new`.
    """
    is_named = {name: name != ONLY_COLUMN and not name.startswith("column") for name in found}
    matches = {column.name: column.name for column in columns if is_named.get(column.name)}
    candidates = [
        (_fitting_share(column, labelled_words, may_be_new), column.name, name)
        for column in columns
        for name, labelled_words in found.items()
    ]
    for share, column_name, name in sorted(candidates, key=lambda candidate: -candidate[0]):
        is_free = column_name not in matches and name not in matches.values()
        if is_free and share >= _MIN_FITTING_SHARE:
            matches[column_name] = name
    return matches


def matched_sentences(
    documents: Sequence[Document],
    columns: Sequence[Column],
    may_be_new: bool = False,
    origin: Document | None = None,
) -> list[Sentence]:
    """Give the sentences exactly these columns, and return them. Refuse a file that has none.

    `origin` is the document that the columns were made from, if it is one of these.
    """
    for document in documents:
        found = {name: document.labelled_words(name) for name in document.columns}
        matches = {column.name: column.name for column in columns}
        if document is not origin:
            matches = match_columns(columns, found, may_be_new)
            _check_schemes(document, columns, matches, may_be_new)
        if not matches:
            _, example = found[document.columns[0]][0]
            names = " or ".join(column.name for column in columns)
            raise DataError(
                f"The labels in {document.account.name}, such as {example!r}, are not of the kind "
                f"that the model learns in its column {names}. Give a file with labels of that "
                "kind, or train a new model on these alone."
            )
        for sentence in document.sentences:
            labels, no_labels = sentence.labels, [None] * len(sentence.words)
            sentence.labels = {
                column.name: labels[matches[column.name]]
                if column.name in matches
                else [*no_labels]
                for column in columns
            }
    return [sentence for document in documents for sentence in document.sentences]


def _check_schemes(
    document: Document, columns: Sequence[Column], matches: Mapping[str, str], is_learnt: bool
) -> None:
    """Refuse to learn spans that are in another scheme, and warn if they are only scored."""
    for column in (column for column in columns if column.scheme and column.name in matches):
        labels = (sentence.labels[matches[column.name]] for sentence in document.sentences)
        if (scheme := find_scheme(labels, expected=column.kind)) in (None, column.kind):
            continue
        cause = (
            f"{document.account.name} writes its spans in {scheme}, and the model in {column.kind}"
        )
        if is_learnt:
            raise DataError(f"{cause}. Convert the file, so that all have one scheme.")
        log.warning("%s. Only the figures of whole spans are fair to it.", cause)
