"""The options that only pairs have."""

from dataclasses import dataclass

from seqling import limits
from seqling.options import READING, SearchOptions, TextOptions, option

UNITS = ("characters", "symbols", "tags", "subwords")


@dataclass(frozen=True, kw_only=True)
class PairOptions(TextOptions):
    """How text becomes tokens."""

    source_unit: str | None = option(
        None, f"tokens of each source column, comma-separated: {', '.join(UNITS)}", loose=True
    )
    target_unit: str | None = option(None, "tokens of the target", choices=UNITS)
    copy_unseen: bool | None = option(None, "copy unseen symbols to the answer")
    ngram: bool | None = option(None, "mix the network with a Kneser-Ney n-gram")


@dataclass(frozen=True, kw_only=True)
class PairSearch(SearchOptions):
    """How the beam searches."""

    max_length: int | None = option(
        None,
        "most tokens in an answer",
        ("predict", *READING),
        least=1,
        most=10 * limits.PAIR_CHARACTERS,
    )
    prefer: str | None = option(
        None, "file of real words for answers to favour", ["predict", "evaluate"], local=True
    )
