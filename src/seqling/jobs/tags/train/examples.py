"""Reads the sentences of a tags run, chooses its columns, and holds out a dev set."""

import logging
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from seqling.jobs.base.data import DataRequest, choose_dev, warn_of_overlap
from seqling.jobs.tags.labels import Column, columns_of
from seqling.jobs.tags.matching import match_columns, matched_sentences
from seqling.jobs.tags.options import TagFiles, column_list
from seqling.jobs.tags.reading.corpus import Document, read_documents
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.jobs.tags.sentences import given_lengths
from seqling.jobs.tags.text import TagText
from seqling.jobs.tags.train import columns as column_rules
from seqling.options import TextOptions

log = logging.getLogger(__name__)
TagsRequest = DataRequest[TagFiles, TextOptions]
_MAX_DEV_SENTENCES = 1000
_CONTEXT = 6  # Words farther than this from any label are not trained on.


class Examples(NamedTuple):
    """The sentences of a run, each of which has exactly its columns."""

    documents: list[Document]
    columns: list[Column]
    train: list[Sentence]
    dev: list[Sentence]


def read_examples(request: TagsRequest) -> Examples:
    """Read the files. The columns are an earlier model's, or those of the file that has most."""
    base, earlier = request.base, request.resumed or request.base
    earlier_text = request.inherited_text(TagText)
    documents = read_documents(request.inputs, request.files)
    origin = None if base else max(documents, key=lambda document: len(document.columns))
    if earlier and earlier_text:
        columns = columns_of(earlier_text, earlier.target_symbols)
    else:
        assert origin
        names = origin.chosen_columns(column_list(request.files.labels))
        columns = column_rules.new_columns(names, origin.sentences)
    if base:
        _keep_chosen_columns(documents, columns, request.files)
    sentences = matched_sentences(documents, columns, may_be_new=True, origin=origin)
    train, dev = _split(sentences, columns, request)
    if not request.resumed:
        columns = column_rules.extended(columns, train)
    return Examples(documents, columns, train, dev)


def _keep_chosen_columns(documents: list[Document], known: list[Column], files: TagFiles) -> None:
    """Narrow each file to the columns of --labels, and warn of any that the --from model lacks."""
    for document in documents:
        if files.labels:
            document.columns[:] = document.chosen_columns(column_list(files.labels))
        found = {name: document.labelled_words(name) for name in document.columns}
        matched = match_columns(known, found, may_be_new=True).values()
        others = [name for name in document.chosen_columns([]) if name not in matched]
        if matched and others:
            log.warning(
                "%s of %s will not be learnt, since --from adds no column. To learn it, leave "
                "--from out.",
                " and ".join(others),
                document.account.name,
            )


def _split(
    sentences: list[Sentence], columns: list[Column], request: TagsRequest
) -> tuple[list[Sentence], list[Sentence]]:
    """Return the sentences to train on, and the dev sentences, which are given or held out."""
    train = [piece for sentence in sentences for piece in _labelled_sentences(sentence)]
    distinct = list(dict.fromkeys(map(_key, train)))
    held_out = choose_dev(distinct, "distinct sentences with labels", _MAX_DEV_SENTENCES)
    if request.inputs.dev is None:
        dev = [sentence for sentence in train if _key(sentence) in held_out]
        return [sentence for sentence in train if _key(sentence) not in held_out], dev
    given = matched_sentences(
        read_documents(request.inputs.dev, request.files), columns, may_be_new=True
    )
    dev = [piece for sentence in given for piece in _labelled_sentences(sentence)]
    warn_of_overlap(map(_key, dev), distinct, "sentences")
    return train, dev


def _key(sentence: Sentence) -> str:
    return " ".join(sentence.words)


def _labelled_sentences(sentence: Sentence) -> list[Sentence]:
    """Return the sentence, or its parts if it is very long, without any that has no label."""
    bounds = list(pairwise(accumulate(given_lengths(sentence.words), initial=0)))
    parts = [sentence] if len(bounds) == 1 else [sentence.part(*ends) for ends in bounds]
    return [part for part in parts if any(map(any, part.labels.values()))]


def labelled_pieces(sentence: Sentence) -> Iterator[Sentence]:
    """Yield the stretches of a sentence that are near a label."""
    has_label = list(map(any, zip(*sentence.labels.values(), strict=True)))
    if all(has_label):
        yield sentence
        return

    def is_near_label(index: int) -> bool:
        return any(has_label[max(index - _CONTEXT, 0) : index + _CONTEXT + 1])

    for is_near, group in groupby(range(len(has_label)), is_near_label):
        if is_near:
            indices = list(group)
            yield sentence.part(indices[0], indices[-1] + 1)
