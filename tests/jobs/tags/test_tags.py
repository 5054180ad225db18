"""Tests that a tagger learns, and that it answers text, words and whole files."""

import logging
import pickle
import random
import signal
import subprocess
import time
import unicodedata
from statistics import fmean

import pytest
import treebank
from helpers import SEQLING, TINY, flags, random_strings, run, run_json, write_pairs
from hypothesis import given
from hypothesis import strategies as st

import seqling
from seqling.errors import DataError, OptionError

NEW = treebank.sentences(120, seed=1, is_new=True)


@pytest.fixture(scope="module")
def model(tagger):
    return seqling.load(tagger)


def share_right(answers, data, column, field=None):
    pairs = (
        pair
        for answer, rows in zip(answers, data, strict=True)
        for pair in zip(answer.words, rows, strict=True)
    )
    return fmean(word.labels[column] == getattr(row, field or column) for word, row in pairs)


def test_unseen_words_get_their_tags_features_and_lemmas_from_raw_text(model):
    answers = model.predict([treebank.text_of(rows) for rows in NEW])
    assert [[word.text for word in answer.words] for answer in answers] == [
        [row.word for row in rows] for rows in NEW
    ]
    for column in ("upos", "feats", "lemma"):
        assert share_right(answers, NEW, column) > 0.97


def test_the_command_prints_a_line_for_each_line(tagger):
    lines = "le kamixy zukamich l'kami du kami.\n\nDr. Fazo Wave kami le kami.\n"
    assert run("predict", tagger, stdin=lines).stdout.split("\n") == [
        "le/DET kamixy/NOUN zukamich/VERB l'/DET kami/NOUN de/ADP le/DET kami/NOUN ./PUNCT",
        "",
        "Dr./NOUN Fazo/PROPN Wave/PROPN kami/VERB le/DET kami/NOUN ./PUNCT",
        "",
    ]
    printed = run("predict", tagger, "le kamixy", "--labels", "lemma,upos").stdout
    assert printed == "le/le/DET kamixy/kami/NOUN\n"
    [answer] = run_json("predict", tagger, "le kami. du", "--tokenized")
    assert [word["text"] for word in answer["words"]] == ["le", "kami.", "du"]
    assert (
        "Choose from upos, feats, lemma"
        in run("predict", tagger, "a", "--labels", "ner", status=1).stderr
    )


def test_the_words_of_a_contraction_share_its_place_and_its_capital(model):
    words = model.predict("Du kami").words
    assert [(word.text, word.start, word.end) for word in words] == [
        ("De", 0, 2),
        ("le", 0, 2),
        ("kami", 3, 7),
    ]


def test_an_ending_that_is_a_word_is_cut_from_unseen_tokens(tmp_path):
    def sentence(name):
        rows = [f"1-2\t{name}'s\t_\t_", f"1\t{name}\t_\tPROPN", "2\t's\t_\tPART", "3\tdog\t_\tNOUN"]
        return "".join(row + "\t_" * 6 + "\n" for row in rows)

    (tmp_path / "a.conllu").write_text("\n".join(map(sentence, treebank.NAMES[:30])))
    trained = seqling.train("tags", tmp_path / "a.conllu", steps=1, **TINY)
    assert [word.text for word in trained.predict("McKay's dog").words] == ["McKay", "'s", "dog"]


@given(st.text(st.one_of(st.characters(), st.sampled_from("ab .,'\u0301\t\n")), max_size=40))
def test_every_character_but_a_space_is_in_one_word(name_finder, text):
    words = seqling.load(name_finder).predict(text).words
    assert all(
        word.text == text[word.start : word.end] and 0 < word.confidence <= 1 for word in words
    )
    kept = [character for character in text if not (character.isspace() or character == "\u200b")]
    assert [c for word in words for c in word.text if not c.isspace()] == kept


def test_data_that_has_no_text_still_teaches_how_to_split(name_finder):
    words = seqling.load(name_finder).predict('Dr. Fazo, "l\'kami" (3.5) kami-kami.').words
    expected = ["Dr.", "Fazo", ",", '"', "l'", "kami", '"', "(", "3.5", ")", "kami-kami", "."]
    assert [word.text for word in words] == expected


def test_an_address_a_joined_emoji_and_a_flag_stay_whole(model):
    tokens = ["a.b@c.example", "https://c.example/a?b=1", "👨\u200d👩\u200d👧", "🇫🇷"]
    assert [word.text for word in model.predict(". ".join(tokens)).words][::2] == tokens


def test_a_mark_inside_a_word_stays_there_unless_it_parts_clauses(model):
    words = model.predict("col·legi R&D kami,bodu").words
    assert [word.text for word in words] == ["col·legi", "R&D", "kami", ",", "bodu"]


def test_a_script_without_spaces_is_split_as_its_training_words_were():
    rng = random.Random(0)
    words = {
        "我们": "PRON",
        "他": "PRON",
        "喜欢": "VERB",
        "看": "VERB",
        "电影院": "NOUN",
        "书": "NOUN",
    }
    data = [[(word, words[word]) for word in rng.choices(list(words), k=6)] for _ in range(60)]
    assert (
        seqling.train("tags", data, steps=80, **TINY).predict("他喜欢看书")
        == "他/PRON 喜欢/VERB 看/VERB 书/NOUN"
    )


def test_an_answer_depends_on_neither_its_batch_nor_its_normal_form(model):
    texts = [treebank.text_of(rows).replace("e", "é") for rows in NEW]
    together = model.predict(texts * 3)[: len(texts)]
    for text, answer in zip(texts[:20], together, strict=False):
        alone = model.predict(unicodedata.normalize("NFD", text))
        assert [word.labels["upos"] for word in alone.words] == [
            word.labels["upos"] for word in answer.words
        ]
        assert alone.outputs[0].log_prob == pytest.approx(answer.outputs[0].log_prob, abs=1e-3)
    assert pickle.loads(pickle.dumps(together[0])).words == together[0].words


def test_a_long_line_is_answered_as_its_sentences_are(model):
    texts = [treebank.text_of(rows) for rows in NEW if rows[0].upos != "DET"] * 10
    assert model.predict(" ".join(texts)) == " ".join(model.predict(texts))
    assert len(model.predict("kami " * 30_000).words) == 30_000


def test_spans_come_with_their_text_and_place(name_finder):
    [answer] = run_json("predict", name_finder, "Dr. Fazo  Wave kami le kami in Hazev.")
    assert answer["spans"] == [
        {"text": "Fazo  Wave", "start": 4, "end": 14, "label": "PER", "column": "label"},
        {"text": "Hazev", "start": 31, "end": 36, "label": "LOC", "column": "label"},
    ]


def test_a_treebank_comes_back_with_its_labels_and_all_else_unchanged(tagger, model, tmp_path):
    gold = (
        treebank.as_conllu(NEW * 20)
        .replace("\n2\t", "\n1.1\tgap" + "\t_" * 8 + "\n2\t")
        .split("\n")
    )
    blank = [
        "\t".join(
            "_" if place in (2, 3, 5) else cell for place, cell in enumerate(line.split("\t"))
        )
        for line in gold
    ]
    (tmp_path / "in.conllu").write_text("\n".join(blank))
    filled = run("predict", tagger, "--input", tmp_path / "in.conllu").stdout
    assert filled == run("predict", tagger, stdin="\n".join(gold)).stdout
    assert filled == "".join(model.fill(tmp_path / "in.conllu"))
    pairs = list(zip(filled.split("\n"), gold, strict=True))
    assert fmean(line == expected for line, expected in pairs) > 0.97
    for line, expected in pairs:
        cells, expected_cells = line.split("\t"), expected.split("\t")
        if cells[0].isdecimal():
            del cells[5], cells[2:4], expected_cells[5], expected_cells[2:4]
        assert cells == expected_cells
    assert len(run_json("predict", tagger, "--input", tmp_path / "in.conllu")) == 20 * len(NEW)


@pytest.mark.parametrize(
    ("given_rows", "expected"),
    [
        (["Fazo", "Wave", "kami", "."], ["Fazo\tB-PER", "Wave\tI-PER", "kami\tO", ".\tO"]),
        (
            ["Fazo  X _", "Wave  X _", "kami  X _", ".     X _"],
            ["Fazo  X B-PER", "Wave  X I-PER", "kami  X O", ".     X O"],
        ),
        (
            ["Fazo\tO\tX", "Wave\tO\tX", "kami\tO\tX", ".\tO\tX"],
            ["Fazo\tB-PER\tX", "Wave\tI-PER\tX", "kami\tO\tX", ".\tO\tX"],
        ),
    ],
)
def test_a_file_of_columns_gets_its_labels_where_they_belong(name_finder, given_rows, expected):
    def file(rows):
        return "\n".join(["-DOCSTART- -X- O", "", *rows, "", "# id = 2", *rows, ""])

    assert run("predict", name_finder, stdin=file(given_rows)).stdout == file(expected)


def test_short_lines_of_text_are_not_taken_for_columns(name_finder):
    lines = "le kami\nle bodu\nle tami\n\nle kami\nle gomi\nle pomi\n"
    assert run("predict", name_finder, stdin=lines).stdout.startswith("le/O kami/O\n")
    words = lines.replace("le ", "")
    assert run("predict", name_finder, "--no-tokenized", stdin=words).stdout.startswith("kami/O\n")


def test_spans_go_in_a_treebanks_last_column_and_a_bad_row_is_named(name_finder):
    lines = treebank.as_conllu(NEW[:5]).split("\n")
    once = run("predict", name_finder, stdin="\n".join(lines)).stdout
    assert (
        "\tSpaceAfter=No|label=" in once and run("predict", name_finder, stdin=once).stdout == once
    )
    lines[3] += "\textra"
    assert (
        "standard input, line 4"
        in run("predict", name_finder, stdin="\n".join(lines), status=1).stderr
    )


def test_partly_labelled_text_teaches_every_word():
    rng = random.Random(0)
    data = [
        (words, [tag if rng.random() < 0.4 else "_" for tag in tags])
        for words, tags in treebank.as_lists(treebank.sentences(500))
    ]
    answers = seqling.train("tags", data, steps=200, **TINY).predict(
        [words for words, _ in treebank.as_lists(NEW)]
    )
    assert share_right(answers, NEW, "label", "upos") > 0.93


def test_a_homograph_gets_only_its_own_readings_and_other_words_none():
    rng = random.Random(0)
    fillers = random_strings(50)

    def sentence(word, cue):
        words = [*rng.choices(fillers, k=9), cue, word, rng.choice(fillers)]
        return words, [*["_"] * 10, "verb" if cue == "to" else f"{word}_noun", "_"]

    data = [sentence(rng.choice(["lead", "wind"]), rng.choice(["to", "the"])) for _ in range(300)]
    trained = seqling.train("tags", data, steps=150, **TINY)
    answers = trained.predict(["abc to Lead", "abc the lead", "abc the wind"])
    assert answers == [
        "abc/_ to/_ Lead/verb",
        "abc/_ the/_ lead/lead_noun",
        "abc/_ the/_ wind/wind_noun",
    ]


def test_confidence_is_calibrated_on_labels_that_are_partly_noise():
    def noisy(data, seed):
        rng = random.Random(seed)
        return [
            (words, [rng.choice("AB") if tag == "NOUN" else tag for tag in tags])
            for words, tags in treebank.as_lists(data)
        ]

    train, dev, test = (noisy(treebank.sentences(300, seed), seed) for seed in range(3))
    trained = seqling.train("tags", train, dev=dev, steps=200, label_smoothing=0.3, **TINY)
    marks = [
        (word.confidence, word.labels["label"] == tag)
        for answer, (_, tags) in zip(
            trained.predict([words for words, _ in test]), test, strict=True
        )
        for word, tag in zip(answer.words, tags, strict=True)
    ]
    marks.sort(key=lambda mark: mark[0])
    third = len(marks) // 3
    accuracies = []
    for band in marks[:third], marks[third:-third], marks[-third:]:
        confidences, are_right = zip(*band, strict=True)
        accuracies.append(fmean(are_right))
        assert fmean(confidences) == pytest.approx(accuracies[-1], abs=0.07)
    assert accuracies[-1] - accuracies[0] > 0.2  # So no constant confidence passes.


def test_from_adds_a_label_and_keeps_what_the_model_knew(tagger, tmp_path):
    data = [
        (["oh", *words], ["INTJ", *tags])
        for words, tags in treebank.as_lists(treebank.sentences(60, seed=7))
    ]
    continued = seqling.train("tags", data, from_model=tagger, steps=150, threads=1)
    assert continued.predict("oh le kamixy", labels="upos,lemma").split()[::2] == [
        "oh/INTJ/oh",
        "kamixy/NOUN/kami",
    ]
    answers = continued.predict([treebank.text_of(rows) for rows in NEW])
    assert min(share_right(answers, NEW, column) for column in ("upos", "feats", "lemma")) > 0.95
    with pytest.raises(DataError, match="not of the kind"):
        seqling.train("tags", treebank.as_lists(NEW, "entity"), from_model=tagger, steps=1)


def test_a_stopped_run_resumes_to_the_file_of_an_unbroken_one(tagger, tmp_path):
    data, options = (
        tagger.with_name("train.conllu"),
        TINY | {"steps": 40, "ensemble": 2, "layers": 2},
    )
    seqling.train("tags", data, tmp_path / "whole", **options)

    def stop(progress):
        if progress.step >= 10:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(seqling.Interrupted):
        seqling.train("tags", data, tmp_path / "m", progress=stop, **options)
    run("train", "tags", data, "-o", tmp_path / "m", "--resume", *flags(options))
    assert (tmp_path / "m").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_model_that_loses_to_the_lookup_says_so(tagger, caplog):
    with caplog.at_level(logging.WARNING, "seqling"):
        seqling.train("tags", tagger.with_name("train.conllu"), steps=1, labels="upos", **TINY)
    assert "In upos the model does worse than giving each word its commonest label" in caplog.text


def test_score_prefers_the_right_labels(model):
    right, wrong, unknown = model.score(["le/DET kami/NOUN", "le/DET kami/ADP", "le/_ kami/NEW"])
    assert wrong.log_prob < right.log_prob - 2 and right.tokens == 2
    assert (unknown.tokens, unknown.unknown) == (1, ["NEW"])
    with pytest.raises(DataError, match="word/LABEL"):
        model.score("le kami")
    with pytest.raises(OptionError, match="does not apply to tags"):
        model.predict("le", nbest=2)


def test_train_pairs_sends_tagged_data_to_this_job(tmp_path):
    data = treebank.sentences(200)
    lists = treebank.as_lists(data)
    write_pairs(tmp_path / "table", [(" ".join(words), " ".join(tags)) for words, tags in lists])
    (tmp_path / "treebank").write_text(treebank.as_conllu(data))
    (tmp_path / "columns").write_text(treebank.as_columns(data, separator="\t"))
    (tmp_path / "slashes").write_text(
        "\n".join(" ".join(map("/".join, zip(*row, strict=True))) for row in lists)
    )
    for name in ("table", "treebank", "columns", "slashes"):
        with pytest.raises(DataError, match="seqling train tags"):
            seqling.train("pairs", tmp_path / name, steps=1)
    assert run_json("train", "pairs", tmp_path / "table", "--dry-run", "--target-unit", "symbols")


def test_the_demo_finds_code_in_the_manual():
    [result] = run_json("demo", "tags", "--steps", 150, "--threads", 1)
    assert any("[CODE: " in line for line in result["shown"])


def test_a_file_keeps_its_line_ends_and_may_come_slowly(tagger):
    lines = treebank.as_conllu(NEW[:3]).replace("\n", "\r\n").encode().splitlines(keepends=True)
    expected = run("predict", tagger, stdin=b"".join(lines)).stdout
    assert expected.count("\r\n") == len(lines)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*SEQLING, "predict", tagger], **pipes) as process:
        process.stdin.write(lines[0])
        time.sleep(2)  # So that the first line comes alone. The answer must not depend on it.
        assert process.communicate(b"".join(lines[1:]))[0].decode() == expected


def test_filling_in_spares_text_and_the_labels_of_others(tagger, name_finder):
    text = "The weather is nice\nShe reads the paper\n"
    assert run("predict", tagger, stdin=text).stdout.startswith("The/")

    def filled(*rows):
        return run("predict", name_finder, stdin="\n".join([*rows, "", *rows, ""])).stdout.split(
            "\n"
        )

    assert filled("le\tO", "kami\tB-DIS", "bodu\tO")[:2] == ["le\tO\tO", "kami\tB-DIS\tO"]
    assert filled("le DT", "kami NN", "bodu VBZ")[:2] == ["le DT O", "kami NN O"]
    assert (
        "cannot be filled in"
        in run("predict", name_finder, stdin="le,O\nkami,O\n", status=1).stderr
    )
    assert filled("le\tDET", "kami\tNOUN")[0] == "le\tDET\tO"
    glossed = run(
        "predict",
        tagger,
        "--labels",
        "lemma",
        stdin="word\tgloss\nle\tle\nkamixy\tkami-PL\n\nle\tle\nbodu\tbodu\n",
    )
    assert glossed.stdout.split("\n")[:3] == [
        "word\tgloss\tlemma",
        "le\tle\tle",
        "kamixy\tkami-PL\tkami",
    ]
    with_ids = "sentence_id\tword\n1\tle\n1\tkami\n2\tFazo\n2\tWave\n"
    answers = run_json("predict", name_finder, stdin=with_ids)
    assert [answer["input"] for answer in answers] == ["le kami", "Fazo Wave"]


def test_the_lemma_of_a_word_without_a_tag_is_looked_up():
    data = [(["went", name], ["_", "NOUN"], ["go", name]) for name in treebank.STEMS[:30]]
    rows = [{"words": words, "upos": tags, "lemma": lemmas} for words, tags, lemmas in data]
    assert seqling.train("tags", rows, steps=1, **TINY).predict("went", labels="lemma") == "went/go"


def test_from_says_that_it_adds_no_column(tagger, caplog):
    rows = [
        {"words": words, "upos": tags, "ner": ["O"] * len(tags)}
        for words, tags in treebank.as_lists(NEW)
    ]
    with caplog.at_level(logging.WARNING, "seqling"):
        seqling.train("tags", rows, from_model=tagger, steps=1, threads=1)
    assert "ner of the list will not be learnt" in caplog.text
    with pytest.raises(DataError, match="not of the kind"):
        seqling.train("tags", rows, from_model=tagger, labels="ner", steps=1)


@pytest.mark.parametrize("row", ["{0},/{0}/", "user_{0},user{0}", "1/2/{0},{0}-02-01"])
def test_train_pairs_still_takes_cells_with_slashes(row, tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(map(row.format, random_strings(60))))
    assert run_json("train", "pairs", tmp_path / "a.csv", "--dry-run")[0]["examples"] == 60


def test_a_clitic_is_cut_from_words_that_training_never_had_it_on():
    rng = random.Random(0)
    plain = ["dog", "in", "can", "into", "Mary", "many", "the", "cats"]
    starts = [["does", "n't"], ["did", "n't"], ["is", "n't"], ["Bob", "'s"], ["Ann", "'s"]]
    data = [
        [(word, "X") for word in [*rng.choice(starts), *rng.choices(plain, k=4)]]
        for _ in range(200)
    ]
    answer = seqling.train("tags", data, steps=1, **TINY).predict("Mary's cats don't")
    assert [word.text for word in answer.words] == ["Mary", "'s", "cats", "do", "n't"]


def test_spans_in_another_scheme_are_not_mixed_in(tmp_path):
    text = treebank.as_columns(treebank.sentences(100))
    (tmp_path / "bio").write_text(text)
    (tmp_path / "iob1").write_text(text.replace("B-", "I-"))
    with pytest.raises(DataError, match="iob1 writes its spans in IOB1, and the model in BIO"):
        seqling.train("tags", [tmp_path / "bio", tmp_path / "iob1"], steps=1)


def test_labels_on_one_kind_of_word_are_not_taken_for_readings():
    data = [
        ([*random_strings(9, seed), noun], [*["_"] * 9, "NOUN"])
        for seed in range(30)
        for noun in ("cat", "dog")
    ]
    assert seqling.train("tags", data, steps=1, **TINY).predict("zebra") == "zebra/NOUN"


def test_universal_tags_from_any_layout_fill_a_treebanks_own_column():
    trained = seqling.train("tags", treebank.as_lists(NEW), steps=1, **TINY)
    layout = trained.predictor().file_answerer(treebank.as_conllu(NEW).split("\n"), "a").layout
    assert layout.places == {"label": 3}
