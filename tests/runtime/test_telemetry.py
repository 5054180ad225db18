"""ONNX Runtime's telemetry stays off."""

import os
import subprocess
import sys

from helpers import EXAMPLES, run


def test_answering_leaves_nothing_in_the_home_folder(speller, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    # ONNX Runtime also keeps quiet where it sees a CI service, which would hide the fault.
    bare_env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    bare_env["HOME"] = str(home)
    run("predict", speller, "cab", env=bare_env)
    run("export", speller, "-o", tmp_path / "m.onnx", env=bare_env)
    script = [sys.executable, EXAMPLES / "run_export.py", tmp_path / "m.onnx", "cab"]
    subprocess.run(script, env=bare_env, check=True, capture_output=True)
    assert not list(home.rglob("*"))
