"""Tests that every layout of labelled words gives the same sentences, or a clear refusal."""

import csv
import io
import json

import conllu
import pandas as pd
import polars as pl
import pytest
import treebank
from helpers import run, run_json

from seqling.errors import DataError, OptionError
from seqling.jobs.tags.options import TagFiles
from seqling.jobs.tags.reading.corpus import read_documents
from seqling.reading.inputs import Inputs

DATA = treebank.sentences(150)
# Words that a reader could take for markup.
ODD = ["#", "1/2", ",", '"', "_", "[", ";", "word"]
LISTS = [*treebank.as_lists(DATA), (ODD, ["PUNCT"] * len(ODD))]


def read(data, **options):
    [document] = read_documents(Inputs(data), TagFiles(**options))
    return document


def as_lists(document, column=None):
    column = column or document.columns[0]
    return [(sentence.words, sentence.labels[column]) for sentence in document.sentences]


def columns(separator, cells=lambda word, tag: (word, tag), gap="\n"):
    return gap.join(
        "".join(separator.join(cells(*pair)) + "\n" for pair in zip(*row, strict=True))
        for row in LISTS
    )


def as_csv(rows, **options):
    file = io.StringIO()
    csv.writer(file, **options).writerows(rows)
    return file.getvalue()


def slashes(separator):
    return [" ".join(map(separator.join, zip(*row, strict=True))) for row in LISTS]


WORD_ROWS = [pair for row in LISTS for pair in (*zip(*row, strict=True), ("", ""))]
SENTENCE_ROWS = [(" ".join(words), " ".join(tags)) for words, tags in LISTS]
FILES = {
    "spaces.txt": columns(" "),
    "tabs.txt": columns("\t"),
    "aligned.txt": columns("   ", gap=" \n\n"),
    "docstart.txt": "-DOCSTART- -X- O\n\n" + columns(" ", gap="\n-DOCSTART- O\n\n"),
    "comments.txt": columns("\t", gap="\n# sent_id = 1\n# a note\n"),
    "header.tsv": "Word\tPOS\n" + columns("\t"),
    "foreign-header.tsv": "mot\tétiquette\n" + columns("\t"),
    "title.tsv": "My little corpus\n\nToken\tTag\n" + columns("\t"),
    "labels-first.txt": columns("\t", lambda word, tag: (tag, word)),
    "numbered.txt": "\n".join(
        "".join(f"{i}\t{word}\t{tag}\n" for i, (word, tag) in enumerate(zip(*row, strict=True), 1))
        for row in LISTS
    ),
    "slashes.txt": "\n".join(slashes("/")),
    "underscores.txt": "A title\n" + "\n\n".join(slashes("_")),
    "words.csv": as_csv([("word", "tag"), *WORD_ROWS]),
    "semicolons.csv": as_csv(WORD_ROWS, delimiter=";"),
    "sentence-ids.csv": as_csv(
        [("Sentence #", "Word", "Tag")]
        + [
            (f"Sentence: {number}" if place == 0 else "", *pair)
            for number, row in enumerate(LISTS)
            for place, pair in enumerate(zip(*row, strict=True))
        ]
    ),
    "sentences.tsv": "".join(f"{words}\t{tags}\n" for words, tags in SENTENCE_ROWS),
    "sentences.csv": as_csv(
        [("id", "sentence", "tags"), *((i, *row) for i, row in enumerate(SENTENCE_ROWS))]
    ),
    "pandas.csv": pd.DataFrame(LISTS, columns=["tokens", "tags"]).to_csv(),
    "objects.jsonl": "\n".join(
        json.dumps({"id": i, "tags": tags, "tokens": words, "text": " ".join(words)})
        for i, (words, tags) in enumerate(LISTS)
    ),
    "foreign-ids.csv": as_csv(
        [
            ("Satz", "Wort", "Art"),
            *((n, *pair) for n, row in enumerate(LISTS) for pair in zip(*row, strict=True)),
        ]
    ),
    "padded-title.csv": as_csv([("A report", ""), ("Word", "Tag"), *WORD_ROWS]),
    "list.json": json.dumps([{"words": words, "tags": tags} for words, tags in LISTS], indent=1),
    "arrays.jsonl": "\n".join(map(json.dumps, LISTS)),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_every_layout_gives_the_same_sentences(name, encoding, newline, tmp_path):
    text = FILES[name].replace("\r\n", "\n")
    (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    document = read(tmp_path / name)
    assert as_lists(document) == LISTS and len(document.columns) == 1


def test_lists_frames_and_workbooks_give_the_same_sentences(tmp_path):
    pd.DataFrame(WORD_ROWS, columns=["word", "tag"]).to_excel(tmp_path / "a.xlsx", index=False)
    for data in (
        LISTS,
        SENTENCE_ROWS,
        [list(zip(*row, strict=True)) for row in LISTS],
        [{"words": words, "labels": tags} for words, tags in LISTS],
        slashes("/"),
        pd.DataFrame(LISTS, columns=["tokens", "tags"]),
        pl.DataFrame(LISTS, schema=["tokens", "tags"], orient="row"),
        pd.DataFrame(WORD_ROWS, columns=["word", "tag"]),
        tmp_path / "a.xlsx",
    ):
        assert as_lists(read(data)) == LISTS


@pytest.mark.parametrize("separator", ["\t", "  "])
def test_a_treebank_is_read_as_the_conllu_package_reads_it(separator, tmp_path):
    text = treebank.as_conllu(DATA).replace("\n2\t", "\n1.1\tgap" + "\t_" * 8 + "\n2\t")
    (tmp_path / "a").write_text(text.replace("\t", separator))
    document = read(tmp_path / "a")
    expected = conllu.parse(text, field_parsers={"feats": lambda cells, place: cells[place]})
    assert document.columns == ["upos", "feats", "lemma"]
    for sentence, tokens in zip(document.sentences, expected, strict=True):
        words = [token for token in tokens if isinstance(token["id"], int)]
        assert sentence.text == tokens.metadata["text"]
        assert sentence.words == [token["form"] for token in words]
        for column in document.columns:
            assert sentence.labels[column] == [token[column] for token in words]


def test_columns_are_named_chosen_and_given_their_kinds(tmp_path):
    (tmp_path / "a").write_text(treebank.as_columns(DATA, ("word", "upos", "lemma", "entity")))

    def described(*flags):
        [preview] = run_json("train", "tags", tmp_path / "a", "--dry-run", *flags)
        return [column.partition(", with ") for column in preview["columns"].split("; ")]

    kinds = [(name, kind.split(" ", 1)[1]) for name, _, kind in described()]
    assert kinds == [
        ("column2", "labels"),
        ("column3", "edits of the word"),
        ("column4", "labels of spans in BIO"),
    ]
    assert [name for name, _, _ in described("--labels", "4,2")] == ["column4", "column2"]
    with pytest.raises(OptionError, match="only in column2, column3, column4"):
        read(tmp_path / "a").chosen_columns(["ner"])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("spaces.txt", " VERB", ""),
        ("slashes.txt", "/VERB", ""),
        ("sentences.tsv", " VERB", ""),
        ("objects.jsonl", ' "VERB",', ""),
    ],
)
def test_a_row_with_the_wrong_number_of_labels_is_named_by_line(name, old, new, tmp_path):
    text = FILES[name]
    place = text.index(old, len(text) // 2)
    line = text.count("\n", 0, place) + 1
    (tmp_path / name).write_text(text[:place] + text[place:].replace(old, new, 1))
    notices = run("train", "tags", tmp_path / name, "--dry-run").stderr
    assert f"wrong number of labels): line {line}\n" in notices
    (tmp_path / name).write_text(text[:place] + text[place:].replace(old, new, 9))
    with pytest.raises(DataError, match=f"{name}, line {line}: this row has the wrong number"):
        read(tmp_path / name)


@pytest.mark.parametrize("text", ["", "\n\n", "one\ntwo\n", "a _\nb _\n\nc _\n"])
def test_a_file_without_labels_is_refused(text, tmp_path):
    (tmp_path / "a").write_text(text)
    with pytest.raises(DataError, match="has no labelled words"):
        read(tmp_path / "a")


def test_slashes_may_part_several_columns():
    lines = [" ".join(f"{row.word}/{row.upos}/{row.lemma}" for row in rows) for rows in DATA]
    assert as_lists(read(lines), "column3") == treebank.as_lists(DATA, "lemma")


def test_plain_prose_is_refused(tmp_path):
    (tmp_path / "a").write_text("\n".join(map(treebank.text_of, DATA)))
    with pytest.raises(DataError, match="Give CoNLL-U"):
        read(tmp_path / "a")


def test_a_path_with_spaces_and_sentences_of_one_length_are_not_misread(tmp_path):
    path = tmp_path / "My own" / "tagged data.txt"
    path.parent.mkdir()
    path.write_text(FILES["spaces.txt"])
    assert as_lists(read(str(path))) == as_lists(read([str(path)])) == LISTS
    short = [(words[:3], tags[:3]) for words, tags in LISTS[:-1]]
    assert as_lists(read([tuple(map(tuple, row)) for row in short])) == short
    assert (
        as_lists(read([[list(pair) for pair in zip(*row, strict=True)] for row in short])) == short
    )


@pytest.mark.parametrize("start", ["EU\tB-ORG\n", "The\tO\nword\tRARE\n"])
def test_a_first_word_with_a_rare_label_is_no_header(start, tmp_path):
    (tmp_path / "a").write_text(start + treebank.as_columns(DATA, separator="\t"))
    assert read(tmp_path / "a").sentences[0].lines[0] == 1
