"""Defines a labelled sentence, which every layout is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field

NO_LABEL = "_"
Labels = list[str | None]  # One for each word. None where the file gives none.


@dataclass(slots=True)
class Sentence:
    """The words of a sentence, and their labels in each column."""

    words: list[str]
    labels: dict[str, Labels]
    lines: Sequence[int]  # The line of its file that each word is on.
    # Only a treebank has the rest.
    text: str | None = None  # As it was written.
    tokens: list[str] | None = None  # Its words, with each contraction left whole.
    contractions: list[tuple[str, list[str]]] = field(default_factory=list)

    def part(self, start: int, stop: int) -> "Sentence":
        """Return a sentence of only these words."""
        labels = {name: column[start:stop] for name, column in self.labels.items()}
        return Sentence(self.words[start:stop], labels, self.lines[start:stop])


def label_or_none(cell: str) -> str | None:
    """Return the label in a cell, or None if the cell says that there is none."""
    return None if cell in ("", NO_LABEL) else cell
