"""Array aliases and the special ids."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Bools = NDArray[np.bool_]
Weights = dict[str, Floats]

END = 0  # Ends a sequence, and is the first thing that a decoder reads.
UNKNOWN = 1
RESERVED = 2  # Symbols have the ids from here on.
IGNORED = -100  # Pads targets; the loss leaves it out.

# No cell can hold a tab, so it parts the columns, and keeps the tag N apart from the letter N.
COLUMN_MARK = "\t"

# Under stepping attention a decoder writes actions. Action 2 * id writes that symbol and stays at
# its source symbol, and the odd one after it also moves on. The special ids give these two.
SKIP, COPY = 2 * END + 1, 2 * UNKNOWN + 1


def floats(values: Iterable[float]) -> Floats:
    return np.fromiter(values, dtype=np.float32)
