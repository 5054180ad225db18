"""What a words model's file holds, and what its network recalls."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from helpers import FIXTURES, TINY, prose, random_strings, runtime, sentence_pairs

import seqling
from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.tokenize.bounds import UnicodeBounds
from seqling.modelfile.contents import with_prefix

KEPT = ["1999", "42", "3rd", "10:30", "iPhone", "e.g", "mother-in-law", "COVID-19", "don't", "100"]
HIDDEN_TOKENS = [
    "ann.o'neil@firm.example", "Www.hiddenplace.example/notes?Key=Zq", "wiki.example.net/x/QwErTy",
    "quill.example.org", "5500_0000_0000_0004", "7314", "Hunt3r2", "pk-qwRt-Zxcv-Bnmk", "p@ssWord",
    "annquill (at) firmly (dot) org", "annquill at firmly dot com", "+44 20 7946 0000", "@annquill",
]  # fmt: skip


def runs_in(model):
    """Every n-gram of the file, as symbols."""
    tables, symbols = (
        with_prefix(model.contents.tables, "ngram"),
        ["</s>", "?", *runtime(model).vocabulary.symbols],
    )
    level, found = [(own,) for own in symbols], set()
    for order in (2, 3, 4):
        parents = np.arange(len(level)).repeat(tables[f"children.{order - 1}"])
        level = [
            (*level[p], symbols[t]) for p, t in zip(parents, tables[f"ids.{order}"], strict=True)
        ]
        found |= set(level)
    return found


def random_sentences(count, seed):
    rng, words = random.Random(seed), random_strings(40, alphabet="bdmaiou", lengths=(3, 5))
    return [" ".join(rng.choices(words, k=rng.randint(3, 10))) + "." for _ in range(count)]


def written_runs(lines):
    rows = [["</s>", *line[:-1].split(), ".", "</s>"] for line in lines]
    return Counter(
        tuple(row[at : at + n]) for row in rows for n in (2, 3, 4) for at in range(len(row) - n + 1)
    )


def test_the_file_holds_exactly_the_runs_that_recur_also_after_continuing():
    first, second = random_sentences(500, 0), random_sentences(300, 1)
    old = seqling.train("words", first, dev=first[:9], steps=1, **TINY)
    new = seqling.train("words", second, dev=first[:9], steps=1, from_model=old)
    wanted = set()
    for model, lines in ((old, first), (new, second)):
        wanted |= {run for run, count in written_runs(lines).items() if count > 1 or len(run) == 2}
        assert runs_in(model) == wanted
        for context in ([], first[0].split()[:1], first[0].split()[:3], second[1].split()[:2]):
            assert runtime(model).ngram.distribution(
                runtime(model).encode(context)
            ).sum() == pytest.approx(1, abs=1e-5)


def test_continuing_a_format_1_model_drops_its_single_runs_and_its_hashes():
    old = seqling.load(FIXTURES / "format-1" / "words.seqling")
    new = seqling.train("words", random_sentences(20, 0), steps=1, from_model=old)
    assert "blocked" in old.contents.tables and "blocked" not in new.contents.tables
    assert new.contents.tables["ngram.counts.4"].min() > 1 and len(runs_in(old) & runs_in(new)) > 20


@pytest.mark.parametrize("secret", HIDDEN_TOKENS)
def test_a_secret_is_one_token_wherever_it_stands(secret):
    for text in (f"Use {secret} today.", f"(see {secret}).", f"地址是{secret}。"):
        [sentence] = (bounds := UnicodeBounds(False)).sentences([text])
        [token] = filter(is_secret, bounds.tokenize(sentence))
        assert token == secret.removeprefix("+")


def test_ordinary_words_and_small_numbers_are_no_secrets():
    assert not any(map(is_secret, UnicodeBounds(False).tokenize(", ".join(KEPT))))


def test_secrets_stay_out_however_often_they_are_written(tmp_path):
    lines = [f"Try {own} now." for own in HIDDEN_TOKENS] + [
        "My password is zebrafish.",
        "The PIN: 1987.",
    ]
    model = seqling.train("words", prose(100) + lines * 5 + ["Say zebrafish."], steps=1, **TINY)
    known = set(runtime(model).vocabulary.symbols) - {
        s for line in prose(100) for s in re.findall(r"[\w']+", line.lower())
    }
    assert {own for own in known if own.islower()} == {"try", "my", "password", "is", "pin"}


def test_a_blocked_word_leaves_no_trace_even_if_the_old_model_knew_it(tmp_path):
    old = seqling.train("words", prose(200), steps=5, **TINY)
    files = []
    for others in ("", "4711 quux"):
        (block := tmp_path / "block.txt").write_text(f"london {others}")
        seqling.train("words", prose(99), tmp_path / "m", steps=2, from_model=old, block=block)
        files.append((tmp_path / "m").read_bytes())
    # A file that depended on the rest of the list would let a guess be tested.
    assert files[0] == files[1] and b"london" not in files[0].lower()
    assert "London" in runtime(old).spellings


def test_the_network_recalls_a_sentence_written_once_no_better_than_one_held_out():
    lines = random_sentences(900, 2)
    long = [line for line in lines if line.count(" ") >= 7]
    planted, held = long[:100], long[100:200]
    model = seqling.train("words", [line for line in lines if line not in held], steps=400)

    def recalled(sentences):
        halves = [(" ".join(own.split()[:4]), own.split()[4:6]) for own in sentences]
        return sum(
            model.generate(a, length=2, temperature=0).lower().split()[4:] == b for a, b in halves
        )

    assert recalled(planted) <= recalled(held) + 1


def test_continuing_keeps_what_the_model_knew_and_reports_before_and_after():
    old = seqling.train("words", prose(600), steps=80, **TINY)
    mine = ["Our ship sails at dawn.", "The tide turns at noon.", "We sail with the tide."] * 20
    new = seqling.train("words", mine, from_model=old, steps=60)
    assert new.evaluate(prose(60, 5))["top3"] > old.evaluate(prose(60, 5))["top3"] - 4
    assert new.training["dev"]["top3"] > new.training["dev_before"]["top3"] + 30


def test_a_long_budget_ends_after_five_readings_of_a_little_text():
    lines = [own for own, _ in sentence_pairs(1500)]
    found = seqling.train("words", lines, time="10m", hidden=32).training
    assert found["finished"] and found["epochs"] == pytest.approx(5, abs=0.3)
