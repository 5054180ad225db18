"""Tests the beam search of random pairs models, mostly against a plain reference network."""

import unicodedata
from itertools import product

import pytest
import reference
from helpers import random_model, random_strings

from seqling.errors import DataError
from seqling.ids import END, RESERVED
from seqling.jobs.base.model import runtime_of

NETWORKS = [
    {},
    {"attention": "additive"},
    {"attention": "none", "bridge": "joined"},
    {"ensemble": 2},
]
TARGET_IDS = (2, 3, 4)  # Of x, y and z, which are a random model's target symbols.


def text_of(target_ids):
    return "".join("xyz"[token - RESERVED] for token in target_ids)


def log_probs_of(outputs):
    return [output.log_prob for output in outputs]


@pytest.mark.parametrize("seed", range(12))
def test_a_beam_too_wide_to_prune_equals_exhaustive_search(seed):
    model = random_model("pairs", seed, **NETWORKS[seed % 4])
    codec = runtime_of(model).codec
    source_ids = codec.source.encode("abca")
    texts = ["".join(body) for length in (1, 2, 3) for body in product("xyz", repeat=length)]
    expected = {
        text: reference.token_log_probs(model.contents, source_ids, codec.target.encode(text)).sum()
        for text in texts
    }
    # The beam is also far wider than the vocabulary.
    outputs = model.predict("abca", nbest=100, max_length=3).outputs
    assert {output.text: output.log_prob for output in outputs} == pytest.approx(expected, abs=2e-3)
    confidences = [output.confidence for output in outputs if not output.truncated]
    assert confidences == sorted(confidences, reverse=True) and sum(confidences) <= 1
    assert all(output.truncated == (len(output.text) == 3) for output in outputs)
    best = model.predict("abca", beam=100, nbest=4, max_length=3).outputs
    assert [output.text for output in best] == [output.text for output in outputs[:4]]


@pytest.mark.parametrize("seed", range(8))
def test_batched_equals_single_and_search_scores_equal_score(seed):
    model = random_model("pairs", seed, **NETWORKS[seed % 4])
    words = random_strings(12, seed, "abcq", (1, 9))
    for word, together in zip(words, model.predict(words, beam=3, nbest=3), strict=True):
        alone = model.predict(word, beam=3, nbest=3).outputs
        scores = model.score([(word, output.text) for output in alone])
        assert [output.text for output in together.outputs] == [output.text for output in alone]
        for outputs in (together.outputs, alone):
            assert log_probs_of(outputs) == pytest.approx(log_probs_of(scores), abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_a_beam_of_one_takes_the_likeliest_token_at_each_step(seed):
    model = random_model("pairs", seed)
    written = []

    def next_log_prob(token):
        target = written if token == END else [*written, token]  # The reference adds END itself.
        return reference.token_log_probs(model.contents, [2, 3], target)[len(written)]

    while len(written) < 6:
        choices = (END, *TARGET_IDS) if written else TARGET_IDS  # An answer is never empty.
        best = max(choices, key=next_log_prob)
        if best == END:
            break
        written.append(best)
    assert model.predict("ab", beam=1, max_length=6) == text_of(written)


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_score_even_when_tokens_are_not_how_their_text_splits(seed):
    # Unicode reorders these two marks, and an outer space is trimmed.
    model = random_model("pairs", seed, target="e \u0301\u0323")
    outputs = model.predict("ab", nbest=40, max_length=3).outputs
    scores = model.score([("ab", output.text) for output in outputs])
    assert log_probs_of(outputs) == pytest.approx(log_probs_of(scores), abs=1e-3)
    assert len({output.text for output in outputs}) == len(outputs)


def test_nfc_and_nfd_give_one_answer_and_unseen_symbols_are_reported(caplog):
    model = random_model("pairs", 0, source="abe\u0301")
    nfc, nfd = (model.predict(unicodedata.normalize(form, "béa")) for form in ("NFC", "NFD"))
    assert nfc.outputs == nfd.outputs and not nfc.unknown
    assert model.predict("aжbж").unknown == ["ж"]
    assert "ж" in caplog.text


def test_one_string_is_one_input_and_a_list_is_many():
    model = random_model("pairs", 0)
    assert isinstance(model.predict("abc"), str)
    assert model.predict(["abc", "", "abc"]) == [model.predict("abc"), "", model.predict("abc")]
    assert model.predict([]) == model.score([]) == []
    assert model.score(("a", "x")).log_prob == model.score(["a\tx"])[0].log_prob
    with pytest.raises(DataError, match="Give a string"):
        model.predict([7])


def test_evaluate_counts_each_source_once_and_accepts_any_of_its_targets():
    model = random_model("pairs", 0)
    first, second = model.predict(["ab", "ca"])
    figures = model.evaluate([("ab", first + "xx"), ("ab", first), ("ca", second + "x")])
    assert (figures["examples"], figures["wer"]) == (2, 50)
    assert figures["token_error_rate"] == pytest.approx(100 / (len(first) + len(second) + 1))


@pytest.mark.parametrize("unit", ["tags", "symbols"])
def test_an_unseen_character_is_copied_and_an_unseen_feature_is_not(unit):
    text = {"source_units": ["characters", unit], "copy_unseen": True, "length_slack": 30}
    answer = random_model("pairs", 0, ["a", "\t", "\tN"], text=text, scale=0.3).predict("aж\tDU")
    assert answer.unknown == ["ж", "DU"] and answer.count("ж") == 1 and "DU" not in answer


@pytest.mark.parametrize("seed", range(8))
def test_the_best_answer_is_the_first_to_end_in_the_lead(seed):
    model = random_model("pairs", seed)

    def log_prob_after(steps, target):
        return reference.token_log_probs(model.contents, [2, 3, 4], list(target))[:steps].sum()

    for length in (1, 2, 3):
        steps = length + 1  # In as many steps, a hypothesis either ends or writes one more symbol.
        ended = {
            target: log_prob_after(steps, target) for target in product(TARGET_IDS, repeat=length)
        }
        continued = [log_prob_after(steps, target) for target in product(TARGET_IDS, repeat=steps)]
        if length == 3 or max(ended.values()) > max(continued):
            break
    assert model.predict("abc", nbest=100, max_length=3) == text_of(max(ended, key=ended.get))
