"""Finds a model's columns among those of a file, which may have other names or another order."""

from collections.abc import Mapping, Sequence

from seqling.errors import DataError
from seqling.jobs.tags.labels import EDITS, Column
from seqling.jobs.tags.reading.columns import ONLY_COLUMN
from seqling.jobs.tags.reading.corpus import Document
from seqling.jobs.tags.reading.sentence import NO_LABEL, Sentence

_MIN_FITTING_SHARE = 0.5
_SNIFFED_WORDS = 2000


def fitting_share(column: Column, labelled_words: Sequence[tuple[str, str]]) -> float:
    """Return the share of these words' labels that a model's column could give."""
    given = [pair for pair in labelled_words[:_SNIFFED_WORDS] if pair[1] != NO_LABEL]
    if column.kind == EDITS:
        fitting = sum(
            len(set(word.lower()) & set(lemma)) > 1 or word == lemma for word, lemma in given
        )
    else:
        known = set(column.labels)
        fitting = sum(label in known for _, label in given)
    return fitting / max(len(given), 1)


def match_columns(
    columns: Sequence[Column], found: Mapping[str, Sequence[tuple[str, str]]]
) -> dict[str, str]:
    """Return the file's name for each of the model's columns that it has.

    `found` has the labelled words in each of the file's columns. A name that a file really has
    decides. Otherwise the labels do.
    """
    is_named = {name: name != ONLY_COLUMN and not name.startswith("column") for name in found}
    matches = {column.name: column.name for column in columns if is_named.get(column.name)}
    candidates = [
        (fitting_share(column, labelled_words), column.name, name)
        for column in columns
        for name, labelled_words in found.items()
    ]
    for share, column_name, name in sorted(candidates, key=lambda candidate: -candidate[0]):
        is_free = column_name not in matches and name not in matches.values()
        if is_free and share >= _MIN_FITTING_SHARE:
            matches[column_name] = name
    return matches


def matched_sentences(documents: Sequence[Document], columns: Sequence[Column]) -> list[Sentence]:
    """Give the sentences exactly these columns, and return them. Refuse a file that has none."""
    for document in documents:
        found = {name: document.labelled_words(name) for name in document.columns}
        matches = match_columns(columns, found)
        if not matches:
            _, example = found[document.columns[0]][0]
            names = " or ".join(column.name for column in columns)
            raise DataError(
                f"The labels in {document.account.name}, such as {example!r}, are not of the kind "
                f"that the model has in its column {names}. Give a file with labels of that kind."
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
