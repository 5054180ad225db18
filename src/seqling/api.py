"""Defines the functions that users call: `train`, `load`, `export` and `report`."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from seqling.errors import OptionError
from seqling.jobs.base.job import AnyJob
from seqling.jobs.base.model import Model, runtime_of
from seqling.jobs.table import JOBS, read_model
from seqling.machine import is_leader
from seqling.modelfile import storage
from seqling.options import OptionValues
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath, read_lines

if TYPE_CHECKING:
    from seqling.jobs.chars.model import CharsModel
    from seqling.jobs.couplets.model import CoupletsModel
    from seqling.jobs.pairs.model import PairsModel
    from seqling.jobs.tags.model import TagsModel
    from seqling.jobs.words.model import WordsModel
    from seqling.training.state import Progress

_BUDGETS = ("time", "steps")


def load(path: FilePath) -> Any:
    """Open a model file. This never imports torch, and runs no code from the file.

    The result is a `Model`, but only the file tells which kind. To have calls type-checked,
    annotate it: `model: seqling.PairsModel = seqling.load(path)`.
    """
    return _as_model(path)


@overload
def train(
    job: Literal["pairs"], data: Any, output: FilePath | None = None, **options: Any
) -> "PairsModel": ...
@overload
def train(
    job: Literal["couplets"], data: Any, output: FilePath | None = None, **options: Any
) -> "CoupletsModel": ...
@overload
def train(
    job: Literal["words"], data: Any, output: FilePath | None = None, **options: Any
) -> "WordsModel": ...
@overload
def train(
    job: Literal["chars"], data: Any, output: FilePath | None = None, **options: Any
) -> "CharsModel": ...
@overload
def train(
    job: Literal["tags"], data: Any, output: FilePath | None = None, **options: Any
) -> "TagsModel": ...
@overload
def train(job: str, data: Any, output: FilePath | None = None, **options: Any) -> Any: ...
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
    """Train and return a model for one of the jobs pairs, couplets, words, chars and tags.

    `data` and `dev` are a path, a list of paths, or the examples themselves. With `output` the
    model is saved there, and the run keeps a checkpoint beside it. `options` are the flags of
    `seqling train`, with underscores. Notices go to the logger named "seqling".
    """
    from seqling.training.bar import progress_bar
    from seqling.training.files import lock_output
    from seqling.training.run import RunRequest, run

    chosen_job = _as_job(job)
    values = _training_options(chosen_job, config, options)
    inputs = _training_inputs(data, dev, targets, dev_targets)
    if resume and output is None:
        raise OptionError("resume needs `output`: the checkpoint lies beside the model.", "resume")
    base = None if from_model is None else _as_model(from_model).contents
    path = _as_path(output, "output") if output is not None and is_leader() else None
    display = progress_bar() if progress is True else nullcontext(progress or (lambda _: None))
    with lock_output(path) if path else nullcontext() as files, display as show_progress:
        return run(RunRequest(chosen_job, inputs, values, files, base, resume, show_progress))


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
    """Read the data as `train` would, and return how it was understood. This is --dry-run."""
    from seqling.training.plan import check_vocabulary, data_request, with_base_options

    chosen_job = _as_job(job)
    base = None if from_model is None else _as_model(from_model).contents
    values = with_base_options(_training_options(chosen_job, config, options), base, chosen_job)
    inputs = _training_inputs(data, dev, targets, dev_targets)
    prepared = chosen_job.training().prepare(data_request(chosen_job, inputs, values, base))
    check_vocabulary(prepared, base)
    return {
        "files": [
            {
                "file": account.name,
                **account.facts,
                "examples": account.examples,
                "skipped_lines": account.skipped,
            }
            for account in prepared.accounts
        ],
        "examples": prepared.examples_read,
        "skipped": prepared.rows_skipped,
        **prepared.facts,
        "first_examples": prepared.examples,
    }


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
    """Write one ONNX file, or with `page` a web site. Return how its answers compare."""
    from seqling.exporting.exporter import write_export

    loaded = _as_model(model)
    contents, job = loaded.contents, JOBS[loaded.job]
    examples = _test_inputs(check, targets, "--check")
    parsed = job.options.parse("export", options, contents.search)
    exporter = job.exporter(runtime_of(loaded), examples, parsed)
    if not page:
        return write_export(exporter, _as_path(output, "output"), int8)
    from seqling.exporting.site import write_site

    title = f"A {job.name} model" if isinstance(model, Model) else Path(model).stem
    return write_site(exporter, _as_path(output, "folder"), int8, title)


def report(
    model: FilePath | Model,
    output: FilePath,
    data: Any = None,
    *,
    targets: FilePath | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write a web page on a model's training and its errors on `data`. Return the summary."""
    from seqling.reporting.page import write_report

    loaded = _as_model(model)
    contents, job = loaded.contents, JOBS[loaded.job]
    test = _test_inputs(data, targets, "FILE")
    parsed = job.options.parse("report", options, contents.search)
    find = partial(job.findings, runtime_of(loaded), test, parsed)
    name = "" if isinstance(model, Model) else Path(model).name
    return write_report(_as_path(output, "output"), name, loaded.info(), contents.record, find)


def _as_job(name: object) -> AnyJob:
    if not isinstance(name, str) or name not in JOBS:
        raise OptionError(f"The job is {name!r:.60}. Give one of {', '.join(JOBS)}.", "job")
    return JOBS[name]


def _as_model(model: FilePath | Model) -> Model:
    return model if isinstance(model, Model) else read_model(_as_path(model, "model"))


def _as_path(path: object, argument: str) -> Path:
    if not isinstance(path, str | PathLike):
        raise OptionError(f"The {argument} is {path!r:.60}. Give the path of a file.", argument)
    return storage.destination(path) if argument == "output" else Path(path)


def _test_inputs(data: Any, targets: FilePath | None, data_flag: str) -> Inputs | None:
    if data is None and targets is not None:
        raise OptionError(f"--targets needs {data_flag}, the file of sources.", "targets")
    return None if data is None else Inputs(data, targets)


def _training_inputs(
    data: Any, dev: Any, targets: FilePath | None, dev_targets: FilePath | None
) -> Inputs:
    if dev_targets and dev is None:
        raise OptionError("--dev-targets needs --dev, the file of dev sources.", "dev_targets")
    return Inputs(data, targets, None if dev is None else Inputs(dev, dev_targets))


def _training_options(job: AnyJob, config: FilePath | None, options: OptionValues) -> OptionValues:
    """Return the checked options of the call, on top of those in the `config` file."""
    values = job.options.check("train", options)
    if config is not None:
        from_file = _read_config(_as_path(config, "config"), job)
        if values.keys() & _BUDGETS:  # Either budget replaces both of the file's.
            from_file = {name: value for name, value in from_file.items() if name not in _BUDGETS}
        values = {**from_file, **values}
    for option_class in job.options.classes("train"):
        option_class.from_values(values)  # Refuses options that contradict each other.
    return values


def _read_config(path: Path, job: AnyJob) -> OptionValues:
    import tomllib

    try:
        table = tomllib.loads("\n".join(read_lines(path)[0]))
        if table.pop("job", job.name) != job.name:
            raise OptionError(f"it is written for another job than {job.name}.")
        return job.options.check("train", {key.replace("-", "_"): table[key] for key in table})
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{path}: {error}. Write each option as name = value.") from None
    except RecursionError:
        raise OptionError(
            f"{path} is nested too deeply. Write each option as name = value."
        ) from None
    except OptionError as error:
        raise OptionError(f"{path}: {error}", error.option) from None
