"""Declares the options that words and chars share."""

from dataclasses import dataclass

from seqling.options import TextOptions, option


@dataclass(frozen=True, kw_only=True)
class CaseOptions(TextOptions):
    """How the text is used."""

    lowercase: bool | None = option(
        None,
        "treat capital and small letters as the same (the default for words, but not for chars)",
    )
