"""Bad input gets a short error with its cause, and costs the user nothing."""

import gzip
import shutil

import pytest
from helpers import run

import seqling
from seqling import limits
from seqling.errors import DataError, OptionError, OutputError

GOOD_ROWS = "".join(f"word{i}\tw {i}\n" for i in range(30))


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, [], "Cannot read"),
        ("", [], "has no pairs"),
        ("\n \n\t\n", [], "has no pairs"),
        (GOOD_ROWS + "no tab here\n" + GOOD_ROWS, [], "line 31: found no tab"),
        (GOOD_ROWS + "a\tb\tc\n", [], "line 31: this row has more columns"),
        ("only words\nand more\n" * 9, [], "line 1: found no tab"),
        ("a\tb\nc\td\n", [], "Too little data"),
        (GOOD_ROWS.replace("\n", "\tx\n"), [], "3 columns, so it is not clear which to use"),
        (GOOD_ROWS, ["--source-column", "1", "--target-column", "7"], "no column 7"),
        (GOOD_ROWS, ["--target-column", "ipa"], "no single column named 'ipa'"),
        (GOOD_ROWS, ["--dropout", "1"], "--dropout is 1.0"),
        (GOOD_ROWS, ["--learning-rate", "nan"], "--learning-rate is nan"),
        (GOOD_ROWS, ["--time", "soon"], "--time is 'soon'"),
        (GOOD_ROWS, ["--time", "5s", "--steps", "5"], "two budgets"),
        (GOOD_ROWS, ["--attention", "flash"], "one of monotonic, dot"),
        (GOOD_ROWS, ["--window", "9"], "does not apply to pairs"),
        (GOOD_ROWS, ["--encoding", "klingon"], "--encoding is 'klingon'"),
        (GOOD_ROWS, ["--dev", "missing.tsv"], "Cannot read missing.tsv"),
        (GOOD_ROWS, ["--hidden", "4096", "--layers", "8"], "model size limit"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_training_is_refused_and_the_old_model_is_untouched(
    speller, tmp_path, content, arguments, message
):
    data = tmp_path / "d.tsv"
    model = shutil.copy(speller, tmp_path / "m.seqling")
    if content is not None:
        data.write_text(content)
    done = run("train", "pairs", data, "-o", model, *arguments, status=1)
    assert message in done.stderr.splitlines()[-1]
    assert model.read_bytes() == speller.read_bytes()
    assert {path.name for path in tmp_path.iterdir()} <= {"d.tsv", "m.seqling"}


def test_an_output_path_that_cannot_be_written_or_holds_data_is_refused(tmp_path):
    data = tmp_path / "d.tsv"
    data.write_text(GOOD_ROWS)
    for output, message in (
        (tmp_path, "is a folder"),
        (tmp_path / "no" / "m", "there is no folder"),
        (data, "is not a model"),
    ):
        assert message in run("train", "pairs", data, "-o", output, status=1).stderr
    assert data.read_text() == GOOD_ROWS


def test_a_skipped_row_is_counted_and_named_by_line(tmp_path):
    data = tmp_path / "d.tsv"
    data.write_text(GOOD_ROWS + "lonely\t\n\tx\n" + "y" * 1001 + "\ty\n")
    done = run("train", "pairs", data, "--dry-run")
    assert "(empty target): line 31" in done.stderr and "(empty source): line 32" in done.stderr
    assert "1,000 characters a side): line 33" in done.stderr
    assert "skipped   3" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "a", "--beam", "0"], "--beam is 0"),
        (["predict", "a", "--nbest", "5000"], "at most 1,000"),
        (["predict", "a", "--pattern", "?"], "does not apply to pairs"),
        (["predict", "--input", "missing.txt"], "Cannot read missing.txt"),
        (["score", "no tab"], "Found no tab"),
        (["generate"], "has no `generate`"),
        (["suggest", "a"], "has no `suggest`"),
    ],
    ids=str,
)
def test_a_bad_request_gets_one_line(speller, arguments, message):
    command, *rest = arguments
    [line] = run(command, speller, *rest, status=1).stderr.splitlines()
    assert message in line


def test_a_misspelt_option_is_named(tmp_path):
    (tmp_path / "c.toml").write_text("hiden = 3")
    with pytest.raises(
        OptionError, match=r"c.toml: There is no option named hiden. Did you mean hidden"
    ):
        seqling.train("pairs", "d.tsv", config=tmp_path / "c.toml")


@pytest.mark.parametrize("job", ["pairs", "couplets", "words", "chars"])
def test_files_past_a_limit_are_refused(tmp_path, monkeypatch, job):
    (tmp_path / "line.txt").write_text("a\tb\n" + "x" * (limits.LINE_CHARACTERS + 1))
    with pytest.raises(DataError, match=r"line 2: .* limit of 1,000,000 characters"):
        seqling.train(job, tmp_path / "line.txt")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2_000_000)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"a\tb\n" * 10**6))
    with pytest.raises(DataError, match="limit of 2 MB"):
        seqling.train(job, tmp_path / "bomb.gz")


def test_a_vocabulary_past_the_limit_is_refused(lexicon, monkeypatch):
    monkeypatch.setattr(limits, "VOCABULARY", 5)
    with pytest.raises(DataError, match="vocabulary limit of 5"):
        seqling.train("pairs", lexicon)


def test_users_text_in_a_notice_cannot_drive_the_terminal(tmp_path):
    data = tmp_path / "d\x1b[2J.tsv"
    data.write_text("\x1b[31m[bold]\tx\n" + GOOD_ROWS + "lonely\t\n")
    done = run("train", "pairs", data, "--dry-run")
    assert "\x1b" not in done.stdout + done.stderr and r"\x1b" in done.stderr


def test_a_repeated_list_flag_is_refused_rather_than_half_obeyed(speller):
    done = run("suggest", speller, "a", "--block", "one", "--block=two", status=2)
    assert "--block is given twice" in done.stderr


def test_python_does_not_save_over_data_or_take_a_text_for_a_path(speller, tmp_path):
    (tmp_path / "d.tsv").write_text(GOOD_ROWS)
    with pytest.raises(OutputError, match="is not a model"):
        seqling.load(speller).save(tmp_path / "d.tsv")
    assert (tmp_path / "d.tsv").read_text() == GOOD_ROWS
    with pytest.raises(DataError, match="splitlines"):
        seqling.train("chars", GOOD_ROWS * 50)
