"""Declares the options that only couplets have."""

from dataclasses import dataclass

from seqling.jobs.base.options import JobOptions
from seqling.options import EncoderOptions, SearchOptions, TableOptions, TextOptions, option


@dataclass(frozen=True, kw_only=True)
class CoupletSearch(SearchOptions):
    """The model's answers."""

    pattern: str | None = option(
        None,
        "characters that the answer must start with, where ? stands for any character, such as "
        "春??满",
        ["predict"],
    )
    ban: str = option("", "characters that the answer may not use, such as 愁苦", ["predict"])
    tones: str | None = option(
        None,
        "read tones as in the classical rhyme books (平水韵) or in Mandarin (普通话); by "
        "default, whichever fits the line",
        ["predict", "check", "evaluate", "export"],
        choices=("classical", "modern"),
    )
    strict_tones: bool = option(
        False,
        "allow only answers with the right pattern of tones (平仄), which is otherwise just "
        "preferred",
        ["predict"],
    )
    upper: bool = option(
        False, "take the input as a lower line, and write an upper line for it", ["predict"]
    )
    show_tones: bool = option(
        False, "print both lines, with the tone of each character", ["predict"], local=True
    )


OPTIONS = JobOptions(
    "couplets",
    network=EncoderOptions,
    files=TableOptions,
    text=TextOptions,
    answering=CoupletSearch,
)
