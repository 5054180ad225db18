"""Each line of input gets its own line of output, in order and without delay."""

import json
import os
import subprocess

import pytest
from helpers import SEQLING, random_strings, run, run_json, spelled, write_pairs

import seqling

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_one_output_line_for_each_input_line_whatever_it_holds(speller):
    lines = ["cab", "", "  ", "a\u2028b\x0bc\x85", "a" * 2000, "y" * 3_000_000, "a\tb", "bad"]
    done = run("predict", speller, stdin="\r\n".join(lines), status=1)
    answers = done.stdout.split("\n")[:-1]
    assert answers[:3] + answers[4:] == ["C A B", "", "", "", "", "", "B A D"]
    assert "line 5: This text is past the limit" in done.stderr
    assert "line 6: The line is past the limit" in done.stderr
    printed = run("predict", speller, "--json", stdin="\n".join(lines), status=1).stdout
    is_answered = [bool(json.loads(line)["outputs"]) for line in printed.splitlines()]
    assert is_answered == [bool(answer) for answer in answers]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_input_file_is_read_as_saved_and_output_is_utf8_in_any_locale(
    speller, tmp_path, encoding
):
    words = ["café", "décédé", "bébé", "dégagé", "effacé"] * 4
    (tmp_path / "in.txt").write_bytes("\r".join(words).encode(encoding))
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("predict", speller, "--input", tmp_path / "in.txt", env=locale)
    assert done.stdout.splitlines() == seqling.load(speller).predict(words)
    assert run("predict", speller, "café", env=locale).stdout == "C A F É\n"


def test_through_a_pipe_each_answer_comes_before_the_next_line_is_sent(speller):
    with subprocess.Popen([*SEQLING, "predict", speller], **PIPES) as process:
        for word in ("cab", "", "fée"):
            process.stdin.write(word.encode() + b"\n")
            process.stdin.flush()
            assert process.stdout.readline().decode() == spelled(word) + "\n"
        process.stdin.close()
        assert process.wait(60) == 0


def test_a_closed_pipe_ends_quietly(speller, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(random_strings(50, alphabet="abc") * 2000))
    command = [*SEQLING, "predict", speller, "--input", tmp_path / "in.txt"]
    with subprocess.Popen(command, **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_text_may_start_with_a_dash(speller):
    assert run_json("predict", speller, "cab", "--beam", 2, "bad")[1]["input"] == "bad"
    assert json.loads(run("predict", speller, "--json", "--", "-ab").stdout)["unknown"] == ["-"]


def test_corrections_in_a_lexicon_stick_and_with_input_writes_one(speller, tmp_path):
    printed = run("predict", speller, "--with-input", "cab", "bad").stdout
    assert printed == "cab\tC A B\nbad\tB A D\n"
    (tmp_path / "fixed.tsv").write_text(printed.replace("B A D", "B Æ D"), encoding="utf-8")
    done = run("predict", speller, "--lexicon", tmp_path / "fixed.tsv", "bad", "dab", "BAD")
    assert done.stdout == "B Æ D\nD A B\nB Æ D\n"

    model = seqling.load(speller)
    variants = write_pairs(tmp_path / "l.tsv", [("cab", "C A"), ("cab", "C")])
    outputs = model.predict("cab", lexicon=variants, nbest=5).outputs
    assert [(out.text, out.from_lexicon) for out in outputs] == [("C A", True), ("C", True)]
    assert outputs[0].log_prob == pytest.approx(model.score(("cab", "C A")).log_prob)


def test_a_bad_byte_spoils_only_its_own_line(speller):
    done = run("predict", speller, "--encoding", "utf-8", stdin=b"cab\ncaf\xe9\nbad\n", status=1)
    assert done.stdout == "C A B\n\nB A D\n" and "line 2" in done.stderr
