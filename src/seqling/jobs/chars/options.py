"""Declares the options that only chars have."""

from dataclasses import dataclass

from seqling.jobs.base.language.options import CaseOptions
from seqling.jobs.base.options import JobOptions
from seqling.options import FileOptions, SampleOptions, StackOptions, option


@dataclass(frozen=True, kw_only=True)
class CharOptions(CaseOptions):
    """How the text is used."""

    read_as: str | None = option(
        None,
        "whether the data is running text, or a list of items such as names, one a line; usually "
        "detected",
        choices=("text", "items"),
    )
    window: int = option(
        48, "train on running text in stretches of N characters", least=2, most=4096
    )
    carry_state: bool = option(
        True,
        "read the stretches in order, and remember what came before (the default); with "
        "--no-carry-state they are drawn at random",
    )


@dataclass(frozen=True, kw_only=True)
class CharSampling(SampleOptions):
    """What the model writes."""

    allow_copies: bool = option(
        False,
        "also give items that are in the training data or were already written, which are "
        "otherwise left out",
        ["generate"],
    )


OPTIONS = JobOptions(
    "chars", network=StackOptions, files=FileOptions, text=CharOptions, answering=CharSampling
)
