import os
import subprocess
import sys

from helpers import EXAMPLES, run


def test_answering_leaves_nothing_in_the_home_folder(speller, tmp_path):
    (home := tmp_path / "home").mkdir()
    # ONNX Runtime also keeps quiet where it sees a CI service, which would hide the fault.
    bare = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    bare["HOME"] = str(home)
    run("predict", speller, "cab", env=bare)
    run("export", speller, "-o", tmp_path / "m.onnx", env=bare)
    script = [sys.executable, EXAMPLES / "run_export.py", tmp_path / "m.onnx", "cab"]
    subprocess.run(script, env=bare, check=True, capture_output=True)
    assert not list(home.rglob("*"))
