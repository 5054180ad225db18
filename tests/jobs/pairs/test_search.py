import unicodedata
from itertools import product

import pytest
import reference
from helpers import random_model, random_strings, runtime

from seqling.errors import DataError

KINDS = [{}, {"attention": "additive"}, {"attention": "none", "bridge": "joined"}, {"ensemble": 2}]


@pytest.mark.parametrize("seed", range(12))
def test_a_beam_too_wide_to_prune_equals_exhaustive_search(seed):
    model = random_model("pairs", seed, **KINDS[seed % 4])
    source, target = runtime(model).codec.source, runtime(model).codec.target
    texts = ["".join(body) for length in (1, 2, 3) for body in product("xyz", repeat=length)]
    expected = {
        text: reference.token_log_probs(
            model.contents, source.encode("abca"), target.encode(text)
        ).sum()
        for text in texts
    }
    # The beam is also far wider than the vocabulary.
    outputs = model.predict("abca", nbest=100, max_length=3).outputs
    assert {output.text: output.log_prob for output in outputs} == pytest.approx(expected, abs=2e-3)
    chances = [output.confidence for output in outputs if not output.truncated]
    assert chances == sorted(chances, reverse=True) and sum(chances) <= 1
    assert all(output.truncated == (len(output.text) == 3) for output in outputs)
    best = model.predict("abca", beam=100, nbest=4, max_length=3).outputs
    assert [output.text for output in best] == [output.text for output in outputs[:4]]


@pytest.mark.parametrize("seed", range(8))
def test_batched_equals_single_and_search_scores_equal_score(seed):
    model = random_model("pairs", seed, **KINDS[seed % 4])
    words = random_strings(12, seed, "abcq", (1, 9))
    for word, together in zip(words, model.predict(words, beam=3, nbest=3), strict=True):
        alone = model.predict(word, beam=3, nbest=3).outputs
        scores = model.score([(word, output.text) for output in alone])
        assert [output.text for output in together.outputs] == [output.text for output in alone]
        for outputs in (together.outputs, alone):
            assert [o.log_prob for o in outputs] == pytest.approx(
                [s.log_prob for s in scores], abs=1e-3
            )


@pytest.mark.parametrize("seed", range(8))
def test_a_beam_of_one_takes_the_likeliest_token_at_each_step(seed):
    model, written = random_model("pairs", seed), []
    while len(written) < 6:
        choices = {
            token: reference.token_log_probs(
                model.contents, [2, 3], written + [token] * bool(token)
            )[len(written)]
            for token in ([0] if written else []) + [2, 3, 4]
        }
        if not (best := max(choices, key=choices.get)):
            break
        written.append(best)
    assert model.predict("ab", beam=1, max_length=6) == "".join("..xyz"[token] for token in written)


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_score_even_when_tokens_are_not_how_their_text_splits(seed):
    # Unicode reorders these two marks, and an outer space is trimmed.
    model = random_model("pairs", seed, target="e \u0301\u0323")
    outputs = model.predict("ab", nbest=40, max_length=3).outputs
    scores = model.score([("ab", output.text) for output in outputs])
    assert [o.log_prob for o in outputs] == pytest.approx([s.log_prob for s in scores], abs=1e-3)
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

    def log_prob(written, steps):
        return reference.token_log_probs(model.contents, [2, 3, 4], list(written))[:steps].sum()

    for length in (1, 2, 3):
        ended = {own: log_prob(own, length + 1) for own in product((2, 3, 4), repeat=length)}
        longer = [log_prob(own, length + 1) for own in product((2, 3, 4), repeat=length + 1)]
        if length == 3 or max(ended.values()) > max(longer):
            break
    best = model.predict("abc", nbest=100, max_length=3)
    assert best == "".join("..xyz"[token] for token in max(ended, key=ended.get))
