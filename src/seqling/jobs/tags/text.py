"""Defines what a tagger's file holds besides its weights."""

import json
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from seqling.jobs.tags.confidence import Curve
from seqling.modelfile.contents import TextSettings


@dataclass(frozen=True)
class TagText(TextSettings):
    """The text settings of a tagger."""

    long_fields: ClassVar = ("group_sizes", "common_words", "contractions", "calibration")

    # The name of each column of labels, its kind as labels.py has them, and its groups' sizes.
    columns: list[str] = field(metadata={"since_format": 3})
    kinds: list[str]
    group_sizes: list[list[int]]
    common_words: list[str]  # In training, the network also learns to predict these.
    contractions: dict[str, list[str]]  # The words of a token such as `du`, in lower case.
    endings: list[str]  # Those that are a word of their own in any other token, longest first.
    calibration: list[Curve]  # For each column, and then for all at once.

    def output_groups(self) -> tuple[int, ...]:
        """Return the number of classes in each group of each column."""
        return tuple(size for sizes in self.group_sizes for size in sizes)


def as_table(value: Any) -> NDArray[np.uint8]:
    """Return a value as JSON in an array, which costs a model nothing until it is used."""
    return np.frombuffer(json.dumps(value, separators=(",", ":")).encode(), dtype=np.uint8)


def from_table(table: NDArray[np.uint8]) -> Any:
    """Return the value that `as_table` stored."""
    return json.loads(table.tobytes())
