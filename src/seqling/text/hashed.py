"""A set of texts stored as hashes, which can recognise a text in any case without listing it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def _hash(text: str) -> bytes:
    import hashlib  # Answering seldom needs it.

    return hashlib.blake2b(text.casefold().encode(errors="surrogatepass"), digest_size=8).digest()


def hashes_of(texts: Iterable[str]) -> Hashes:
    """Return the distinct 64-bit hashes of the case-folded texts, sorted."""
    return np.unique(np.frombuffer(b"".join(map(_hash, texts)), dtype="<u8"))


def contains(hashes: Hashes, text: str) -> bool:
    """Return whether the hash of `text` is among the sorted `hashes`."""
    if not len(hashes):
        return False
    text_hash = np.frombuffer(_hash(text), dtype="<u8")[0]
    index = int(hashes.searchsorted(text_hash))
    return index < len(hashes) and bool(hashes[index] == text_hash)
