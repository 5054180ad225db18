"""Words that a words model must never offer."""

import numpy as np

from seqling.jobs.words.text import folded, is_word, tokenize
from seqling.modelfile.contents import Contents
from seqling.reading.lines import FilePath, read_lines
from seqling.text.hashed import Hashes, hashes_of, holds
from seqling.text.units import composed


def block_list(path: FilePath | None, model: Contents | None) -> Hashes:
    """A file's words, with those that a model was told to block when it was trained.

    The file is split as text is split, so that an entry such as `x-ray` blocks both its words.
    """
    trained = hashes_of([]) if model is None else model.tables["blocked"]
    if path is None:
        return trained
    entries = composed(" ".join(read_lines(path)[0])).split()
    tokens = (token for entry in entries for token in tokenize(entry))
    listed = hashes_of(folded(token) for token in tokens if is_word(token))
    return np.union1d(listed, trained)


def is_blocked(word: str, blocked: Hashes) -> bool:
    """Blocking `Alice` also blocks `Alice's` and `d'Alice`."""
    whole = folded(word)
    return any(holds(blocked, part) for part in {whole, *whole.split("'")})
