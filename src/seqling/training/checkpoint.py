"""Holds all that a run needs to go on after a stop. docs/format.md describes the file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from seqling.jobs.table import JOBS, text_class_of
from seqling.modelfile import storage
from seqling.modelfile.contents import (
    Contents,
    Tokenization,
    arrays_under,
    pack_model,
    unpack_model,
)
from seqling.modelfile.record import filled_fields
from seqling.training.settings import Settings
from seqling.training.state import RunState

FORMAT = 3


@dataclass(frozen=True)
class Checkpoint:
    """An unfinished run."""

    job: str
    settings: Settings
    tokenization: Tokenization | None  # Formats 1 and 2 lack it.
    fingerprints: dict[str, str]
    state: RunState
    arrays: storage.Arrays  # The latest and the best weights, and the optimiser's moments.
    base: Contents | None  # The --from model, whose own file the run may since have replaced.
    begun_in_format: int

    def pack(self) -> storage.Packed:
        """Return the header and the arrays of the checkpoint's file."""
        assert self.tokenization
        base_header, base_arrays = pack_model(self.base) if self.base else (None, {})
        text, _ = self.tokenization.text.to_json()
        origin = {"begun_in_format": self.begun_in_format}
        header = {
            "format": FORMAT,
            "job": self.job,
            "settings": self.settings.to_values() | origin,
            "text": text,
            "source_symbols": self.tokenization.source_symbols,
            "target_symbols": self.tokenization.target_symbols,
            "fingerprints": self.fingerprints,
            "state": filled_fields(self.state),
            "base": base_header,
        }
        return header, self.arrays | {f"base.{name}": array for name, array in base_arrays.items()}

    @classmethod
    def unpack(cls, path: Path, packed: storage.Packed) -> Self:
        """Read a checkpoint of any format."""
        header, arrays = packed
        job, values = header["job"], header["settings"]
        base = tokenization = None
        if header["base"]:
            base = unpack_model(path, (header["base"], arrays_under(arrays, "base")), text_class_of)
        if header["format"] >= 3:
            text = text_class_of(job)(**header["text"])
            tokenization = Tokenization(text, header["source_symbols"], header["target_symbols"])
        fingerprints = dict(header["fingerprints"])
        # Format 1 has this hash, which would let anyone test a guess at what is in the list.
        fingerprints.pop("--block list", None)
        return cls(
            job=job,
            settings=Settings.from_values(JOBS[job], values),
            tokenization=tokenization,
            fingerprints=fingerprints,
            state=RunState.from_json(header["state"]),
            arrays=arrays,
            base=base,
            begun_in_format=values.get("begun_in_format", header["format"]),
        )
