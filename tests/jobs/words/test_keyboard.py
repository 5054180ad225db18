"""Tests typo correction, each script's letter case and word boundaries, and the personal layer."""

import re

import pytest
from helpers import TINY, prose, random_strings, run, run_json

import seqling
from seqling.jobs.base.model import runtime_of
from seqling.jobs.words.keyboard import personal
from seqling.jobs.words.tokenize.tokenizer import UnicodeTokenizer
from seqling.modelfile import storage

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


def test_a_layer_learns_a_name_at_once_saves_it_and_forgets_it(model, path, tmp_path):
    model_bytes = path.read_bytes()
    layer_path = tmp_path / "me.personal"
    layer = model.personal(layer_path)
    assert layer.suggest("We saw ") == model.suggest("We saw ")

    layer.learn(
        "Yesterday I met Siobhan at the quay. My password is zebrafish. Call 555-0123 or a@b.org."
    )
    assert layer.suggest("I met Sio")[0].text == "Siobhan"
    assert layer.suggest("I met Siobhna")[0].text == "Siobhan"
    assert "Siobhan" in [suggestion.text for suggestion in layer.suggest("I met ")]
    assert "Siobhan" not in str(model.suggest("I met Siob"))

    layer.save()
    header, _ = storage.read(layer_path, "personal layer")
    assert not header["runs"]
    assert not re.search(rb"zebrafish|0123|b\.org", layer_path.read_bytes())
    reopened = model.personal(layer_path)
    assert reopened.suggest("Sio")[0].text == "Siobhan"

    for word in ("SIOBHAN", "London"):
        reopened.forget(word)
    reopened.save()
    assert b"iobhan" not in layer_path.read_bytes()
    suggestions = model.personal(layer_path).suggest("We went to Lon", 99)
    assert "London" not in [suggestion.text for suggestion in suggestions]
    assert path.read_bytes() == model_bytes


def test_a_layer_stays_bounded_and_keeps_what_is_used_most(model, monkeypatch):
    monkeypatch.setattr(personal, "MAX_WORDS", 100)
    monkeypatch.setattr(personal, "MAX_NGRAMS", 300)
    layer = model.personal()
    for word in random_strings(1000):
        layer.learn(f"Dear Siobhan {word}.")
    assert len(layer._word_counts) <= 100
    assert sum(map(len, layer._ngrams.values())) <= 300
    assert layer.suggest("Dear ")[0].text == "Siobhan"
    probs = layer.interpolate(runtime_of(model).distribution(["Dear"]), ["Dear"])
    assert probs.sum() == pytest.approx(1, abs=1e-5)


def test_the_commands_learn_forget_and_measure_as_you_go(path, tmp_path):
    with_layer = ["--personal", tmp_path / "me.personal"]
    text = tmp_path / "mine.txt"
    text.write_text("We sail to Valparaiso.\n" * 9)
    run("learn", path, text, *with_layer)
    run("learn", path, *with_layer, stdin="Ask Siobhan.")
    assert run("suggest", path, "We sail to ", *with_layer).stdout.startswith("Valparaiso\t")

    run("learn", path, *with_layer, "--forget", "valparaiso")
    assert run("suggest", path, "Valp", *with_layer).stdout == ""
    assert run("suggest", path, "Siob", *with_layer).stdout.startswith("Siobhan")

    [alone] = run_json("evaluate", path, text)
    [learning] = run_json("evaluate", path, text, "--as-you-go")
    assert learning["keystroke_savings"] > alone["keystroke_savings"] + 30

    refused = run("learn", path, text, "--personal", path, status=1)
    assert "is a model, not a personal layer" in refused.stderr
