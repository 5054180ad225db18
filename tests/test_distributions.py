"""Both distributions, built and installed. seqling-runtime is the same source without torch."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import need_npm

from seqling.version import VERSION

ROOT = Path(__file__).parents[1]


def project(folder):
    return tomllib.loads((ROOT / folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def files_in(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


def test_the_runtime_asks_for_all_that_seqling_does_but_torch():
    full, light = project("."), project("runtime")
    assert light["dependencies"] == [
        requirement for requirement in full["dependencies"] if not requirement.startswith("torch")
    ]
    assert (light["scripts"], light["requires-python"]) == (
        full["scripts"],
        full["requires-python"],
    )
    assert light["optional-dependencies"].items() <= full["optional-dependencies"].items()


def test_the_javascript_package_has_the_same_version():
    assert json.loads((ROOT / "js" / "package.json").read_bytes())["version"] == VERSION


def test_the_source_has_no_link_since_git_for_windows_would_make_it_a_text_file():
    paths = [path for folder in ("src", "js/src", "runtime") for path in (ROOT / folder).rglob("*")]
    assert len(paths) > 100 and not [path for path in paths if path.is_symlink()]


# With no flag, `build` makes the source distribution, and then makes the wheel from that.
@pytest.mark.parametrize("flags", [[], ["--wheel"]], ids=["through an sdist", "from the clone"])
@pytest.mark.parametrize("folder", [".", "runtime"])
def test_a_built_package_installs_whole_and_writes_a_page(speller, tmp_path, folder, flags):
    def run(*command, **settings):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **settings)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "build", "--no-isolation", *flags, "-o", "dist", ROOT / folder)
    [wheel] = (tmp_path / "dist").glob(f"*-{VERSION}-*.whl")
    installed = tmp_path / "installed"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "-t", installed, wheel)
    library = {
        Path("exporting", "library", path): content
        for path, content in files_in(ROOT / "js" / "src").items()
    }
    assert files_in(installed / "seqling") == files_in(ROOT / "src" / "seqling") | library

    command, environment = (
        installed / "bin" / "seqling",
        os.environ | {"PYTHONPATH": str(installed)},
    )
    assert run(command, "predict", speller, "gab", env=environment) == "G A B\n"
    need_npm()
    run(command, "export", speller, "-o", "site", "--page", env=environment)
    assert (tmp_path / "site" / "seqling" / "pairs" / "model.js").is_file()

    # This also shows that the installed copy ran, and not the clone.
    shutil.rmtree(installed / "seqling" / "exporting" / "library")
    with pytest.raises(AssertionError, match="lacks its JavaScript files"):
        run(command, "export", speller, "-o", "dead", "--page", env=environment)
    assert not (tmp_path / "dead").exists()


def test_without_torch_it_answers_and_says_what_training_needs(speller, lexicon, tmp_path):
    def run(*arguments):
        program = "import sys; sys.modules['torch'] = None; import seqling.__main__"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("predict", speller, "gab").stdout == "G A B\n"
    refused = run("train", "pairs", lexicon, "-o", tmp_path / "m")
    assert refused.returncode == 1 and "pip install ." in refused.stderr
    assert "Traceback" not in refused.stderr and not list(tmp_path.iterdir())
