"""Refuses data that has a label for each word, of which a pairs model would make a mess."""

import os
from collections.abc import Sequence
from typing import Any

from seqling.errors import DataError
from seqling.jobs.base.data import sample
from seqling.reading import tagged
from seqling.reading.lines import read_blocks
from seqling.reading.pairs import Pair
from seqling.text.units import has_many_words

_SNIFFED_PAIRS = 2000
_MIN_ALIGNED_SHARE = 0.9


def _tagged_error(subject: str) -> DataError:
    return DataError(
        f"{subject} has a label for each word of a sentence. Use `seqling train tags`. To learn it "
        "as pairs all the same, add --target-unit symbols."
    )


def refuse_tagged_files(data: Any) -> None:
    """Refuse a file that begins as CoNLL-U, as `The/DET cat/NOUN`, or with a word on each line."""
    for path in data if isinstance(data, list | tuple) else [data]:
        if not isinstance(path, str | os.PathLike):
            return
        if os.path.isfile(path):  # A pipe cannot be read twice.
            with read_blocks(path) as blocks:
                lines = next(blocks, b"").decode(errors="replace").splitlines()
            if _are_tagged(lines[: tagged.SNIFFED_LINES]):
                raise _tagged_error(str(path))


def _are_tagged(lines: list[str]) -> bool:
    if tagged.is_treebank(lines):
        return True
    if has_many_words(lines) and (separator := tagged.label_separator(lines)):
        tokens = [token.rpartition(separator) for line in lines for token in line.split()]
        return tagged.are_labels([word for word, _, _ in tokens], [label for _, _, label in tokens])
    rows = [cells for cells in map(str.split, lines) if len(cells) > 1]
    width = tagged.commonest_width(rows)
    even_rows = [cells for cells in rows if len(cells) == width]
    return (
        tagged.has_sentence_blocks(lines)
        and len(even_rows) > _MIN_ALIGNED_SHARE * len(rows)
        and tagged.are_labels([row[0] for row in even_rows], [row[-1] for row in even_rows])
    )


def refuse_tagged_pairs(pairs: Sequence[Pair]) -> None:
    """Refuse pairs whose sources are sentences, and whose targets have a label for each word."""
    pairs = sample(pairs, _SNIFFED_PAIRS)
    split = [(source.split(), target.split()) for source, target in pairs]
    aligned_count = sum(len(words) == len(labels) for words, labels in split)
    if (
        aligned_count > _MIN_ALIGNED_SHARE * len(pairs)
        and has_many_words([source for source, _ in pairs])
        and tagged.are_labels(
            [word for words, _ in split for word in words],
            [label for _, labels in split for label in labels],
        )
    ):
        raise _tagged_error("This data")
