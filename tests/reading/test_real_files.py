"""Dictionaries, tables and encodings as people have them."""

import json
import random

import openpyxl
import pytest
from helpers import TINY, random_strings, run, spelled

import seqling
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.lines import read_lines
from seqling.reading.pairs import read_pairs

PAIRS = [(word, spelled(word)) for word in random_strings(40)]
PLAIN = "".join(f"{word}\t{phones}\n" for word, phones in PAIRS)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="d.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def corpus(path, **options):
    return read_pairs(path, TableOptions(**options))


def sheet_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


LAYOUTS = {
    "kaldi": ["{word} {odds} {phones}"],
    "kaldi with a tab": ["{word} {odds}\t{phones}"],
    "kaldi with tabs": ["{word}\t{odds}\t{phones}"],
    "kaldi with one tab": ["{word}\t{odds} {phones}"],
    "aligner": [
        "{word}\t{phones}",
        "{word}\t{odds}\t{phones}",
        "{word}\t{odds}\t0.1\t1.2\t1\t{phones}",
    ],
    "variants": ["{word}  {phones}", "{word}(1)  {phones}", "{word}(12)  {phones} # a note"],
    "variants with tabs": ["{word}\t{phones}"] * 200 + ["{word}(1)\t{phones}"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(8))
def test_a_generated_dictionary_gives_its_pairs_and_probabilities(saved, layout, seed):
    rng, lines, pairs, weights = random.Random(seed), [], [], []
    for word in random_strings(rng.choice([30, 900]), seed, "abcé'жk"):
        phones = " ".join(rng.choices(["a", "2", "9", "tS", "AH0", "ɑ̃", "@"], k=rng.randint(2, 6)))
        form, odds = rng.choice(LAYOUTS[layout]), rng.choice([1.0, 0.5, 0.0125, 1e-05])
        lines.append(form.format(word=word, odds=odds, phones=phones))
        pairs.append((word, phones))
        weights.append(odds if "odds" in form else 1.0)
    content = rng.choice(["\n", "\r\n"]).join(lines).encode(rng.choice(["utf-8", "utf-16"]))
    found = corpus(saved(content, rng.choice(["d.txt", "d.dict"])))
    assert (found.pairs, found.weights or [1.0] * len(pairs)) == (pairs, weights)


def test_several_answers_in_a_cell_are_several_pairs(saved):
    cells = "".join(f"{word}\t/{word}/\n" for word, _ in PAIRS) + "cab\t/kab/, /kæb/\n"
    assert corpus(saved(cells)).pairs[-2:] == [("cab", "/kab/"), ("cab", "/kæb/")]
    for answers, wanted in ((lambda p: [p, p + " Z"], 2), (str.split, 1)):
        lines = [json.dumps({"word": word, "prons": answers(own)}) for word, own in PAIRS]
        assert corpus(saved("\n".join(lines), "d.jsonl")).pairs[::wanted] == PAIRS


def test_nbest_output_serves_as_a_lexicon(speller, saved):
    printed = run("predict", speller, "cab", "fed", "--nbest", 3).stdout.replace("C A B", "K A B")
    assert run("predict", speller, "cab", "--lexicon", saved(printed)).stdout == "K A B\n"


def test_both_apostrophes_are_one_symbol_and_a_turkish_capital_i_has_no_dot():
    words = random_strings(60, alphabet="aıi'k")
    model = seqling.train("pairs", [(own, " ".join(own)) for own in words], steps=1, **TINY)
    for typed, meant in (("ka’k", "ka'k"), ("KIİ", "kıi")):
        assert model.predict(typed).outputs == model.predict(meant).outputs


def test_one_odd_row_does_not_make_sentences_a_dictionary(saved):
    pairs = [(f"Spieler # {n} läuft schnell.", f"Player # {n} runs fast.") for n in range(19)]
    pairs.append(("Satz(2)", "Sentence two."))
    assert corpus(saved("".join(f"{a}\t{b}\n" for a, b in pairs))).pairs == pairs


def test_a_half_filled_column_is_never_passed_over(saved):
    rows = [f"{word}\t{phones * (n % 3 == 0)}\tchecked\n" for n, (word, phones) in enumerate(PAIRS)]
    for header in ("", "word\tpronunciation\tnote\n"):
        with pytest.raises(DataError, match="3 columns"):
            corpus(saved(header + "".join(rows)))


def test_an_index_is_no_column_and_nested_keys_are_columns(saved):
    indexed = ",word,ipa\n" + "".join(f"{n},{a},{b}\n" for n, (a, b) in enumerate(PAIRS))
    assert corpus(saved(indexed, "d.csv")).pairs == PAIRS
    nested = [json.dumps({"id": 7, "translation": {"de": a, "en": b}}) for a, b in PAIRS]
    path = saved("\n".join(nested), "d.jsonl")
    assert corpus(path, source_column="de", target_column="en").pairs == PAIRS
    with pytest.raises(DataError, match=r"\(id, de, en\)"):
        corpus(path)


def test_a_few_damaged_rows_are_skipped_and_named_but_many_refuse_the_file(saved, caplog):
    assert corpus(saved(PLAIN + "no tab\n" + PLAIN * 20 + "a\tb\tc\n")).pairs == PAIRS * 21
    assert "41" in caplog.text and "842" in caplog.text
    with pytest.raises(DataError, match="line 41: found no tab"):
        corpus(saved((PLAIN + "no tab\n" * 3) * 20))


def test_each_training_file_is_evaluated_in_its_own_column_order(saved):
    one = saved(PLAIN, "one.tsv")
    other = saved("target\tsource\n" + "".join(f"{b}\t{a}\n" for a, b in PAIRS), "other.tsv")
    model = seqling.train("pairs", [one, other], steps=1, **TINY)
    assert model.evaluate(one) == model.evaluate(other) == model.evaluate(PAIRS)


@pytest.mark.parametrize("header", ["Singular\tPlural", "de\ten", "出句\t对句"])
def test_more_headers_are_noticed(saved, header):
    assert corpus(saved(f"{header}\n{PLAIN}")).pairs == PAIRS


def test_evaluate_says_how_it_read_its_file(speller, saved):
    told = run("evaluate", speller, saved("word\tipa\n" + PLAIN)).stderr
    assert "40 examples" in told and "source 1 (word); target 2 (ipa)" in told


def test_workbooks_with_hidden_sheets_errors_and_stray_cells(tmp_path, saved, caplog):
    book, path = sheet_of([*PAIRS, ("cab", "#N/A")]), tmp_path / "d.xlsx"
    book.create_sheet("settings").append(["a", "b"])
    book["settings"].sheet_state = "veryHidden"
    book.save(path)
    assert corpus(path).pairs == PAIRS and "#N/A" in caplog.text
    assert corpus(saved(PLAIN, "d.xls")).pairs == PAIRS
    book.active["Z1048576"] = " "
    book.save(path)
    with pytest.raises(DataError, match="stray cell at Z1048576"):
        corpus(path)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('("cab" nil (k a b))\n' * 30, "d.scm", "Festival"),
        ("<html><table><tr><td>a</td></tr>", "d.xls", "HTML"),
        ("[" * 100_000, "d.jsonl", "line 1: this is not a JSON object"),
        (("été\te t e\n" * 40).encode() + b"caf\xe9\tk\n", "d.tsv", "line 41: this is not utf-8"),
    ],
    ids=lambda own: str(own)[:9],
)
def test_what_cannot_be_read_is_named(saved, content, name, message):
    with pytest.raises(DataError, match=message):
        corpus(saved(content, name))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((PLAIN + word, "cp1252") for word in ("café", "niño", "don’t", "Straße", "très")),
        ("Wczoraj późnym wieczorem śpiewałam piosenkę, którą zna każdy mąż w Łodzi.", "iso8859-2"),
        ("Вчера вечером мы долго гуляли по городу и говорили о книгах.", "koi8-r"),
        ("昨日の夜は友達と一緒に町を歩いて、本の話をしました。", "euc-jp"),
        ("a" * 999 + ("\n" + "a" * 999) * 1047 + "\n" + "a" * 575 + "é", "utf-8"),
    ],
    ids=lambda own: own[-9:],
)
def test_encodings_are_told(saved, text, encoding):
    assert read_lines(saved(text.encode(encoding)))[0] == text.split("\n")


def test_too_little_of_a_code_page_is_read_rightly_or_refused(saved):
    words = ["あおい", "さくら", "ひなた", "ゆうき"]
    path = saved("\n".join(words).encode("shift-jis"))
    try:
        assert read_lines(path)[0] == words
    except DataError as error:
        assert "--encoding" in str(error)
    assert read_lines(path, "shift_jis")[0] == words


def test_a_pipe_is_utf8_unless_told(speller):
    line = "café\n".encode("cp1252")
    assert "--encoding" in run("predict", speller, stdin=line, status=1).stderr
    assert run("predict", speller, "--encoding", "cp1252", stdin=line).stdout == "C A F É\n"


def test_a_mistyped_path_in_a_list_is_not_taken_for_text(served, saved):
    with pytest.raises(DataError, match="Cannot read"):
        seqling.load(served["letters"]).evaluate([str(saved("the cat")), "notes/chaptr.md"])
