"""Keeps two processes from writing the same file at once."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seqling.errors import OutputError

SAVE_WAIT_SECONDS = 60  # How long one save waits for another.


def cannot_write(path: Path, error: OSError) -> OutputError:
    """Return the error for a failed write, with a remedy that suits its cause."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "Free some space or choose another path" if is_full else "Choose another path"
    return OutputError(f"Cannot write {path}: {error.strerror or error}. {remedy}.")


@contextmanager
def locked(path: Path, wait_seconds: float, name: str = "seqling") -> Iterator[bool]:
    """Hold the lock of this name on a path. Yield False if its file system has no locks."""
    from filelock import FileLock, Timeout

    real_path = path.resolve()
    # PATH.lock may be the user's own file.
    lock_path = real_path.with_name(f"{real_path.name}.{name}.lock")
    lock = FileLock(lock_path, timeout=wait_seconds)
    try:
        lock.acquire()
    except Timeout:
        raise OutputError(
            f"Another run is writing {path}. Wait for it to end, or choose another name."
        ) from None
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in (errno.ENOLCK, errno.ENOTSUP):
            raise cannot_write(path, error) from None
    try:
        yield lock.is_locked
    finally:
        with suppress(OSError):  # Windows cannot remove an open file; there, `release` does it.
            lock_path.unlink()
        lock.release()
