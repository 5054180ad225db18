"""The files of one output path: the model, its checkpoint, and the lock that guards both."""

import errno
import glob
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from seqling.errors import ModelError, OutputError
from seqling.jobs.base.job import Settings
from seqling.jobs.table import JOBS, read_contents, text_class_of
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, pack_model, unpack_model, with_prefix, write_model
from seqling.modelfile.record import filled_fields
from seqling.training.state import RunState

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    job: str
    settings: Settings[Any]
    fingerprints: dict[str, str]
    state: RunState
    arrays: storage.Arrays
    base: Contents | None  # The --from model, whose own file the run may since have replaced.

    def pack(self) -> storage.Packed:
        base_header, base = pack_model(self.base) if self.base else (None, {})
        header = {
            "job": self.job,
            "settings": self.settings.as_given(),
            "fingerprints": self.fingerprints,
            "state": filled_fields(self.state),
            "base": base_header,
        }
        return header, self.arrays | {f"base.{name}": array for name, array in base.items()}

    @classmethod
    def unpack(cls, path: Path, packed: storage.Packed) -> Self:
        header, arrays = packed
        state, job = RunState.from_json(header["state"]), header["job"]
        base = header["base"] and unpack_model(
            path, (header["base"], with_prefix(arrays, "base")), text_class_of
        )
        given, fingerprints = header["settings"], header["fingerprints"]
        if header.get("format") == 1:
            given = {**given, "begun_in_format": 1}
            fingerprints.pop("--block list", None)  # A hash of it would let anyone test a guess.
        return cls(job, JOBS[job].settings(given), fingerprints, state, arrays, base)


@dataclass(frozen=True)
class RunFiles:
    model: Path

    @property
    def checkpoint(self) -> Path:
        return self.model.with_name(self.model.name + ".checkpoint")

    def write_checkpoint(self, saved: Checkpoint) -> None:
        storage.write(self.checkpoint, "checkpoint", *saved.pack())

    def read_checkpoint(self) -> Checkpoint | None:
        if not self.checkpoint.exists():
            return None
        return Checkpoint.unpack(self.checkpoint, storage.read(self.checkpoint, "checkpoint"))

    def write_model(self, contents: Contents) -> None:
        """A run that was stopped early does not cost the user a model that was finished."""
        if not contents.record.finished:
            with suppress(ModelError):
                if (old := read_contents(self.model)).record.finished:
                    write_model(kept := storage.numbered(self.model), old)
                    log.warning("The finished model that was here is kept as %s.", kept)
        write_model(self.model, contents)

    def set_checkpoint_aside(self) -> None:
        if self.checkpoint.exists():
            kept = self.checkpoint.rename(storage.numbered(self.checkpoint))
            log.warning(
                "An unfinished run was here; its checkpoint is kept as %s. To go on with that run "
                "instead, rename the file to %s and add --resume.", kept, self.checkpoint.name,
            )  # fmt: skip


@contextmanager
def claim(path: Path) -> Iterator[RunFiles]:
    """Hold the output path for one run, after checking that writing there loses nothing."""
    storage.check_destination(path)
    final = path.resolve()
    lock_path = final.with_name(f"{final.name}.seqling.lock")  # NAME.lock may be the user's own.
    try:
        lock = FileLock(lock_path, timeout=0)
        lock.acquire()
    except Timeout:
        raise OutputError(
            f"Another run is writing {path}. Wait for it to end, or choose another name."
        ) from None
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in (errno.ENOLCK, errno.ENOTSUP):
            raise storage.cannot_write(path, error) from None
        log.warning("This file system has no locks. Start no other run on %s meanwhile.", path)
    try:
        for suffix in ("", ".checkpoint"):  # What a killed run was halfway through writing.
            for partial in final.parent.glob(
                glob.escape(final.name + suffix) + ".????????.partial"
            ):
                partial.unlink()
        yield RunFiles(path)
    finally:
        with suppress(OSError):  # Windows cannot remove an open file; there, release does it.
            lock_path.unlink()
        lock.release()
