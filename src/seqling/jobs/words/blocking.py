"""Words that a words model must never offer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.bounds import can_be_offered
from seqling.jobs.words.tokenize.casing import Casing, visible
from seqling.modelfile.contents import Contents
from seqling.reading.lines import FilePath, read_lines
from seqling.text.hashed import contains
from seqling.text.units import composed


@dataclass(frozen=True)
class Blocked:
    words: frozenset[str]
    hashes: bytes  # Format 1 kept its list so. Later files keep nothing of it.

    @classmethod
    def of(cls, path: FilePath | None, text: WordText, model: Contents | None) -> Self:
        """The file is split as text is, so that an entry such as `x-ray` blocks both its words."""
        entries = composed(" ".join(read_lines(path)[0])).split() if path else []
        tokens = (token for entry in entries for token in text.splitter.tokenize(entry))
        kept = model.tables["blocked"].tobytes() if model and "blocked" in model.tables else b""
        return cls.of_words(tokens, text, kept)

    @classmethod
    def of_words(cls, tokens: Iterable[str], text: WordText, hashes: bytes = b"") -> Self:
        words = (own for own in tokens if can_be_offered(own) and not text.splitter.is_elided(own))
        return cls(frozenset(map(_key, words)), hashes)

    def __contains__(self, word: str) -> bool:
        """Blocking `Alice` also blocks `Alice's` and `d'Alice`."""
        if not (self.words or self.hashes):
            return False
        hashes, whole = np.frombuffer(self.hashes, dtype="<u8"), visible(word).lower()
        return any(
            _key(part) in self.words or contains(hashes, part)
            for part in {whole, *whole.split("'")}
        )


def _key(word: str) -> str:
    """Any language's capitals match."""
    return Casing().lower(word).casefold().replace("ı", "i")
