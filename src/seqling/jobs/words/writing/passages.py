"""Defines the form in which the reader of any format returns a file's text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from seqling.reading.account import Account
from seqling.text import prose

Block = list[str]  # The paragraphs between one blank line and the next.
Folder = Literal["sent", "received", "spam", "unknown"]


class Author(NamedTuple):
    """Who wrote a message. A chat gives no address, and an unknown author has neither part."""

    name: str = ""
    address: str = ""

    @property
    def identity(self) -> str:
        """What tells this author from the others, and what --author may be given."""
        return self.address or self.name


@dataclass
class Passage:
    """A message or a document."""

    blocks: list[Block]
    author: Author | None = None  # None for a document.
    folder: Folder = "unknown"  # Where a mail program filed the message.


@dataclass
class Writing:
    """The passages of one file, with a record of how it was read."""

    account: Account
    passages: list[Passage] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # By what the user is told it was.
    wrapped_lines: int = 0  # The number of lines in the file, if it is hard-wrapped.
    is_mail: bool = False

    def paragraphs(self) -> Iterator[tuple[Passage, Block, str]]:
        """Yield each paragraph, after the passage and the block that it is in."""
        for passage in self.passages:
            for block in passage.blocks:
                for paragraph in block:
                    yield passage, block, paragraph


def split_into_blocks(lines: Sequence[str], wrap_width: int | None = None) -> list[Block]:
    """Split lines at the blank ones, and join any that are hard-wrapped into paragraphs."""
    groups = groupby(lines, key=lambda line: bool(line.strip()))
    return [list(prose.paragraphs(list(group), wrap_width)) for is_text, group in groups if is_text]


def all_blocks(writings: Iterable[Writing]) -> Iterator[Block]:
    """Yield every block of every passage, in order."""
    for writing in writings:
        for passage in writing.passages:
            yield from passage.blocks


def describe_left_out(writings: Iterable[Writing]) -> str:
    """Return what the writings have left out, with the count of each kind, or "" for nothing."""
    left_out = sum((writing.left_out for writing in writings), Counter[str]())
    return ", ".join(f"{what} ({count:,})" for what, count in left_out.items())
