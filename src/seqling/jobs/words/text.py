"""How a words model turns text into symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from seqling.jobs.words.tokenize.bounds import Bounds, UnicodeBounds
from seqling.jobs.words.tokenize.casing import Casing, visible
from seqling.modelfile.contents import TextSettings
from seqling.options import OptionValues
from seqling.text.vocabulary import Vocabulary

Context = tuple[int, ...]


@dataclass(frozen=True)
class WordText(TextSettings):
    long_fields = ("spellings", "cased")

    lowercase: bool
    wrapped: bool  # The training text was hard-wrapped, so a line break is only a space.
    spellings: dict[str, str]  # For each symbol that is usually written another way.
    ngram_weight: float = 0.0
    bounds: str = "patterns"  # Format 1's; or "unicode", or "segmented".
    is_turkic: bool = False
    cased: Sequence[str] = ()  # Words such as Sie that are not their twins in lower case.
    has_block_list: bool = False

    def fixed_options(self) -> OptionValues:
        return {"lowercase": self.lowercase}

    @cached_property
    def splitter(self) -> Bounds:
        if self.bounds == "patterns":
            from seqling.jobs.words.tokenize.format1 import PatternBounds

            return PatternBounds()
        return UnicodeBounds(self.bounds == "segmented")

    @cached_property
    def casing(self) -> Casing:
        return Casing(self.is_turkic)

    @cached_property
    def _cased(self) -> frozenset[str]:
        return frozenset(self.cased)

    def symbol(self, token: str) -> str:
        if self.bounds == "patterns":
            return (token.lower() if self.lowercase else token).replace("’", "'")
        return (
            self.casing.lower(token)
            if self.lowercase and token not in self._cased
            else visible(token)
        )

    def encode(self, tokens: Sequence[str], vocabulary: Vocabulary) -> Context:
        return tuple(vocabulary.encode(map(self.symbol, tokens), either_case=not self.lowercase))
