"""The container of models and checkpoints: versioned, checksummed safetensors, written whole."""

import errno
import json
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from seqling import limits
from seqling.errors import ModelError, OutputError

# A file is written in the oldest format that holds it whole, so that more releases can open it.
USUAL_FORMAT, NEWEST_FORMAT = 2, 3
# A single key, because safetensors writes several in random order.
_KEY = "seqling"
_USES = {
    "model": "Give it as MODEL.",
    "checkpoint": "A checkpoint serves only `seqling train --resume`.",
    "personal layer": "Give it as --personal.",
}

Arrays = dict[str, NDArray[Any]]
Packed = tuple[dict[str, Any], Arrays]  # A header that JSON can hold, and the arrays beside it.


def cannot_write(path: Path, error: OSError) -> OutputError:
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "Free some space or choose another path" if is_full else "Choose another path"
    return OutputError(f"Cannot write {path}: {error.strerror or error}. {remedy}.")


def destination(name: str | PathLike[str]) -> Path:
    """A Path would drop the closing slash that says a folder was meant."""
    if str(name).endswith(("/", os.sep)):
        raise OutputError(f"{name} names a folder. Give the name of a file in it.")
    return Path(name)


def _is_safetensors(start: bytes) -> bool:
    """Even a cut file has the header's length, then its opening brace."""
    return start[7:9] == b"\0{"


def check_destination(
    path: Path, kind: str = "a model", recognise: Callable[[bytes], bool] = _is_safetensors
) -> None:
    """Refuse a path that cannot be written, or that holds another kind of file."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except OSError as error:  # Such as a loop of links, or a folder that may not be entered.
        raise cannot_write(path, error) from None
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file in it.")
    if not path.parent.is_dir():
        raise OutputError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    if not path.exists():
        return
    if not path.is_file() or (path.stat().st_size and not recognise(_start_of(path))):
        raise OutputError(f"{path} exists and is not {kind}. Remove it or choose another name.")
    if not os.access(path, os.W_OK):
        raise OutputError(f"{path} is read-only. Choose another name.")


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(200)


def write_atomically(path: Path, content: bytes, is_private: bool = False) -> None:
    """Leave either the old file or the whole new one, whatever happens meanwhile."""
    final = path.resolve()
    partial = final.with_name(f"{final.name}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if final.exists():
                partial.chmod(final.stat().st_mode)
            elif is_private:
                partial.chmod(0o600)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(final)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        if partial.exists():
            partial.unlink()


def checksum(header: Mapping[str, Any], arrays: Arrays) -> int:
    forms = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    total = zlib.crc32(json.dumps([header, forms], sort_keys=True).encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), total)
    return total


def write(
    path: Path, kind: str, header: Mapping[str, Any], arrays: Arrays, is_private: bool = False
) -> None:
    # safetensors saves a strided view wrongly.
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    header = {"format": USUAL_FORMAT, **header, "kind": kind}
    text = json.dumps({**header, "checksum": checksum(header, arrays)}, sort_keys=True)
    write_atomically(path, save(arrays, {_KEY: text}), is_private)


def read(path: Path, kind: str) -> Packed:
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise ModelError(f"{path} {cause}. Give the file that `seqling train` wrote.")
    if path.stat().st_size > limits.MODEL_BYTES:
        raise ModelError(f"{path} is past the model size limit of {limits.MODEL_BYTES:,} bytes.")
    foreign = ModelError(f"{path} is not a seqling {kind}. Give a file that seqling wrote.")
    try:
        if not _is_safetensors(_start_of(path)):
            raise foreign
        with safe_open(path, framework="numpy") as file:
            if _KEY not in (file.metadata() or {}):
                raise foreign
            header = json.loads(file.metadata()[_KEY])
            if header["format"] > NEWEST_FORMAT:
                raise ModelError(
                    f"{path} is in format {header['format']}, from a newer seqling; this one "
                    f"reads formats up to {NEWEST_FORMAT}. Upgrade seqling."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header.pop("checksum") != checksum(header, arrays):
            raise damaged(path, "its checksum does not match")
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path, "it is cut short or its header is broken") from None
    if header.get("kind") != kind:
        use = _USES.get(str(header.get("kind")), "")
        raise ModelError(f"{path} is a {header.get('kind')}, not a {kind}. {use}")
    return header, arrays


def damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"{path} is damaged: {cause}. Copy it again, or train it again.")


def numbered(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}") for number in count(1))
    return next(name for name in names if not name.exists())
