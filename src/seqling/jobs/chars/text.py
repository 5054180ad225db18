"""Reads a file as a list of items or as one running text, and normalizes it."""

from dataclasses import dataclass

from seqling.modelfile.contents import TextSettings
from seqling.options import FileOptions, OptionValues
from seqling.reading.inputs import Inputs
from seqling.reading.texts import Document, read_texts
from seqling.text.units import BLANKS, composed


@dataclass(frozen=True)
class CharText(TextSettings):
    """The text settings of a chars model."""

    read_as: str  # "items" or "text".
    lowercase: bool
    longest_item: int = 0  # In training. By default a new item may be twice as long.

    def fixed_options(self) -> OptionValues:
        """Return the options that a run with --from cannot change."""
        return {"read_as": self.read_as, "lowercase": self.lowercase}

    @property
    def has_items(self) -> bool:
        """Whether each line is an example of its own, such as a name."""
        return self.read_as == "items"

    def normalize(self, text: str) -> str:
        """Return a text in composed form, with plain line ends, and in lower case if so set."""
        text = composed(text).replace("\r\n", "\n")
        return text.lower() if self.lowercase else text

    def examples(self, document: Document) -> list[str]:
        """Return a file's items, or all of it as one running text."""
        if self.has_items:
            items = (line.strip(BLANKS) for line in document.lines)
            return [self.normalize(item) for item in items if item]
        return [self.normalize("\n".join(document.lines))]


def read_documents(inputs: Inputs | None, files: FileOptions) -> list[Document]:
    """Return the lines of each file, or nothing if there are no inputs."""
    return read_texts(inputs.without_targets("chars"), files.encoding) if inputs else []
