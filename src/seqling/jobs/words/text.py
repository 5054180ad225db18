"""Defines how a words model turns text into symbols."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from seqling.jobs.words.tokenize.casing import Casing, plain_spelling
from seqling.jobs.words.tokenize.tokenizer import Tokenizer, UnicodeTokenizer
from seqling.modelfile.contents import TextSettings
from seqling.options import OptionValues
from seqling.text.vocabulary import Vocabulary

Context = tuple[int, ...]  # The ids of a sentence's first tokens.


@dataclass(frozen=True)
class WordText(TextSettings):
    """The text settings of a words model, as its file keeps them."""

    long_fields = ("spellings", "cased", "open_weights")

    lowercase: bool
    wrapped: bool  # The training text was hard-wrapped, so a line break is only a space.
    spellings: dict[str, str]  # For each symbol that is usually written another way, as London is.
    ngram_weight: float = 0.0
    bounds: str = "patterns"  # The tokenizer: "unicode", "segmented", or format 1's "patterns".
    is_turkic: bool = False
    cased: Sequence[str] = ()  # Words that keep their capital, as Sie does to differ from sie.
    has_block_list: bool = False
    open_weights: dict[str, float] = field(default_factory=dict, metadata={"since_format": 3})
    # What parts the words of segmented text, if that is not a space.
    separator: str = field(default="", metadata={"since_format": 3})

    def fixed_options(self) -> OptionValues:
        """Return the training options that a run with --from must take from this model."""
        return {"lowercase": self.lowercase}

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer that the model was trained with."""
        if self.bounds == "patterns":
            from seqling.jobs.words.tokenize.format1 import PatternTokenizer

            return PatternTokenizer()
        return UnicodeTokenizer(self.bounds == "segmented", self.separator)

    @cached_property
    def casing(self) -> Casing:
        """The rules of letter case in the model's language."""
        return Casing(self.is_turkic)

    @cached_property
    def _cased_words(self) -> frozenset[str]:
        return frozenset(self.cased)

    def symbol_of(self, token: str) -> str:
        """Return the spelling under which the vocabulary would list a token."""
        if self.bounds == "patterns":
            return (token.lower() if self.lowercase else token).replace("’", "'")
        if self.lowercase and token not in self._cased_words:
            return self.casing.lower(token)
        return plain_spelling(token)

    def encode(self, tokens: Sequence[str], vocabulary: Vocabulary) -> Context:
        """Return the id of each token, or UNKNOWN."""
        symbols = map(self.symbol_of, tokens)
        return tuple(vocabulary.encode(symbols, either_case=not self.lowercase))
