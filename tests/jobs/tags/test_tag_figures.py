"""Holds a tagger's figures, spans and decoding to the official scorers and to brute force."""

import random
from itertools import pairwise, product

import numpy as np
import pytest
import treebank
from helpers import TINY, run, run_json
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import accuracy_score, classification_report
from seqeval.metrics.sequence_labeling import get_entities
from sklearn.metrics import precision_recall_fscore_support
from udtools import udeval

import seqling
from seqling.jobs.tags.edits import edited, edits_between
from seqling.jobs.tags.network import best_valid_path
from seqling.jobs.tags.spans import SCHEMES, find_scheme, spans_of
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph

NEW = treebank.sentences(150, seed=1, is_new=True)


def spoilt(data, field, values, rate=0.1):
    rng = random.Random(0)
    return [
        [
            row._replace(**{field: rng.choice(values)}) if rng.random() < rate else row
            for row in rows
        ]
        for rows in data
    ]


def test_a_treebanks_figures_are_those_of_the_conll_2018_script(tagger, tmp_path):
    data = spoilt(NEW, "upos", ["X", "NOUN"])
    data = spoilt(data, "feats", ["_", "Number=Plur", "Number=Sing|Style=New"], rate=0.3)
    data = spoilt(data, "lemma", ["_", "other"], rate=0.2)
    (tmp_path / "gold").write_text(treebank.as_conllu(data))
    (tmp_path / "answer").write_text(run("predict", tagger, "--input", tmp_path / "gold").stdout)
    official = udeval.evaluate(
        *(udeval.load_conllu_file(str(tmp_path / name)) for name in ("gold", "answer"))
    )
    [figures] = run_json("evaluate", tagger, tmp_path / "gold")
    for column, name in (("upos", "UPOS"), ("feats", "UFeats"), ("lemma", "Lemmas")):
        assert 0.5 < official[name].f1 < 0.98
        assert figures["columns"][column]["accuracy"] == pytest.approx(100 * official[name].f1)
    assert "label in upos" in run("evaluate", tagger, tmp_path / "gold").stdout


def test_the_figures_of_spans_and_labels_are_those_of_seqeval_and_scikit_learn(name_finder):
    model = seqling.load(name_finder)
    lists = treebank.as_lists(spoilt(NEW, "entity", ["O", "I-PER", "I-LOC", "B-PER"]), "entity")
    figures = model.evaluate(lists)
    gold = [labels for _, labels in lists]
    answers = [
        [word.labels["label"] for word in answer.words]
        for answer in model.predict([w for w, _ in lists])
    ]
    report = classification_report(gold, answers, output_dict=True)
    ours = {**figures["spans"]["label"], "micro avg": figures["columns"]["label"]}
    for kind in ("PER", "LOC", "micro avg"):
        expected = [100 * report[kind][name] for name in ("precision", "recall", "f1-score")]
        assert [ours[kind][name] for name in ("precision", "recall", "f1")] == pytest.approx(
            expected
        )
    assert figures["accuracy"] == pytest.approx(100 * accuracy_score(gold, answers))

    by_label = figures["labels"]["label"]
    flat = np.concatenate(gold), np.concatenate(answers)
    *shares, support = precision_recall_fscore_support(
        *flat, labels=list(by_label), zero_division=0
    )
    actual = [[row[name] for row in by_label.values()] for name in ("precision", "recall", "f1")]
    assert np.allclose(actual, 100 * np.array(shares))
    assert [row["support"] for row in by_label.values()] == support.tolist()


def test_the_baseline_and_the_unseen_words_are_counted_as_by_hand():
    train = [(["a", "b", f"c{n}"], ["X", "Y" if n % 3 else "X", "X"]) for n in range(12)]
    test = [(["a", "b", "b", "new", "B"], ["X", "Y", "X", "Y", "_"])]
    figures = seqling.train("tags", train, dev=test, steps=1, **TINY).evaluate(test)["columns"][
        "label"
    ]
    assert (figures["words"], figures["unseen_words"], figures["baseline_accuracy"]) == (4, 1, 50)


@given(st.lists(st.sampled_from(["O", *map("-".join, product("BIES", "xy"))]), max_size=8))
def test_any_sequence_has_the_spans_that_seqeval_finds(labels):
    assert [(kind, start, stop - 1) for start, stop, kind in spans_of(labels)] == get_entities(
        labels
    )


def written_in(scheme, spans, length):
    """Return the one way in which a scheme writes these spans."""
    labels = ["O"] * length
    for start, stop, kind in spans:
        roles = ["I"] * (stop - start)
        follows_its_like = any(span[1:] == (start, kind) for span in spans)
        if scheme in ("BIO", "BIOES") or (scheme == "IOB1" and follows_its_like):
            roles[0] = "B"
        if scheme in ("IOE", "BIOES"):
            roles[-1] = "S" if roles[-1] == "B" else "E"
        labels[start:stop] = [f"{role}-{kind}" for role in roles]
    return labels


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_decoder_finds_the_best_valid_sequence_of_each_row(scheme):
    labels = ["O", *map("-".join, product(SCHEMES[scheme].roles, "xy"))]
    graph = Graph()
    scores = graph.input("scores", np.float32, ["T", "B", len(labels)])
    is_word = graph.input("is_word", np.bool_, ["T", "B"])
    graph.output(
        "path",
        best_valid_path(graph, scores, is_word, labels, SCHEMES[scheme]),
        np.int64,
        ["T", "B", 1],
    )
    lengths = np.array([1, 2, 3, 4] * 5)
    values = 3 * np.random.default_rng(0).normal(size=(4, len(lengths), len(labels))).astype(
        np.float32
    )
    feed = {"scores": values, "is_word": np.arange(4)[:, None] < lengths}
    [paths] = open_session(graph.serialized()).run(None, feed)

    valid = {
        length: [
            path
            for path in product(range(len(labels)), repeat=length)
            if (named := [labels[i] for i in path]) == written_in(scheme, spans_of(named), length)
        ]
        for length in range(1, 5)
    }
    for row, length in enumerate(lengths):
        best = max(valid[length], key=lambda path: values[range(len(path)), row, path].sum())
        assert tuple(paths[:length, row, 0]) == best
    assert find_scheme([labels[i] for i in path] for path in valid[4]) == scheme


def test_other_spellings_of_spans_are_recognised_and_plain_labels_are_not():
    assert (
        find_scheme([["B_a", "I_a", "L_a", "O", "U_a"]]) == find_scheme([list("BMESBE")]) == "BIOES"
    )
    assert find_scheme([["PER-B", "PER-I", "O"]]) == "BIO"
    assert find_scheme([list("SMLLMSSL")]) is None and find_scheme([["NOUN", "I", "B"]]) is None


def test_an_untrained_model_too_gives_only_valid_sequences():
    lists = treebank.as_lists(NEW, "entity")
    model = seqling.train("tags", lists, steps=2, learning_rate=3, schedule="constant", **TINY)
    for answer in model.predict([words for words, _ in lists]):
        for before, label in pairwise(["O", *(word.labels["label"] for word in answer.words)]):
            assert not label.startswith("I-") or before[2:] == label[2:]


@given(*[st.text("abAİßΣé", min_size=1, max_size=7)] * 2)
def test_an_edit_turns_its_word_into_its_lemma(word, lemma):
    assert edited(word, *edits_between(word, lemma)) == lemma


def test_a_prefix_and_a_suffix_are_edited_apart():
    assert edits_between("aangebrings", "aanbring") == (("aange", "aan", "lower"), ("s", ""))
    assert edits_between("Cities", "City") == (("", "", "keep"), ("ies", "y"))


def test_review_and_the_report_list_planted_mistakes_first(tagger, tmp_path):
    lines = treebank.as_conllu(treebank.sentences(100)).split("\n")
    planted = [number for number, line in enumerate(lines, 1) if "\tle\tDET" in line][::20]
    for number in planted:
        lines[number - 1] = lines[number - 1].replace("\tDET", "\t<b>ADP")
    (tmp_path / "a").write_text("\n".join(lines))
    [result] = run_json("review", tagger, tmp_path / "a")
    first = result["rows"][: len(planted)]
    assert sorted(row["line"] for row in first) == planted
    assert {(row["column"], row["suggestion"]) for row in first} == {("upos", "DET")}
    assert run("review", tagger, tmp_path / "a").stdout.startswith("line\tword\tcolumn\tlabel\t")

    assert "of the words rightly" in seqling.report(tagger, tmp_path / "r.html")["summary"]
    seqling.report(tagger, tmp_path / "r.html", tmp_path / "a")
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;ADP" in page.partition('id="confusions"')[2].partition("</section>")[0]
    assert "<b>ADP" not in page
