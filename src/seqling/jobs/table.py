"""Every job. Nothing outside a job's folder names it, but for one line here."""

from pathlib import Path

from seqling.jobs import chars, couplets, pairs, words
from seqling.jobs.base.job import AnyJob
from seqling.jobs.base.model import Model
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, TextSettings, unpack_model
from seqling.options import Declared

JOBS: dict[str, AnyJob] = {job.name: job for job in (pairs.JOB, couplets.JOB, words.JOB, chars.JOB)}


def text_class_of(job: str) -> type[TextSettings]:
    return JOBS[job].model_class().text_class


def model_of(contents: Contents) -> Model:
    return JOBS[contents.job].model_class()(contents)


def read_contents(path: Path) -> Contents:
    return unpack_model(path, storage.read(path, "model"), text_class_of)


def declared_by_any(command: str) -> Declared:
    return {name: own for job in JOBS.values() for name, own in job.declared(command).items()}
