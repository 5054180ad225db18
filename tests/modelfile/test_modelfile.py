"""Files of every format open for good. Never remake the fixtures: add new ones for a new format."""

import json
import pickle
import shutil

import helpers
import numpy as np
import pytest
from helpers import run
from safetensors.numpy import save_file

import seqling
from seqling.errors import ModelError
from seqling.modelfile import storage

FIXTURES = helpers.FIXTURES / "format-1"
FORMAT_2 = helpers.FIXTURES / "format-2"
EXPECTED = {
    folder / name: expected
    for folder in (FIXTURES, FORMAT_2)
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


@pytest.mark.parametrize(("folder", "steps"), [(FIXTURES, (390, 400)), (FORMAT_2, (190, 200))])
def test_an_old_checkpoint_resumes(tmp_path, folder, steps):
    shutil.copy(folder / "unfinished.checkpoint", tmp_path / "m.checkpoint")
    model = seqling.train("pairs", folder / "unfinished.tsv", tmp_path / "m", resume=True)
    assert (model.training["resumed_from_step"], model.training["steps"]) == steps
    # Ten steps from nothing could not learn this.
    assert model.predict("cab") == "C A B"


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
    monkeypatch.setattr(storage, "FORMAT_VERSION", 99)
    model.save(path)
    assert "format 99, from a newer seqling" in run("info", path, status=1).stderr


def test_a_strided_array_is_saved_as_its_values(tmp_path):
    array = np.arange(12, dtype=np.float32).reshape(3, 4).T
    storage.write(tmp_path / "f", "model", {}, {"a": array})
    assert (storage.read(tmp_path / "f", "model")[1]["a"] == array).all()
