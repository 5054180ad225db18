"""Manages the files of a run: the model, its checkpoint, and the lock that guards both."""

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
    """The model file that a run writes, and the checkpoint beside it."""

    model: Path

    @property
    def checkpoint(self) -> Path:
        """The path of the checkpoint."""
        return self.model.with_name(self.model.name + ".checkpoint")

    def write_checkpoint(self, packed: storage.Packed) -> None:
        """Write the checkpoint, in place of any earlier one."""
        header, arrays = packed
        storage.write(self.checkpoint, "checkpoint", header, arrays)

    def read_checkpoint(self) -> storage.Packed | None:
        """Return the checkpoint's header and arrays, or None if there is no checkpoint."""
        if not self.checkpoint.exists():
            return None
        return storage.read(self.checkpoint, "checkpoint")

    def write_model(self, contents: Contents) -> None:
        """Write the model. A run that was stopped early never costs the user a finished model."""
        if not contents.record.finished:
            self._keep_finished_model()
        write_model(self.model, contents)

    def _keep_finished_model(self) -> None:
        """If a finished model is at the path, copy it to a numbered name."""
        with suppress(ModelError):  # There is no model, or none that can be opened.
            old = read_contents(self.model)
            if old.record.finished:
                kept = storage.unused_numbered_path(self.model)
                write_model(kept, old)
                log.warning("The finished model that was here is kept as %s.", kept)

    def set_checkpoint_aside(self) -> None:
        """Move any earlier run's checkpoint to a numbered name, so that this run spares it."""
        if self.checkpoint.exists():
            kept = self.checkpoint.rename(storage.unused_numbered_path(self.checkpoint))
            log.warning(
                "An unfinished run was here; its checkpoint is kept as %s. To go on with that run "
                "instead, rename the file to %s and add --resume.",
                kept,
                self.checkpoint.name,
            )


@contextmanager
def lock_output(path: Path) -> Iterator[RunFiles]:
    """Lock an output path for one run, after checking that writing there loses nothing."""
    storage.check_destination(path)
    real_path = path.resolve()
    # NAME.lock may be the user's own file.
    lock_path = real_path.with_name(f"{real_path.name}.seqling.lock")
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
        _remove_partial_files(real_path)
        yield RunFiles(path)
    finally:
        with suppress(OSError):  # Windows cannot remove an open file; there, `release` does it.
            lock_path.unlink()
        lock.release()


def _remove_partial_files(model: Path) -> None:
    """Remove what `storage.write_atomically` had half written when an earlier run was killed."""
    for path in (model, RunFiles(model).checkpoint):
        for partial in path.parent.glob(glob.escape(path.name) + ".????????.partial"):
            partial.unlink()
