"""The options that only couplets have."""

from dataclasses import dataclass

from seqling.jobs.base.options import JobOptions
from seqling.options import EncoderOptions, SearchOptions, TableOptions, TextOptions, option


@dataclass(frozen=True, kw_only=True)
class CoupletSearch(SearchOptions):
    """How the beam searches."""

    pattern: str | None = option(None, "fixed first characters, with ? for free ones", ["predict"])
    ban: str = option("", "characters that an answer may not use", ["predict"])
    tones: str | None = option(
        None,
        "the system of tones; by default, the one that the line fits",
        ["predict", "check", "evaluate", "export"],
        choices=("classical", "modern"),
    )
    strict_tones: bool = option(False, "make the tone pattern a rule", ["predict"])
    upper: bool = option(False, "write an upper line for a given lower one", ["predict"])
    show_tones: bool = option(False, "print the lines aligned", ["predict"], local=True)


OPTIONS = JobOptions(
    "couplets",
    network=EncoderOptions,
    files=TableOptions,
    text=TextOptions,
    answering=CoupletSearch,
)
