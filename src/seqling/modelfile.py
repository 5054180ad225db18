"""Everything that a model is <-> one file. docs/format.md describes the file."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seqling import storage
from seqling.errors import OptionError
from seqling.layout import Layout
from seqling.options import JOBS, NetworkOptions
from seqling.step import RESERVED, Weights


@dataclass(frozen=True)
class Contents:
    job: str
    network: NetworkOptions
    source_symbols: list[str]  # Empty for a language model.
    target_symbols: list[str]
    text: dict[str, Any]  # How the job turns text into symbols.
    members: list[Weights]
    tables: storage.Arrays = field(default_factory=dict)  # The job's own arrays.
    search: dict[str, Any] = field(default_factory=dict)  # Defaults for BeamOptions.
    training: dict[str, Any] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        sources = len(self.source_symbols)
        return Layout(
            self.network, RESERVED + len(self.target_symbols), sources and RESERVED + sources
        )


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


def pack(contents: Contents) -> storage.Packed:
    header = {
        "job": contents.job,
        "network": asdict(contents.network),
        "source_symbols": contents.source_symbols,
        "target_symbols": contents.target_symbols,
        "text": contents.text,
        "search": contents.search,
        "training": contents.training,
    }
    tables = {f"table.{name}": table for name, table in contents.tables.items()}
    return header, name_members(contents.members, "network") | tables


def write(path: Path, contents: Contents) -> None:
    storage.write(path, "model", *pack(contents))


def read(path: Path) -> Contents:
    return unpack(path, *storage.read(path, "model"))


def unpack(path: Path, header: dict[str, Any], arrays: storage.Arrays) -> Contents:
    try:
        network = NetworkOptions(**header["network"])
        contents = Contents(
            job=JOBS[JOBS.index(header["job"])],
            network=network,
            source_symbols=header["source_symbols"],
            target_symbols=header["target_symbols"],
            text=header["text"],
            members=[with_prefix(arrays, f"network.{n}") for n in range(network.ensemble)],
            tables=with_prefix(arrays, "table"),
            search=header["search"],
            training=header["training"],
        )
    except (KeyError, TypeError, ValueError, OptionError) as error:
        raise storage.damaged(path, f"its header is wrong ({error})") from None
    for member in contents.members:
        if {name: weight.shape for name, weight in member.items()} != contents.layout.shapes():
            raise storage.damaged(path, "its weights do not fit its network")
        if not all(np.isfinite(weight).all() for weight in member.values()):
            raise storage.damaged(path, "a weight is not a number")
    return contents
