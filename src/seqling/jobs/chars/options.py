"""The options that only chars have."""

from dataclasses import dataclass

from seqling.jobs.base.language.options import CaseOptions
from seqling.jobs.base.options import JobOptions
from seqling.options import FileOptions, SampleOptions, StackOptions, option


@dataclass(frozen=True, kw_only=True)
class CharOptions(CaseOptions):
    """How text becomes tokens."""

    read_as: str | None = option(
        None, "one running text, or one item a line", choices=("text", "items")
    )
    window: int = option(48, "characters of running text in a row", least=2, most=4096)
    carry_state: bool = option(
        True, "carry the state from window to window; otherwise windows are random"
    )


@dataclass(frozen=True, kw_only=True)
class CharSampling(SampleOptions):
    """How one call to `generate` samples."""

    allow_copies: bool = option(False, "keep training items and repeats", ["generate"])


OPTIONS = JobOptions(
    "chars", network=StackOptions, files=FileOptions, text=CharOptions, answering=CharSampling
)
