"""OpenNMT-py and Phonetisaurus, each run by its own commands from its own environment."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.harness import Measured, measure
from seqling.machine import usable_cores

# JSON is valid YAML. docs/benchmarks.md gives these settings too.
OPENNMT = {
    "encoder_type": "brnn",
    "decoder_type": "rnn",
    "rnn_type": "LSTM",
    "layers": 1,
    "word_vec_size": 128,
    "hidden_size": 256,
    "dropout": [0.3],
    "optim": "adam",
    "learning_rate": 0.001,
    "batch_size": 64,
    "bucket_size": 8000,
    "num_workers": 0,
    "seed": 1,
    "train_steps": 1_000_000,
    "save_checkpoint_steps": 100,
}
Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Trained:
    model: Path
    seconds: float
    megabytes: float


def _program(peer: str, name: str) -> Path:
    path = Path(__file__).parents[1] / f".venv-{peer}" / "bin" / name
    if not path.exists():
        raise SystemExit(f"There is no {path}. `make bench` installs it.")
    return path


def _environment() -> dict[str, str]:
    # OpenNMT-py's checkpoints are pickles. These are the ones that this run has just written.
    own = {"OMP_NUM_THREADS": str(usable_cores()), "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    return os.environ | own


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def _spelled(word: str) -> str:
    return " ".join(word.replace(" ", "_"))


def train_opennmt(pairs: Pairs, folder: Path, seconds: float) -> list[Trained]:
    """Train to the first checkpoint past `seconds`. The clock starts with its training loop."""
    corpus = {
        "path_src": str(write_lines(folder / "source", [_spelled(word) for word, _ in pairs])),
        "path_tgt": str(write_lines(folder / "target", [phones for _, phones in pairs])),
    }
    files = {name: str(folder / name) for name in ("src_vocab", "tgt_vocab", "save_data")}
    settings = OPENNMT | files | {"data": {"train": corpus}, "save_model": str(folder / "model")}
    config = write_lines(folder / "config.yaml", [json.dumps(settings)])
    measure(_program("opennmt", "onmt_build_vocab"), "-config", config, "-n_sample", -1)

    command = [_program("opennmt", "onmt_train"), "-config", config]
    found: list[Trained] = []
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=_environment()) as process:
        try:
            for line in process.stderr:
                if "Start training loop" in line:
                    started = time.perf_counter()
                elif found and found[-1].seconds >= seconds and "Step" in line:
                    return found
                elif "Saving checkpoint" in line:
                    elapsed, memory = time.perf_counter() - started, process.memory_info().rss
                    found.append(
                        Trained(Path(line.split("checkpoint ")[1].strip()), elapsed, memory / 1e6)
                    )
        finally:
            process.kill()
    raise RuntimeError(f"onmt_train ended early: {line}")


def answer_opennmt(model: Path, words: list[str]) -> tuple[list[str], Measured]:
    source = write_lines(model.with_name("asked"), [_spelled(word) for word in words])
    output = model.with_name("answered")
    run = measure(
        *(_program("opennmt", "onmt_translate"), "-model", model, "-src", source),
        *("-output", output, "-beam_size", 5, "-batch_size", 64, "-batch_type", "sents"),
        env=_environment(),
    )
    return output.read_text(encoding="utf-8").splitlines(), run


def train_phonetisaurus(pairs: Pairs, folder: Path) -> Trained:
    data, model = write_lines(folder / "lexicon", [*map("\t".join, pairs)]), folder / "model.fst"
    run = measure(_program("phonetisaurus", "phonetisaurus"), "train", "--model", model, data)
    return Trained(model, run.seconds, run.megabytes)


def answer_phonetisaurus(model: Path, words: list[str]) -> tuple[list[str], Measured]:
    command = _program("phonetisaurus", "phonetisaurus"), "predict", "--model", model
    with write_lines(model.with_name("asked"), words).open() as asked:
        run = measure(*command, "--word-separator", "\t", stdin=asked)
    found = dict(line.partition("\t")[::2] for line in run.output.splitlines())
    return [found.get(word, "") for word in words], run
