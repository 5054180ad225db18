"""The data that a caller passes in, before it is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from seqling.errors import DataError, OptionError
from seqling.reading.frames import is_frame
from seqling.reading.lines import FilePath


@dataclass(frozen=True)
class Inputs:
    """Files or examples, as the caller gave them."""

    data: Any  # A path, several paths, a data frame, or the examples themselves.
    targets: FilePath | None = None  # A file that is parallel to `data`, line for line.
    dev: "Inputs | None" = None

    def __post_init__(self) -> None:
        if not isinstance(self.targets, str | PathLike | None):
            raise DataError(f"The targets are {self.targets!r:.60}. Give the path of a file.")
        is_readable = isinstance(self.data, PathLike | Iterable) or is_frame(self.data)
        if not is_readable or isinstance(self.data, bytes):
            raise DataError(
                f"The data is {self.data!r:.60}. Give a path, a list of paths, or the examples."
            )

    def without_targets(self, job: str) -> Any:
        """Return the data for a job that has no use for parallel files, and refuse any targets."""
        if self.targets:
            raise OptionError(f"--targets and --dev-targets do not apply to {job}. Leave them out.")
        return self.data
