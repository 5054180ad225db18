"""One table, however it is saved, gives the same examples."""

import csv
import gzip
import io
import json
import random
import unicodedata

import openpyxl
import pytest
from helpers import TINY, run_json, write_pairs

import seqling
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.pairs import read_pairs

SYLLABLES = {
    "cp1252": ["é", "ç", "a", "on", "ch", "è", "tr", "ou", "ré", "le", "m", "s", "tion", "dé"],
    "gb18030": [*"春风明月山水花开人间天地日光中国大小"],
    "utf-8": [
        "é",
        "ɑ̃",
        "한",
        "ж",
        "a",
        "t",
        "nan",
        "007",
        "<s>",
        "|",
        '"',
        ",",
        ";",
        "a\u00a0b",
        "x\u2028y",
    ],
}
FORMS = ["tsv", "comma", "semicolon", "quoted", "excel-tsv", "jsonl", "xlsx", "parallel", "lexicon"]


def random_pairs(rng, charset, with_delimiters):
    """Return pairs that `charset` can encode, with or without quotes and delimiters in them."""
    syllables = SYLLABLES[charset]
    if not with_delimiters:
        syllables = [syllable for syllable in syllables if syllable not in '",;']
    sources = dict.fromkeys(
        "".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(rng.randint(40, 90))
    )
    return [(source, " ".join(rng.choices(syllables, k=rng.randint(2, 5)))) for source in sources]


def decorated_rows(rng, pairs):
    """Return the pairs as rows, perhaps with a title, a header, empty rows and empty columns."""
    rows = [list(pair) for pair in pairs]
    if rng.random() < 0.5:
        header = rng.choice([["source", "target"], ["Word", "Pronunciation"]])
        title_rows = rng.choice([[], [["My list"]], [["My list", ""], []]])
        rows = [*title_rows, header, *rows]
    for _ in range(rng.randint(0, 3)):
        rows.insert(rng.randint(0, len(rows)), rng.choice([[], ["", ""]]))
    return [[*row, "", ""] for row in rows] if rng.random() < 0.3 else rows


def as_text(form, rng, pairs):
    """Return the suffix and the text of a file that holds the pairs in this form."""
    if form == "jsonl":
        records = [{"w": source, "p": target} for source, target in pairs]
        lines = [json.dumps(record, ensure_ascii=False) for record in records]
        return ".jsonl", "\n".join(lines) + "\n"
    if form == "lexicon":
        lines = [
            f"{source}{rng.choice(['', '(2)'])}  {target}{rng.choice(['', ' # note'])}"
            for source, target in pairs
        ]
        return ".dict", ";;; a comment\n" + "\n".join(lines) + "\n"
    if form == "tsv":
        suffix = rng.choice([".tsv", ".txt"])
        return suffix, "".join("\t".join(row) + "\n" for row in decorated_rows(rng, pairs))
    text = io.StringIO()
    delimiter = {"semicolon": ";", "excel-tsv": "\t"}.get(form, ",")
    quoting = csv.QUOTE_ALL if form == "quoted" else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows(decorated_rows(rng, pairs))
    suffix = ".txt" if form == "excel-tsv" else ".csv"
    return suffix, text.getvalue()


def save_text(rng, path, suffix, text, charset):
    """Save a text with a random encoding, line end and compression, and return its path."""
    encoding = rng.choice([charset, "utf-8", "utf-8-sig", "utf-16"])
    if encoding.startswith("utf") and rng.random() < 0.3:
        text = unicodedata.normalize("NFD", text)
    if rng.randint(0, 1):
        text = text.removesuffix("\n")
    text = text.replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    content = text.encode(encoding)
    if rng.random() < 0.3:
        suffix += ".gz"
        content = gzip.compress(content)
    path = path.with_suffix(rng.choice([suffix, suffix.upper()]))
    path.write_bytes(content)
    return path


def save_workbook(path, **sheets):
    """Save a workbook with these rows in each named sheet, and return its path."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([cell if cell != "" else None for cell in row])
    book.save(path)
    return path


def read(path, targets=None, **options):
    """Return the pairs in a file."""
    return read_pairs(path, TableOptions(**options), targets).pairs


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(30))
def test_a_generated_table_gives_the_same_examples_however_it_is_saved(tmp_path, form, seed):
    rng = random.Random(f"{form} {seed}")
    charset = rng.choice(list(SYLLABLES))
    pairs = random_pairs(rng, charset, with_delimiters=form != "lexicon")
    targets_path = None
    if form == "xlsx":
        suffix = rng.choice([".xlsx", ".XLSX"])
        path = save_workbook(tmp_path / f"table{suffix}", data=decorated_rows(rng, pairs))
    elif form == "parallel":
        sources, targets = ("\n".join(side) + "\n" for side in zip(*pairs, strict=True))
        path = save_text(rng, tmp_path / "sources", ".txt", sources, charset)
        targets_path = save_text(rng, tmp_path / "targets", ".txt", targets, charset)
    else:
        suffix, text = as_text(form, rng, pairs)
        path = save_text(rng, tmp_path / "table", suffix, text, charset)
    assert read(path, targets_path) == pairs


def test_another_form_of_the_table_trains_the_very_same_model(lexicon, tmp_path):
    csv_path = tmp_path / "other.CSV"
    text = "Title\nword;ipa\n" + lexicon.read_text(encoding="utf-8").replace("\t", ";")
    csv_path.write_bytes(unicodedata.normalize("NFD", text).replace("\n", "\r\n").encode("utf-16"))
    from_tsv = seqling.train("pairs", lexicon, steps=3, **TINY).contents
    from_csv = seqling.train("pairs", csv_path, steps=3, **TINY).contents
    assert from_tsv.text == from_csv.text
    assert from_tsv.source_symbols == from_csv.source_symbols
    for name, weight in from_csv.members[0].items():
        assert (from_tsv.members[0][name] == weight).all()


def test_columns_are_chosen_by_number_or_name_and_sheets_by_name(tmp_path):
    rows = [
        ["Report", "2026"],
        ["Grund", "Gebeugt", "Merkmale"],
        ["Haus", "Häuser", "N;PL"],
        [7, 8.0, "NUM"],
    ]
    path = save_workbook(tmp_path / "b.xlsx", notes=[["x", "y"]], nouns=rows)
    with pytest.raises(DataError, match=r"several sheets. Choose with --sheet: notes, nouns"):
        read(path)
    pairs = read(path, sheet="nouns", source_column="grund,3", target_column="Gebeugt")
    assert pairs == [("Haus\tN;PL", "Häuser"), ("7\tNUM", "8")]


def test_evaluate_and_the_lexicon_read_files_laid_out_like_the_training_file(tmp_path):
    endings = [first + second for first in "abcde" for second in "abcde"]
    rows = [(f"wort{ending}", f"wörter{ending}", "N;PL") for ending in endings]
    data = write_pairs(tmp_path / "d.tsv", [("Grund", "Gebeugt", "Art"), *rows])
    columns = {"source_column": "Grund,Art", "target_column": "Gebeugt"}
    model = seqling.train("pairs", data, steps=1, **columns, **TINY)
    expected = model.evaluate([(lemma, tags, form) for lemma, form, tags in rows])
    assert model.evaluate(data) == model.evaluate(write_pairs(tmp_path / "t.tsv", rows)) == expected
    printed = write_pairs(tmp_path / "l.tsv", [("wortab", "N;PL", "wörterab")])
    for lexicon in (data, printed):
        assert model.predict("wortab\tN;PL", lexicon=lexicon) == "wörterab"


@pytest.mark.parametrize("delimiter", ",;")
def test_tags_do_not_confuse_the_choice_of_delimiter(tmp_path, delimiter):
    with (tmp_path / "d.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [[f"a{n}", f"b{n}", "N;DAT;PL"] for n in range(9)]
        )
    assert read(tmp_path / "d.csv", source_column="1,3")[0] == ("a0\tN;DAT;PL", "b0")


def test_a_header_in_any_language_is_noticed_but_a_first_entry_is_not_taken_for_one(tmp_path):
    body = "".join(f"{word}\t{' '.join(word)}\n" for word in ("ab", "ba", "abb", "bab", "aab") * 4)
    path = tmp_path / "d.tsv"
    path.write_text(f"Szó\tKiejtés\n{body}", encoding="utf-8")
    assert len(read(path)) == 20
    assert len(read(path, header=False)) == 21
    for first_entry in ("word\tw ɜ d", "nan\t<s>"):
        path.write_text(f"{first_entry}\n{body}", encoding="utf-8")
        assert len(read(path)) == 21
        assert len(read(path, header=True)) == 20


def test_a_code_page_is_found_even_when_the_first_accent_comes_late(tmp_path):
    late = "été à Noël\tdéjà vu, très tôt\n"
    (tmp_path / "d.tsv").write_bytes(("plain\ttext\n" * 200_000 + late).encode("cp1252"))
    assert read(tmp_path / "d.tsv")[-1] == ("été à Noël", "déjà vu, très tôt")
    with pytest.raises(DataError, match="line 200001: this is not utf-8 text"):
        read(tmp_path / "d.tsv", encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", b'a,b\n"c,d\ne,f\n', "line 2: broken CSV quoting"),
        ("d.jsonl", b'{"a": "b", "c": "d"}\n{"a": \n', "line 2: this is not a JSON object"),
        ("d.csv", b"a,b;c\nd,e;f\n", "--format csv or --format csv-semicolon"),
        ("d.jsonl", b'{"a": "b", "c": "d"}\n{"x": "y"}\n', "line 2: this object has none"),
        ("d.xlsx", b"not a workbook", "not a readable workbook"),
        ("d.tsv.gz", gzip.compress(b"a\tb\n" * 999, mtime=0)[:-9], "Copy the file again"),
        ("d.tsv", bytes(range(256)) * 9, "not a text file"),
    ],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        read(tmp_path / name)


def test_parallel_files_of_unequal_length_are_refused(tmp_path):
    (tmp_path / "a").write_text("x\ny\nz\n")
    (tmp_path / "b").write_text("x\nz\n")
    with pytest.raises(DataError, match=r"has 3 lines and .* has 2"):
        read(tmp_path / "a", tmp_path / "b")


def test_a_dry_run_shows_how_the_file_was_understood(lexicon, tmp_path):
    [preview] = run_json("train", "pairs", lexicon, "--dry-run", "-o", tmp_path / "m")
    [file] = preview["files"]
    assert file["format"] == "TSV"
    assert file["encoding"] == "utf-8"
    assert file["columns"] == "source 1; target 2"
    assert preview["examples"] == 600
    assert "target symbols" in preview["tokens"]
    assert len(preview["first_examples"]) == 5
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "content", "pairs"),
    [
        ("d.csv", "Haus;h s;0,5\nMaus;m s;1,5\n", [("Haus", "h s"), ("Maus", "m s")]),
        ("d.csv", "sep=;\na,b;c\nd,e;f\n", [("a,b", "c"), ("d,e", "f")]),
        (
            "d.txt",
            "READ\tR IY D\n;;; past\nREAD(2)\tR EH D\n",
            [("READ", "R IY D"), ("READ", "R EH D")],
        ),
        ("d.txt", 'hi\t"hello, you"\nho\tthere\n', [("hi", "hello, you"), ("ho", "there")]),
        ("d.tsv", 'hi\t"hello"\nho\t"a, b\n', [("hi", '"hello"'), ("ho", '"a, b')]),
        ("d.tsv", "form\tforms\nword\tmot\n", [("form", "forms"), ("word", "mot")]),
    ],
)
def test_look_alike_layouts_are_told_apart(tmp_path, name, content, pairs):
    (tmp_path / name).write_text(content)
    assert read(tmp_path / name, source_column="1", target_column="2") == pairs


def test_a_third_column_that_training_ignored_is_ignored_in_evaluate(tmp_path):
    data = write_pairs(tmp_path / "d.tsv", [(f"a{n}", f"b {n}", "0.5") for n in range(20)])
    model = seqling.train("pairs", data, source_column=1, target_column=2, steps=1, **TINY)
    assert model.evaluate(data)["examples"] == 20
