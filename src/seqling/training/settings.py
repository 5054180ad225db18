"""Holds every option that is in force in a run, whether the user gave it or seqling chose it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from seqling.jobs.base.job import AnyJob
from seqling.options import (
    FileOptions,
    LayerOptions,
    NetworkOptions,
    OptionValues,
    TextOptions,
    TrainOptions,
    declared_for,
)


@dataclass(frozen=True)
class Settings:
    """The complete settings of one run."""

    shape: LayerOptions  # The network's options, as far as the job has them.
    training: TrainOptions
    files: FileOptions
    text: TextOptions
    search: OptionValues  # Only those that were given. They become the model's own defaults.
    processes: int

    @classmethod
    def from_values(cls, job: AnyJob, values: OptionValues) -> Self:
        """Make the settings from one flat table, such as a checkpoint holds."""
        NetworkOptions.from_values(values)  # Refuses parts of a network that do not fit together.
        options = job.options
        search_names = declared_for("train", [options.answering])
        return cls(
            shape=options.network.from_values(values),
            training=TrainOptions.from_values(values),
            files=options.files.from_values(values),
            text=options.text.from_values(values),
            search={name: values[name] for name in search_names if name in values},
            processes=values.get("processes", 1),
        )

    def to_values(self) -> dict[str, Any]:
        """Return the settings as one flat table."""
        values: dict[str, Any] = {}
        for group in (self.shape, self.training, self.files, self.text):
            values |= group.to_values()
        values |= self.search
        if self.processes > 1:
            values["processes"] = self.processes
        return values

    @cached_property
    def network(self) -> NetworkOptions:
        """The network's shape with every field filled in, as a model file holds it."""
        return NetworkOptions(**asdict(self.shape))
