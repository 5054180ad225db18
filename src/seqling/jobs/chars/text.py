"""A file -> items, or one running text."""

from dataclasses import dataclass

from seqling.modelfile.contents import TextSettings
from seqling.options import FileOptions, OptionValues
from seqling.reading.inputs import Inputs
from seqling.reading.texts import Document, read_texts
from seqling.text.units import BLANKS, composed


@dataclass(frozen=True)
class CharText(TextSettings):
    read_as: str
    lowercase: bool
    longest_item: int = 0

    def fixed_options(self) -> OptionValues:
        return {"read_as": self.read_as, "lowercase": self.lowercase}

    @property
    def has_items(self) -> bool:
        return self.read_as == "items"

    def normalize(self, text: str) -> str:
        text = composed(text).replace("\r\n", "\n")
        return text.lower() if self.lowercase else text

    def examples(self, text: Document) -> list[str]:
        """A file's items, or all of it as one running text."""
        if self.has_items:
            return [self.normalize(item) for line in text.lines if (item := line.strip(BLANKS))]
        return [self.normalize("\n".join(text.lines))]


def read_documents(inputs: Inputs | None, files: FileOptions) -> list[Document]:
    """Return the lines of each file, or nothing if there are no inputs."""
    return read_texts(inputs.without_targets("chars"), files.encoding) if inputs else []
