"""Confidence, weights, preferred words and tags."""

import math
import random

import numpy as np
import onnxruntime
import pytest
from helpers import TINY, random_strings, runtime, spelled, write_pairs

import seqling
from seqling.ids import END


def noisy(count, seed):
    """Words with an `h` are hard: it has two readings, by chance."""
    rng = random.Random(seed)
    words = random_strings(count, seed, lengths=(4, 7))
    return [(w, " ".join(rng.choice("HHX") if c == "h" else c.upper() for c in w)) for w in words]


@pytest.fixture(scope="module")
def unsure():
    options = TINY | {"label_smoothing": 0.2, "ensemble": 1}
    return seqling.train("pairs", noisy(2000, 0), dev=noisy(600, 1), steps=200, **options)


def test_confidence_is_the_chance_of_being_right(unsure):
    sources, targets = zip(*noisy(1500, 2), strict=True)
    answers = unsure.predict(sources)
    chances = np.array([own.outputs[0].confidence for own in answers])
    is_right = np.array(answers) == targets
    for band in np.array_split(np.argsort(chances), 4):
        assert chances[band].mean() == pytest.approx(is_right[band].mean(), abs=0.08)
    assert np.mean([math.exp(own.outputs[0].log_prob) for own in answers]) < is_right.mean() - 0.2


@pytest.mark.parametrize(
    "listed",
    ["A X B\nC\n", "word,count\nA H B,1\nA X B,9000\nC,1", " 9000 a x b\n 1 A H B\n 1 C\n"],
)
def test_a_preferred_word_comes_first_and_keeps_its_own_score(unsure, tmp_path, listed):
    (path := tmp_path / "words.txt").write_text(listed)
    assert unsure.predict(["ahb", "dd"]) == ["A H B", "D D"]
    first, second = unsure.predict(["ahb", "dd"], prefer=path)
    assert (first, second) == ("A X B", "D D")
    assert first.outputs[0].log_prob == pytest.approx(
        unsure.score(("ahb", first)).log_prob, abs=1e-4
    )
    assert unsure.evaluate([("ahb", "A X B")], prefer=path)["wer"] == 0


def test_weights_decide_between_a_sources_targets(tmp_path):
    words = random_strings(200)
    for heavy, light in ("XY", "YX"):
        rows = [
            (w, f"{spelled(w)} {end}", n) for w in words for end, n in ((heavy, "9"), (light, "1"))
        ]
        data = write_pairs(tmp_path / "d.tsv", rows)
        model = seqling.train("pairs", data, weight_column=3, steps=120, **TINY)
        assert {own[-1] for own in model.predict(random_strings(20, seed=1))} == {heavy}
    assert model.evaluate(data)["examples"] == 200
    write_pairs(data, [*rows, ("a", "A", "often")])
    with pytest.raises(seqling.SeqlingError, match="line 401: the weight is 'often'"):
        seqling.train("pairs", data, weight_column=3)


@pytest.mark.parametrize("attention", ["stepping", "dot"])
def test_the_order_of_tags_does_not_matter_even_in_an_export(attention, tmp_path):
    rows = [(w, tags, w + tags[-1]) for w in random_strings(30) for tags in ("V;PST;3", "N;DAT;1")]
    model = seqling.train("pairs", rows, steps=5, attention=attention, **TINY)
    one, other = model.predict(["abc\tV;PST;3", "abc\t3;V;PST"], nbest=3)
    assert [o.log_prob for o in one.outputs] == pytest.approx([o.log_prob for o in other.outputs])
    seqling.export(model, tmp_path / "m.onnx")
    ids = runtime(model).codec.source.encode([*"abc\t", "\tV", "\t3", "\tPST"])
    rows = [[*ids, END], [*ids[:4], *ids[:3:-1], END]]
    log_probs = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"source": rows})[1]
    assert log_probs[0] == pytest.approx(log_probs[1], abs=1e-5)


def test_a_tiny_table_generalises_to_stems_unlike_its_own():
    ends = {"N;SG": "", "N;PL": "en", "N;GEN": "s"}
    rows = [(w, tags, w + ends[tags]) for w in random_strings(12) for tags in ends]
    model, stems = seqling.train("pairs", rows, steps=150, ensemble=1), ["hgfedcbahgfedc", "Zebra"]
    assert model.predict([f"{stem}\tN;PL" for stem in stems]) == [stem + "en" for stem in stems]
