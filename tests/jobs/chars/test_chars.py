import logging
import math
import random
import textwrap
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import reference
from helpers import TINY, random_model, random_strings, run, run_json, runtime
from hypothesis import given, settings
from hypothesis import strategies as st

import seqling
from seqling import api
from seqling.errors import ModelError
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


def test_a_cyclic_text_is_continued_from_every_offset_and_after_any_length_of_prompt(cyclic):
    model, text = seqling.load(cyclic), CYCLE * 200
    for offset in range(len(CYCLE)):
        for length in (1, 3, 1300):
            prompt = text[offset : offset + length]
            assert (
                model.generate(prompt, length=25, temperature=0)
                == text[offset : offset + length + 25]
            )
    assert model.generate(length=25, temperature=1e-30) in text


def test_a_prompt_is_read_whole_and_exactly_once():
    model, prompt = (
        random_model("chars", 1, scale=1.0),
        "".join(random.Random(0).choices("xyz", k=1100)),
    )
    read, real = [], runtime(model).stepper.read
    runtime(model).stepper.read = lambda state, tokens: (
        read.extend(tokens.ravel()),
        real(state, tokens),
    )[1]
    model.generate(prompt, length=1, count=3)
    assert read[:1101] == [0, *runtime(model).encode(prompt)] and len(read) <= 1101 + 3


@pytest.mark.parametrize(
    "options", [{}, {"temperature": 0.5}, {"temperature": 3}, {"top_k": 2}, {"top_p": 0.6}], ids=str
)
def test_sampled_frequencies_match_the_models_probabilities(options):
    model = random_model("chars", 3, target="vwxyz", scale=0.8)
    log_probs = [
        reference.token_log_probs(model.contents, None, [3, token])[1] for token in range(2, 7)
    ]
    shares = np.exp(np.array(log_probs) / options.get("temperature", 1))
    kept = 0
    for rank, token in enumerate(np.argsort(-shares / shares.sum())):
        total = np.exp(np.array(log_probs) / options.get("temperature", 1)).sum()
        if rank >= options.get("top_k", 9) or kept >= options.get("top_p", 2) * total:
            shares[token] = 0
        kept += shares[token]
    drawn = Counter(model.generate("w", length=1, count=4000, seed=0, **options))
    assert [drawn["w" + c] / 4000 for c in "vwxyz"] == pytest.approx(
        shares / shares.sum(), abs=0.025
    )
    assert all(drawn["w" + c] == 0 for c, share in zip("vwxyz", shares, strict=True) if not share)


def test_the_command_repeats_itself_for_a_seed_and_refuses_impossible_values(cyclic):
    texts = [
        run("generate", cyclic, "--temperature", 5, "--length", 40, "--seed", s).stdout
        for s in (1, 1, 2)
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
        made = names.generate(count=60, seed=0)
    assert len(set(made)) == 60 and not set(made) & set(NAMES) and all(made)
    assert "copies of training items" in caplog.text
    assert set(names.generate(count=60, seed=0, allow_copies=True)) & set(NAMES)
    assert all(name.startswith("ab") for name in names.generate("ab", count=5, seed=0))
    with pytest.raises(ModelError, match="could make only"):
        names.generate(count=50, length=2)
    scores = names.score(NAMES)
    assert names.evaluate(NAMES)["loss"] == pytest.approx(
        -sum(s.log_prob for s in scores) / sum(len(n) + 1 for n in NAMES)
    )


def test_the_kind_of_input_follows_the_data_unless_a_flag_says_otherwise():
    prose = textwrap.wrap(" ".join(NAMES * 3), 60)
    code = [line for name in NAMES for line in (f"def {name}():", "    return 1")]
    for lines, kind in ((NAMES, "items"), (prose, "running text"), (code, "running text")):
        assert kind in api.preview("chars", lines)["read as"].split("(")[0]
    assert api.preview("chars", NAMES, read_as="text")["read as"].startswith("one running text")
    assert (
        "135 items to train on, 15 for dev; 150 duplicates"
        in api.preview("chars", NAMES * 2)["split"]
    )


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
    path, text = tmp_path_factory.mktemp("any") / "m", composed(f"[{text}]")
    trained = seqling.train("chars", [text * 30], path, steps=1, read_as="text", **TINY)
    model = seqling.load(path)
    assert (
        "".join(runtime(model).vocabulary[token] for token in runtime(model).encode(text)) == text
    )
    assert model.score(text) == trained.score(text)


def test_memory_does_not_grow_as_length_times_alphabet():
    alphabet = [chr(0x4E00 + n) for n in range(6000)]
    model, text = random_model("chars", 0, target=alphabet), "".join(alphabet) * 4
    largest, real = [], runtime(model).stepper.read
    runtime(model).stepper.read = lambda state, tokens: (
        largest.append(tokens.size),
        real(state, tokens),
    )[1]
    tracemalloc.start()
    model.score(text)
    api.preview("chars", [text])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    whole = len(text) * len(alphabet) * 4
    assert peak < whole / 10 and max(largest) < len(text) / 10


@pytest.mark.parametrize("job", ["chars", "words"])
def test_the_language_demos_need_no_download(job):
    assert len(run("demo", job, "--steps", 5).stdout.splitlines()) > 3
