"""The whole Python interface, with the methods of the model that `train` and `load` return."""

import tomllib
from collections.abc import Callable
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from seqling import jobs, modelfile, storage
from seqling.errors import OptionError
from seqling.machine import is_leader
from seqling.models.base import Model
from seqling.options import JOBS, SEQ2SEQ, TRAINING, accept
from seqling.reading.lines import FilePath, read_lines


def load(path: FilePath) -> Model:
    """Open a model file. This never imports torch, and runs no code from the file."""
    contents = modelfile.read(Path(path))
    try:
        return jobs.model_of(contents)
    except (KeyError, TypeError) as error:
        raise storage.damaged(Path(path), f"its header is wrong ({error})") from None


def train(
    job: str,
    data: Any,
    output: FilePath | None = None,
    *,
    dev: Any = None,
    targets: FilePath | None = None,
    dev_targets: FilePath | None = None,
    config: FilePath | None = None,
    resume: bool = False,
    from_model: FilePath | Model | None = None,
    progress: Callable[[Any], None] | None = None,
    **options: Any,
) -> Model:
    """Train a model for one of the jobs pairs, couplets, words and chars.

    `data` and `dev` are a path or a list of paths, or the examples themselves. With `output` the
    model is saved there, and the run keeps a checkpoint beside it. `options` are the flags of
    `seqling train`, with underscores. Notices go to the logger named "seqling".
    """
    from seqling import trainer
    from seqling.runs.output import claim

    given = _training_options(job, config, options)
    inputs = _training_inputs(job, data, dev, targets, dev_targets)
    if resume and output is None:
        raise OptionError("resume needs `output`: the checkpoint lies beside the model.")
    base = load(from_model) if isinstance(from_model, str | PathLike) else from_model
    with nullcontext() if output is None or not is_leader() else claim(Path(output)) as files:
        show = progress or (lambda _: None)
        old = base.contents if base else None
        return trainer.run(trainer.Request(job, inputs, given, files, old, resume, show))


def preview(
    job: str,
    data: Any,
    *,
    dev: Any = None,
    targets: FilePath | None = None,
    dev_targets: FilePath | None = None,
    config: FilePath | None = None,
    from_model: FilePath | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Read the data as `train` would, and say how it was understood."""
    from seqling.planning import inherit

    base = None if from_model is None else load(from_model).contents
    given = inherit(_training_options(job, config, options), base, job)
    task = jobs.task_of(job, _training_inputs(job, data, dev, targets, dev_targets), given, base)
    files = [
        {"file": own.name, **own.facts, "examples": own.examples, "skipped_lines": own.skipped}
        for own in task.accounts
    ]
    return {"files": files, **task.counts(), **task.facts, "first_examples": task.examples}


def export(
    model: FilePath | Model,
    output: FilePath,
    *,
    int8: bool = False,
    check: Any = None,
    targets: FilePath | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write one ONNX file that needs only ONNX Runtime, and say how its answers compare."""
    from seqling.exporting.export import export as write

    own = model if isinstance(model, Model) else load(model)
    return write(own, Path(output), int8, check, targets, options)


def report(
    model: FilePath | Model,
    output: FilePath,
    data: Any = None,
    *,
    targets: FilePath | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write one web page on a model's training and, given test `data`, on its errors."""
    from seqling.reporting.page import write

    own, name = (model, "") if isinstance(model, Model) else (load(model), Path(model).name)
    return write(own, name, Path(output), data, targets, options)


def _training_inputs(job: str, data: Any, dev: Any, targets: Any, dev_targets: Any) -> Any:
    from seqling.tasks.base import Inputs

    if job not in SEQ2SEQ and (targets or dev_targets):
        raise OptionError(f"--targets and --dev-targets do not apply to {job}. Leave them out.")
    if dev_targets and dev is None:
        raise OptionError("--dev-targets needs --dev, the file of dev sources.")
    return Inputs(data, dev, targets, dev_targets)


def _training_options(job: str, config: FilePath | None, options: dict[str, Any]) -> dict[str, Any]:
    """Check the options, which override those of the `config` file."""
    if job not in JOBS:
        raise OptionError(f"The job is {job!r}. Give one of {', '.join(JOBS)}.")
    given = accept(options, job, *TRAINING)
    if config is not None:
        filed = _read_config(config, job)
        if "time" in given or "steps" in given:
            filed = {name: value for name, value in filed.items() if name not in ("time", "steps")}
        given = filed | given
    for kind in TRAINING[:-1]:  # The network's options are checked together with those chosen.
        kind.pick(given)
    return given


def _read_config(path: FilePath, job: str) -> dict[str, Any]:
    try:
        table = tomllib.loads("\n".join(read_lines(path)[0]))
        if table.pop("job", job) != job:
            raise OptionError(f"it is written for another job than {job}.")
        return accept(
            {key.replace("-", "_"): value for key, value in table.items()}, job, *TRAINING
        )
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{path}: {error}. Write each option as name = value.") from None
    except OptionError as error:
        raise OptionError(f"{path}: {error}") from None
