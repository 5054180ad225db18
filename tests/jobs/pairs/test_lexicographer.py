"""Tests a lexicographer's work: running text, dictionaries, review, corrections, comparisons."""

import importlib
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
    serving,
    spelled,
    write_pairs,
)
from hypothesis import example, given
from hypothesis import strategies as st

import seqling
from seqling.errors import OutputError
from seqling.ids import END
from seqling.jobs.base.model import runtime_of
from seqling.jobs.pairs.evaluate.comparison import paired_interval
from seqling.text.ngram import count_ngrams, merge_counts

UNSEEN = [
    (word, spelled(word)) for word in random_strings(60, seed=5, alphabet="abcdefg", lengths=(8, 9))
]
CORRECTIONS = [("cab", "K A B"), ("fee", "F E")]


@pytest.fixture(scope="module")
def model(speller):
    return seqling.load(speller)


def test_a_line_is_answered_word_by_word_and_the_rest_is_marked(model):
    line = "Cab, d'face-bed 42 жук!"
    answer = model.predict(line)
    assert answer == "C A B | <,> | D | F A C E | B E D | <42> | <жук> | <!>"
    spans = [line[word.start : word.end] for word in answer.words]
    assert spans == [word.text for word in answer.words]
    assert [word.answer for word in answer.words[:3]] == ["C A B", None, "D"]
    assert answer.outputs[0].log_prob == pytest.approx(model.score((line, answer)).log_prob, 1e-3)
    assert model.predict("42") == "<42>"


def test_the_lexicon_comes_first_in_a_line_also_for_joined_and_elided_words(model):
    entries = [("cab", "K"), ("a-b", "X"), ("d'", "Y"), ("42", "Z")]
    answer = model.predict("Cab (a-b) d'ace 42", lexicon=entries)
    assert answer == "K | <(> | X | <)> | Y | A C E | Z"


@pytest.fixture(scope="module")
def transliterator():
    greek = str.maketrans("abcdefgh", "αβψδεφγη")
    pairs = [(word, word.translate(greek)) for word in random_strings(300)]
    return seqling.train("pairs", pairs, steps=100, ensemble=1, **TINY)


@given(st.lists(st.sampled_from(["cab", "fed", " ", "  ", ",", "-", "7", "…", "'"]), min_size=1))
@example(parts=["cab", " "])
@example(parts=[" ", "cab", " ", "fed", " "])
def test_letters_keep_the_lines_own_spacing(transliterator, parts):
    line = "".join(parts)
    wanted = re.sub("[a-z]+", lambda word: transliterator.predict(word[0]), line)
    if re.fullmatch(" *[a-z]* *", line):  # One word is one input, which is trimmed as a cell is.
        wanted = wanted.strip()
    assert transliterator.predict(line) == wanted


def test_a_dictionary_is_written_in_layouts_that_read_back(model, tmp_path):
    corpus = tmp_path / "c.txt"
    corpus.write_text("Cab, cab; FACE-bed 42\nжук bad.\n", encoding="utf-8")
    known = tmp_path / "known.txt"
    known.write_text("bad\n")
    for layout, first_line in (
        ("tsv", r"bed\tB E D\t[01]\.\d{4}"),
        ("mfa", r"bed\t1\.00\tB E D"),
        ("kaldi", r"bed 1\.00 B E D"),
    ):
        path = tmp_path / layout
        counts = model.lexicon(corpus, path, known=known, format=layout)
        assert counts == {"words": 4, "known": 1, "entries": 3, "unreadable": 2}
        assert re.fullmatch(first_line, path.read_text().splitlines()[0])
        assert model.predict("face", lexicon=path).outputs[0].from_lexicon
        assert model.evaluate(path)["wer"] == 0


def test_variants_order_and_alignment(model, tmp_path):
    path = tmp_path / "d.tsv"
    words = ["café", "gag", "abcdefgabcdefg"]
    model.lexicon([" ".join(words)], path, threshold=0, nbest=2, least_sure_first=True, align=True)
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    row_words, _answers, _confidences, alignments = zip(*rows, strict=True)
    confidence_of = {
        answer.input: answer.outputs[0].confidence for answer in model.predict(words, nbest=2)
    }
    assert len(rows) == 6
    assert list(row_words[::2]) == sorted(words, key=confidence_of.get)
    assert alignments[row_words.index("café")] == "c:C a:A f:F é:É"


def test_writing_a_dictionary_loses_no_file(model, tmp_path):
    corpus = tmp_path / "c.txt"
    corpus.write_text("cab\n")
    path = tmp_path / "d.tsv"
    path.write_text("my edits\n")
    model.lexicon(corpus, path)
    assert (tmp_path / "d.tsv.1").read_text() == "my edits\n"
    with pytest.raises(OutputError, match="part of the corpus"):
        model.lexicon(corpus, corpus)


def test_review_puts_mistakes_in_the_training_file_first(tmp_path):
    pairs = [(word, spelled(word)) for word in random_strings(400)]
    pairs[:4] = [(word, spelled(word[::-1] + "a")) for word, _ in pairs[:4]]
    data = write_pairs(tmp_path / "d.tsv", pairs)
    seqling.train("pairs", data, tmp_path / "m", dev=UNSEEN, steps=150, ensemble=1, **TINY)
    lines = run("review", tmp_path / "m", data).stdout.splitlines()
    header, *rows = (line.split("\t") for line in lines)
    assert header == ["source", "target", "suggestion", "doubt"]
    most_doubted = {(source, target, suggestion) for source, target, suggestion, _ in rows[:4]}
    assert most_doubted == {(word, mistake, spelled(word)) for word, mistake in pairs[:4]}


def test_corrections_are_all_learnt_do_no_harm_and_outlive_the_next_ones(model):
    first = seqling.train("pairs", CORRECTIONS, from_model=model, time="10s", threads=1)
    assert (first.training["dev_before"]["wer"], first.training["dev"]["wer"]) == (100, 0)
    second = seqling.train(
        "pairs", [("FEE", "F I"), ("a-b", "X")], from_model=first, steps=10, threads=1
    )
    assert second.predict(["cab", "fee", "Fad-cab"]) == ["K A B", "F I", "F A D | K A B"]
    assert second.evaluate(UNSEEN)["wer"] == model.evaluate(UNSEEN)["wer"]


def test_a_lexicon_does_not_flatter_a_continued_run_and_keeps_what_still_holds(model, caplog):
    words = random_strings(100, seed=9, alphabet="abcdefg", lengths=(6, 9))
    other_language = [(word, spelled(word[::-1]).lower()) for word in words]
    base = model.with_lexicon(other_language)
    moved = seqling.train("pairs", other_language, from_model=base, steps=1, threads=1)
    assert moved.training["dev_before"]["wer"] == 100 and not moved.contents.text.corrections
    assert "the lexicon of the --from model is dropped" in caplog.text

    rows = [(words[0], "A B"), *other_language[1:]]
    kept = seqling.train("pairs", rows, from_model=base, keep=True, steps=1, threads=1)
    assert kept.training["dev"]["wer"] == 100
    assert list(kept.contents.text.corrections) == words[1:]
    assert "loses 1 of its 100 entries" in caplog.text


def test_a_predictor_refuses_what_is_not_a_list_of_strings(model):
    predictor = model.predictor()
    for texts in ("cab", [None], None):
        with pytest.raises(seqling.SeqlingError, match="Give a"):
            predictor.predict(texts)
    assert predictor.predict(word for word in ["cab"]) == ["C A B"]


def test_another_language_is_moved_to(model):
    swap = str.maketrans("ABCDEFG", "TUVWXYZ")
    words = random_strings(100, seed=9, alphabet="abcdefg", lengths=(6, 9))
    pairs = [(word, spelled(word).translate(swap)) for word in words]
    moved = seqling.train("pairs", pairs, from_model=model, steps=150, threads=1)
    assert moved.predict("cabbage") == "V T U U T Z X" and not runtime_of(moved).text.corrections


def test_a_continued_n_gram_is_that_of_all_the_rows():
    rng = np.random.default_rng(0)
    old_ids = np.append(rng.integers(0, 5, 200), END).astype(np.int32)
    new_ids = np.append(rng.integers(0, 5, 3), END).astype(np.int32)
    sizes = {"vocab_size": 5, "max_order": 4}
    parts = [(count_ngrams(ids, **sizes), np.arange(5)) for ids in (old_ids, new_ids)]
    merged = merge_counts(parts, **sizes)
    whole = count_ngrams(np.append(old_ids, new_ids), **sizes)
    for name in ("ids.2", "ids.4", "children.3", "counts.4"):
        assert merged[name].tolist() == whole[name].tolist()


def test_figures_never_rest_on_training_rows_in_silence(model, lexicon, caplog):
    seen = model.evaluate(lexicon)["seen_in_training"]
    assert seen == 600 - model.training["dev"]["examples"] and "was trained on" in caplog.text
    assert "seen_in_training" not in model.evaluate(UNSEEN)
    more = seqling.train("pairs", UNSEEN, dev=lexicon, from_model=model, steps=1, threads=1)
    assert more.training["dev"]["examples"] == 600 - seen


def test_evaluate_by_a_column_with_a_lexicon_and_against_another_model(speller, tmp_path):
    rows = [(*pair, "usual") for pair in UNSEEN[:8]]
    rows += [(*pair, "odd;short") for pair in CORRECTIONS]
    data = write_pairs(tmp_path / "t.tsv", [("word", "ipa", "kind"), *rows])
    [figures] = run_json("evaluate", speller, data, "--by", "kind")
    wer_by_kind = {kind: group["wer"] for kind, group in figures["by"].items()}
    assert wer_by_kind == {"odd": 100, "short": 100, "usual": 0}

    model = seqling.load(speller)
    figures = model.evaluate(UNSEEN[:8] + CORRECTIONS, lexicon=CORRECTIONS, against=speller)
    assert figures["wer"] == 0
    assert (figures["against"]["difference"], figures["against"]["better"]) == (-20, 2)
    differences = [(row["source"], row["right"]) for row in figures["differences"]]
    assert differences == [("cab", "this"), ("fee", "this")]

    second_best = model.predict("cab", nbest=2).outputs[1].text
    figures = model.evaluate([("cab", second_best)], nbest=2)
    assert (figures["wer"], figures["nbest_accuracy"]) == (100, 100)


def test_the_paired_interval_covers_the_truth_about_95_times_in_100():
    # Better on 5% of the examples and worse on 2%, so the true difference in WER is -3.
    draws = np.random.default_rng(0).multinomial(300, [0.05, 0.02, 0.93], 2000)
    intervals = [paired_interval(better, worse, 300) for better, worse, _ in draws.tolist()]
    assert 0.93 < np.mean([low <= -3 <= high for low, high in intervals]) < 0.975


def test_a_lexicon_travels_to_the_server_and_the_export(speller, tmp_path):
    path = write_pairs(tmp_path / "l.tsv", CORRECTIONS)
    with serving(speller, "--lexicon", path) as (url, _):
        reply = httpx.post(f"{url}predict", json={"inputs": ["bad Cab"]}, trust_env=False).json()
    assert [word["answer"] for word in reply["results"][0]["words"]] == ["B A D", "K A B"]
    seqling.export(speller, tmp_path / "m.onnx", lexicon=path)
    command = [sys.executable, EXAMPLES / "run_export.py", tmp_path / "m.onnx", "Cab"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("K A B\t")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_serve_as_files_do(model, library):
    words, phones = map(list, zip(*UNSEEN, strict=True))
    table = {"id": range(60), "ipa": [*map(str.split, phones[:-1]), None], "word": words}
    frame = importlib.import_module(library).DataFrame(table)
    assert model.predict(frame[["word"]]) == model.predict(frame["word"]) == model.predict(words)
    figures = model.evaluate(frame, source_column="word", target_column="ipa")
    assert figures == model.evaluate(UNSEEN[:-1]) | {"skipped": 1}


def test_arrays_and_lists_of_symbols_serve_too(model):
    as_symbols = [(word, phones.split()) for word, phones in UNSEEN]
    assert model.evaluate(np.array(UNSEEN)) == model.evaluate(as_symbols) == model.evaluate(UNSEEN)
    assert model.predict([list("cab")]) == model.predict(np.array([["cab"]])) == ["C A B"]


def test_every_model_can_be_pickled_after_use_and_shown(served):
    for name, path in served.items():
        model = seqling.load(path)
        text = "春\t秋" if name in ("speller", "poet") else "the cat"
        score = model.score(text)
        assert pickle.loads(pickle.dumps(model)).score(text) == score
        assert re.fullmatch(r"<\w+Model: [\d,]+ weights, [\d,]+ examples, dev .*>", repr(model))


def test_progress_true_draws_a_bar(capsys):
    seqling.train("pairs", UNSEEN, steps=2, progress=True, **TINY)
    assert "█" * 20 + " 100%" in capsys.readouterr().err


def test_a_jobs_help_has_its_own_flags_with_the_everyday_ones_first():
    help_text = run("train", "pairs", "--help").stdout
    assert "--block" not in help_text
    assert help_text.index("--source-column") < help_text.index("--seed")


def test_the_manuals_walk_runs(lexicon, tmp_path):
    page = (Path(__file__).parents[3] / "docs/dictionary.md").read_text(encoding="utf-8")
    os.link(lexicon, tmp_path / "lexicon.tsv")
    write_pairs(tmp_path / "test.tsv", UNSEEN)
    write_pairs(tmp_path / "corrections.tsv", CORRECTIONS)
    (tmp_path / "corpus.txt").write_text("A faded cabbage, 2 baggage.\n")
    for line in re.findall(r"(?m)^seqling (.*)", page):
        command, _, output_file = line.partition(" > ")
        arguments = command.split()
        if command.startswith("train"):
            arguments += ["--steps", 60]
        printed = run(*arguments, cwd=tmp_path).stdout
        if output_file:
            (tmp_path / output_file).write_text(printed)
    assert "| C A B B A G E | <,> | <2> |" in (tmp_path / "phones.txt").read_text()
    assert "baggage\t1.00\tB A G G A G E\n" in (tmp_path / "new.dict").read_text()
    assert seqling.load(tmp_path / "second.seqling").predict("cab") == "K A B"


def test_a_line_past_the_limit_of_a_pair_is_scored_as_it_is_answered(speller):
    model = seqling.load(speller)
    answer = model.predict("gab, bead " * 150)
    score = model.score((answer.input, answer))
    assert score.log_prob == pytest.approx(answer.outputs[0].log_prob, abs=0.01)
