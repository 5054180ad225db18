"""Exports that a released seqling wrote still load, and answer as they did then.

Never remake the .onnx files. The answers in expected.json come from the JavaScript package of the
same release.
"""

import json
import subprocess
import sys

import pytest
from helpers import EXAMPLES, FIXTURES, need_npm

from benchmarks import parity

EXPORTS = FIXTURES / "format-2" / "exports"
RECORDS = {
    folder / name: records
    for folder in sorted(FIXTURES.glob("format-*/exports"))
    for name, records in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items()
}


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: f"{path.parents[1].name}/{path.name}")
def test_a_released_export_answers_as_it_did(path):
    need_npm()
    cases = [(record["method"], record["input"], record["options"]) for record in RECORDS[path]]
    expected = [record["answer"] for record in RECORDS[path]]
    assert not parity.differences(cases, expected, parity.in_node(path, cases))


def test_the_example_script_runs_a_released_export():
    script = [sys.executable, EXAMPLES / "run_export.py", EXPORTS / "stepping.onnx"]
    lines = subprocess.check_output([*script, "cabe", "fade"], text=True).splitlines()
    assert [line.split("\t")[0] for line in lines] == ["C A B E", "F EY D"]
