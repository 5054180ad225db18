"""Recognise the layouts of text in which each word has a label."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

SNIFFED_LINES = 500
TREEBANK_WIDTH = 10
TREEBANK_ID = re.compile(r"\d+(?:[-.]\d+)?")  # Of a word, a contraction or an empty node.
_LABEL_SEPARATORS = "/_|"
_MIN_SHARE = 0.9
_MIN_WORDS_PER_SENTENCE = 3
_MIN_WORDS_PER_LABEL = 3


def _sample(lines: Iterable[str]) -> list[str]:
    rows = (line for line in lines if line.strip() and not line.startswith("#"))
    return list(islice(rows, SNIFFED_LINES))


def is_treebank(lines: Iterable[str]) -> bool:
    """Return whether most lines are rows of CoNLL-U, with tabs or spaces between their cells."""
    rows = [line.split("\t") if "\t" in line else line.split() for line in _sample(lines)]
    return 2 * sum(map(is_treebank_row, rows)) > len(rows)


def is_treebank_row(cells: Sequence[str]) -> bool:
    """Return whether these are the cells of one row of CoNLL-U."""
    return len(cells) == TREEBANK_WIDTH and bool(TREEBANK_ID.fullmatch(cells[0]))


def has_tabs(lines: Iterable[str]) -> bool:
    """Return whether most lines have a tab, if comments are left out."""
    sample = _sample(lines)
    return 2 * sum("\t" in line for line in sample) > len(sample)


def label_separator(lines: Iterable[str]) -> str | None:
    """Return the mark between each word and its label, if the lines are like `The/DET cat/NOUN`."""
    tokens = [token for line in _sample(lines) for token in line.split()]
    for separator in _LABEL_SEPARATORS:
        if sum(separator in token[1:-1] for token in tokens) > _MIN_SHARE * len(tokens):
            return separator
    return None


def has_sentence_blocks(lines: Sequence[str]) -> bool:
    """Return whether blank lines part these lines into groups about as long as sentences."""
    groups = re.split(r"\n\s*\n", "\n".join(lines[:SNIFFED_LINES]).strip())
    row_count = sum(group.count("\n") + 1 for group in groups)
    return len(groups) > 1 and row_count >= _MIN_WORDS_PER_SENTENCE * len(groups)


def commonest_width(rows: Iterable[Sequence[object]]) -> int:
    """Return the number of cells that most of the rows have, or 0 if all are empty."""
    widths = Counter(map(len, filter(None, rows)))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def are_labels(words: Sequence[str], targets: Sequence[str]) -> bool:
    """Return whether the targets are a few classes of these words, and not spellings of them."""
    distinct_words, distinct_targets = set(words), set(targets)
    are_few = _MIN_WORDS_PER_LABEL * len(distinct_targets) <= len(distinct_words)
    return are_few and len(distinct_targets - distinct_words) > len(distinct_targets) / 2
