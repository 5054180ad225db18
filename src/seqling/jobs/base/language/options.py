"""Declares the options that words and chars share."""

from dataclasses import dataclass

from seqling.options import TextOptions, option


@dataclass(frozen=True, kw_only=True)
class CaseOptions(TextOptions):
    """How text becomes tokens."""

    lowercase: bool | None = option(None, "fold letter case before learning")
