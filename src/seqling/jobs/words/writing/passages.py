"""What a reader of any format gives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from seqling.reading.account import Account
from seqling.text import prose


@dataclass
class Passage:
    """A message or a document."""

    blocks: list[list[str]]  # The paragraphs between one blank line and the next.
    author: str = ""


@dataclass
class Writing:
    account: Account
    passages: list[Passage] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    wrapped_lines: int = 0
    is_mail: bool = False


def blocks_of(lines: Sequence[str], width: int | None) -> list[list[str]]:
    """`width` is that at which the lines are hard-wrapped, if they are."""
    runs = groupby(lines, key=lambda line: bool(line.strip()))
    return [list(prose.paragraphs(list(run), width)) for is_text, run in runs if is_text]
