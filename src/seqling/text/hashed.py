"""A set of texts kept as hashes: enough to recognise one, in any case, without listing it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def _hash(text: str) -> bytes:
    import hashlib  # Answering seldom needs it.

    return hashlib.blake2b(text.casefold().encode(errors="surrogatepass"), digest_size=8).digest()


def hashes_of(texts: Iterable[str]) -> Hashes:
    return np.unique(np.frombuffer(b"".join(map(_hash, texts)), dtype="<u8"))


def holds(hashes: Hashes, text: str) -> bool:
    if not len(hashes):
        return False
    own = np.frombuffer(_hash(text), dtype="<u8")[0]
    return bool(hashes[min(int(hashes.searchsorted(own)), len(hashes) - 1)] == own)
