"""Lists the jobs, and opens a model file as the model of its job."""

from pathlib import Path
from typing import Any

from seqling.jobs.base.job import AnyJob
from seqling.jobs.base.model import Model
from seqling.jobs.chars.job import CharsJob
from seqling.jobs.couplets.job import CoupletsJob
from seqling.jobs.pairs.job import PairsJob
from seqling.jobs.tags.job import TagsJob
from seqling.jobs.words.job import WordsJob
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, TextSettings, unpack_model
from seqling.options import Declarations

JOBS: dict[str, AnyJob] = {
    job.name: job for job in (PairsJob(), CoupletsJob(), WordsJob(), CharsJob(), TagsJob())
}


def text_class_of(job: str) -> type[TextSettings]:
    """Return the class of this job's text settings."""
    return JOBS[job].runtime_class().text_class


def model_of(contents: Contents) -> Model:
    """Return the model that users call, for these contents."""
    return JOBS[contents.job].model_class()(contents)


def new_runtime(contents: Contents) -> Any:
    """Return a new runtime for these contents. Its class depends on their job."""
    return JOBS[contents.job].runtime_class()(contents)


def read_contents(path: Path) -> Contents:
    """Read and check a model file."""
    return unpack_model(path, storage.read(path, "model"), text_class_of)


def read_model(path: Path) -> Model:
    """Open a model file."""
    contents = read_contents(path)
    try:
        return model_of(contents)
    except (KeyError, TypeError) as error:
        raise storage.damaged(path, f"its header is wrong ({error})") from None


def declared_by_any(command: str) -> Declarations:
    """Return the options that at least one job has for this command."""
    declarations: Declarations = {}
    for job in JOBS.values():
        declarations |= job.options.declared(command)
    return declarations
