"""A file -> items, or one running text."""

from dataclasses import dataclass

from seqling.modelfile.contents import TextSettings
from seqling.options import Given
from seqling.reading.texts import Document
from seqling.text.units import BLANKS, composed


@dataclass(frozen=True)
class CharText(TextSettings):
    read_as: str
    lowercase: bool
    longest_item: int = 0

    def as_options(self) -> Given:
        return {"read_as": self.read_as, "lowercase": self.lowercase}

    @property
    def has_items(self) -> bool:
        return self.read_as == "items"

    def tidy(self, text: str) -> str:
        text = composed(text).replace("\r\n", "\n")
        return text.lower() if self.lowercase else text

    def examples(self, text: Document) -> list[str]:
        """A file's items, or all of it as one running text."""
        if self.has_items:
            return [self.tidy(item) for line in text.lines if (item := line.strip(BLANKS))]
        return [self.tidy("\n".join(text.lines))]
