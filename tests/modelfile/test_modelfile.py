"""Tests that files of every released format still open, and that damaged ones are refused.

Never remake the fixtures. For a new format, add new ones.
"""

import json
import pickle
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from helpers import FIXTURES, random_strings, run
from safetensors.numpy import save_file

import seqling
from seqling.errors import ModelError
from seqling.jobs.table import model_of
from seqling.modelfile import storage

FORMAT_1 = FIXTURES / "format-1"
FORMAT_2 = FIXTURES / "format-2"
EXPECTED = {
    folder / name: expected
    for folder in sorted(FIXTURES.glob("format-*"))
    for name, expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items()
}


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_model_gives_its_old_answers_also_when_saved_again(path, tmp_path):
    expected = EXPECTED[path]
    seqling.load(path).save(tmp_path / "m")
    for model in map(seqling.load, (path, tmp_path / "m")):
        answer = getattr(model, expected["method"])(expected["input"], **expected["options"])
        if expected["method"] == "suggest":
            answer = answer[0].text
        assert answer == expected["answer"]
        score = model.score(expected["scored"])
        assert score.log_prob == pytest.approx(expected["log_prob"], abs=1e-3)


def test_an_old_personal_layer_keeps_what_it_learnt_and_forgot():
    layer = seqling.load(FORMAT_2 / "words.seqling").personal(FORMAT_2 / "layer.personal")
    assert layer.suggest("We went to ")[0].text == "Zanzibar"
    assert "London" not in [suggestion.text for suggestion in layer.suggest("We went to Lon")]


def resume_from(checkpoint, job, tmp_path):
    """Finish the run of a copy of a checkpoint, on the data file beside it. Return the model."""
    folder = checkpoint.with_suffix("")
    [data] = [folder] if folder.is_dir() else checkpoint.parent.glob(f"{checkpoint.stem}.t*")
    shutil.copy(checkpoint, tmp_path / "m.checkpoint")
    model = seqling.train(job, data, tmp_path / "m", resume=True)
    # The run must go on with the very examples and dev set that it began with.
    header, _ = storage.read(checkpoint, "checkpoint")
    for name in ("training data", "dev data"):
        assert model.training["fingerprints"][name] == header["fingerprints"][name]
    assert model.training["examples"] > model.training["dev"]["examples"]
    return model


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
    model = resume_from(FIXTURES / f"{name}.checkpoint", "pairs", tmp_path)
    summary = model.training
    assert (summary["resumed_from_step"], summary["steps"]) == (last_step - 10, last_step)
    assert model.predict(source) == target  # Ten steps from nothing could not learn this.


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2])
def test_an_old_words_checkpoint_resumes_with_its_own_vocabulary(tmp_path, folder):
    model = resume_from(folder / "unfinished-words.checkpoint", "words", tmp_path)
    assert (model.training["resumed_from_step"], model.training["steps"]) == (290, 300)
    # Format 1 took this number for a word, and later formats take it for a secret.
    assert ("4711" in model.contents.target_symbols) == (folder == FORMAT_1)
    # The n-gram is counted afresh, so only the network shows that the weights fit their words.
    network = model_of(replace(model.contents, tables={}))
    assert network.suggest("We went to ")[0].text == "London"
    assert network.suggest("They want an ")[0].text == "x"


def test_a_format_2_run_on_mail_chats_and_documents_resumes_with_a_warning(tmp_path, caplog):
    model = resume_from(FORMAT_2 / "unfinished-mail.checkpoint", "words", tmp_path)
    assert (model.training["resumed_from_step"], model.training["steps"]) == (190, 200)
    assert "Train a new model before you share one" in caplog.text
    network = model_of(replace(model.contents, tables={}))
    assert network.suggest("We sail ")[0].text == "to"


@pytest.mark.parametrize(("name", "job"), [("edits", "pairs"), ("words", "words")])
def test_a_format_1_run_can_be_stopped_again_and_refuses_other_data(tmp_path, name, job):
    checkpoint = FORMAT_1 / f"unfinished-{name}.checkpoint"
    [data] = FORMAT_1.glob(f"unfinished-{name}.t*")
    whole = resume_from(checkpoint, job, tmp_path)
    shutil.copy(checkpoint, tmp_path / "again.checkpoint")
    shorter = tmp_path / data.name
    shorter.write_bytes(b"".join(data.read_bytes().splitlines(keepends=True)[3:]))
    with pytest.raises(seqling.SeqlingError, match="data has changed"):
        seqling.train(job, shorter, tmp_path / "again", resume=True)

    def stop(_progress):
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(seqling.Interrupted):
        seqling.train(job, data, tmp_path / "again", resume=True, progress=stop)
    header, _ = storage.read(tmp_path / "again.checkpoint", "checkpoint")
    assert header["format"] == 3
    again = seqling.train(job, data, tmp_path / "again", resume=True)
    assert again.contents.text == whole.contents.text
    assert again.training["train_loss"] == whole.training["train_loss"]


def test_a_lexicon_is_saved_pickled_and_kept_by_a_continued_model(served, tmp_path):
    cases = {"speller": ("Cab", "K AE B", 2), "poet": ("春风", "秋天", 3)}
    for name, (source, target, file_format) in cases.items():
        plain = seqling.load(served[name])
        replaced_entry = source, "earlier"[: len(source)]
        with_lexicon = plain.with_lexicon([replaced_entry]).with_lexicon([(source, target)])
        with_lexicon.save(tmp_path / name)
        pairs = [(word, word[::-1]) for word in random_strings(20, alphabet="山水花月")]
        continued = seqling.train(plain.job, pairs, from_model=with_lexicon, steps=1)
        unpickled = pickle.loads(pickle.dumps(with_lexicon))
        for model in (seqling.load(tmp_path / name), unpickled, continued):
            [output] = model.predict(source.lower(), nbest=2).outputs
            assert (output.text, output.from_lexicon) == (target, True)
        rows = [*pairs, (source, replaced_entry[1])]
        contradicted = seqling.train(plain.job, rows, from_model=with_lexicon, steps=1)
        assert contradicted.predict(source) != target
        assert with_lexicon.info()["lexicon_entries"] == 1 and "lexicon_entries" not in plain.info()
        assert plain.predict(source) != target and plain.info()["format"] == 2
        assert seqling.load(tmp_path / name).info()["format"] == file_format


def test_a_cut_changed_foreign_or_newer_file_is_refused_with_the_cause(tmp_path, monkeypatch):
    good = (FORMAT_1 / "pairs.seqling").read_bytes()
    path = tmp_path / "m"
    for content, cause in (
        (good[:-5], "damaged: it is cut short"),
        (good[:40], "damaged: it is cut short"),
        (good[:-5] + bytes([good[-5] ^ 1]) + good[-4:], "damaged: its checksum"),
        (good.replace(b'\\"a\\"', b'\\"z\\"'), "damaged: its checksum"),
        (b"", "not a seqling model"),
        (pickle.dumps({"weights": [1.0]}), "not a seqling model"),
        ((FORMAT_1 / "unfinished.checkpoint").read_bytes(), "is a checkpoint"),
    ):
        path.write_bytes(content)
        with pytest.raises(ModelError, match=cause):
            seqling.load(path)
    save_file({"weight": np.zeros(2)}, path)
    assert "not a seqling model" in run("predict", path, "a", status=1).stderr
    model = seqling.load(FORMAT_1 / "pairs.seqling")
    with pytest.raises(seqling.SeqlingError, match="exists and is not a model"):
        model.save(path)
    path.write_bytes(good[:-5])  # A damaged model may be replaced.
    monkeypatch.setattr(storage, "USUAL_FORMAT", 99)
    model.save(path)
    assert "format 99, from a newer seqling" in run("info", path, status=1).stderr


def test_a_strided_array_is_saved_as_its_values(tmp_path):
    array = np.arange(12, dtype=np.float32).reshape(3, 4).T
    storage.write(tmp_path / "f", "model", {}, {"a": array})
    _, arrays = storage.read(tmp_path / "f", "model")
    assert (arrays["a"] == array).all()
