"""Read pandas and Polars data frames, which are recognised by their methods, without an import."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def is_frame(data: object) -> bool:
    """Return whether `data` is a pandas or Polars data frame."""
    return hasattr(data, "columns") and (hasattr(data, "iter_rows") or hasattr(data, "itertuples"))


def is_list_like(value: object) -> bool:
    """Return whether `value` is a list, a tuple or a NumPy array."""
    return isinstance(value, list | tuple | np.ndarray)


def column_names(frame: Any) -> list[str]:
    """Return the names of a frame's columns as strings."""
    return [str(name) for name in frame.columns]


def frame_values(frame: Any) -> Iterator[tuple[Any, ...]]:
    """Yield the values in each row of a frame."""
    return frame.iter_rows() if hasattr(frame, "iter_rows") else frame.itertuples(index=False)


def frame_rows(frame: Any) -> Iterator[list[str]]:
    """Yield the cells of each row of a frame as strings."""
    return ([*map(_cell_text, row)] for row in frame_values(frame))


def _cell_text(value: Any) -> str:
    """Return a cell as text. A list is joined with spaces, and a missing value is empty."""
    if is_list_like(value):
        return " ".join(map(_cell_text, value))
    is_missing = value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))
    return "" if is_missing else str(value)
