"""seqling-runtime: the same source, without torch."""

import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_it_asks_for_all_that_seqling_does_but_torch():
    full, light = (
        tomllib.loads((ROOT / own / "pyproject.toml").read_text(encoding="utf-8"))
        for own in (".", "runtime")
    )
    wanted = [own for own in full["project"]["dependencies"] if not own.startswith("torch")]
    assert light["project"]["dependencies"] == wanted
    for key in ("scripts", "requires-python"):
        assert light["project"][key] == full["project"][key]
    assert (
        light["project"]["optional-dependencies"].items()
        <= full["project"]["optional-dependencies"].items()
    )
    assert light["tool"]["setuptools"]["package-data"] == full["tool"]["setuptools"]["package-data"]


def test_without_torch_it_answers_and_says_what_training_needs(speller, lexicon, tmp_path):
    def run(*arguments):
        program = "import sys; sys.modules['torch'] = None; import seqling.__main__"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("predict", speller, "gab").stdout == "G A B\n"
    refused = run("train", "pairs", lexicon, "-o", tmp_path / "m")
    assert refused.returncode == 1 and "pip install ." in refused.stderr
    assert "Traceback" not in refused.stderr and not list(tmp_path.iterdir())
