"""Tests typo correction, and each script's letter case and word boundaries."""

import re

import pytest
from helpers import TINY, prose

import seqling
from seqling.jobs.base.model import runtime_of
from seqling.jobs.words.tokenize.tokenizer import UnicodeTokenizer

LINES = [
    *prose(300),
    *["The café is open 👍", "I know the phone number.", "She will receive a form from me."] * 9,
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("keyboard") / "m.seqling"
    seqling.train("words", LINES, path, steps=60, **TINY)
    return path


@pytest.fixture(scope="module")
def model(path):
    return seqling.load(path)


@pytest.mark.parametrize(
    ("typed", "best"),
    [
        ("I know teh", "the"),
        ("We dont", "don't"),
        ("The cafe", "café"),
        ("We wnat", "want"),
        ("I know the fone", "phone"),
        ("She will recieve", "receive"),
        ("We went to Lomdon", "London"),
        ("We don't like the aplic", "application"),
        ("WE WNET", "WENT"),
        ("a form frm", "from"),
    ],
)
def test_a_typo_is_corrected(model, typed, best):
    first = model.suggest(typed)[0]
    assert (first.text, first.correction, first.replaces) == (best, True, typed.split()[-1])


def test_a_rightly_typed_word_stays_and_a_finished_typo_is_corrected(model):
    def corrections(typed):
        return [suggestion for suggestion in model.suggest(typed) if suggestion.correction]

    for word in {word for line in LINES for word in re.findall(r"[\w']{2,}", line)}:
        bar = model.suggest(f"They {word}")
        completions = [suggestion.text.lower() for suggestion in bar if not suggestion.correction]
        assert word.lower() in completions
    [correction] = corrections("We wnat ")
    assert (correction.text, correction.replaces) == ("want", "wnat ")
    assert not corrections("We want ")
    assert model.suggest("The café is open ")[0].text == "👍"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            ["İşte ılık bir İzmir günü.", "Işık ilk önce geldi.", "Bu ışık çok iyi."],
            {"İş": "İşte", "Il": "Ilık", "İL": "İLK", "izm": "İzmir", "IŞ": "IŞIK"},
        ),
        (["Ο δρόμος είναι καλός.", "Ένας φίλος ήρθε."], {"ΔΡΟΜ": "ΔΡΟΜΟΣ", "ο φί": "φίλος"}),
        (
            ["나는 과일을 산다.", "그는 닭을 본다."],
            {"ㄱㅘ": "과일을", "고": "과일을", "광": "과일을", "달": "닭을", "닭ㅇ": "닭을"},
        ),
        (["Elle a une amie.", "Voici l'été qu'il aime."], {"l'am": "amie", "Voici l’": "été"}),
        (["הוא קנה ג׳ינס.", "היא למדה תנ״ך."], {"ג": "ג׳ינס", "תנ": "תנ״ך"}),
        (["Das ist ein Fahr\xadrad\xadweg."], {"Fahrr": "Fahrradweg"}),
        (
            ["Können Sie mir helfen?", "Gestern hat sie gelacht."],
            {"Können s": "Sie", "Gestern hat s": "sie"},
        ),
        (["ฉันกินข้าวที่บ้าน", "เขาอ่านหนังสือที่โรงเรียน"], {"เขาอ่านหนังสือที่โรงเรี": "โรงเรียน", "ฉันกิน": "ข้าว"}),
        (["私は京都に住んでいます。", "彼は学生です。"], {"私は京": "京都", "彼は": "学生"}),
        (
            ["今日 は 大阪城 に 行きました 。"],
            {"今日 は 大": "大阪城", "今日 は 大阪城 に ": "行きました"},
        ),
    ],
    ids=lambda parameter: ascii(parameter)[:20],
)
def test_each_language_has_its_own_case_and_word_boundaries(lines, expected):
    model = seqling.train("words", lines * 20, steps=10, **TINY)
    assert {typed: model.suggest(typed)[0].text for typed in expected} == expected


def test_sentences_end_as_each_script_ends_them():
    tokenizer = UnicodeTokenizer(is_segmented=False)
    text = "وہ آیا۔ ہم گئے۔ Πού είναι; Εδώ. Col·lecció nova."
    assert len(list(tokenizer.sentences([text]))) >= 4
    assert tokenizer.tokenize("la col·lecció") == ["la", "col·lecció"]


def test_a_second_capital_by_a_slip_is_dropped_but_an_inner_one_is_kept(model):
    assert model.suggest("We went to LOn")[0].text == "London"
    assert model.suggest("We went to LonD")[0].text == "LonDon"


def test_a_word_is_completed_after_an_inner_mark():
    model = seqling.train("words", ["La col·lecció és nova.", "El cos."] * 20, steps=5, **TINY)
    assert model.suggest("La col·")[0].text == "col·lecció"


def test_words_that_zero_width_spaces_part_are_written_so():
    lines = ["\u200b".join([subject, "ចង់ទៅ", "ផ្សារ។"]) for subject in ("គាត់", "យើង")] * 20
    model = seqling.train("words", lines, steps=60, **TINY)
    assert set(model.generate(count=9, seed=0, top_k=2, temperature=0.2)) <= set(lines)
    assert model.suggest("យើង\u200b")[0].text == "ចង់ទៅ"


def test_generated_text_has_no_unpaired_quote_or_bracket():
    lines = ['Ada said, "Go now. It is late."', "Bo (the cook. He is old) left."] * 20
    model = seqling.train(
        "words", [f"{line} {n}" for n, line in enumerate(lines)], steps=20, **TINY
    )
    for text in model.generate(count=30, seed=0, length=12):
        assert not set(text) & set('"()') and "  " not in text


def test_titles_in_new_text_do_not_change_how_a_continued_model_spells_its_words(model):
    lines = ["I read When We Saw The Sea.", "I read Why We Saw Oban."] * 10
    continued = seqling.train("words", lines, from_model=model, steps=2)
    assert {"we", "saw", "the", "Oban"} <= set(runtime_of(continued).spellings)
