"""Which class serves each job. They are imported on demand, to keep a first answer quick."""

from importlib import import_module
from typing import TYPE_CHECKING

from seqling.modelfile import Contents
from seqling.models.base import Model
from seqling.options import Given

if TYPE_CHECKING:
    from seqling.tasks.base import Inputs, Task


def model_of(contents: Contents) -> Model:
    module = import_module(f"seqling.models.{contents.job}")
    return getattr(module, f"{contents.job.title()}Model")(contents)


def task_of(job: str, inputs: "Inputs", given: Given, base: Contents | None) -> "Task":
    module = import_module(f"seqling.tasks.{job}")
    return module.make_task(inputs, given, base)
