"""Runs survive: signals, kills, full disks, NaN, and a second run on the same path."""

import errno
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from helpers import SEQLING, TINY, flags, random_strings, run, spelled, write_pairs

import seqling
from seqling.errors import OptionError, OutputError, TrainingError
from seqling.ids import RESERVED
from seqling.jobs.chars.dev import CharsDev
from seqling.modelfile.record import HistoryEntry
from seqling.training import loop
from seqling.training.backend.engine import Engine
from seqling.training.checkpoint import Checkpoint
from seqling.training.files import RunFiles
from seqling.training.loop import is_past_its_best

WORDS = random_strings(300)
DATA = {
    "pairs": [(word, word + "s") for word in WORDS],
    "couplets": [(word, word.upper()) for word in WORDS],
    "words": [" ".join(word) + "." for word in WORDS],
    "chars": [" ".join(WORDS) + "."],
}


def stopped_at(monkeypatch, step, job, output, **options):
    """Train, press Ctrl-C during this step, and return the model so far."""
    real_step = Engine.step

    def interrupted(self, batch, number, *rest):
        if number == step:
            signal.raise_signal(signal.SIGINT)
        return real_step(self, batch, number, *rest)

    with monkeypatch.context() as patch, pytest.raises(seqling.Interrupted) as stop:
        patch.setattr(Engine, "step", interrupted)
        seqling.train(job, DATA[job], output, **TINY | options)
    return stop.value.model


def checkpoint_of(files):
    return Checkpoint.unpack(files.checkpoint, files.read_checkpoint())


def started(lexicon, model, *arguments):
    """Start the command, and wait until it has checked a model."""
    command = [*SEQLING, "train", "pairs", lexicon, "-o", model, *flags(TINY), *arguments]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8")
    assert any("dev error" in line for line in process.stderr)
    return process


@pytest.mark.parametrize("job", DATA)
def test_a_resumed_run_ends_as_an_unbroken_one_even_in_a_moved_folder(tmp_path, monkeypatch, job):
    options = {"steps": 40, "threads": 2, "dropout": 0.2, "batch_size": 32}
    if job == "chars":
        options["window"] = 8
    seqling.train(job, DATA[job], tmp_path / "whole", **TINY | options)
    (tmp_path / "a").mkdir()
    early = stopped_at(monkeypatch, 13, job, tmp_path / "a" / "m", **options)
    assert not early.training["finished"] and seqling.load(tmp_path / "a" / "m").job == job
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    model = seqling.train(job, DATA[job], moved / "m", resume=True)
    assert model.training["resumed_from_step"] == 14
    assert (moved / "m").read_bytes() == (tmp_path / "whole").read_bytes()
    assert os.listdir(moved) == ["m"]
    resumed_again = seqling.train(job, DATA[job], moved / "m", resume=True)
    assert resumed_again.training["resumed_from_step"] == 40


@pytest.mark.skipif(os.name != "posix", reason="signals between processes")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_loses_nothing_and_a_second_run_is_refused(lexicon, tmp_path, name, status):
    model, whole = tmp_path / "m", tmp_path / "whole"
    with started(lexicon, model, "--steps=250") as process:
        process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(OutputError, match="Another run is writing"):
                seqling.train("pairs", lexicon, model, steps=1)
        finally:
            process.send_signal(getattr(signal, name))
            process.send_signal(signal.SIGCONT)
        assert "Traceback" not in process.stderr.read() and process.wait() == status
    assert name == "SIGKILL" or seqling.load(model).predict("abc")
    run("train", "pairs", lexicon, "-o", model, "--resume")
    seqling.train("pairs", lexicon, whole, steps=250, **TINY)
    assert model.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("job", DATA)
def test_a_resumed_run_takes_its_vocabulary_from_the_checkpoint(tmp_path, monkeypatch, job):
    early = stopped_at(monkeypatch, 3, job, tmp_path / "m", steps=6)
    # A later release might order the symbols another way.
    for module in ("base.seq2seq.data", "chars.data", "words.train.data"):
        monkeypatch.setattr(f"seqling.jobs.{module}.commonest", lambda counts, _: sorted(counts))
    model = seqling.train(job, DATA[job], tmp_path / "m", resume=True)
    fresh = seqling.train(job, DATA[job], steps=1, **TINY)
    assert model.contents.target_symbols == early.contents.target_symbols
    assert model.contents.target_symbols != fresh.contents.target_symbols


def test_a_word_that_was_blocked_meanwhile_stops_a_resumed_run(tmp_path, monkeypatch):
    block = tmp_path / "block.txt"
    block.write_text("z")
    stopped_at(monkeypatch, 3, "words", tmp_path / "m", steps=6, block=block)
    block.write_text("a")
    with pytest.raises(OptionError, match="--block list has changed"):
        seqling.train("words", DATA["words"], tmp_path / "m", resume=True)


def test_checkpoints_are_written_as_time_passes(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_PROGRESS_SECONDS", 0)
    files = RunFiles(tmp_path / "m")
    saved_steps = set()

    def note_saved_step(_progress):
        saved_steps.add(checkpoint_of(files).state.step)

    seqling.train("pairs", DATA["pairs"], files.model, steps=5, progress=note_saved_step, **TINY)
    assert saved_steps >= {0, 1, 2, 3, 4}


def test_a_timed_run_resumes_with_the_time_that_is_left(tmp_path, monkeypatch):
    stopped_at(monkeypatch, 3, "pairs", tmp_path / "m", time="10h")
    files = RunFiles(tmp_path / "m")
    saved = checkpoint_of(files)
    saved.state.seconds = 10 * 3600 - 1
    files.write_checkpoint(saved.pack())
    record = seqling.train("pairs", DATA["pairs"], files.model, resume=True, time="600m").training
    assert record["finished"] and record["resumed_from_step"] == 4
    assert record["seconds"] > 10 * 3600 - 1


def test_a_changed_run_is_not_resumed_and_a_fresh_one_keeps_the_old_checkpoint(
    tmp_path, monkeypatch, caplog
):
    pairs = DATA["pairs"]
    model = tmp_path / "m"
    stopped_at(monkeypatch, 3, "pairs", model, steps=9)
    checkpoint = (tmp_path / "m.checkpoint").read_bytes()
    with pytest.raises(OptionError, match="--hidden was 32 and is now 8"):
        seqling.train("pairs", pairs, model, resume=True, hidden=8)
    with pytest.raises(OptionError, match="training data has changed"):
        seqling.train("pairs", [*pairs, ("x", "y")], model, resume=True)
    seqling.train("pairs", pairs, model, steps=2, **TINY)
    assert (tmp_path / "m.checkpoint.1").read_bytes() == checkpoint
    assert "kept as" in caplog.text
    with pytest.raises(OptionError, match="there is no checkpoint"):
        seqling.train("pairs", pairs[1:], model, resume=True)


def test_a_full_disk_damages_nothing(speller, tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    model = shutil.copy(speller, tmp_path / "m")
    monkeypatch.setattr(os, "fsync", full)
    for write in (
        seqling.load(speller).save,
        lambda path: seqling.train("pairs", DATA["pairs"], path),
    ):
        with pytest.raises(OutputError, match="No space left"):
            write(model)
    assert model.read_bytes() == speller.read_bytes() and os.listdir(tmp_path) == ["m"]


def test_after_nan_training_goes_back_and_lowers_the_rate(monkeypatch, caplog):
    real_step = Engine.step
    rates = {}

    def poisoned(self, batch, step, rate, updates):
        rates[step] = rate
        if step == 25:
            nan_members = [
                {name: weight * np.nan for name, weight in member.items()}
                for member in self.members()
            ]
            self.go_back_to(nan_members)
        return real_step(self, batch, step, rate, updates)

    monkeypatch.setattr(Engine, "step", poisoned)
    model = seqling.train("pairs", DATA["pairs"], steps=100, schedule="constant", **TINY)
    assert "At step 26 the loss went NaN. Going back to the weights of step 20" in caplog.text
    assert rates[26] == pytest.approx(0.3 * rates[25])
    assert model.training["best_step"] > 26


@pytest.mark.parametrize(("steps", "rate"), [(200, 1e38), (10, 1e30)])
@pytest.mark.parametrize("job", DATA)
def test_a_run_that_keeps_going_nan_stops_and_saves_nothing(tmp_path, job, steps, rate):
    with pytest.raises(TrainingError, match="keeps diverging"):
        seqling.train(job, DATA[job], tmp_path / "m", steps=steps, learning_rate=rate, **TINY)
    assert not (tmp_path / "m").exists()


def test_from_keeps_the_meaning_of_old_symbols_and_learns_new_ones(speller):
    pairs = [(word, spelled(word)) for word in random_strings(400, alphabet="xyzabc")]
    barely = seqling.train("pairs", pairs, from_model=speller, steps=1, learning_rate=1e-9)
    old_words = random_strings(20, alphabet="abcdeéfg")
    assert barely.predict(old_words, beam=1) == seqling.load(speller).predict(old_words, beam=1)
    assert seqling.train("pairs", pairs, from_model=speller, steps=200).predict("xaz") == "X A Z"
    with pytest.raises(OptionError, match="the --from model has 32"):
        seqling.train("pairs", pairs, from_model=speller, hidden=64)


@pytest.mark.parametrize("job", DATA)
def test_from_moves_every_old_row_to_its_symbols_new_id(job):
    old = seqling.train(job, DATA[job], steps=5, **TINY)
    swap = str.maketrans("aA", "zZ")
    if job in ("pairs", "couplets"):
        side = "source"
        data = [(source.translate(swap), target.translate(swap)) for source, target in DATA[job]]
    else:
        side = "target"
        data = [text.translate(swap) for text in DATA[job]]
    new = seqling.train(job, data, from_model=old, steps=1, learning_rate=1e-9)

    def embeddings_by_symbol(model):
        symbols = getattr(model.contents, f"{side}_symbols")
        table = model.contents.members[0][f"{side}.embedding"]
        return {symbol: table[row] for row, symbol in enumerate(symbols, start=RESERVED)}

    before, after = embeddings_by_symbol(old), embeddings_by_symbol(new)
    assert after.keys() >= {*before, "z"}
    for symbol, embedding in before.items():
        assert after[symbol] == pytest.approx(embedding, abs=1e-6)


def test_stopping_a_run_that_continues_in_place_loses_neither_model(speller, tmp_path, monkeypatch):
    model = shutil.copy(speller, tmp_path / "m")
    seqling.train("pairs", DATA["pairs"], tmp_path / "whole", from_model=speller, steps=9, **TINY)
    stopped_at(monkeypatch, 3, "pairs", model, from_model=model, steps=9)
    assert (tmp_path / "m.1").read_bytes() == speller.read_bytes()
    seqling.train("pairs", DATA["pairs"], model, from_model=model, resume=True)
    assert model.read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_finished_run_is_not_resumed_with_other_options(tmp_path):
    seqling.train("pairs", DATA["pairs"], tmp_path / "m", steps=1, **TINY)
    with pytest.raises(OptionError, match="--min-count was not given"):
        seqling.train("pairs", DATA["pairs"], tmp_path / "m", resume=True, min_count=2)


def test_weights_that_are_huge_but_finite_are_not_called_nan(caplog):
    with pytest.raises(TrainingError, match="the weights grew past 1,000"):
        seqling.train("chars", DATA["chars"], steps=20, learning_rate=1e6, weight_decay=0, **TINY)
    assert "NaN" not in caplog.text


def test_other_threads_on_resuming_keep_the_dev_sample(tmp_path, monkeypatch):
    # So much dev text that the sample grows with the work, and so with the threads.
    dev = [" ".join(random_strings(30_000))]
    sizes = set()
    real_init = CharsDev.__init__

    def note_sample_size(self, *arguments):
        real_init(self, *arguments)
        sizes.add(sum(map(len, self.checked)))
        self.reported = self.checked[:1]

    monkeypatch.setattr(CharsDev, "__init__", note_sample_size)
    stopped_at(monkeypatch, 1, "chars", tmp_path / "m", time="5m", dev=dev)
    for step, threads in ((3, 2), (5, 4)):
        stopped_at(
            monkeypatch, step, "chars", tmp_path / "m", dev=dev, resume=True, threads=threads
        )
    assert len(sizes) == 1 and 5000 < min(sizes) < len(dev[0]) / 2


def test_from_reads_a_reordered_file_by_its_column_names(tmp_path):
    rows = [("Grund", "Gebeugt"), *DATA["pairs"]]
    columns = {"source_column": "Grund", "target_column": "Gebeugt"}
    original = write_pairs(tmp_path / "a.tsv", rows)
    old = seqling.train("pairs", original, steps=1, **columns, **TINY)
    reordered = write_pairs(tmp_path / "b.tsv", [row[::-1] for row in rows])
    one = seqling.train("pairs", original, dev=reordered, from_model=old, steps=1)
    other = seqling.train("pairs", reordered, dev=original, from_model=old, steps=1)
    assert one.training["fingerprints"] == other.training["fingerprints"]
    assert other.evaluate(original) == other.evaluate(DATA["pairs"])


@pytest.mark.parametrize(
    ("losses", "is_over"),
    [([3, 2, 2.1, 2.2, 2.3], True), ([3, 2, 2.1, 2.2], False), ([3, 2, 2.3, 2.01, 2.3], False)],
)
def test_a_run_with_no_budget_ends_once_three_checks_are_clearly_worse(losses, is_over):
    history = [HistoryEntry(step=i, train_loss=1, dev_loss=loss) for i, loss in enumerate(losses)]
    assert is_past_its_best(history) == is_over


@pytest.mark.parametrize("job", ["couplets", "chars"])
def test_the_learning_rate_falls_with_the_share_of_new_examples(job):
    old = seqling.train(job, DATA[job], steps=1, **TINY)
    new = seqling.train(job, DATA[job], from_model=old, steps=1)
    old_rate, new_rate = (model.training["settings"]["learning_rate"] for model in (old, new))
    assert new_rate == pytest.approx(old_rate * 0.5**0.5, abs=1e-6)
