"""Everything that a model is <-> one file. docs/format.md describes the file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import ClassVar, TypeVar

import numpy as np

from seqling.errors import OptionError
from seqling.ids import COLUMN_MARK, RESERVED, Weights
from seqling.modelfile import storage
from seqling.modelfile.layout import Layout
from seqling.modelfile.record import Record, filled_fields
from seqling.options import Given, NetworkOptions


@dataclass(frozen=True)
class TextSettings:
    """How a job turns text into symbols. Each job has a subclass."""

    long_fields: ClassVar[tuple[str, ...]] = ()  # Tables, which `info` leaves out.

    def as_options(self) -> Given:
        """The training options that a continued model must keep."""
        return {}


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
    search: Given = field(default_factory=dict)  # The model's own defaults for `predict`.
    training: Record | None = None  # Until the run has ended.
    format: int = storage.FORMAT_VERSION  # Of the file that it was read from.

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
    header = {
        "job": contents.job,
        "network": asdict(contents.network),
        "source_symbols": contents.source_symbols,
        "target_symbols": contents.target_symbols,
        "text": asdict(contents.text),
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
            format=header.get("format", storage.FORMAT_VERSION),
        )
    except (KeyError, TypeError, ValueError, OptionError) as error:
        raise storage.damaged(path, f"its header is wrong ({error})") from None
    for member in contents.members:
        if {name: weight.shape for name, weight in member.items()} != contents.layout.shapes():
            raise storage.damaged(path, "its weights do not fit its network")
        if not all(np.isfinite(weight).all() for weight in member.values()):
            raise storage.damaged(path, "a weight is not a number")
    return contents
