"""What the rest of seqling knows of a job.

A job's folder subclasses `Job` in its `__init__.py`, which every command imports. So that holds
only its options, and each method imports what it gives, to keep a first answer quick.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from seqling.options import (
    Declared,
    FileOptions,
    Given,
    LayerOptions,
    NetworkOptions,
    Options,
    TextOptions,
    TrainOptions,
    accept,
    declared_for,
)
from seqling.reading.inputs import Inputs

if TYPE_CHECKING:
    from seqling.exporting.exporter import Exporter
    from seqling.jobs.base.data import Data
    from seqling.jobs.base.dev import DevSet
    from seqling.jobs.base.model import Model
    from seqling.jobs.base.sizing import Effort
    from seqling.modelfile.contents import Contents
    from seqling.reporting.findings import Findings

OwnModel = TypeVar("OwnModel", bound="Model")
OwnData = TypeVar("OwnData", bound="Data")
OwnOptions = TypeVar("OwnOptions", bound=Options, covariant=True)


@dataclass(frozen=True)
class Settings(Generic[OwnOptions]):
    """Every option in force in a run, given or chosen."""

    shape: LayerOptions
    run: TrainOptions
    files: FileOptions
    own: OwnOptions
    search: Given  # Only those given, which become the model's own defaults.
    processes: int
    begun_in_format: int | None  # Such a run prepares its data as that release did.

    @cached_property
    def network(self) -> NetworkOptions:
        return NetworkOptions(**asdict(self.shape))

    def as_given(self) -> dict[str, Any]:
        """One flat table, as a file holds it."""
        parts = (asdict(part) for part in (self.shape, self.run, self.files, self.own))
        table = {name: value for part in parts for name, value in part.items() if value is not None}
        extra = {
            "processes": self.processes > 1 and self.processes,
            "begun_in_format": self.begun_in_format,
        }
        return {**table, **self.search, **{name: own for name, own in extra.items() if own}}


@dataclass(frozen=True)
class Training(Generic[OwnData]):
    # From the caller's inputs, the options given, and any --from model.
    prepare: Callable[[Inputs, Given, "Contents | None"], OwnData]
    # Options that suit the data and go with those given. It changes nothing.
    choose: Callable[[OwnData, "Effort", Given], Given]
    # From the work that sizes each check, and that which sizes the closing figures.
    dev_set: Callable[[OwnData, float, float], "DevSet[Any]"]


class Job(ABC, Generic[OwnModel]):
    name: str
    # The options that it takes, besides TrainOptions.
    network: type[LayerOptions]
    files: type[FileOptions]
    own: type[TextOptions]
    answering: type[Options]
    # For commands that only this job has.
    commands: ClassVar[Mapping[str, type[Options]]] = {}

    @abstractmethod
    def model_class(self) -> type[OwnModel]: ...

    @abstractmethod
    def training(self) -> Training[Any]: ...

    @abstractmethod
    def exporter(self, model: OwnModel, check: Inputs | None, given: Given) -> "Exporter": ...

    @abstractmethod
    def findings(self, model: OwnModel, test: Inputs | None, given: Given) -> "Findings": ...

    @property
    def option_classes(self) -> tuple[type[Options], ...]:
        return TrainOptions, self.files, self.own, self.answering, self.network

    def classes_for(self, command: str) -> tuple[type[Options], ...]:
        return self.option_classes + tuple(own for n, own in self.commands.items() if n == command)

    def declared(self, command: str) -> Declared:
        return declared_for(command, self.classes_for(command))

    def accept(self, given: Given, command: str) -> Given:
        return accept(given, command, self.name, self.classes_for(command))

    def settings(self, given: Given) -> Settings[Options]:
        NetworkOptions.pick(given)  # Some shapes are at odds with each other.
        search = {n: given[n] for n in declared_for("train", [self.answering]) if n in given}
        parts = self.network.pick(given), TrainOptions.pick(given), self.files.pick(given)
        return Settings(
            *parts,
            self.own.pick(given),
            search,
            given.get("processes", 1),
            given.get("begun_in_format"),
        )


AnyJob = Job[Any]
