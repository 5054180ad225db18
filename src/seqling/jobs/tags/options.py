"""Declares the options that only tags have."""

from dataclasses import dataclass

from seqling.jobs.base.options import JobOptions
from seqling.options import (
    TABLE_COMMANDS,
    Options,
    SheetOptions,
    TaggerOptions,
    TextOptions,
    option,
)


@dataclass(frozen=True, kw_only=True)
class TagFiles(SheetOptions):
    """How files are read. These hold labelled words."""

    word_column: str | None = option(
        None,
        "the column that holds the words, by number or by name; usually detected",
        TABLE_COMMANDS,
        loose=True,
        metavar="COLUMN",
    )
    labels: str | None = option(
        None,
        "the columns of labels to use, such as upos,lemma, or 2,4 in a file with no header "
        "(default: all)",
        TABLE_COMMANDS,
        loose=True,
        metavar="COLUMNS",
    )


@dataclass(frozen=True, kw_only=True)
class TagAnswers(Options):
    """The model's answers."""

    tokenized: bool | None = option(
        None,
        "the words are already parted by spaces; with --no-tokenized every line is raw text, even "
        "in what looks like a file of columns",
        ["predict"],
    )
    labels: str | None = option(
        None,
        "the columns of labels to give, such as upos,lemma (default: the first in plain text, and "
        "otherwise all)",
        ["predict"],
        loose=True,
        metavar="COLUMNS",
    )


def column_list(labels: str | None) -> list[str]:
    """Return the distinct names in the value of --labels. A number stands for columnN."""
    names = filter(None, (name.strip().lower() for name in (labels or "").split(",")))
    return list(dict.fromkeys(f"column{name}" if name.isdecimal() else name for name in names))


OPTIONS = JobOptions(
    "tags", network=TaggerOptions, files=TagFiles, text=TextOptions, answering=TagAnswers
)
