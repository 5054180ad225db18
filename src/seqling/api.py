"""The whole Python interface, with the methods of the model that `train` and `load` return."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqling.errors import OptionError
from seqling.jobs.base.job import AnyJob
from seqling.jobs.base.model import Model
from seqling.jobs.table import JOBS, model_of, read_contents
from seqling.machine import is_leader
from seqling.modelfile import storage
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath, read_lines

if TYPE_CHECKING:
    from seqling.training.state import Progress


def load(path: FilePath) -> Model:
    """Open a model file. This never imports torch, and runs no code from the file."""
    contents = read_contents(_path(path, "model"))
    try:
        return model_of(contents)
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
    progress: Callable[["Progress"], None] | bool | None = None,
    **options: Any,
) -> Model:
    """Train a model for one of the jobs pairs, couplets, words and chars.

    `data` and `dev` are a path or a list of paths, or the examples themselves. With `output` the
    model is saved there, and the run keeps a checkpoint beside it. `options` are the flags of
    `seqling train`, with underscores. Notices go to the logger named "seqling".
    """
    from seqling.training.bar import progress_bar
    from seqling.training.files import claim
    from seqling.training.run import Order, run

    kind = _job(job)
    given = _training_options(kind, config, options)
    inputs = _training_inputs(data, dev, targets, dev_targets)
    if resume and output is None:
        raise OptionError("resume needs `output`: the checkpoint lies beside the model.", "resume")
    base = None if from_model is None else _model(from_model).contents
    path = None if output is None or not is_leader() else _path(output, "output")
    shown = progress_bar() if progress is True else nullcontext(progress or (lambda _: None))
    with claim(path) if path else nullcontext() as files, shown as show:
        return run(Order(kind, inputs, given, files, base, resume, show))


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
    from seqling.training.plan import check_vocabulary, inherit

    kind, base = _job(job), None if from_model is None else load(from_model).contents
    given = inherit(_training_options(kind, config, options), base, kind)
    found = kind.training().prepare(_training_inputs(data, dev, targets, dev_targets), given, base)
    check_vocabulary(found, base)
    files = [
        {"file": own.name, **own.facts, "examples": own.examples, "skipped_lines": own.skipped}
        for own in found.accounts
    ]
    counts = {"examples": found.examples_read, "skipped": found.rows_skipped}
    return {"files": files, **counts, **found.facts, "first_examples": found.examples}


def export(
    model: FilePath | Model,
    output: FilePath,
    *,
    int8: bool = False,
    page: bool = False,
    check: Any = None,
    targets: FilePath | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write one ONNX file, or with `page` a folder for the web, and say how its answers compare."""
    from seqling.exporting.exporter import write_export

    own, test = _model(model), _test_inputs(check, targets, "--check")
    exporter = own.kind.exporter(own, test, own.kind.accept(options, "export"))
    if not page:
        return write_export(exporter, _path(output, "output"), int8)
    from seqling.exporting.site import write_site

    title = f"A {own.job} model" if isinstance(model, Model) else Path(model).stem
    return write_site(exporter, _path(output, "folder"), int8, title)


def report(
    model: FilePath | Model,
    output: FilePath,
    data: Any = None,
    *,
    targets: FilePath | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write one web page on a model's training and, given test `data`, on its errors."""
    from seqling.reporting.page import write_report

    own, test = _model(model), _test_inputs(data, targets, "FILE")
    find = partial(own.kind.findings, own, test, own.kind.accept(options, "report"))
    name = "" if isinstance(model, Model) else Path(model).name
    return write_report(_path(output, "output"), name, own.info(), own.contents.record, find)


def _job(name: object) -> AnyJob:
    if not isinstance(name, str) or name not in JOBS:
        raise OptionError(f"The job is {name!r:.60}. Give one of {', '.join(JOBS)}.", "job")
    return JOBS[name]


def _model(model: FilePath | Model) -> Model:
    return model if isinstance(model, Model) else load(model)


def _path(path: object, name: str) -> Path:
    if not isinstance(path, str | PathLike):
        raise OptionError(f"The {name} is {path!r:.60}. Give the path of a file.", name)
    return storage.destination(path) if name == "output" else Path(path)


def _test_inputs(data: Any, targets: FilePath | None, flag: str) -> Inputs | None:
    if data is None and targets is not None:
        raise OptionError(f"--targets needs {flag}, the file of sources.", "targets")
    return None if data is None else Inputs(data, targets)


def _training_inputs(
    data: Any, dev: Any, targets: FilePath | None, dev_targets: FilePath | None
) -> Inputs:
    if dev_targets and dev is None:
        raise OptionError("--dev-targets needs --dev, the file of dev sources.", "dev_targets")
    return Inputs(data, targets, None if dev is None else Inputs(dev, dev_targets))


def _training_options(job: AnyJob, config: FilePath | None, options: Given) -> Given:
    """Check the options, which override those of the `config` file."""
    given = job.accept(options, "train")
    if config is not None:
        filed = _read_config(_path(config, "config"), job)
        if "time" in given or "steps" in given:
            filed = {name: value for name, value in filed.items() if name not in ("time", "steps")}
        given = {**filed, **given}
    for kind in job.option_classes:
        kind.pick(given)
    return given


def _read_config(path: Path, job: AnyJob) -> Given:
    import tomllib

    try:
        table = tomllib.loads("\n".join(read_lines(path)[0]))
        if table.pop("job", job.name) != job.name:
            raise OptionError(f"it is written for another job than {job.name}.")
        return job.accept({key.replace("-", "_"): value for key, value in table.items()}, "train")
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{path}: {error}. Write each option as name = value.") from None
    except RecursionError:
        raise OptionError(
            f"{path} is nested too deeply. Write each option as name = value."
        ) from None
    except OptionError as error:
        raise OptionError(f"{path}: {error}", error.option) from None
