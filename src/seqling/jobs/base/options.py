"""Says which option classes a job takes, and turns a caller's keywords into instances of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from seqling.options import (
    Declarations,
    FileOptions,
    LayerOptions,
    Options,
    OptionValues,
    TextOptions,
    TrainOptions,
    check_values,
    declared_for,
)

FilesT = TypeVar("FilesT", bound=FileOptions, covariant=True)
TextT = TypeVar("TextT", bound=TextOptions, covariant=True)
AnsweringT = TypeVar("AnsweringT", bound=Options, covariant=True)


class CallOptions(NamedTuple, Generic[FilesT, TextT, AnsweringT]):
    """The checked options of one call, such as `predict` or `evaluate`."""

    files: FilesT
    text: TextT
    answering: AnsweringT


AnyCallOptions = CallOptions[Any, Any, Any]


@dataclass(frozen=True)
class JobOptions(Generic[FilesT, TextT, AnsweringT]):
    """The option classes of one job. Every job also takes `TrainOptions`."""

    job: str
    network: type[LayerOptions]
    files: type[FilesT]  # How a data file is laid out.
    text: type[TextT]  # How text becomes tokens.
    answering: type[AnsweringT]  # How the trained model searches or samples.
    # A further class for each command that only this job has.
    by_command: Mapping[str, type[Options]] = field(default_factory=dict)

    def classes(self, command: str) -> list[type[Options]]:
        """Return the classes that may declare an option of this command."""
        classes: list[type[Options]] = [
            TrainOptions,
            self.files,
            self.text,
            self.answering,
            self.network,
        ]
        if command in self.by_command:
            classes.append(self.by_command[command])
        return classes

    def declared(self, command: str) -> Declarations:
        """Return the options of this command, by name."""
        return declared_for(command, self.classes(command))

    def check(self, command: str, values: OptionValues) -> OptionValues:
        """Refuse any option that the command lacks or whose value is wrong, and return the rest."""
        return check_values(values, command, self.job, self.classes(command))

    def parse(
        self, command: str, values: OptionValues, model_defaults: OptionValues | None = None
    ) -> CallOptions[FilesT, TextT, AnsweringT]:
        """Check a call's options, and return them as dataclasses.

        `model_defaults` are the search options that were given when the model was trained.
        """
        values = {**(model_defaults or {}), **self.check(command, values)}
        return CallOptions(
            self.files.from_values(values),
            self.text.from_values(values),
            self.answering.from_values(values),
        )
