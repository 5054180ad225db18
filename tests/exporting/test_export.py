"""Runs exports in a bare ONNX Runtime, and compares them with the models that they came from."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from helpers import (
    EXAMPLES,
    LANGUAGE,
    SEQ2SEQ,
    random_model,
    random_strings,
    run,
    run_json,
    spelled,
)
from hypothesis import given
from hypothesis import strategies as st

import seqling
from seqling.errors import ModelError
from seqling.ids import END, UNKNOWN
from seqling.jobs.base.model import runtime_of
from seqling.jobs.couplets.export import couplet_ids
from seqling.jobs.couplets.text import is_in_form
from seqling.jobs.pairs.export import PairsExporter
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.search import Search
from seqling.jobs.table import JOBS, model_of
from seqling.jobs.words.privacy.counts import ngram_counts, prune_rare_bigrams
from seqling.text.ngram import count_ngrams
from seqling.text.vocabulary import Sequences

SCRIPT = EXAMPLES / "run_export.py"
CHARACTERS = "，。春风花月山水天地人心云雨日夜江海"


def export_session(model, int8=False, **options):
    """Export a model in memory, check that the result is valid ONNX, and open a session on it."""
    job = JOBS[model.job]
    exporter = job.exporter(runtime_of(model), None, job.options.parse("export", options))
    content = exporter.build(int8)
    onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
    return onnxruntime.InferenceSession(content)


def padded(rows):
    """Return rows of ids as one array [B, S], padded with END."""
    width = max(map(len, rows))
    return np.array([[*row, *[END] * (width - len(row))] for row in rows], dtype=np.int64)


@given(
    network=st.sampled_from(SEQ2SEQ),
    seed=st.integers(0, 1000),
    texts=st.lists(st.text("abcQR", min_size=1, max_size=6), min_size=1, max_size=5),
    beam=st.integers(1, 7),
    nbest=st.integers(1, 7),
    copies=st.booleans(),
    max_length=st.sampled_from([None, None, 1, 3]),
)
def test_an_export_with_fixed_settings_searches_as_predict_does(
    network, seed, texts, beam, nbest, copies, max_length
):
    settings = {"copy_unseen": copies, "length_ratio": 1.1, "length_slack": 2, "longest_run": 2}
    model = random_model("pairs", seed, source="xyzabc", target="xyzabc", text=settings, **network)
    options = {"beam": beam, "nbest": nbest, "max_length": max_length}
    sources = [runtime_of(model).codec.encode_source(text) for text in texts]
    feed = {"source": padded([source.ids for source in sources])}
    exported = export_session(model, **options).run(None, feed)
    searched = Search(runtime_of(model), PairSearch(**options)).hypotheses(sources)
    for hypotheses, ids, log_probs, truncated in zip(searched, *exported, strict=True):
        best = hypotheses[:nbest]
        count = len(best)
        exported_ids = [row[row != END].tolist() for row in ids[:count]]
        assert exported_ids == [hypothesis.ids for hypothesis in best]
        expected_log_probs = [hypothesis.log_prob for hypothesis in best]
        assert log_probs[:count] == pytest.approx(expected_log_probs, abs=1e-3)
        assert truncated[:count].tolist() == [hypothesis.truncated for hypothesis in best]
        assert np.isneginf(log_probs[count:]).all() and not ids[count:].any()


@given(
    seed=st.integers(0, 1000),
    lines=st.lists(
        st.text(CHARACTERS[:9] + "xy、", min_size=1, max_size=7), min_size=1, max_size=4
    ),
    beam=st.integers(1, 5),
)
def test_an_exported_couplet_is_in_form_and_is_the_models_own(seed, lines, beam):
    model = random_model("couplets", seed, CHARACTERS, CHARACTERS, attention="aligned", ensemble=2)
    source = padded([couplet_ids(runtime_of(model), line) for line in lines])
    ids, log_probs, _ = export_session(model, beam=beam, nbest=beam).run(None, {"source": source})

    def decode(row):
        symbols = runtime_of(model).codec.target
        return "".join("、" if token == UNKNOWN else symbols[token] for token in row[row != END])

    for line, rows, scores in zip(lines, ids, log_probs, strict=True):
        lowers = [decode(row) for row in rows[np.isfinite(scores)]]
        assert lowers and all(is_in_form(line, lower) for lower in lowers)
        best = model.predict(line, beam=beam).outputs[0]
        assert (lowers[0], scores[0]) == (best.text, pytest.approx(best.log_prob, abs=1e-3))


@pytest.mark.parametrize("seed", range(5))
def test_a_bare_couplets_export_takes_a_pattern_a_ban_and_tones(seed):
    model = random_model("couplets", seed, CHARACTERS + "白竹", CHARACTERS + "白竹")
    session = export_session(model)
    upper = "春竹春水"
    id_of = runtime_of(model).codec.target.ids
    for system_index, system in enumerate(["classical", "modern"]):
        feed = {
            "source": np.array([couplet_ids(runtime_of(model), upper)]),
            "pattern": np.array([[id_of["人"]]]),
            "ban": np.array([[id_of["天"], id_of["月"]]]),
            "tones": np.array([system_index, 1]),  # The 1 asks for strict tones.
        }
        ids, _, _ = session.run(None, feed)
        lower = model.predict(upper, pattern="人", ban="天月", tones=system, strict_tones=True)
        assert ids[0, 0, :4].tolist() == [id_of[character] for character in lower]


def test_a_couplet_that_nothing_can_answer_has_no_answer():
    model = random_model("couplets", 0, "春风花", "春风花", attention="aligned")
    ids, log_probs, _ = export_session(model).run(None, {"source": np.array([[2, 3], [2, 0]])})
    assert np.isneginf(log_probs[0, 0]) and not ids[0].any() and np.isfinite(log_probs[1, 0])


@pytest.mark.parametrize("cut", [1, 2, 9])
@pytest.mark.parametrize("network", LANGUAGE, ids=str)
def test_a_word_export_gives_the_mixed_distribution_however_the_text_is_cut(network, cut):
    rng = np.random.default_rng(cut)
    plain = random_model("words", 0, target="abcde", scale=1.0, **network).contents
    corpus = Sequences.of(rng.integers(2, 6, rng.integers(1, 6)).tolist() for _ in range(40))
    tables = {f"ngram.{name}": table for name, table in count_ngrams(corpus.ids, 7, 4).items()}
    text = replace(plain.text, ngram_weight=0.4)
    model = model_of(replace(plain, tables=plain.tables | tables, text=text))
    session = export_session(model)
    metadata = json.loads(session.get_modelmeta().custom_metadata_map["seqling"])
    rows = 6
    state = {
        name: np.zeros((rows, spec["width"]), spec["type"])
        for name, spec in metadata["state"].items()
    }
    output_names = ["log_probs", *(f"next_{name}" for name in state)]
    tokens = np.column_stack([np.full(rows, END), rng.integers(1, 7, (rows, 35))])  # [B, 36]
    for start in range(0, 36, cut):
        feed = {"tokens": tokens[:, start : start + cut], **state}
        log_probs, *next_state = session.run(output_names, feed)
        state = dict(zip(state, next_state, strict=True))
        for context, row_log_probs in zip(tokens[:, 1 : start + cut], log_probs, strict=True):
            expected = runtime_of(model).distribution(["?abcde"[token - 1] for token in context])
            assert row_log_probs == pytest.approx(np.log(expected), abs=1e-3)


def test_int8_is_smaller_and_says_how_its_answers_differ(speller, lexicon, tmp_path):
    [full] = run_json("export", speller, "-o", tmp_path / "full.onnx")
    [small] = run_json(
        "export", speller, "-o", tmp_path / "small.onnx", "--int8", "--check", lexicon
    )
    assert (full["answers_changed"], full["bytes"]) == (0, (tmp_path / "full.onnx").stat().st_size)
    assert full["largest_score_change"] < 1e-4 < small["largest_score_change"] < 0.5
    assert small["bytes"] < 0.5 * full["bytes"] and small["checked"] == 600
    assert small["model_wer"] == seqling.load(speller).evaluate(lexicon)["wer"]
    assert abs(small["wer"] - small["model_wer"]) <= 1


def test_in_int8_a_large_ngram_is_thinned_and_still_adds_up_to_one():
    rng = np.random.default_rng(0)
    plain = random_model("words", 0, target=map(str, range(600)))
    corpus = Sequences.of((rng.zipf(1.1, (20_000, 9)) % 600 + 2).tolist())
    counts = ngram_counts(corpus, runtime_of(plain).vocabulary, None, keeps_all=False)
    tables = {f"ngram.{name}": table for name, table in counts.items()}
    text = replace(runtime_of(plain).text, ngram_weight=0.9)
    model = model_of(replace(plain.contents, tables=tables, text=text))
    assert len(prune_rare_bigrams(counts)["ids.2"]) < 0.6 * len(counts["ids.2"])
    zeros = np.zeros((1, 6), np.float32)
    feed = dict.fromkeys(["h0", "c0", "h1", "c1"], zeros) | {"history": np.zeros((1, 3), np.int64)}
    feed["tokens"] = np.array([[END, 3]])  # Id 3 is the word "1".
    [[log_probs]] = export_session(model, int8=True).run(["log_probs"], feed)
    assert np.exp(log_probs).sum() == pytest.approx(1, abs=0.02)
    expected = np.log(runtime_of(model).distribution(["1"]))
    assert log_probs.max() == pytest.approx(expected.max(), abs=0.05)


def test_in_int8_an_answer_does_not_depend_on_its_batch():
    session = export_session(random_model("pairs", 1), int8=True)
    [alone] = session.run(["log_probs"], {"source": np.array([[2, 3]])})
    [in_batch] = session.run(["log_probs"], {"source": np.array([[2, 3, 0, 0], [4, 4, 2, 3]])})
    assert alone[0] == pytest.approx(in_batch[0], abs=1e-5)


def test_an_export_that_answers_wrongly_is_not_written(speller, tmp_path, monkeypatch):
    add_search = PairsExporter.add_search

    def add_search_with_negated_scores(self, g):
        nodes = add_search(self, g)
        return replace(nodes, log_probs=g.op("Neg", nodes.log_probs))

    monkeypatch.setattr(PairsExporter, "add_search", add_search_with_negated_scores)
    with pytest.raises(ModelError, match="does not answer as the model does"):
        seqling.export(speller, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_only_an_earlier_export_is_replaced(speller, lexicon, tmp_path):
    for _ in range(2):
        seqling.export(speller, tmp_path / "m.onnx")
    for precious in (speller, lexicon):
        before = precious.read_bytes()
        assert "is not an ONNX export" in run("export", speller, "-o", precious, status=1).stderr
        assert precious.read_bytes() == before


def run_example_script(model, tmp_path, *texts):
    """Export a model, and return the lines that the example script prints for these texts."""
    seqling.export(model, tmp_path / "m.onnx")
    # The script may import nothing of seqling's, nor torch.
    program = (
        "import sys, runpy; sys.modules.update(seqling=None, torch=None, sentencepiece=None);"
        "sys.argv.pop(0); runpy.run_path(sys.argv[0])"
    )
    command = [sys.executable, "-X", "utf8", "-c", program, SCRIPT, tmp_path / "m.onnx", *texts]
    process = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    return process.stdout.split("\n")[:-1]


def test_the_example_script_answers_as_predict_does(pair_cases, tmp_path):
    for model, texts in pair_cases:
        lines = run_example_script(model, tmp_path, *texts)
        assert [line.split("\t")[0] for line in lines] == model.predict(texts)
    inflector, (first, second) = pair_cases[-1]
    assert inflector.predict(first) != inflector.predict(second)
    listed = inflector.with_lexicon([("cab", "PL;N", "x")])
    assert run_example_script(listed, tmp_path, "cab\tN;PL") == ["x\t0"]


def test_the_example_script_runs_the_other_jobs(tmp_path):
    couplets = random_model("couplets", 3, CHARACTERS, CHARACTERS, attention="aligned")
    couplets = couplets.with_lexicon([("山水", "花月")])
    uppers = ["春风,山水、x", "人人xyx", "山 水"]
    lines = run_example_script(couplets, tmp_path, *uppers)
    assert [line.split("\t")[0] for line in lines] == couplets.predict(uppers)

    chars = random_model("chars", 0)
    greedy = chars.generate("xy", length=40, temperature=0)
    assert run_example_script(chars, tmp_path, "xy") == [greedy]

    sentences = [spelled(word).lower() + " tea." for word in random_strings(300)]
    words = seqling.train("words", sentences, steps=20, hidden=16, embedding=8)
    typed = ["a b ", "h g f e ", "c t", "", "A T"]
    expected = [
        "\t".join(word.text for word in words.suggest(text) if not word.correction)
        for text in typed
    ]
    assert run_example_script(words, tmp_path, *typed) == expected


def test_a_taggers_export_runs_in_the_example_script_and_in_int8(tagger, tmp_path):
    figures = seqling.export(
        tagger, tmp_path / "m.onnx", int8=True, check=tagger.with_name("train.conllu")
    )
    assert figures["checked"] > 3000 and figures["answers_changed"] < 1
    text = "le kamixy zukamich Fazo Wave ."
    script = [sys.executable, EXAMPLES / "run_export.py", tmp_path / "m.onnx", text]
    assert subprocess.check_output(script, text=True).strip() == seqling.load(tagger).predict(text)
