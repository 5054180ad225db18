"""Phonetisaurus, run by its own commands from its own environment."""

from pathlib import Path

from benchmarks.harness import Measured, measure

Pairs = list[tuple[str, str]]


def _program() -> Path:
    path = Path(__file__).parents[1] / ".venv-phonetisaurus" / "bin" / "phonetisaurus"
    if not path.exists():
        raise SystemExit(f"There is no {path}. `make bench` installs it.")
    return path


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def train_phonetisaurus(pairs: Pairs, model: Path) -> Measured:
    data = write_lines(model.with_name("lexicon"), [*map("\t".join, pairs)])
    return measure(_program(), "train", "--model", model, data)


def answer_phonetisaurus(model: Path, words: list[str]) -> tuple[list[str], Measured]:
    with write_lines(model.with_name("asked"), words).open() as asked:
        run = measure(
            _program(), "predict", "--model", model, "--word-separator", "\t", stdin=asked
        )
    found = dict(line.partition("\t")[::2] for line in run.output.splitlines())
    return [found.get(word, "") for word in words], run
