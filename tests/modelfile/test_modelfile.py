"""Files of every format open for good. Never remake the fixtures: add new ones for a new format."""

import json
import pickle
import shutil
import signal
from dataclasses import replace

import helpers
import numpy as np
import pytest
from helpers import run
from safetensors.numpy import save_file

import seqling
from seqling.errors import ModelError
from seqling.jobs.table import model_of
from seqling.modelfile import storage

FIXTURES = helpers.FIXTURES / "format-1"
FORMAT_2 = helpers.FIXTURES / "format-2"
EXPECTED = {
    folder / name: expected
    for folder in sorted(helpers.FIXTURES.glob("format-*"))
    for name, expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items()
}


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_model_gives_its_old_answers_also_when_saved_again(path, tmp_path):
    expected = EXPECTED[path]
    seqling.load(path).save(tmp_path / "m")
    for model in map(seqling.load, (path, tmp_path / "m")):
        answer = getattr(model, expected["method"])(expected["input"], **expected["options"])
        assert (answer[0].text if expected["method"] == "suggest" else answer) == expected["answer"]
        assert model.score(expected["scored"]).log_prob == pytest.approx(
            expected["log_prob"], abs=1e-3
        )


def test_an_old_personal_layer_keeps_what_it_learnt_and_forgot():
    layer = seqling.load(FORMAT_2 / "words.seqling").personal(FORMAT_2 / "layer.personal")
    assert layer.suggest("We went to ")[0].text == "Zanzibar"
    assert "London" not in [own.text for own in layer.suggest("We went to Lon")]


def resumed(checkpoint, job, tmp_path):
    [data] = checkpoint.parent.glob(f"{checkpoint.stem}.t*")
    shutil.copy(checkpoint, tmp_path / "m.checkpoint")
    return seqling.train(job, data, tmp_path / "m", resume=True)


@pytest.mark.parametrize(
    ("name", "last_step", "source", "target"),
    [
        ("format-1/unfinished", 400, "cab", "C A B"),
        # Today's rules would read this one as characters, where its weights know whole words.
        ("format-1/unfinished-edits", 600, "le cafe de ete", "le café de été"),
        ("format-2/unfinished", 200, "cab", "C A B"),
        ("format-3/unfinished", 200, "cab", "C A B"),
    ],
)
def test_an_old_pairs_checkpoint_resumes(tmp_path, name, last_step, source, target):
    model = resumed(helpers.FIXTURES / f"{name}.checkpoint", "pairs", tmp_path)
    run = model.training
    assert (run["resumed_from_step"], run["steps"]) == (last_step - 10, last_step)
    assert model.predict(source) == target  # Ten steps from nothing could not learn this.


@pytest.mark.parametrize("folder", [FIXTURES, FORMAT_2])
def test_an_old_words_checkpoint_resumes_with_its_own_vocabulary(tmp_path, folder):
    model = resumed(folder / "unfinished-words.checkpoint", "words", tmp_path)
    assert (model.training["resumed_from_step"], model.training["steps"]) == (290, 300)
    # Format 1 took this number for a word, and later formats take it for a secret.
    assert ("4711" in model.contents.target_symbols) == (folder == FIXTURES)
    # The n-gram is counted afresh, so only the network shows that the weights fit their words.
    network = model_of(replace(model.contents, tables={}))
    assert network.suggest("We went to ")[0].text == "London"
    assert network.suggest("They want an ")[0].text == "x"


@pytest.mark.parametrize(("name", "job"), [("edits", "pairs"), ("words", "words")])
def test_a_format_1_run_can_be_stopped_again_and_refuses_other_data(tmp_path, name, job):
    checkpoint = FIXTURES / f"unfinished-{name}.checkpoint"
    [data] = FIXTURES.glob(f"unfinished-{name}.t*")
    whole = resumed(checkpoint, job, tmp_path)
    shutil.copy(checkpoint, tmp_path / "again.checkpoint")
    (shorter := tmp_path / data.name).write_bytes(data.read_bytes().split(b"\n", 3)[3])
    with pytest.raises(seqling.SeqlingError, match="data has changed"):
        seqling.train(job, shorter, tmp_path / "again", resume=True)

    def stop(_progress):
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(seqling.Interrupted):
        seqling.train(job, data, tmp_path / "again", resume=True, progress=stop)
    assert storage.read(tmp_path / "again.checkpoint", "checkpoint")[0]["format"] == 3
    again = seqling.train(job, data, tmp_path / "again", resume=True)
    assert again.contents.text == whole.contents.text
    assert again.training["train_loss"] == whole.training["train_loss"]


def test_a_lexicon_is_saved_pickled_and_kept_by_a_continued_model(served, tmp_path):
    cases = {"speller": ("Cab", "K AE B", 2), "poet": ("春风", "秋天", 3)}
    for name, (source, target, file_format) in cases.items():
        plain = seqling.load(served[name])
        listed = plain.with_lexicon([(source, "earlier"[: len(source)])]).with_lexicon(
            [(source, target)]
        )
        listed.save(tmp_path / name)
        pairs = [(word, word[::-1]) for word in helpers.random_strings(20, alphabet="山水花月")]
        continued = seqling.train(plain.job, pairs, from_model=listed, steps=1)
        for model in (seqling.load(tmp_path / name), pickle.loads(pickle.dumps(listed)), continued):
            [output] = model.predict(source.lower(), nbest=2).outputs
            assert (output.text, output.from_lexicon) == (target, True)
        assert plain.predict(source) != target and plain.info()["format"] == 2
        assert seqling.load(tmp_path / name).info()["format"] == file_format


def test_a_cut_changed_foreign_or_newer_file_is_refused_with_the_cause(tmp_path, monkeypatch):
    good, path = (FIXTURES / "pairs.seqling").read_bytes(), tmp_path / "m"
    for content, cause in (
        (good[:-5], "damaged: it is cut short"),
        (good[:40], "damaged: it is cut short"),
        (good[:-5] + bytes([good[-5] ^ 1]) + good[-4:], "damaged: its checksum"),
        (good.replace(b'\\"a\\"', b'\\"z\\"'), "damaged: its checksum"),
        (b"", "not a seqling model"),
        (pickle.dumps({"weights": [1.0]}), "not a seqling model"),
        ((FIXTURES / "unfinished.checkpoint").read_bytes(), "is a checkpoint"),
    ):
        path.write_bytes(content)
        with pytest.raises(ModelError, match=cause):
            seqling.load(path)
    save_file({"weight": np.zeros(2)}, path)
    assert "not a seqling model" in run("predict", path, "a", status=1).stderr
    model = seqling.load(FIXTURES / "pairs.seqling")
    monkeypatch.setattr(storage, "USUAL_FORMAT", 99)
    model.save(path)
    assert "format 99, from a newer seqling" in run("info", path, status=1).stderr


def test_a_strided_array_is_saved_as_its_values(tmp_path):
    array = np.arange(12, dtype=np.float32).reshape(3, 4).T
    storage.write(tmp_path / "f", "model", {}, {"a": array})
    assert (storage.read(tmp_path / "f", "model")[1]["a"] == array).all()
