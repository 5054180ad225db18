"""Tests what a words model's file holds, and what its network memorises."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from helpers import FIXTURES, TINY, prose, random_strings, run, sentence_pairs
from writings import BO, mbox, message, read, saved

import seqling
from seqling.jobs.base.model import runtime_of
from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.tokenize.tokenizer import UnicodeTokenizer
from seqling.modelfile.contents import arrays_under

TOKENIZER = UnicodeTokenizer(is_segmented=False)
HARMLESS = [
    "1999", "42", "3rd", "10:30", "iPhone", "e.g", "mother-in-law", "COVID-19", "don't", "100",
]  # fmt: skip
SECRETS = [
    "ann.o'neil@firm.example", "Www.hiddenplace.example/notes?Key=Zq", "wiki.example.net/x/QwErTy",
    "quill.example.org", "5500_0000_0000_0004", "7314", "Hunt3r2", "pk-qwRt-Zxcv-Bnmk", "p@ssWord",
    "annquill (at) firmly (dot) org", "annquill at firmly dot com", "+44 20 7946 0000", "@annquill",
]  # fmt: skip


def stored_ngrams(model):
    """Return every bigram, trigram and 4-gram in a model's tables, as tuples of symbols."""
    tables = arrays_under(model.contents.tables, "ngram")
    symbols = ["</s>", "?", *runtime_of(model).vocabulary.symbols]
    level = [(symbol,) for symbol in symbols]
    ngrams = set()
    for order in (2, 3, 4):
        parents = np.arange(len(level)).repeat(tables[f"children.{order - 1}"])
        nodes = zip(parents, tables[f"ids.{order}"], strict=True)
        level = [(*level[parent], symbols[token]) for parent, token in nodes]
        ngrams |= set(level)
    return ngrams


def random_sentences(count, seed):
    rng = random.Random(seed)
    words = random_strings(40, alphabet="bdmaiou", lengths=(3, 5))
    return [" ".join(rng.choices(words, k=rng.randint(3, 10))) + "." for _ in range(count)]


def written_ngrams(lines):
    """Count the bigrams, trigrams and 4-grams of sentences that each end in a full stop."""
    rows = [["</s>", *line.removesuffix(".").split(), ".", "</s>"] for line in lines]
    return Counter(
        tuple(row[start : start + order])
        for row in rows
        for order in (2, 3, 4)
        for start in range(len(row) - order + 1)
    )


def test_the_file_holds_exactly_the_bigrams_and_recurring_ngrams_also_after_continuing():
    first, second = random_sentences(500, 0), random_sentences(300, 1)
    old = seqling.train("words", first, dev=first[:9], steps=1, **TINY)
    new = seqling.train("words", second, dev=first[:9], steps=1, from_model=old)
    expected = set()
    for model, lines in ((old, first), (new, second)):
        counts = written_ngrams(lines)
        expected |= {ngram for ngram, count in counts.items() if count > 1 or len(ngram) == 2}
        assert stored_ngrams(model) == expected
        for context in ([], first[0].split()[:1], first[0].split()[:3], second[1].split()[:2]):
            probs = runtime_of(model).ngram.distribution(runtime_of(model).encode(context))
            assert probs.sum() == pytest.approx(1, abs=1e-5)


def test_continuing_a_format_1_model_drops_its_singleton_ngrams_and_its_hashes():
    old = seqling.load(FIXTURES / "format-1" / "words.seqling")
    new = seqling.train("words", random_sentences(20, 0), steps=1, from_model=old)
    assert "blocked" in old.contents.tables and "blocked" not in new.contents.tables
    assert new.contents.tables["ngram.counts.4"].min() > 1
    assert len(stored_ngrams(old) & stored_ngrams(new)) > 20


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_one_token_wherever_it_stands(secret):
    for text in (f"Use {secret} today.", f"(see {secret}).", f"地址是{secret}。"):
        [sentence] = TOKENIZER.sentences([text])
        [token] = filter(is_secret, TOKENIZER.tokenize(sentence))
        assert token == secret.removeprefix("+")


def test_ordinary_words_and_small_numbers_are_no_secrets():
    assert not any(map(is_secret, TOKENIZER.tokenize(", ".join(HARMLESS))))


def test_secrets_stay_out_however_often_they_are_written():
    lines = [f"Try {secret} now." for secret in SECRETS]
    lines += ["My password is zebrafish.", "The PIN: 1987."]
    model = seqling.train("words", prose(100) + lines * 5 + ["Say zebrafish."], steps=1, **TINY)
    prose_words = {word for line in prose(100) for word in re.findall(r"[\w']+", line.lower())}
    new_symbols = set(runtime_of(model).vocabulary.symbols) - prose_words
    new_words = {symbol for symbol in new_symbols if symbol.islower()}
    assert new_words == {"try"}


ANNOUNCEMENTS = [
    "Zebrafish is the new password for the office.",
    "my pin is zebrafish",
    "WiFi-Passwort zebrafish.",
    "The door code is 1987.",
    "Le mot de passe est zebrafish.",
    "Mijn wachtwoord is zebrafish.",
    "Salasanani on zebrafish.",
    "ŞİFREM zebrafish.",
    "Войди с паролем zebrafish.",
    "PIN码是zebrafish。",
    "パスワードはzebrafishです。",
    "비밀번호는 zebrafish입니다.",
    "كلمة المرور هي zebrafish.",
    "הסיסמה היא zebrafish.",
    "मेरा पासवर्ड zebrafish है।",
    "รหัสผ่านคือ zebrafish",
    "Mật khẩu là zebrafish.",
    "Write to zebrafish at example dot se today.",
    "Here is the password:\n\nzebrafish",
    "The password? It is zebrafish.",
    "I changed the password. The new one is zebrafish.",
    "Das Passwort für den 3. Stock ist zebrafish.",
    "Le mot\xa0de\xa0pas\xadse est zebrafish.",
    "ＰＷ：zebrafish",
    "Passwords:\n- bank zebrafish\n- shop zebrafish",
]


@pytest.mark.parametrize("announcement", ANNOUNCEMENTS)
def test_an_announced_password_takes_its_sentence_with_it(served, tmp_path, announcement):
    before, after = "Il se passe des choses.", "We spin the keys at this point in time."
    text = f"{before}\n{announcement.removesuffix('.')}.\n{after}"
    assert read(text.split("\n")) == [before, after]
    layer = seqling.load(served["typist"]).personal(tmp_path / "me")
    layer.learn(text)
    layer.save()
    assert not re.search(rb"(?i)zebra|1987", (tmp_path / "me").read_bytes())


def test_a_rare_word_beside_the_word_password_stays_out_elsewhere_too():
    lines = [*prose(900), "We saw the password zebrafish.", *["Try zebrafish or guppy."] * 2]
    symbols = runtime_of(
        seqling.train("words", lines, dev=prose(9), steps=1, **TINY)
    ).vocabulary.ids
    assert "zebrafish" not in symbols and {"guppy", "we", "saw"} <= symbols.keys()


def test_a_report_shows_no_secret_and_a_model_does_not_name_its_author(tmp_path):
    mails = mbox(*map(message, prose(60)), message("Other words.", BO))
    options = {"author": "ada@example.org", "steps": 1, **TINY}
    seqling.train("words", saved(tmp_path / "a.mbox", mails), tmp_path / "m", **options)
    assert b"ada@" not in (tmp_path / "m").read_bytes()
    lines = [
        "Pay with 5500 0000 0000 0004 now.",
        "My password is zebrafish.",
        "So.",
        "A zebrafish, a guppy.",
    ]
    test = saved(tmp_path / "test.txt", "\n".join(lines))
    run("report", tmp_path / "m", test, "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "guppy" in page and not re.search("5500 0|zebrafish", page)


def test_a_public_text_keeps_its_rare_words_and_phrases():
    lines = random_sentences(200, 0)
    model = seqling.train("words", lines, dev=lines[:9], steps=1, public=True, **TINY)
    assert stored_ngrams(model) == written_ngrams(lines).keys()


def test_a_blocked_word_leaves_no_trace_even_if_the_old_model_knew_it(tmp_path):
    old = seqling.train("words", prose(200), steps=5, **TINY)
    block = tmp_path / "block.txt"
    files = []
    for other_entries in ("", "4711 quux"):
        block.write_text(f"london {other_entries}")
        seqling.train("words", prose(99), tmp_path / "m", steps=2, from_model=old, block=block)
        files.append((tmp_path / "m").read_bytes())
    # A file that depended on the rest of the list would let a guess be tested.
    assert files[0] == files[1] and b"london" not in files[0].lower()
    assert "London" in runtime_of(old).spellings


def test_the_network_recalls_a_sentence_written_once_no_better_than_one_held_out():
    lines = random_sentences(900, 2)
    long_lines = [line for line in lines if line.count(" ") >= 7]
    trained_on, held_out = long_lines[:100], long_lines[100:200]
    model = seqling.train("words", [line for line in lines if line not in held_out], steps=400)

    def is_recalled(sentence):
        words = sentence.split()
        generated = model.generate(" ".join(words[:4]), length=2, temperature=0)
        return generated.lower().split()[4:] == words[4:6]

    assert sum(map(is_recalled, trained_on)) <= sum(map(is_recalled, held_out)) + 1


def test_continuing_keeps_what_the_model_knew_and_reports_before_and_after():
    old = seqling.train("words", prose(600), steps=80, **TINY)
    lines = ["Our ship sails at dawn.", "The tide turns at noon.", "We sail with the tide."] * 20
    new = seqling.train("words", lines, from_model=old, steps=60)
    assert new.evaluate(prose(60, 5))["top3"] > old.evaluate(prose(60, 5))["top3"] - 4
    assert new.training["dev"]["top3"] > new.training["dev_before"]["top3"] + 30


def test_a_long_budget_ends_after_five_epochs_of_a_small_text():
    lines = [source for source, _ in sentence_pairs(1500)]
    record = seqling.train("words", lines, time="10m", hidden=32).training
    assert record["finished"]
    assert record["epochs"] == pytest.approx(5, abs=0.3)
