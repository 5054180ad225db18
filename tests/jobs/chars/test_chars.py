"""Tests how a chars model reads its data, and how it samples and scores text."""

import logging
import math
import random
import textwrap
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import reference
from helpers import TINY, random_model, random_strings, run, run_json
from hypothesis import given, settings
from hypothesis import strategies as st

import seqling
from seqling import api
from seqling.errors import ModelError
from seqling.ids import END
from seqling.jobs.base.model import runtime_of
from seqling.text.units import composed

CYCLE = "abcdefghij"
NAMES = random_strings(150, alphabet="abcd", lengths=(3, 4))


@pytest.fixture(scope="module")
def cyclic(tmp_path_factory):
    path = tmp_path_factory.mktemp("chars") / "cycle.seqling"
    seqling.train("chars", [CYCLE * 300], path, steps=150, window=16, **TINY)
    return path


@pytest.fixture(scope="module")
def names():
    return seqling.train("chars", NAMES * 2, steps=150, **TINY)


def record_reads(model):
    """Return a list to which each array of tokens that the model's network reads is appended."""
    stepper = runtime_of(model).stepper
    real_read = stepper.read
    reads = []

    def recording_read(state, tokens):
        reads.append(tokens.copy())
        return real_read(state, tokens)

    stepper.read = recording_read
    return reads


def test_a_cyclic_text_is_continued_from_every_offset_and_after_any_length_of_prompt(cyclic):
    model = seqling.load(cyclic)
    text = CYCLE * 200
    for offset in range(len(CYCLE)):
        for length in (1, 3, 1300):
            prompt = text[offset : offset + length]
            expected = text[offset : offset + length + 25]
            assert model.generate(prompt, length=25, temperature=0) == expected
    assert model.generate(length=25, temperature=1e-30) in text


def test_a_prompt_is_read_whole_and_exactly_once():
    model = random_model("chars", 1, scale=1.0)
    prompt = "".join(random.Random(0).choices("xyz", k=1100))
    reads = record_reads(model)
    model.generate(prompt, length=1, count=3)
    tokens_read = [token for tokens in reads for token in tokens.ravel()]
    expected = [END, *runtime_of(model).encode(prompt)]
    assert tokens_read[: len(expected)] == expected
    assert len(tokens_read) <= len(expected) + 3  # Each text may read the character that it wrote.


@pytest.mark.parametrize(
    "options", [{}, {"temperature": 0.5}, {"temperature": 3}, {"top_k": 2}, {"top_p": 0.6}], ids=str
)
def test_sampled_frequencies_match_the_models_probabilities(options):
    alphabet, prompt, count = "vwxyz", "w", 4000
    model = random_model("chars", 3, target=alphabet, scale=0.8)
    [prompt_id] = runtime_of(model).encode(prompt)
    log_probs = [
        reference.token_log_probs(model.contents, None, [prompt_id, token])[1]
        for token in runtime_of(model).encode(alphabet)
    ]
    weights = np.exp(np.array(log_probs) / options.get("temperature", 1))
    shares = weights / weights.sum()
    kept_share = 0
    for rank, index in enumerate(np.argsort(-shares)):
        if rank >= options.get("top_k", math.inf) or kept_share >= options.get("top_p", math.inf):
            shares[index] = 0
        kept_share += shares[index]

    drawn = Counter(model.generate(prompt, length=1, count=count, seed=0, **options))
    frequencies = np.array([drawn[prompt + character] / count for character in alphabet])
    assert frequencies == pytest.approx(shares / shares.sum(), abs=0.025)
    assert not frequencies[shares == 0].any()


def test_the_command_repeats_itself_for_a_seed_and_refuses_impossible_values(cyclic):
    texts = [
        run("generate", cyclic, "--temperature", 5, "--length", 40, "--seed", seed).stdout
        for seed in (1, 1, 2)
    ]
    assert texts[0] == texts[1] != texts[2] and len(texts[0]) == 41
    for flag, value in (("--temperature", -1), ("--top-p", 1.5), ("--top-k", 0), ("--count", 0)):
        [line] = run("generate", cyclic, flag, value, status=1).stderr.splitlines()
        assert flag in line


def test_evaluate_agrees_with_score_and_unseen_characters_cost_something(cyclic, tmp_path):
    (tmp_path / "t.txt").write_text("defgжhija\n", encoding="utf-8")
    [figures] = run_json("evaluate", cyclic, tmp_path / "t.txt")
    [score] = run_json("score", cyclic, "--input", tmp_path / "t.txt")
    assert (score["tokens"], score["unknown"]) == (9, ["ж"])
    assert figures["loss"] == pytest.approx(-score["log_prob"] / 9)
    assert figures["bits_per_char"] == pytest.approx(figures["loss"] / math.log(2))
    assert figures["unknown_rate"] == pytest.approx(100 / 9)
    fluent, shuffled, unseen = seqling.load(cyclic).score(["abcdef", "fbdcae", "жжжжжж"])
    assert fluent.log_prob > shuffled.log_prob > unseen.log_prob


def test_items_are_new_and_distinct_unless_copies_are_allowed(names, caplog):
    with caplog.at_level(logging.INFO):
        generated = names.generate(count=60, seed=0)
    assert len(set(generated)) == 60 and all(generated)
    assert not set(generated) & set(NAMES)
    assert "copies of training items" in caplog.text
    assert set(names.generate(count=60, seed=0, allow_copies=True)) & set(NAMES)
    assert all(name.startswith("ab") for name in names.generate("ab", count=5, seed=0))
    with pytest.raises(ModelError, match="could make only"):
        names.generate(count=50, length=2)
    log_prob = sum(score.log_prob for score in names.score(NAMES))
    tokens = sum(len(name) + 1 for name in NAMES)  # Each item has an end mark.
    assert names.evaluate(NAMES)["loss"] == pytest.approx(-log_prob / tokens)


def test_the_kind_of_input_follows_the_data_unless_a_flag_says_otherwise():
    prose = textwrap.wrap(" ".join(NAMES * 3), 60)
    code = [line for name in NAMES for line in (f"def {name}():", "    return 1")]
    for lines, read_as in ((NAMES, "items"), (prose, "running text"), (code, "running text")):
        assert read_as in api.preview("chars", lines)["read as"].split("(")[0]
    assert api.preview("chars", NAMES, read_as="text")["read as"].startswith("one running text")
    split = api.preview("chars", NAMES * 2)["split"]
    assert "135 items to train on, 15 for dev; 150 duplicates" in split


def test_case_is_kept_unless_asked_and_a_folder_is_read(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.txt").write_text("Ab. " * 50)
    (tmp_path / "sub" / "b.md").write_bytes(("aB. " * 50).encode("utf-16"))
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    for lowercase, letters in ((None, "ABab"), (True, "ab")):
        model = seqling.train("chars", tmp_path, steps=1, lowercase=lowercase, **TINY)
        assert "".join(sorted(filter(str.isalpha, model.contents.target_symbols))) == letters


@settings(max_examples=8)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r"), min_size=5))
def test_any_text_survives_training_saving_and_loading(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("any") / "m"
    text = composed(f"[{text}]")
    trained = seqling.train("chars", [text * 30], path, steps=1, read_as="text", **TINY)
    model = seqling.load(path)
    vocabulary = runtime_of(model).vocabulary
    assert "".join(vocabulary[token] for token in runtime_of(model).encode(text)) == text
    assert model.score(text) == trained.score(text)


def test_memory_does_not_grow_as_length_times_alphabet():
    alphabet = [chr(0x4E00 + offset) for offset in range(6000)]
    model = random_model("chars", 0, target=alphabet)
    text = "".join(alphabet) * 4
    reads = record_reads(model)
    tracemalloc.start()
    model.score(text)
    api.preview("chars", [text])
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    all_logits_bytes = len(text) * len(alphabet) * 4
    assert peak_bytes < all_logits_bytes / 10
    assert max(tokens.size for tokens in reads) < len(text) / 10


@pytest.mark.parametrize("job", ["chars", "words"])
def test_the_language_demos_need_no_download(job):
    assert len(run("demo", job, "--steps", 5).stdout.splitlines()) > 3
