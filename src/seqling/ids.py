"""The special token ids, and short names for the types of NumPy array."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Bools = NDArray[np.bool_]
Weights = dict[str, Floats]

END = 0  # Ends a sequence, and is the first thing that a decoder reads.
UNKNOWN = 1  # Stands for any symbol outside the vocabulary.
RESERVED = 2  # Symbols have the ids from here on.
IGNORED = -100  # Pads targets; the loss leaves it out.
FORBIDDEN = -1e4  # Added to the logit of a label that a word cannot have.

# No cell can hold a tab, so a tab separates the source columns. A tab before a tag also keeps the
# tag N apart from the letter N.
COLUMN_MARK = "\t"

# Under stepping (hard monotonic) attention, a decoder's tokens are actions. Action 2 * id writes
# that symbol and stays at the same source symbol. Action 2 * id + 1 writes it and advances to the
# next. For the two special ids, the advancing actions have these meanings instead.
SKIP = 2 * END + 1  # Advance without writing.
COPY = 2 * UNKNOWN + 1  # Write the source symbol, and advance.


def floats(values: Iterable[float]) -> Floats:
    """Return the values as a float32 array."""
    return np.fromiter(values, dtype=np.float32)
