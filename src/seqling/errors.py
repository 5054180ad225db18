"""The errors that a user can act on. Each message gives the cause and the remedy."""

from typing import Any


class SeqlingError(Exception):
    """The base of every error that seqling raises on purpose."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option  # The option at fault, if there is one, as Python spells it.


class DataError(SeqlingError):
    """A data file or an input text cannot be used."""


class NotTextError(DataError):
    """A file holds something other than text."""

    reason = "not a text file"  # Shown when a file in a folder is skipped for this error.


class NotProseError(NotTextError):
    """A file is not known to hold one person's running text."""

    reason = "not known to be prose"


class OptionError(SeqlingError):
    """An option is unknown, impossible, or at odds with another."""


class ModelError(SeqlingError):
    """A model or checkpoint cannot be opened, or cannot do what was asked."""


class OutputError(SeqlingError):
    """A file cannot be written."""


class TrainingError(SeqlingError):
    """Training cannot go on."""


class Interrupted(KeyboardInterrupt):
    """A signal ended training early. `model` is the best one so far, and is already saved."""

    def __init__(self, model: Any, signal: int) -> None:
        super().__init__()
        self.model = model
        self.signal = signal
