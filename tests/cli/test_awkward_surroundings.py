"""Odd paths, streams and file systems cost the user nothing."""

import errno
import fcntl
import os
import subprocess

import pytest
from helpers import SEQLING, TINY, run, sentence_pairs

import seqling
from seqling.errors import DataError
from seqling.modelfile.locks import cannot_write


def test_training_leaves_the_users_own_lock_file(lexicon, tmp_path):
    (tmp_path / "uv.lock").write_text("mine")
    seqling.train("pairs", lexicon, tmp_path / "uv", steps=1, **TINY)
    assert (tmp_path / "uv.lock").read_text() == "mine"


def test_an_output_that_cannot_be_a_file_is_refused(lexicon, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for name, cause in (("out/", "names a folder"), ("loop", "symbolic links")):
        assert cause in run("train", "pairs", lexicon, "-o", f"{tmp_path}/{name}", status=1).stderr
    assert os.listdir(tmp_path) == ["loop"]


def test_only_a_full_disk_is_answered_with_freeing_space(tmp_path):
    for error_number, is_full in ((errno.EACCES, False), (errno.ENOSPC, True)):
        error = cannot_write(tmp_path, OSError(error_number, os.strerror(error_number)))
        assert ("Free some space" in str(error)) == is_full


@pytest.mark.parametrize("error_number", [errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_without_locks_still_trains(lexicon, tmp_path, monkeypatch, error_number):
    def refuse(*_):
        raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    seqling.train("pairs", lexicon, tmp_path / "m", steps=1, **TINY)
    assert seqling.load(tmp_path / "m").training["steps"] == 1


def test_a_deeply_nested_recipe_is_refused(lexicon, tmp_path):
    (tmp_path / "r.toml").write_text("a = " + "[" * 5000)
    done = run("train", "pairs", lexicon, "--dry-run", "--config", tmp_path / "r.toml", status=1)
    assert "nested too deeply" in done.stderr


@pytest.mark.parametrize(("redirection", "stream"), [("<&-", "input"), (">&-", "output")])
def test_a_closed_stream_is_named(speller, redirection, stream):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *SEQLING, "predict", speller]
    done = subprocess.run(command, input="cab", stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and f"Standard {stream} is closed" in done.stderr


def test_an_input_neither_adds_lines_nor_reaches_the_terminal(speller):
    done = run("predict", speller, "ca\nb", "\x1b[2Jcab", "--with-input")
    assert done.stdout.count("\n") == 2 and "\x1b" not in done.stdout + done.stderr


def test_the_character_that_subwords_reserve_may_be_in_every_sentence():
    pairs = [(f"{source} ▅", f"{target} ▅") for source, target in sentence_pairs(60)]
    model = seqling.train("pairs", pairs, source_unit="subwords", steps=1, **TINY)
    assert model.training["examples"] == 60


def test_resuming_a_finished_run_that_continued_in_place_succeeds(speller, lexicon, tmp_path):
    path = tmp_path / "b"
    seqling.load(speller).save(path)
    command = "train", "pairs", lexicon, "--from", path, "-o", path, "--steps", 2
    run(*command)
    finished = path.read_bytes()
    run(*command, "--resume")
    assert path.read_bytes() == finished


def test_a_search_too_large_for_memory_is_refused_at_once(speller):
    with pytest.raises(DataError, match="Lower --beam"):
        seqling.load(speller).predict("cab" * 300, nbest=1000)
