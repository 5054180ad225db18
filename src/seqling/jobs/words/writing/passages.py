"""Defines the form in which the reader of any format returns a file's text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from seqling.reading.account import Account
from seqling.text import prose

Block = list[str]  # The paragraphs between one blank line and the next.


@dataclass
class Passage:
    """A message or a document."""

    blocks: list[Block]
    author: str = ""  # Only mail and chats name one.


@dataclass
class Writing:
    """The passages of one file, with a record of how it was read."""

    account: Account
    passages: list[Passage] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # By what the user is told it was.
    wrapped_lines: int = 0  # The number of lines in the file, if it is hard-wrapped.
    is_mail: bool = False


def split_into_blocks(lines: Sequence[str], wrap_width: int | None = None) -> list[Block]:
    """Split lines at the blank ones, and join any that are hard-wrapped into paragraphs."""
    groups = groupby(lines, key=lambda line: bool(line.strip()))
    return [list(prose.paragraphs(list(group), wrap_width)) for is_text, group in groups if is_text]


def all_blocks(writings: Iterable[Writing]) -> Iterator[Block]:
    """Yield every block of every passage, in order."""
    for writing in writings:
        for passage in writing.passages:
            yield from passage.blocks
