"""Running text, dictionaries for a corpus, reviewing, corrections and comparisons."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest
from helpers import (
    EXAMPLES,
    TINY,
    random_strings,
    run,
    run_json,
    runtime,
    serving,
    spelled,
    write_pairs,
)
from hypothesis import given
from hypothesis import strategies as st

import seqling
from seqling.errors import OutputError
from seqling.jobs.pairs.evaluate.comparison import paired_interval
from seqling.text.ngram import count_ngrams, merge_counts

UNSEEN = [(word, spelled(word)) for word in random_strings(60, 5, "abcdefg", (8, 9))]
CORRECTIONS = [("cab", "K A B"), ("fee", "F E")]


@pytest.fixture(scope="module")
def model(speller):
    return seqling.load(speller)


def test_a_line_is_answered_word_by_word_and_the_rest_is_marked(model):
    answer = model.predict(line := "Cab, d'face-bed 42 жук!")
    assert answer == "C A B | <,> | D | F A C E | B E D | <42> | <жук> | <!>"
    assert [line[own.start : own.end] for own in answer.words] == [own.text for own in answer.words]
    assert [own.answer for own in answer.words[:3]] == ["C A B", None, "D"]
    assert answer.outputs[0].log_prob == pytest.approx(model.score((line, answer)).log_prob, 1e-3)
    assert model.predict("42") == "<42>"


def test_the_lexicon_comes_first_in_a_line_also_for_joined_and_elided_words(model):
    listed = [("cab", "K"), ("a-b", "X"), ("d'", "Y"), ("42", "Z")]
    assert (
        model.predict("Cab (a-b) d'ace 42", lexicon=listed) == "K | <(> | X | <)> | Y | A C E | Z"
    )


@pytest.fixture(scope="module")
def transliterator():
    greek = str.maketrans("abcdefgh", "αβψδεφγη")
    pairs = [(word, word.translate(greek)) for word in random_strings(300)]
    return seqling.train("pairs", pairs, steps=100, ensemble=1, **TINY)


@given(st.lists(st.sampled_from(["cab", "fed", " ", "  ", ",", "-", "7", "…", "'"]), min_size=1))
def test_letters_keep_the_lines_own_spacing(transliterator, parts):
    line = "".join(parts)
    wanted = re.sub("[a-z]+", lambda word: transliterator.predict(word[0]), line)
    assert transliterator.predict(line) == wanted or not line.strip()


def test_a_dictionary_is_written_in_layouts_that_read_back(model, tmp_path):
    (corpus := tmp_path / "c.txt").write_text("Cab, cab; FACE-bed 42\nжук bad.\n", encoding="utf-8")
    (known := tmp_path / "known.txt").write_text("bad\n")
    for format, first in (
        ("tsv", r"bed\tB E D\t[01]\.\d{4}"),
        ("mfa", r"bed\t1\.00\tB E D"),
        ("kaldi", r"bed 1\.00 B E D"),
    ):
        counts = model.lexicon(corpus, path := tmp_path / format, known=known, format=format)
        assert counts == {"words": 4, "known": 1, "entries": 3, "unreadable": 2}
        assert re.fullmatch(first, path.read_text().splitlines()[0])
        assert model.predict("face", lexicon=path).outputs[0].from_lexicon
        assert model.evaluate(path)["wer"] == 0


def test_variants_order_and_alignment(model, tmp_path):
    path, words = tmp_path / "d.tsv", ["café", "gag", "abcdefgabcdefg"]
    model.lexicon([" ".join(words)], path, threshold=0, nbest=2, least_sure_first=True, align=True)
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    sure = {own.input: own.outputs[0].confidence for own in model.predict(words, nbest=2)}
    assert len(rows) == 6 and [row[0] for row in rows[::2]] == sorted(words, key=sure.get)
    assert next(row[3] for row in rows if row[0] == "café") == "c:C a:A f:F é:É"


def test_writing_a_dictionary_loses_no_file(model, tmp_path):
    (corpus := tmp_path / "c.txt").write_text("cab\n")
    (path := tmp_path / "d.tsv").write_text("my edits\n")
    model.lexicon(corpus, path)
    assert (tmp_path / "d.tsv.1").read_text() == "my edits\n"
    with pytest.raises(OutputError, match="part of the corpus"):
        model.lexicon(corpus, corpus)


def test_review_puts_mistakes_in_the_training_file_first(tmp_path):
    pairs = [(word, spelled(word)) for word in random_strings(400)]
    pairs[:4] = [(word, spelled(word[::-1] + "a")) for word, _ in pairs[:4]]
    data = write_pairs(tmp_path / "d.tsv", pairs)
    seqling.train("pairs", data, tmp_path / "m", dev=UNSEEN, steps=150, ensemble=1, **TINY)
    header, *rows = (
        own.split("\t") for own in run("review", tmp_path / "m", data).stdout.splitlines()
    )
    assert header == ["source", "target", "suggestion", "doubt"]
    assert {tuple(row[:3]) for row in rows[:4]} == {(*own, spelled(own[0])) for own in pairs[:4]}


def test_corrections_are_all_learnt_do_no_harm_and_outlive_the_next_ones(model):
    first = seqling.train("pairs", CORRECTIONS, from_model=model, time="10s", threads=1)
    assert (first.training["dev_before"]["wer"], first.training["dev"]["wer"]) == (100, 0)
    second = seqling.train(
        "pairs", [("FEE", "F I"), ("a-b", "X")], from_model=first, steps=10, threads=1
    )
    assert second.predict(["cab", "fee", "Fad-cab"]) == ["K A B", "F I", "F A D | K A B"]
    assert second.evaluate(UNSEEN)["wer"] == model.evaluate(UNSEEN)["wer"]


def test_another_language_is_moved_to(model):
    swap = str.maketrans("ABCDEFG", "TUVWXYZ")
    pairs = [(w, spelled(w).translate(swap)) for w in random_strings(100, 9, "abcdefg", (6, 9))]
    moved = seqling.train("pairs", pairs, from_model=model, steps=150, threads=1)
    assert moved.predict("cabbage") == "V T U U T Z X" and not runtime(moved).text.corrections


def test_a_continued_n_gram_is_that_of_all_the_rows():
    rng = np.random.default_rng(0)
    one, other = (np.append(rng.integers(0, 5, size), 0).astype(np.int32) for size in (200, 3))
    parts = [(count_ngrams(own, 5, 4), np.arange(5)) for own in (one, other)]
    added, whole = merge_counts(parts, 5, 4), count_ngrams(np.append(one, other), 5, 4)
    for name in ("ids.2", "ids.4", "children.3", "counts.4"):
        assert added[name].tolist() == whole[name].tolist()


def test_figures_never_rest_on_training_rows_in_silence(model, lexicon, caplog):
    seen = model.evaluate(lexicon)["seen_in_training"]
    assert seen == 600 - model.training["dev"]["examples"] and "was trained on" in caplog.text
    assert "seen_in_training" not in model.evaluate(UNSEEN)
    more = seqling.train("pairs", UNSEEN, dev=lexicon, from_model=model, steps=1, threads=1)
    assert more.training["dev"]["examples"] == 600 - seen


def test_evaluate_by_a_column_with_a_lexicon_and_against_another_model(speller, tmp_path):
    rows = [(*own, "usual") for own in UNSEEN[:8]] + [(*own, "odd;short") for own in CORRECTIONS]
    data = write_pairs(tmp_path / "t.tsv", [("word", "ipa", "kind"), *rows])
    [found] = run_json("evaluate", speller, data, "--by", "kind")
    assert {k: own["wer"] for k, own in found["by"].items()} == {
        "odd": 100,
        "short": 100,
        "usual": 0,
    }
    model, pairs = seqling.load(speller), [row[:2] for row in rows]
    found = model.evaluate(pairs, lexicon=CORRECTIONS, against=speller)
    assert (found["wer"], found["against"]["difference"], found["against"]["better"]) == (0, -20, 2)
    assert [(own["source"], own["right"]) for own in found["differences"]] == [
        ("cab", "this"),
        ("fee", "this"),
    ]
    second = [("cab", model.predict("cab", nbest=2).outputs[1].text)]
    assert [model.evaluate(second, nbest=2)[key] for key in ("wer", "nbest_accuracy")] == [100, 100]


def test_the_paired_interval_covers_the_truth_about_95_times_in_100():
    draws = np.random.default_rng(0).multinomial(300, [0.05, 0.02, 0.93], 2000)
    spans = [paired_interval(better, worse, 300) for better, worse, _ in draws.tolist()]
    assert 0.93 < np.mean([low <= -3 <= high for low, high in spans]) < 0.975


def test_a_lexicon_travels_to_the_server_and_the_export(speller, tmp_path):
    path = write_pairs(tmp_path / "l.tsv", CORRECTIONS)
    with serving(speller, "--lexicon", path) as (url, _):
        found = httpx.post(f"{url}predict", json={"inputs": ["bad Cab"]}, trust_env=False).json()
    assert [own["answer"] for own in found["results"][0]["words"]] == ["B A D", "K A B"]
    seqling.export(speller, tmp_path / "m.onnx", lexicon=path)
    command = [sys.executable, EXAMPLES / "run_export.py", tmp_path / "m.onnx", "Cab"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("K A B\t")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_serve_as_files_do(model, library):
    words, phones = map(list, zip(*UNSEEN, strict=True))
    table = {"id": range(60), "ipa": [*map(str.split, phones[:-1]), None], "word": words}
    frame = __import__(library).DataFrame(table)
    assert model.predict(frame[["word"]]) == model.predict(frame["word"]) == model.predict(words)
    found = model.evaluate(frame, source_column="word", target_column="ipa")
    assert found == model.evaluate(UNSEEN[:-1]) | {"skipped": 1}


def test_arrays_and_lists_of_symbols_serve_too(model):
    as_symbols = [(word, phones.split()) for word, phones in UNSEEN]
    assert model.evaluate(np.array(UNSEEN)) == model.evaluate(as_symbols) == model.evaluate(UNSEEN)
    assert model.predict([list("cab")]) == model.predict(np.array([["cab"]])) == ["C A B"]


def test_every_model_can_be_pickled_after_use_and_shown(served):
    for name, path in served.items():
        model, text = seqling.load(path), "春\t秋" if name in ("speller", "poet") else "the cat"
        score = model.score(text)
        assert pickle.loads(pickle.dumps(model)).score(text) == score
        assert re.fullmatch(r"<\w+Model: [\d,]+ weights, [\d,]+ examples, dev .*>", repr(model))


def test_progress_true_draws_a_bar(capsys):
    seqling.train("pairs", UNSEEN, steps=2, progress=True, **TINY)
    assert "█" * 20 + " 100%" in capsys.readouterr().err


def test_a_jobs_help_has_its_own_flags_with_the_everyday_ones_first():
    shown = run("train", "pairs", "--help").stdout
    assert "--block" not in shown and shown.index("--source-column") < shown.index("--seed")


def test_the_manuals_walk_runs(lexicon, tmp_path):
    page = (Path(__file__).parents[3] / "docs/dictionary.md").read_text(encoding="utf-8")
    os.link(lexicon, tmp_path / "lexicon.tsv")
    write_pairs(tmp_path / "test.tsv", UNSEEN)
    write_pairs(tmp_path / "corrections.tsv", CORRECTIONS)
    (tmp_path / "corpus.txt").write_text("A faded cabbage, 2 baggage.\n")
    for line in re.findall(r"(?m)^seqling (.*)", page):
        words, _, output = line.partition(" > ")
        quick = ["--steps", 60] * words.startswith("train")
        (tmp_path / (output or "shown")).write_text(
            run(*words.split(), *quick, cwd=tmp_path).stdout
        )
    assert "| C A B B A G E | <,> | <2> |" in (tmp_path / "phones.txt").read_text()
    assert "baggage\t1.00\tB A G G A G E\n" in (tmp_path / "new.dict").read_text()
    assert seqling.load(tmp_path / "second.seqling").predict("cab") == "K A B"


def test_a_line_past_the_limit_of_a_pair_is_scored_as_it_is_answered(speller):
    model = seqling.load(speller)
    answer = model.predict("gab, bead " * 150)
    assert model.score((answer.input, answer)).log_prob == pytest.approx(
        answer.outputs[0].log_prob, abs=0.01
    )
