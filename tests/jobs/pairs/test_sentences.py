"""Tests pairs of sentences, which are learnt as subwords and measured by BLEU."""

import pytest
import sacrebleu
from helpers import TINY, flags, run, run_json, sentence_pairs, write_pairs
from hypothesis import given
from hypothesis import strategies as st

import seqling
from seqling import api
from seqling.jobs.pairs.evaluate import bleu
from seqling.text import subwords

SUBWORD_TABLE = subwords.learn([text for pair in sentence_pairs(200) for text in pair])


def test_sentences_are_learnt_as_subwords_and_come_back_as_plain_text(tmp_path):
    pairs = sentence_pairs(1600)
    data = write_pairs(tmp_path / "train", pairs[50:])
    test_file = write_pairs(tmp_path / "test", pairs[:50])
    model = tmp_path / "m"
    process = run("train", "pairs", data, "-o", model, "--steps=500", "--hidden=48", "--ensemble=1")
    assert "source subwords" in process.stderr and "dev error" not in process.stderr
    sources, targets = zip(*pairs[:50], strict=True)
    answers = run("predict", model, *sources).stdout.splitlines()
    [figures] = run_json("evaluate", model, test_file)
    assert figures["bleu"] == pytest.approx(sacrebleu.corpus_bleu(answers, [targets]).score)
    assert figures["chrf"] == pytest.approx(sacrebleu.corpus_chrf(answers, [targets]).score)
    assert figures["bleu"] > 50 and subwords.SPACE not in "".join(answers)
    loaded = seqling.load(model)
    for source, answer in zip(sources, loaded.predict(sources), strict=True):
        score = loaded.score((source, answer))
        assert answer.outputs[0].log_prob == pytest.approx(score.log_prob, abs=1e-3)
    assert len(run("info", model).stdout) < 2000


def test_the_same_data_gives_the_same_subwords_and_a_continued_model_keeps_them(tmp_path):
    data = write_pairs(tmp_path / "data", sentence_pairs(300))
    for name in "ab":
        run("train", "pairs", data, "-o", tmp_path / name, "--steps=2", *flags(TINY))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    more = [(source + " ж", target + " ж") for source, target in sentence_pairs(300)]
    continued = seqling.train("pairs", more, from_model=tmp_path / "a", steps=2).contents
    assert continued.text.subwords == seqling.load(tmp_path / "a").contents.text.subwords
    assert "ж" in continued.target_symbols


@given(st.lists(st.text("abcdefXY.,éж字\u00a0", min_size=1), max_size=6))
def test_splitting_and_joining_gives_the_text_back_and_unseen_characters_stand_alone(words):
    pieces = subwords.split(" ".join(words), SUBWORD_TABLE)
    assert subwords.join(pieces) == " ".join(words)
    assert all(len(piece) == 1 for piece in set(pieces) - set(subwords.pieces(SUBWORD_TABLE)))


def test_phones_and_short_phrases_are_not_taken_for_sentences():
    pairs = [
        (" ".join(source.split()[:2]), " ".join(target.replace(" ", "")))
        for source, target in sentence_pairs(300)
    ]
    assert "subwords" not in api.preview("pairs", pairs)["tokens"]


def test_bleu_takes_several_references_and_text_without_spaces():
    answers = ["the cat sat on the mat", "A dog ran in the park"]
    references = [["no", "the cat sat on the mat"], ["a dog ran in the park"]]
    figures = bleu.figures(answers, references)
    assert figures["bleu"] < figures["bleu_lowercased"] == pytest.approx(100)
    assert 50 < bleu.figures(["我今天在家里看书"], [["我今天在家里看报"]])["bleu"] < 100
