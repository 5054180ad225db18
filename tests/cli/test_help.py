"""The help tells a newcomer what seqling does, with examples that work."""

import re
import shlex
import shutil

import pytest
from helpers import run

from seqling.cli.main import COMMANDS
from seqling.jobs.table import JOBS


def example_commands(help_text):
    """Return the arguments of each `seqling` command that the help shows on a line of its own."""
    _, _, examples = help_text.partition("\nexample")
    return [shlex.split(line) for line in re.findall(r"(?m)^  seqling (.*)", examples)]


def test_the_top_level_help_names_every_job_and_command():
    help_text = run("--help").stdout
    for name, job in JOBS.items():
        assert re.search(rf"(?m)^  {name} +{re.escape(job.summary)}$", help_text)
    for name in COMMANDS:
        assert f"\n  {name} " in help_text
    assert run(status=2).stderr == help_text


def test_the_top_level_helps_example_runs(lexicon, tmp_path):
    shutil.copy(lexicon, tmp_path / "lexicon.tsv")
    train, predict = example_commands(run("--help").stdout)
    assert train[0] == "train" and predict[0] == "predict"
    run(*train, cwd=tmp_path)
    assert run(*predict, cwd=tmp_path).stdout.strip()


@pytest.mark.parametrize("command", [*COMMANDS, *(f"train {job}" for job in JOBS)])
def test_each_help_has_an_example_that_uses_only_its_own_flags(command):
    help_text = run(*command.split(), "--help").stdout
    [example] = example_commands(help_text)
    assert " ".join(example).startswith(f"{command} ")
    listed_flags = re.findall(r"(?m)^  (-[-\w]+)", help_text)
    assert {argument for argument in example if argument.startswith("-")} <= set(listed_flags)


def test_a_flag_names_its_jobs_only_where_the_command_serves_others_too():
    assert "[couplets only]" in " ".join(run("predict", "--help").stdout.split())
    assert "only]" not in run("lexicon", "--help").stdout
