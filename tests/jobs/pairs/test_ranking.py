"""Tests what ranks a pairs model's answers: confidence, weights, preferred words and tags."""

import math
import random

import numpy as np
import onnxruntime
import pytest
from helpers import TINY, random_strings, spelled, write_pairs

import seqling
from seqling.ids import END
from seqling.jobs.base.model import runtime_of


def noisy_pairs(count, seed):
    """Return words with their spellings, in which `h` is H, or by chance X."""
    rng = random.Random(seed)

    def spell(letter):
        return rng.choice("HHX") if letter == "h" else letter.upper()

    words = random_strings(count, seed, lengths=(4, 7))
    return [(word, " ".join(map(spell, word))) for word in words]


@pytest.fixture(scope="module")
def unsure():
    """A model whose label smoothing makes its probabilities too low."""
    options = TINY | {"label_smoothing": 0.2, "ensemble": 1}
    return seqling.train(
        "pairs", noisy_pairs(2000, 0), dev=noisy_pairs(600, 1), steps=200, **options
    )


def test_confidence_is_the_chance_of_being_right(unsure):
    sources, targets = zip(*noisy_pairs(1500, 2), strict=True)
    answers = unsure.predict(sources)
    confidences = np.array([answer.outputs[0].confidence for answer in answers])
    is_right = np.array(answers) == targets
    for band in np.array_split(np.argsort(confidences), 4):
        assert confidences[band].mean() == pytest.approx(is_right[band].mean(), abs=0.08)
    probabilities = [math.exp(answer.outputs[0].log_prob) for answer in answers]
    assert np.mean(probabilities) < is_right.mean() - 0.2


@pytest.mark.parametrize(
    "word_list",
    ["A X B\nC\n", "word,count\nA H B,1\nA X B,9000\nC,1", " 9000 a x b\n 1 A H B\n 1 C\n"],
)
def test_a_preferred_word_comes_first_and_keeps_its_own_score(unsure, tmp_path, word_list):
    path = tmp_path / "words.txt"
    path.write_text(word_list)
    assert unsure.predict(["ahb", "dd"]) == ["A H B", "D D"]
    first, second = unsure.predict(["ahb", "dd"], prefer=path)
    assert (first, second) == ("A X B", "D D")
    score = unsure.score(("ahb", first))
    assert first.outputs[0].log_prob == pytest.approx(score.log_prob, abs=1e-4)
    assert unsure.evaluate([("ahb", "A X B")], prefer=path)["wer"] == 0


def test_weights_decide_between_a_sources_targets(tmp_path):
    words = random_strings(200)
    for heavy, light in ("XY", "YX"):
        rows = [
            (word, f"{spelled(word)} {ending}", weight)
            for word in words
            for ending, weight in ((heavy, "9"), (light, "1"))
        ]
        data = write_pairs(tmp_path / "d.tsv", rows)
        model = seqling.train("pairs", data, weight_column=3, steps=120, **TINY)
        assert {answer[-1] for answer in model.predict(random_strings(20, seed=1))} == {heavy}
    assert model.evaluate(data)["examples"] == 200
    write_pairs(data, [*rows, ("a", "A", "often")])
    with pytest.raises(seqling.SeqlingError, match="line 401: the weight is 'often'"):
        seqling.train("pairs", data, weight_column=3)


@pytest.mark.parametrize("attention", ["stepping", "dot"])
def test_the_order_of_tags_does_not_matter_even_in_an_export(attention, tmp_path):
    rows = [
        (stem, tags, stem + tags[-1])
        for stem in random_strings(30)
        for tags in ("V;PST;3", "N;DAT;1")
    ]
    model = seqling.train("pairs", rows, steps=5, attention=attention, **TINY)
    one, other = model.predict(["abc\tV;PST;3", "abc\t3;V;PST"], nbest=3)
    expected = [output.log_prob for output in other.outputs]
    assert [output.log_prob for output in one.outputs] == pytest.approx(expected)

    seqling.export(model, tmp_path / "m.onnx")
    vocabulary = runtime_of(model).codec.source
    stem_ids = vocabulary.encode([*"abc\t"])
    tag_ids = vocabulary.encode(["\tV", "\t3", "\tPST"])
    sources = [[*stem_ids, *tag_ids, END], [*stem_ids, *reversed(tag_ids), END]]
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    _, log_probs, _ = session.run(None, {"source": sources})
    assert log_probs[0] == pytest.approx(log_probs[1], abs=1e-5)


def test_a_tiny_table_generalises_to_stems_unlike_its_own():
    endings = {"N;SG": "", "N;PL": "en", "N;GEN": "s"}
    rows = [(stem, tags, stem + endings[tags]) for stem in random_strings(12) for tags in endings]
    model = seqling.train("pairs", rows, steps=150, ensemble=1)
    stems = ["hgfedcbahgfedc", "Zebra"]
    assert model.predict([f"{stem}\tN;PL" for stem in stems]) == [stem + "en" for stem in stems]
