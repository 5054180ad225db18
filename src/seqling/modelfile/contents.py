"""Defines all that a model holds, and packs it for a file. docs/format.md describes the file."""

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

    def output_groups(self) -> tuple[int, ...]:
        """Return the size of each softmax, if the network gives every word several labels."""
        return ()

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
    """The settings and vocabularies that turn text into ids. Weights are of no use without them."""

    text: TextSettings
    source_symbols: list[str]
    target_symbols: list[str]


TextT = TypeVar("TextT", bound=TextSettings)
# Takes a job's name, and returns the class of its text settings or raises KeyError.
TextClassOf = Callable[[str], type[TextSettings]]


@dataclass(frozen=True)
class Contents:
    """Everything that a model file holds."""

    job: str
    network: NetworkOptions
    source_symbols: list[str]  # Empty for a language model.
    target_symbols: list[str]
    text: TextSettings
    members: list[Weights]  # The weights of each network in the ensemble.
    tables: storage.Arrays = field(default_factory=dict)  # The job's own, such as an n-gram.
    search: OptionValues = field(default_factory=dict)  # The model's own defaults for `predict`.
    training: Record | None = None  # None until the run has ended.
    format: int = storage.USUAL_FORMAT  # Of the file that it was read from.

    def text_as(self, text_class: type[TextT]) -> TextT:
        """Return the text settings, for a caller that knows their class."""
        assert isinstance(self.text, text_class)
        return self.text

    @property
    def record(self) -> Record:
        """The record of training, for a caller that knows that the run has ended."""
        assert self.training
        return self.training

    @property
    def layout(self) -> Layout:
        """The names and shapes of one network's weights."""
        source_size = RESERVED + len(self.source_symbols) if self.source_symbols else 0
        target_size = RESERVED + len(self.target_symbols)
        if not self.network.is_stepping:
            return Layout(self.network, target_size, source_size, groups=self.text.output_groups())
        tag_ids = tuple(
            symbol_id
            for symbol_id, symbol in enumerate(self.source_symbols, start=RESERVED)
            if symbol.startswith(COLUMN_MARK)
        )
        # A transducer has two actions for each target id: one stays, and the other advances.
        return Layout(self.network, 2 * target_size, source_size, tag_ids)


def name_members(members: list[Weights], prefix: str) -> Weights:
    """Return an ensemble's weights as one table, with names such as `prefix.0.output.bias`."""
    return {
        f"{prefix}.{number}.{name}": weight
        for number, member in enumerate(members)
        for name, weight in member.items()
    }


def arrays_under(arrays: storage.Arrays, prefix: str) -> storage.Arrays:
    """Return the arrays whose names begin with `prefix` and a dot, under the rest of each name."""
    return {
        name.removeprefix(f"{prefix}."): array
        for name, array in arrays.items()
        if name.startswith(f"{prefix}.")
    }


def pack_model(contents: Contents) -> storage.Packed:
    """Return the header and the arrays of a model's file."""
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
    """Write a model file, in place of whatever is at `path`."""
    header, arrays = pack_model(contents)
    storage.write(path, "model", header, arrays)


def unpack_model(path: Path, packed: storage.Packed, text_class_of: TextClassOf) -> Contents:
    """Return the model in a header and its arrays, after checking it. Errors name `path`."""
    header, arrays = packed
    try:
        network = NetworkOptions(**header["network"])
        contents = Contents(
            job=header["job"],
            network=network,
            source_symbols=header["source_symbols"],
            target_symbols=header["target_symbols"],
            text=text_class_of(header["job"])(**header["text"]),
            members=[arrays_under(arrays, f"network.{i}") for i in range(network.ensemble)],
            tables=arrays_under(arrays, "table"),
            search=header["search"],
            training=Record.from_json(header["training"]) if header["training"] else None,
            # The --from model inside an older checkpoint has no format of its own.
            format=header.get("format", storage.USUAL_FORMAT),
        )
    except (KeyError, TypeError, ValueError, OptionError) as error:
        raise storage.damaged(path, f"its header is wrong ({error})") from None
    _check_weights(path, contents)
    return contents


def _check_weights(path: Path, contents: Contents) -> None:
    for member in contents.members:
        if {name: weight.shape for name, weight in member.items()} != contents.layout.shapes():
            raise storage.damaged(path, "its weights do not fit its network")
        if not all(np.isfinite(weight).all() for weight in member.values()):
            raise storage.damaged(path, "a weight is not a number")
