"""pandas and Polars frames and NumPy arrays, known by what they can do, so that none is needed."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and (hasattr(data, "iter_rows") or hasattr(data, "itertuples"))


def is_listed(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def column_names(frame: Any) -> list[str]:
    return [str(name) for name in frame.columns]


def frame_rows(frame: Any) -> Iterator[list[str]]:
    rows = frame.iter_rows() if hasattr(frame, "iter_rows") else frame.itertuples(index=False)
    return ([*map(_text_of, row)] for row in rows)


def _text_of(value: Any) -> str:
    if is_listed(value):
        return " ".join(map(_text_of, value))
    is_missing = value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))
    return "" if is_missing else str(value)
