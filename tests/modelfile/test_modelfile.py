"""Files of format 1 open for good. Never remake the fixtures: add new ones for a new format."""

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
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_model_gives_its_old_answers_also_when_saved_again(name, tmp_path):
    expected = EXPECTED[name]
    seqling.load(FIXTURES / name).save(tmp_path / name)
    for model in map(seqling.load, (FIXTURES / name, tmp_path / name)):
        answer = getattr(model, expected["method"])(expected["input"], **expected["options"])
        assert (answer[0].text if expected["method"] == "suggest" else answer) == expected["answer"]
        assert model.score(expected["scored"]).log_prob == pytest.approx(
            expected["log_prob"], abs=1e-3
        )


def test_an_old_checkpoint_resumes(tmp_path):
    shutil.copy(FIXTURES / "unfinished.checkpoint", tmp_path / "m.checkpoint")
    model = seqling.train("pairs", FIXTURES / "unfinished.tsv", tmp_path / "m", resume=True)
    assert (model.training["resumed_from_step"], model.training["steps"]) == (390, 400)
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
