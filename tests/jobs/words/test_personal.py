"""Tests the personal layer: what it learns and forgets, and that saving loses none of it."""

import random
import re
import subprocess

import pytest
from helpers import FIXTURES, SEQLING, TINY, prose, random_strings, run, run_json

import seqling
from seqling.jobs.base.model import runtime_of
from seqling.jobs.words.personal import counts
from seqling.modelfile import storage


@pytest.fixture
def path(served):
    return served["typist"]


@pytest.fixture
def model(path):
    return seqling.load(path)


def suggested(layer, text):
    return [suggestion.text for suggestion in layer.suggest(text, 50)]


@pytest.mark.parametrize("seed", range(8))
def test_saving_and_reopening_after_each_step_changes_no_suggestion(
    model, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(counts, "MAX_WORDS", 24)
    monkeypatch.setattr(counts, "MAX_NGRAMS", 120)
    rng = random.Random(seed)
    words = [*random_strings(24, seed, "abc"), "London", "we", "went", "to", "42", "7", "pin"]
    stays_open, reopened = model.personal(), model.personal(tmp_path / "me")
    texts = ["We went to London."]
    for _ in range(80):
        written = [rng.choice([word, word.title()]) for word in rng.choices(words, k=5)]
        texts.append(rng.choice([" ".join(written), rng.choice(texts)]))
        method, text = ("forget", written[0]) if rng.random() < 0.15 else ("learn", texts[-1])
        getattr(stays_open, method)(text)
        getattr(reopened, method)(text)
        reopened.save()
        reopened = model.personal(tmp_path / "me")
        for typed in (texts[-1][: rng.randrange(20)], "a", "we "):
            assert reopened.suggest(typed, 9) == stays_open.suggest(typed, 9)


def test_commands_that_learn_at_once_lose_nothing(model, path, tmp_path):
    names = ["Siobhan", "Valparaiso", "Oluwaseun", "Thistlewood"]
    for name in names:
        (tmp_path / f"{name}.txt").write_text(f"Ask {name}.")
    learn = [*SEQLING, "learn", path, "--personal", tmp_path / "me"]
    processes = [subprocess.Popen([*learn, tmp_path / f"{name}.txt"]) for name in names]
    assert [process.wait() for process in processes] == [0] * len(names)
    assert set(names) <= set(suggested(model.personal(tmp_path / "me"), "Ask "))


def test_two_open_layers_save_as_if_one_had_waited_for_the_other(model, tmp_path):
    first, second = model.personal(tmp_path / "me"), model.personal(tmp_path / "me")
    alone = model.personal()
    for layer, method, text in (
        (first, "learn", "Ask Siobhan and Niamh."),
        (second, "forget", "Niamh"),
        (second, "learn", "Ask Siobhan again."),
    ):
        getattr(layer, method)(text)
        getattr(alone, method)(text)
    for layer in (first, second, first):
        layer.save()
    for layer in (first, second, model.personal(tmp_path / "me")):
        assert layer.suggest("Ask ", 20) == alone.suggest("Ask ", 20)


def test_another_model_leaves_what_was_forgotten_and_how_words_are_spelt(model, tmp_path):
    layer = model.personal(tmp_path / "me")
    layer.learn("We met Tom.")
    layer.forget("London")
    layer.save()
    other = seqling.train("words", ["The tide turns at noon."] * 20, steps=1, **TINY)
    layer = other.personal(tmp_path / "me")
    assert suggested(layer, "We met to")[0] == "Tom"
    layer.learn("The tide is out.")
    layer.save()
    assert "London" not in suggested(model.personal(tmp_path / "me"), "We went to Lon")


def test_a_layer_is_neither_overwritten_nor_ignored_by_mistake(model, path, tmp_path):
    layer_path = tmp_path / "me"
    layer_path.write_bytes(old := (FIXTURES / "format-2" / "layer.personal").read_bytes())
    with pytest.raises(seqling.SeqlingError, match="is not a model"):
        seqling.train("words", prose(20), layer_path, steps=1)
    with pytest.raises(seqling.SeqlingError, match="is not a model"):
        model.save(layer_path)
    assert layer_path.read_bytes() == old
    mistyped = run("suggest", path, "We ", "--personal", tmp_path / "em", status=1)
    assert "does not exist" in mistyped.stderr


def test_a_save_removes_what_a_killed_save_left(model, tmp_path):
    for name in ("me.0123abcd.partial", "me.saving.lock", "me.my-notes.partial"):
        (tmp_path / name).touch()
    model.personal(tmp_path / "me").save()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["me", "me.my-notes.partial"]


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
    assert "Siobhan" in suggested(layer, "I met ")[:5]
    assert "Siobhan" not in str(model.suggest("I met Siob"))

    layer.save()
    header, _ = storage.read(layer_path, "personal layer")
    assert {len(context) for context, _ in header["runs"]} == {1}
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
    monkeypatch.setattr(counts, "MAX_WORDS", 100)
    monkeypatch.setattr(counts, "MAX_NGRAMS", 300)
    layer = model.personal()
    for word in random_strings(1000):
        layer.learn(f"Dear Siobhan {word}.")
    assert len(layer._counts.words) <= 100
    assert sum(map(len, layer._counts.followers.values())) <= 300
    assert layer.suggest("Dear ")[0].text == "Siobhan"
    probs = layer.interpolate(runtime_of(model).distribution(["Dear"]), ["Dear"])
    assert probs.sum() == pytest.approx(1, abs=1e-5)


def test_a_word_is_likelier_once_the_sentence_has_it(model):
    layer = model.personal()
    layer.learn_sentences(["Ask Siobhan.", "Ask Niamh."] * 50)
    # Both names are UNKNOWN to the model, so it reads the two sentences alike.
    again, fresh = (
        {s.text: s.probability for s in layer.suggest(f"{name} saw ", 50)}["Siobhan"]
        for name in ("Siobhan", "Niamh")
    )
    assert again > fresh


def test_a_pair_weighs_more_if_the_model_lacks_the_persons_words(model):
    probs = []
    for filler in ("The cat sat.", "Siobhan Niamh Oluwaseun Aoife."):
        layer = model.personal()
        layer.learn_sentences(["They saw Maeve."] * 9 + [filler] * 600)
        probs.append({s.text: s.probability for s in layer.suggest("We saw ", 50)}["Maeve"])
    assert probs[1] > 1.5 * probs[0]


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
