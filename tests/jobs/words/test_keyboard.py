"""Typos, every script's case and bounds, and the personal layer."""

import re

import pytest
from helpers import TINY, prose, random_strings, run, run_json, runtime

import seqling
from seqling.jobs.words.keyboard import personal
from seqling.jobs.words.tokenize.bounds import UnicodeBounds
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
def test_a_slip_is_corrected(model, typed, best):
    first = model.suggest(typed)[0]
    assert (first.text, first.correction, first.replaces) == (best, True, typed.split()[-1])


def test_what_was_typed_rightly_stays_and_a_finished_slip_can_be_mended(model):
    for word in {word for line in LINES for word in re.findall(r"[\w']{2,}", line)}:
        bar = model.suggest(f"They {word}")
        assert word.lower() in [own.text.lower() for own in bar if not own.correction]
    assert [(s.text, s.replaces) for s in model.suggest("We wnat ") if s.correction] == [
        ("want", "wnat ")
    ]
    assert not any(own.correction for own in model.suggest("We want "))
    assert model.suggest("The café is open ")[0].text == "👍"


@pytest.mark.parametrize(
    ("lines", "wanted"),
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
    ids=lambda own: ascii(own)[:20],
)
def test_each_language_has_its_own_case_and_bounds(lines, wanted):
    model = seqling.train("words", lines * 20, steps=10, **TINY)
    assert {typed: model.suggest(typed)[0].text for typed in wanted} == wanted


def test_sentences_end_as_each_script_ends_them():
    text = "وہ آیا۔ ہم گئے۔ Πού είναι; Εδώ. Col·lecció nova."
    assert len(list(UnicodeBounds(False).sentences([text]))) >= 4
    assert UnicodeBounds(False).tokenize("la col·lecció") == ["la", "col·lecció"]


def test_a_layer_learns_a_name_at_once_saves_it_and_forgets_it(model, path, tmp_path):
    before, file = path.read_bytes(), tmp_path / "me.personal"
    mine = model.personal(file)
    assert mine.suggest("We saw ") == model.suggest("We saw ")
    mine.learn(
        "Yesterday I met Siobhan at the quay. My password is zebrafish. Call 555-0123 or a@b.org."
    )
    assert mine.suggest("I met Sio")[0].text == mine.suggest("I met Siobhna")[0].text == "Siobhan"
    assert "Siobhan" in [own.text for own in mine.suggest("I met ")] and "Siobhan" not in str(
        model.suggest("I met Siob")
    )
    mine.save()
    header = storage.read(file, "personal layer")[0]
    assert not re.search(rb"zebrafish|0123|b\.org", file.read_bytes()) and not header["runs"]
    again = model.personal(file)
    assert again.suggest("Sio")[0].text == "Siobhan"
    for word in ("SIOBHAN", "London"):
        again.forget(word)
    again.save()
    assert b"iobhan" not in file.read_bytes() and path.read_bytes() == before
    assert "London" not in [own.text for own in model.personal(file).suggest("We went to Lon", 99)]


def test_a_layer_stays_bounded_and_keeps_what_is_used_most(model, monkeypatch):
    monkeypatch.setattr(personal, "MOST_WORDS", 100)
    monkeypatch.setattr(personal, "MOST_RUNS", 300)
    mine = model.personal()
    for word in random_strings(1000):
        mine.learn(f"Dear Siobhan {word}.")
    assert len(mine._counts) <= 100 and sum(map(len, mine._runs.values())) <= 300
    assert mine.suggest("Dear ")[0].text == "Siobhan"
    assert mine.mixed(runtime(model).distribution(["Dear"]), ["Dear"]).sum() == pytest.approx(
        1, abs=1e-5
    )


def test_the_commands_learn_forget_and_measure_as_you_go(path, tmp_path):
    layer, text = ["--personal", tmp_path / "me.personal"], tmp_path / "mine.txt"
    text.write_text("We sail to Valparaiso.\n" * 9)
    run("learn", path, text, *layer)
    run("learn", path, *layer, stdin="Ask Siobhan.")
    assert run("suggest", path, "We sail to ", *layer).stdout.startswith("Valparaiso\t")
    run("learn", path, *layer, "--forget", "valparaiso")
    assert [run("suggest", path, own, *layer).stdout[:7] for own in ("Valp", "Siob")] == [
        "",
        "Siobhan",
    ]
    [alone], [learning] = (run_json("evaluate", path, text, *own) for own in ([], ["--as-you-go"]))
    assert learning["keystroke_savings"] > alone["keystroke_savings"] + 30
    assert (
        "is a model, not a personal layer"
        in run("learn", path, text, "--personal", path, status=1).stderr
    )
