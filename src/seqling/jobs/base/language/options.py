"""The options of every job that continues a text."""

from dataclasses import dataclass

from seqling.options import TextOptions, option


@dataclass(frozen=True, kw_only=True)
class CaseOptions(TextOptions):
    """How text becomes tokens."""

    lowercase: bool | None = option(None, "fold letter case before learning")
