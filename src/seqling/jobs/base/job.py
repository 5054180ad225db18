"""Defines all that the rest of seqling knows about a job.

Each job subclasses `Job` in its `job.py`. Every command imports those modules, so they import only
their options at the top. Each method imports what it returns, which keeps a first answer quick.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from seqling.jobs.base.options import AnyCallOptions, JobOptions

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.base.data import Data, DataRequest
    from seqling.jobs.base.dev import DevSet
    from seqling.jobs.base.model import Model
    from seqling.jobs.base.runtime import Runtime
    from seqling.jobs.base.sizing import Budget, Defaults, Overrides
    from seqling.reading.inputs import Inputs
    from seqling.reporting.findings import Findings

RuntimeT = TypeVar("RuntimeT", bound="Runtime")
DataT = TypeVar("DataT", bound="Data")


class Training(NamedTuple, Generic[DataT]):
    """The functions that a job supplies to a training run, in the order that they are called."""

    # Reads the examples, holds out a dev set, and turns the rest into ids.
    prepare: Callable[["DataRequest[Any, Any]"], DataT]
    # Returns the network and the training settings that suit the data and the budget.
    choose: Callable[[DataT, "Budget", "Overrides"], "Defaults"]
    # Samples the dev set. The numbers are the budgets, as `Budget.work`, that size the sample for
    # the checks during training and the sample for the final figures.
    dev_set: Callable[[DataT, float, float], "DevSet[Any]"]
    # Takes the place of `prepare` for a run that began in the earlier format of this number.
    prepare_earlier: Mapping[int, Callable[["DataRequest[Any, Any]"], DataT]] = {}


class Job(ABC, Generic[RuntimeT]):
    """One kind of task, such as pairs or words."""

    options: JobOptions[Any, Any, Any]
    # For --help: what a model learns to do, what its files hold, and a command that trains it.
    summary: str
    data_help: str
    example: str

    @property
    def name(self) -> str:
        """The name that users give to `train`."""
        return self.options.job

    @abstractmethod
    def model_class(self) -> type["Model"]:
        """Return the class that users call."""

    def runtime_class(self) -> type["Runtime"]:
        """Return the class that does a model's work."""
        return self.model_class()._runtime_class

    @abstractmethod
    def training(self) -> Training[Any]:
        """Return the functions that prepare a run."""

    @abstractmethod
    def exporter(
        self, runtime: RuntimeT, check: "Inputs | None", options: AnyCallOptions
    ) -> "Exporter":
        """Return the object that builds an ONNX export, and tests it on the examples in `check`."""

    @abstractmethod
    def findings(
        self, runtime: RuntimeT, test: "Inputs | None", options: AnyCallOptions
    ) -> "Findings":
        """Return what a report shows of the model, and of its results on `test`."""


AnyJob = Job[Any]
