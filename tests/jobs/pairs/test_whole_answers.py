"""Tests that an answer never drops part of its input, however long the input is."""

import random
import re
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from helpers import TINY, random_strings, spelled
from hypothesis import given
from hypothesis import strategies as st

import seqling
from seqling.jobs.base.model import runtime_of
from seqling.jobs.pairs.predict.chunks import (
    split_at_boundaries,
    split_edited_text,
    split_sentences,
)
from seqling.jobs.table import model_of

WORDS = {"cafe": "café", "ete": "été", "le": "le", "de": "de", "fete": "fête", "grosse": "große"}
WORDS |= {"olde": "old", "paris": "Paris", "mais": ", mais", "a": "a", "2": "2"}


def edited(line):
    """Return a line with the edits that the `editor` model learns."""
    text = " ".join(WORDS[word] for word in line.split())
    return text.replace(" ,", ",").replace("a Paris", "à Paris")


def unedited_lines(count, seed=0, lengths=(12, 20)):
    rng = random.Random(seed)
    return ["le " + " ".join(rng.choices([*WORDS], k=rng.randint(*lengths))) for _ in range(count)]


@pytest.fixture(scope="module")
def editor():
    """A model that adds accents, capitals and commas to a line."""
    pairs = [(line, edited(line)) for line in unedited_lines(200)]
    return seqling.train("pairs", pairs, steps=80, **TINY)


@pytest.fixture(scope="module")
def attending():
    """A speller with soft attention, which unlike a transducer is able to stop early."""
    pairs = [(word, spelled(word)) for word in random_strings(1500, lengths=(3, 12))]
    options = TINY | {"attention": "monotonic", "label_smoothing": 0.3, "ensemble": 1}
    return seqling.train("pairs", pairs, steps=250, **options)


def test_the_beam_never_stops_far_short_of_greedy_nor_does_an_export(attending, tmp_path):
    words = random_strings(60, lengths=(15, 60))
    greedy_answers = attending.predict(words, beam=1)
    for answer, greedy in zip(attending.predict(words), greedy_answers, strict=True):
        assert len(answer) >= len(greedy) / 2
        assert answer.outputs[0].too_long
        if len(answer) < len(answer.input):
            assert answer.outputs[0].truncated
    seqling.export(attending, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for word, greedy in zip(words, greedy_answers, strict=True):
        source = runtime_of(attending).codec.encode_source(word)
        ids, _, _ = session.run(None, {"source": [source.ids]})
        assert np.count_nonzero(ids[0, 0]) >= len(greedy.split()) / 2


def test_a_long_input_is_answered_in_pieces_or_else_reported(attending, caplog):
    words = random_strings(8, seed=3, lengths=(4, 6))
    answer = attending.predict(" ".join(words), nbest=3)
    assert answer == " | ".join(attending.predict(words)) and not answer.outputs[0].too_long
    for output in answer.outputs:
        score = attending.score((answer.input, output.text))
        assert output.log_prob == pytest.approx(score.log_prob)
    attending.predict("".join(words))
    assert "longer than nearly all training inputs" in caplog.text


def test_a_stepping_model_reads_all_of_a_long_word(speller):
    words = random_strings(20, alphabet="abcdfg", lengths=(40, 300))
    assert seqling.load(speller).predict(words) == [*map(spelled, words)]


def test_a_second_sentence_does_not_vanish(pair_cases):
    translator, (one, other, *_) = pair_cases[1]
    other = other.replace(".", "!")
    assert translator.predict(f"{other} {one}") == " ".join(translator.predict([other, one]))


def test_edits_are_learnt_and_a_line_of_any_length_keeps_the_rest(editor):
    assert runtime_of(editor).text.edits_only
    test_lines = unedited_lines(10, seed=1)
    assert editor.predict(test_lines) == [*map(edited, test_lines)]

    [line] = unedited_lines(1, seed=2, lengths=(2000, 2000))
    unknown_word = "Ж" + "9" * 500
    answer = editor.predict(f"  {line}  {unknown_word}")
    words = answer.split(" ")
    expected_words = f"  {edited(line)}  {unknown_word}".split(" ")
    assert sum(word != expected for word, expected in zip(words, expected_words, strict=True)) < 10
    assert words[-1] == unknown_word
    assert [len(word) for word in words] == [len(word) for word in expected_words]
    score = editor.score((answer.input, answer))
    assert answer.outputs[0].log_prob == pytest.approx(score.log_prob)


@given(st.text("acdefgilmoprstzAEÉж2 .", min_size=1, max_size=40), st.integers(0, 50))
def test_whatever_its_weights_an_editor_makes_only_edits_that_training_has(editor, text, seed):
    rng = np.random.default_rng(seed)
    members = [
        {
            name: rng.uniform(-2, 2, weight.shape).astype(np.float32)
            for name, weight in member.items()
        }
        for member in editor.contents.members
    ]
    random_editor = model_of(replace(editor.contents, members=members))

    def without_editable(line):
        """Return the line without the characters that the training data edits."""
        return re.sub("[eéêaàsßpP, ]", "", line)

    for output in random_editor.predict(text, nbest=3).outputs:
        assert without_editable(output.text) == without_editable(text)


@given(st.text("ab .,。", max_size=300), st.integers(1, 40), st.booleans())
def test_pieces_add_up_to_their_text(text, max_characters, splits_words):
    pieces = list(split_at_boundaries(text, max_characters, splits_words))
    assert "".join(pieces) == "".join(split_sentences(text)) == text
    assert not splits_words or all(len(piece) <= max_characters for piece in pieces)
    assert "".join(split_edited_text(pieces, text.upper())) == text.upper()


def test_the_pieces_of_a_long_line_do_not_get_a_lines_capital_and_full_stop():
    rng = random.Random(0)
    words = random_strings(30)
    lines = [" ".join(rng.choices(words, k=rng.randint(8, 15))) for _ in range(200)]
    pairs = [(line, line.capitalize() + ".") for line in lines]
    model = seqling.train("pairs", pairs, steps=60, **TINY)
    long_line = " ".join(lines[:30])
    assert model.predict(long_line) == long_line.capitalize() + "."


def test_neighbouring_words_decide_where_the_network_cannot(tmp_path):
    rng = random.Random(0)
    phrases = ["northern côte", "southern côté"]
    targets = [" ".join(rng.choices(phrases, k=6)) for _ in range(150)]
    pairs = [(target.replace("ô", "o").replace("é", "e"), target) for target in targets]
    model = seqling.train("pairs", pairs[20:], steps=2, **TINY)
    assert "words.hashes" in model.contents.tables and model.evaluate(pairs[:20])["wer"] == 0
    assert seqling.export(model, tmp_path / "m.onnx", check=pairs[:20])["wer"] == 0
