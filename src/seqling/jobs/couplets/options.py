"""The options that only couplets have."""

from dataclasses import dataclass

from seqling.options import SearchOptions, option


@dataclass(frozen=True, kw_only=True)
class CoupletSearch(SearchOptions):
    """How the beam searches."""

    pattern: str | None = option(None, "fixed characters, with ? for free ones", ["predict"])
    ban: str = option("", "characters that an answer may not use", ["predict"])
    strict_tones: bool = option(False, "make the tone pattern a rule", ["predict"])
    show_tones: bool = option(False, "print the lines aligned", ["predict"], local=True)
