"""The files of one output path: the model, its checkpoint, and the lock that guards both."""

import errno
import glob
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from seqling.errors import ModelError, OutputError
from seqling.jobs.table import read_contents
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, write_model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunFiles:
    model: Path

    @property
    def checkpoint(self) -> Path:
        return self.model.with_name(self.model.name + ".checkpoint")

    def write_checkpoint(self, packed: storage.Packed) -> None:
        storage.write(self.checkpoint, "checkpoint", *packed)

    def read_checkpoint(self) -> storage.Packed | None:
        if not self.checkpoint.exists():
            return None
        return storage.read(self.checkpoint, "checkpoint")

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
