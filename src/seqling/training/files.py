"""Manages the files of a run: the model, its checkpoint, and the lock that guards both."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from seqling.errors import ModelError
from seqling.jobs.table import read_contents
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, write_model
from seqling.modelfile.locks import locked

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
    storage.check_kind_at(path, "model")
    with locked(path, wait_seconds=0) as is_locked:
        if not is_locked:
            log.warning("This file system has no locks. Start no other run on %s meanwhile.", path)
        yield RunFiles(path)
