"""Everything that a model is <-> one file. docs/format.md describes the file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from seqling.errors import OptionError
from seqling.ids import COLUMN_MARK, RESERVED, Weights
from seqling.modelfile import storage
from seqling.modelfile.layout import Layout
from seqling.modelfile.record import Record, filled_fields
from seqling.options import NetworkOptions, OptionValues


@dataclass(frozen=True)
class TextSettings:
    """How a job turns text into symbols. Each job has a subclass, whose fields are saved.

    A field that older releases lack has `since_format` in its metadata. It is saved only when it
    is not empty, and the file then has that format.
    """

    long_fields: ClassVar[tuple[str, ...]] = ()  # Tables, which `info` leaves out.

    def fixed_options(self) -> OptionValues:
        """Return the training options that a run with --from must take from this model."""
        return {}

    def to_json(self) -> tuple[dict[str, Any], int]:
        """Return the fields to save, and the oldest file format that has them all."""
        saved = asdict(self)
        file_format = storage.USUAL_FORMAT
        for declaration in fields(self):
            if since_format := declaration.metadata.get("since_format"):
                if saved[declaration.name]:
                    file_format = max(file_format, since_format)
                else:
                    del saved[declaration.name]
        return saved, file_format


@dataclass(frozen=True)
class Tokenization:
    """All that decides which ids a text gets. Weights are of no use without it."""

    text: TextSettings
    source_symbols: list[str]
    target_symbols: list[str]


Text = TypeVar("Text", bound=TextSettings)
# Gives a job's kind of text settings, or raises KeyError.
TextClassOf = Callable[[str], type[TextSettings]]


@dataclass(frozen=True)
class Contents:
    job: str
    network: NetworkOptions
    source_symbols: list[str]  # Empty for a language model.
    target_symbols: list[str]
    text: TextSettings
    members: list[Weights]
    tables: storage.Arrays = field(default_factory=dict)  # The job's own arrays.
    search: OptionValues = field(default_factory=dict)  # The model's own defaults for `predict`.
    training: Record | None = None  # Until the run has ended.
    format: int = storage.USUAL_FORMAT  # Of the file that it was read from.

    def text_as(self, kind: type[Text]) -> Text:
        assert isinstance(self.text, kind)
        return self.text

    @property
    def record(self) -> Record:
        assert self.training
        return self.training

    @property
    def layout(self) -> Layout:
        sources = len(self.source_symbols)
        outputs = (RESERVED + len(self.target_symbols)) * (2 if self.network.is_stepping else 1)
        symbols = enumerate(self.source_symbols if self.network.is_stepping else (), RESERVED)
        tags = tuple(token for token, symbol in symbols if symbol.startswith(COLUMN_MARK))
        return Layout(self.network, outputs, sources and RESERVED + sources, tags)


def name_members(members: list[Weights], prefix: str) -> Weights:
    return {
        f"{prefix}.{number}.{name}": weight
        for number, member in enumerate(members)
        for name, weight in member.items()
    }


def with_prefix(arrays: storage.Arrays, prefix: str) -> storage.Arrays:
    return {
        name.removeprefix(f"{prefix}."): array
        for name, array in arrays.items()
        if name.startswith(f"{prefix}.")
    }


def pack_model(contents: Contents) -> storage.Packed:
    text, file_format = contents.text.to_json()
    header = {
        "format": file_format,
        "job": contents.job,
        "network": asdict(contents.network),
        "source_symbols": contents.source_symbols,
        "target_symbols": contents.target_symbols,
        "text": text,
        "search": contents.search,
        "training": filled_fields(contents.training) if contents.training else {},
    }
    tables = {f"table.{name}": table for name, table in contents.tables.items()}
    return header, name_members(contents.members, "network") | tables


def write_model(path: Path, contents: Contents) -> None:
    storage.write(path, "model", *pack_model(contents))


def unpack_model(path: Path, packed: storage.Packed, text_class_of: TextClassOf) -> Contents:
    header, arrays = packed
    try:
        network = NetworkOptions(**header["network"])
        contents = Contents(
            job=header["job"],
            network=network,
            source_symbols=header["source_symbols"],
            target_symbols=header["target_symbols"],
            text=text_class_of(header["job"])(**header["text"]),
            members=[with_prefix(arrays, f"network.{n}") for n in range(network.ensemble)],
            tables=with_prefix(arrays, "table"),
            search=header["search"],
            training=Record.from_json(header["training"]) if header["training"] else None,
            format=header.get(
                "format", storage.USUAL_FORMAT
            ),  # An older checkpoint's base has none.
        )
    except (KeyError, TypeError, ValueError, OptionError) as error:
        raise storage.damaged(path, f"its header is wrong ({error})") from None
    for member in contents.members:
        if {name: weight.shape for name, weight in member.items()} != contents.layout.shapes():
            raise storage.damaged(path, "its weights do not fit its network")
        if not all(np.isfinite(weight).all() for weight in member.values()):
            raise storage.damaged(path, "a weight is not a number")
    return contents
