"""Reads CoNLL-U, the format of Universal Dependencies.

The `conllu` package cannot name a word's line, or give a file back unchanged. The tests hold this
reader to it.
"""

import re
from collections.abc import Iterable, Iterator

from seqling.jobs.tags.reading.sentence import NO_LABEL, Labels, Sentence, label_or_none
from seqling.reading.rows import Row
from seqling.reading.tagged import TREEBANK_WIDTH, is_treebank_row

FORM = 1
MISC = 9
PLACES = {"upos": 3, "xpos": 4, "feats": 5, "lemma": 2}
UPOS = {
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
    "PUNCT", "SCONJ", "SYM", "VERB", "X",
}  # fmt: skip
_TEXT_COMMENT = re.compile(r"#\s*text\s*=\s*(.*)")
_NO_SPACE = "SpaceAfter=No"


def read_treebank(rows: Iterable[Row], damaged: dict[int, str]) -> list[Sentence]:
    """Return the sentences of a treebank, without those that have a row noted in `damaged`."""
    blocks = list(_blocks(rows))
    notes_spaces = any(_NO_SPACE in cells[-1] for block in blocks for _, cells in block)
    sentences = (_sentence(block, notes_spaces, damaged) for block in blocks)
    return [sentence for sentence in sentences if sentence]


def default_columns(filled: list[str]) -> list[str]:
    """Return the columns to learn, of those that a treebank fills in. One kind of tag is enough."""
    return [name for name in filled if name != "xpos" or "upos" not in filled]


def _blocks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Yield each sentence's rows. A sentence ends where its ids start again, or at an empty row."""
    block: list[Row] = []
    has_words = False
    for number, cells in rows:
        if has_words and (not cells or cells[0] == "1" or cells[0].startswith(("1-", "#"))):
            yield block
            block, has_words = [], False
        if cells:
            block.append((number, cells))
            has_words = has_words or cells[0].isdecimal()
    if has_words:
        yield block


def _sentence(block: list[Row], notes_spaces: bool, damaged: dict[int, str]) -> Sentence | None:
    text = None
    word_rows: list[Row] = []
    token_rows: list[list[str]] = []
    contractions: list[tuple[str, list[str]]] = []
    last_contracted = 0  # The id of the latest contraction's last word.
    for number, cells in block:
        if cells[0].startswith("#") or not (token_rows or cells[0][:1].isdecimal()):
            if comment := _TEXT_COMMENT.match(" ".join(cells)):
                text = comment[1]
        elif not is_treebank_row(cells) or not cells[FORM]:
            damaged[number] = (
                f"this is not a row of CoNLL-U. Give it {TREEBANK_WIDTH} cells with tabs between "
                "them, starting with the word's number and the word."
            )
            return None
        elif "-" in cells[0]:
            last_contracted = int(cells[0].partition("-")[2])
            contractions.append((cells[FORM], []))
            token_rows.append(cells)
        elif "." not in cells[0]:  # An empty node is no word of the text.
            word_rows.append((number, cells))
            if contractions and int(cells[0]) <= last_contracted:
                contractions[-1][1].append(cells[FORM])
            else:
                token_rows.append(cells)
    if text is None and notes_spaces:
        text = "".join(
            cells[FORM] + ("" if _NO_SPACE in cells[MISC] else " ") for cells in token_rows
        )
    return Sentence(
        words=[cells[FORM] for _, cells in word_rows],
        labels=_labels([cells for _, cells in word_rows]),
        lines=[number for number, _ in word_rows],
        text=text,
        tokens=[cells[FORM] for cells in token_rows],
        contractions=contractions,
    )


def _labels(rows: list[list[str]]) -> dict[str, Labels]:
    labels = {name: [label_or_none(row[place]) for row in rows] for name, place in PLACES.items()}
    # A word that is tagged and has `_` for its features has none, which is a label to learn.
    tagged_features = zip(labels["upos"], labels["xpos"], labels["feats"], strict=True)
    labels["feats"] = [
        features or (NO_LABEL if upos or xpos else None) for upos, xpos, features in tagged_features
    ]
    return labels
