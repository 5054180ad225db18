"""Dictionaries, tables and encodings as people have them."""

import json
import random
import zipfile

import openpyxl
import pytest
from helpers import TINY, random_strings, run, spelled

import seqling
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.lines import read_lines
from seqling.reading.pairs import read_pairs

PAIRS = [(word, spelled(word)) for word in random_strings(40)]
PLAIN_TSV = "".join(f"{word}\t{phones}\n" for word, phones in PAIRS)


@pytest.fixture
def save_file(tmp_path):
    """Return a function that saves a text or bytes in a temporary file, and returns its path."""

    def save(content, name="d.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def read_corpus(path, **options):
    """Return the pairs of a file, with their weights."""
    return read_pairs(path, TableOptions(**options))


def workbook_of(rows):
    """Return an unsaved workbook with these rows in its one sheet."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


LAYOUTS = {
    "kaldi": ["{word} {probability} {phones}"],
    "kaldi with a tab": ["{word} {probability}\t{phones}"],
    "kaldi with tabs": ["{word}\t{probability}\t{phones}"],
    "kaldi with one tab": ["{word}\t{probability} {phones}"],
    "aligner": [
        "{word}\t{phones}",
        "{word}\t{probability}\t{phones}",
        "{word}\t{probability}\t0.1\t1.2\t1\t{phones}",
    ],
    "variants": ["{word}  {phones}", "{word}(1)  {phones}", "{word}(12)  {phones} # a note"],
    "variants with tabs": ["{word}\t{phones}"] * 200 + ["{word}(1)\t{phones}"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(8))
def test_a_generated_dictionary_gives_its_pairs_and_probabilities(save_file, layout, seed):
    rng = random.Random(seed)
    lines = []
    pairs = []
    weights = []
    for word in random_strings(rng.choice([30, 900]), seed, "abcé'жk"):
        phones = " ".join(rng.choices(["a", "2", "9", "tS", "AH0", "ɑ̃", "@"], k=rng.randint(2, 6)))
        template = rng.choice(LAYOUTS[layout])
        probability = rng.choice([1.0, 0.5, 0.0125, 1e-05])
        lines.append(template.format(word=word, probability=probability, phones=phones))
        pairs.append((word, phones))
        weights.append(probability if "probability" in template else 1.0)
    content = rng.choice(["\n", "\r\n"]).join(lines).encode(rng.choice(["utf-8", "utf-16"]))
    corpus = read_corpus(save_file(content, rng.choice(["d.txt", "d.dict"])))
    assert corpus.pairs == pairs
    assert (corpus.weights or [1.0] * len(pairs)) == weights


def test_several_answers_in_a_cell_are_several_pairs(save_file):
    cells = "".join(f"{word}\t/{word}/\n" for word, _ in PAIRS) + "cab\t/kab/, /kæb/\n"
    assert read_corpus(save_file(cells)).pairs[-2:] == [("cab", "/kab/"), ("cab", "/kæb/")]


def test_a_json_list_is_several_answers_or_the_symbols_of_one(save_file):
    def read_with_lists(list_of):
        lines = [json.dumps({"word": word, "prons": list_of(phones)}) for word, phones in PAIRS]
        return read_corpus(save_file("\n".join(lines), "d.jsonl")).pairs

    assert read_with_lists(lambda phones: [phones, phones + " Z"])[::2] == PAIRS
    assert read_with_lists(str.split) == PAIRS


def test_nbest_output_serves_as_a_lexicon(speller, save_file):
    printed = run("predict", speller, "cab", "fed", "--nbest", 3).stdout.replace("C A B", "K A B")
    assert run("predict", speller, "cab", "--lexicon", save_file(printed)).stdout == "K A B\n"


def test_both_apostrophes_are_one_symbol_and_a_turkish_capital_i_has_no_dot():
    words = random_strings(60, alphabet="aıi'k")
    model = seqling.train("pairs", [(word, " ".join(word)) for word in words], steps=1, **TINY)
    for typed, meant in (("ka’k", "ka'k"), ("KIİ", "kıi")):
        assert model.predict(typed).outputs == model.predict(meant).outputs


def test_one_odd_row_does_not_make_sentences_a_dictionary(save_file):
    pairs = [(f"Spieler # {n} läuft schnell.", f"Player # {n} runs fast.") for n in range(19)]
    pairs.append(("Satz(2)", "Sentence two."))
    assert (
        read_corpus(save_file("".join(f"{source}\t{target}\n" for source, target in pairs))).pairs
        == pairs
    )


def test_a_half_filled_column_is_never_passed_over(save_file):
    rows = []
    for index, (word, phones) in enumerate(PAIRS):
        pronunciation = phones if index % 3 == 0 else ""
        rows.append(f"{word}\t{pronunciation}\tchecked\n")
    for header in ("", "word\tpronunciation\tnote\n"):
        with pytest.raises(DataError, match="3 columns"):
            read_corpus(save_file(header + "".join(rows)))


def test_an_index_is_no_column_and_nested_keys_are_columns(save_file):
    rows = [f"{index},{word},{phones}\n" for index, (word, phones) in enumerate(PAIRS)]
    indexed = ",word,ipa\n" + "".join(rows)
    assert read_corpus(save_file(indexed, "d.csv")).pairs == PAIRS
    nested = [
        json.dumps({"id": 7, "translation": {"de": word, "en": phones}}) for word, phones in PAIRS
    ]
    path = save_file("\n".join(nested), "d.jsonl")
    assert read_corpus(path, source_column="de", target_column="en").pairs == PAIRS
    with pytest.raises(DataError, match=r"\(id, de, en\)"):
        read_corpus(path)


def test_a_few_damaged_rows_are_skipped_and_named_but_many_refuse_the_file(save_file, caplog):
    assert (
        read_corpus(save_file(PLAIN_TSV + "no tab\n" + PLAIN_TSV * 20 + "a\tb\tc\n")).pairs
        == PAIRS * 21
    )
    assert "41" in caplog.text and "842" in caplog.text
    with pytest.raises(DataError, match="line 41: found no tab"):
        read_corpus(save_file((PLAIN_TSV + "no tab\n" * 3) * 20))


def test_each_training_file_is_evaluated_in_its_own_column_order(save_file):
    source_first = save_file(PLAIN_TSV, "one.tsv")
    reversed_rows = "".join(f"{phones}\t{word}\n" for word, phones in PAIRS)
    target_first = save_file("target\tsource\n" + reversed_rows, "other.tsv")
    model = seqling.train("pairs", [source_first, target_first], steps=1, **TINY)
    assert model.evaluate(source_first) == model.evaluate(target_first) == model.evaluate(PAIRS)


@pytest.mark.parametrize("header", ["Singular\tPlural", "de\ten", "出句\t对句"])
def test_more_headers_are_noticed(save_file, header):
    assert read_corpus(save_file(f"{header}\n{PLAIN_TSV}")).pairs == PAIRS


def test_evaluate_says_how_it_read_its_file(speller, save_file):
    stderr = run("evaluate", speller, save_file("word\tipa\n" + PLAIN_TSV)).stderr
    assert "40 examples" in stderr
    assert "source 1 (word); target 2 (ipa)" in stderr


def test_workbooks_with_hidden_sheets_errors_and_stray_cells(tmp_path, save_file, caplog):
    path = tmp_path / "d.xlsx"
    book = workbook_of([*PAIRS, ("cab", "#N/A")])
    book.create_sheet("settings").append(["a", "b"])
    book["settings"].sheet_state = "veryHidden"
    book.save(path)
    assert read_corpus(path).pairs == PAIRS
    assert "#N/A" in caplog.text
    assert read_corpus(save_file(PLAIN_TSV, "d.xls")).pairs == PAIRS
    book.active["Z1048576"] = " "
    book.save(path)
    with pytest.raises(DataError, match="stray cell at Z1048576"):
        read_corpus(path)


def test_stray_cells_in_two_directions_or_behind_repeats_are_named(tmp_path):
    book = workbook_of(PAIRS)
    book.active["XA2"] = book.active["B50000"] = "note"
    book.save(tmp_path / "d.xlsx")
    with pytest.raises(DataError, match="stray cells at XA2 and B50000"):
        read_corpus(tmp_path / "d.xlsx")

    with zipfile.ZipFile(tmp_path / "d.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="49999"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="702"/>'
            '<table:table-cell office:value-type="string"/></table:table-row></table:table>',
        )
    with pytest.raises(DataError, match="a stray cell at AAA50000"):
        read_corpus(tmp_path / "d.ods")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('("cab" nil (k a b))\n' * 30, "d.scm", "Festival"),
        ("<html><table><tr><td>a</td></tr>", "d.xls", "HTML"),
        ("[" * 100_000, "d.jsonl", "line 1: this is not a JSON object"),
        (("été\te t e\n" * 40).encode() + b"caf\xe9\tk\n", "d.tsv", "line 41: this is not utf-8"),
    ],
    ids=lambda value: str(value)[:9],
)
def test_what_cannot_be_read_is_named(save_file, content, name, message):
    with pytest.raises(DataError, match=message):
        read_corpus(save_file(content, name))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((PLAIN_TSV + word, "cp1252") for word in ("café", "niño", "don’t", "Straße", "très")),
        ("Wczoraj późnym wieczorem śpiewałam piosenkę, którą zna każdy mąż w Łodzi.", "iso8859-2"),
        ("Вчера вечером мы долго гуляли по городу и говорили о книгах.", "koi8-r"),
        ("昨日の夜は友達と一緒に町を歩いて、本の話をしました。", "euc-jp"),
        ("a" * 999 + ("\n" + "a" * 999) * 1047 + "\n" + "a" * 575 + "é", "utf-8"),
    ],
    ids=lambda value: value[-9:],
)
def test_encodings_are_detected(save_file, text, encoding):
    lines, _ = read_lines(save_file(text.encode(encoding)))
    assert lines == text.split("\n")


def test_too_little_of_a_code_page_is_read_rightly_or_refused(save_file):
    words = ["あおい", "さくら", "ひなた", "ゆうき"]
    path = save_file("\n".join(words).encode("shift-jis"))
    try:
        lines, _ = read_lines(path)
        assert lines == words
    except DataError as error:
        assert "--encoding" in str(error)
    lines, _ = read_lines(path, "shift_jis")
    assert lines == words


def test_a_pipe_is_utf8_unless_told(speller):
    line = "café\n".encode("cp1252")
    assert "--encoding" in run("predict", speller, stdin=line, status=1).stderr
    assert run("predict", speller, "--encoding", "cp1252", stdin=line).stdout == "C A F É\n"


def test_a_mistyped_path_in_a_list_is_not_taken_for_text(served, save_file):
    with pytest.raises(DataError, match="Cannot read"):
        seqling.load(served["letters"]).evaluate([str(save_file("the cat")), "notes/chaptr.md"])
