"""Runs Phonetisaurus, a joint n-gram tool, by its own commands and from its own environment."""

from pathlib import Path

from benchmarks.harness import Measurement, Pairs, run_command, write_lines


def _program() -> Path:
    path = Path(__file__).parents[1] / ".venv-phonetisaurus" / "bin" / "phonetisaurus"
    if not path.exists():
        raise SystemExit(f"There is no {path}. `make bench` installs it.")
    return path


def train_phonetisaurus(pairs: Pairs, model_path: Path) -> Measurement:
    """Train a model with the default settings, and return the command's measurement."""
    lexicon = write_lines(model_path.with_name("lexicon"), map("\t".join, pairs))
    return run_command(_program(), "train", "--model", model_path, lexicon)


def predict_with_phonetisaurus(model_path: Path, words: list[str]) -> tuple[list[str], Measurement]:
    """Return each word's pronunciation, or "" if it gets none, and the command's measurement."""
    command = _program(), "predict", "--model", model_path, "--word-separator", "\t"
    with write_lines(model_path.with_name("words"), words).open() as input_file:
        run = run_command(*command, stdin=input_file)
    pronunciations = {}
    for line in run.stdout.splitlines():
        word, _, phones = line.partition("\t")
        pronunciations[word] = phones
    return [pronunciations.get(word, "") for word in words], run
