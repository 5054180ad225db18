"""Tests the pairs job from end to end, by the command and from Python."""

import json
import logging
import subprocess
import sys

import pytest
from helpers import TINY, flags, random_strings, run, run_json, spelled, write_pairs

import seqling
from seqling import api
from seqling.jobs.base.dev import DevCheck
from seqling.text.units import choose_unit


@pytest.mark.parametrize("target_of", [str, lambda word: word[::-1]], ids=["copy", "reverse"])
def test_a_task_is_learnt_through_the_command_line_and_holds_on_unseen_strings(tmp_path, target_of):
    words = random_strings(2200)
    unseen, training_words = words[:200], words[200:]
    data = write_pairs(tmp_path / "train.tsv", [(word, target_of(word)) for word in training_words])
    model = tmp_path / "m.seqling"
    process = run("train", "pairs", data, "-o", model, "--steps", 600, "--json")
    summary = json.loads(process.stdout)
    assert (summary["steps"], summary["examples"], summary["skipped"]) == (600, 2000, 0)
    assert {"seconds", "tokens_per_second", "train_loss", "resumed_from_step"} <= set(summary)
    assert summary["dev"]["wer"] <= 5
    for phrase in ("example: [", "network:", "left", "dev error", "→"):
        assert phrase in process.stderr
    answers = run("predict", model, stdin="\n".join(unseen)).stdout.splitlines()
    right = sum(answer == target_of(word) for answer, word in zip(answers, unseen, strict=True))
    assert right >= 190


@pytest.mark.parametrize(
    "options",
    [
        {"attention": "additive", "optimizer": "adam"},
        {"attention": "none", "optimizer": "rmsprop", "encoder_layers": 2, "layers": 1},
        {"shared_embedding": True, "tied_output": True, "clip": 0, "optimizer": "muon"},
        {"ensemble": 2, "dropout": 0.1, "shortlist": 5},
    ],
    ids=str,
)
def test_every_variant_trains_saves_and_answers(lexicon, tmp_path, options):
    trained = seqling.train("pairs", lexicon, steps=250, batch_size=32, **TINY | options)
    trained.save(tmp_path / "m")
    assert trained.training["dev"]["loss"] < 1  # Knowing nothing of the source gives about 2.
    assert seqling.load(tmp_path / "m").predict("abc").outputs == trained.predict("abc").outputs


@pytest.mark.parametrize("threads", [1, 2])
def test_the_same_seed_and_threads_give_the_same_file(lexicon, tmp_path, threads):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        options = TINY | {"threads": threads, "seed": seed, "dropout": 0.2}
        seqling.train("pairs", lexicon, tmp_path / name, steps=20, **options)
    first, same_seed, other_seed = ((tmp_path / name).read_bytes() for name in "abc")
    assert first == same_seed != other_seed


def test_a_cpu_without_bf16_trains_in_fp32(lexicon, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    process = run("train", "pairs", lexicon, "-o", tmp_path / "m", "--time", "2s", *flags(TINY))
    assert "(fp32)" in process.stderr
    assert seqling.load(tmp_path / "m").training["finished"]


def test_the_saved_model_is_the_best_on_dev(lexicon):
    # On this dev set learning does harm: its answers are all shifted by one letter.
    dev = [(word, spelled(word[1:] + "a")) for word in random_strings(50, seed=5, alphabet="bcdfg")]
    model = seqling.train("pairs", lexicon, dev=dev, steps=300, **TINY)
    best = min(model.training["history"], key=lambda check: (check["dev_error"], check["dev_loss"]))
    assert model.training["best_step"] == best["step"] < 300
    assert model.evaluate(dev)["loss"] == pytest.approx(best["dev_loss"])


def test_the_loss_decides_between_error_rates_that_are_within_noise():
    best = DevCheck(loss=0.20, error=15.0).rank
    # Within one standard error, the lower loss wins.
    assert DevCheck(loss=0.19, error=17.0, standard_error=3.0).beats(best)
    assert not DevCheck(loss=0.21, error=13.0, standard_error=3.0).beats(best)
    # Beyond it, the lower error rate wins.
    assert DevCheck(loss=0.21, error=11.0, standard_error=3.0).beats(best)
    assert not DevCheck(loss=0.19, error=19.0, standard_error=3.0).beats(best)


def test_no_source_is_held_out_in_part_and_an_overlapping_dev_set_is_reported(caplog):
    pairs = [(word, target) for word in random_strings(200) for target in (word, word + "x")]
    assert "360 pairs to train on, 40 for dev" in api.preview("pairs", pairs)["split"]
    assert seqling.train("pairs", pairs, steps=1, **TINY).training["dev"]["examples"] == 20
    with caplog.at_level(logging.WARNING):
        api.preview("pairs", pairs, dev=[pairs[0], ("new", "new"), ("old", "old"), ("q", "q")])
    assert "1 of its 4 sources (25.0%)" in caplog.text


@pytest.mark.parametrize(
    ("texts", "unit"),
    [
        (["w a z o", "ʃ a", "o", "t͡ʃ ɑ̃ː"], "symbols"),
        (["AE B AH", "K AE T"], "symbols"),
        (["oiseau", "pomme de terre", "chat"], "characters"),
        (["anh cát lợi", "an phong", "thịnh vượng", "atatin"], "characters"),
        (["N;DAT;PL", "V;PST"], "tags"),
    ],
)
def test_token_units_follow_the_data(texts, unit):
    assert choose_unit(texts) == unit


def test_a_unit_that_makes_each_target_one_symbol_is_warned_of(caplog):
    pairs = [(word, word.upper()) for word in random_strings(100)]
    api.preview("pairs", pairs, target_unit="symbols")
    assert "--target-unit characters" in caplog.text


def test_flags_override_the_config_file_which_overrides_the_choices(lexicon, tmp_path):
    config = tmp_path / "c.toml"
    config.write_text('hidden = 12\nembedding = 7\nbatch-size = 9\ntime = "1h"\nbeam = 2')
    model = seqling.train("pairs", lexicon, config=config, embedding=5, steps=2)
    settings = model.training["settings"]
    assert (settings["hidden"], settings["embedding"], settings["batch_size"]) == (12, 5, 9)
    assert model.contents.search == {"beam": 2} and model.predictor().hypotheses_per_input == 2


def test_answering_needs_neither_torch_nor_onnx(speller, lexicon):
    program = (
        "import sys; sys.modules['torch'] = sys.modules['onnx'] = None; import seqling;"
        "model = seqling.load(sys.argv[1]); model.evaluate(sys.argv[2]); model.score('a\\tA');"
        "print(model.predict('cab'))"
    )
    process = subprocess.run([sys.executable, "-c", program, speller, lexicon], capture_output=True)
    assert process.stdout.strip() == b"C A B", process.stderr


def test_the_reporting_commands_agree(speller, tmp_path):
    [answer] = run_json("predict", speller, "--nbest", 3, "café")
    assert (answer["input"], answer["unknown"]) == ("café", [])
    assert answer["outputs"][0]["text"] == "C A F É"
    lines = [f"café\t{output['text']}" for output in answer["outputs"]]
    scores = run_json("score", speller, *lines)
    expected = [output["log_prob"] for output in answer["outputs"]]
    assert [score["log_prob"] for score in scores] == pytest.approx(expected, abs=1e-4)
    assert run("predict", speller, "café", "--nbest", 3).stdout.startswith("café\tC A F É\t-")
    test_file = write_pairs(tmp_path / "t.tsv", [("café", "C A F É")])
    [figures] = run_json("evaluate", speller, test_file)
    target_tokens = 5  # Four letters and END.
    assert figures["wer"] == 0
    assert figures["loss"] == pytest.approx(-scores[0]["log_prob"] / target_tokens)
    assert run_json("info", speller)[0]["network"]["hidden"] == TINY["hidden"]
    assert "pairs" in run("info", speller).stdout


def test_input_in_the_other_letter_case_is_understood(speller):
    answer = seqling.load(speller).predict("CAFÉ")
    assert (answer, answer.unknown) == ("C A F É", [])


def test_inflection_reads_several_columns_and_copies_unseen_characters(tmp_path):
    endings = {"N;SG": "", "N;PL": "en", "N;DAT;PL": "s"}
    rows = [
        (stem, stem + ending, tags)
        for stem in random_strings(700, alphabet="Nabcdefgh")
        for tags, ending in endings.items()
    ]
    data = write_pairs(tmp_path / "d.tsv", rows)
    model = tmp_path / "m"
    columns = ("--source-column", "1,3", "--target-column", "2")
    training = run("train", "pairs", data, "-o", model, "--steps", 700, *columns)
    assert "[⇥] [DAT] [N] [PL]" in training.stderr
    inputs = "badge\tN;PL\nbжdge\tN;DAT;PL\nЯbжd\tN;PL\nbadge\n"
    process = run("predict", model, stdin=inputs, status=1)
    assert process.stdout.split("\n") == ["badgeen", "bжdges", "Яbжden", "", ""]
    assert "line 4: The model takes 2 source columns" in process.stderr
    assert run_json("evaluate", model, write_pairs(data, rows[:90]))[0]["wer"] < 5


def test_awkward_data_is_learnt_and_printed_as_given(tmp_path):
    odd = ["nan", "null", "007", '"', "<s>", "<unk>", "|", "a_T1", "a\u00a0b", "\u2028", "\u00a0"]
    pairs = [(f"{first} {second}", f"{second} {first}") for first in odd for second in odd]
    data = write_pairs(tmp_path / "d.tsv", pairs)
    options = {"source_unit": "symbols", "target_unit": "symbols", "copy_unseen": False}
    seqling.train("pairs", data, tmp_path / "m", dev=data, steps=300, **options)
    printed = run("predict", tmp_path / "m", stdin="\n".join(source for source, _ in pairs)).stdout
    assert printed.split("\n")[:-1] == [target for _, target in pairs]


def test_the_demo_shows_words_that_it_did_not_train_on():
    assert "Exactly right on" in run("demo", "--steps", 30).stdout
