"""Reads and writes the files of models, checkpoints and personal layers.

Each is a safetensors file whose metadata holds a JSON header, with the kind of file, the version
of its format and a checksum. Other outputs share the checks and the atomic write.
"""

import glob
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
from seqling.modelfile.locks import SAVE_WAIT_SECONDS, cannot_write, locked

# A file is written in the oldest format that holds it whole, so that more releases can open it.
USUAL_FORMAT = 2
NEWEST_FORMAT = 3
# The whole header is under one key, because safetensors writes several in random order.
_HEADER_KEY = "seqling"
_RECOGNIZED_BYTES = 200  # The kind of a file is told from so many of its first bytes.
_ADVICE_BY_KIND = {
    "model": "Give it as MODEL.",
    "checkpoint": "A checkpoint serves only `seqling train --resume`.",
    "personal layer": "Give it as --personal.",
}

Arrays = dict[str, NDArray[Any]]
Packed = tuple[dict[str, Any], Arrays]  # A header that JSON can hold, and the arrays beside it.


def destination(name: str | PathLike[str]) -> Path:
    """Return the path of an output file. Refuse a closing slash, which a Path would drop."""
    if str(name).endswith(("/", os.sep)):
        raise OutputError(f"{name} names a folder. Give the name of a file in it.")
    return Path(name)


def _is_safetensors(first_bytes: bytes) -> bool:
    # Even a file that is cut short begins with the header's length in 8 bytes, of which the last
    # is zero, and then the header's opening brace.
    return first_bytes[7:9] == b"\0{"


def check_kind_at(path: Path, kind: str) -> None:
    """Refuse a path that cannot be written, or that holds anything but a file of this kind."""

    def is_replaceable(first_bytes: bytes) -> bool:
        if not _is_safetensors(first_bytes):
            return False
        try:
            with safe_open(path, framework="numpy") as file:
                header = json.loads((file.metadata() or {}).get(_HEADER_KEY, "{}"))
            return bool(header.get("kind") == kind)
        except (SafetensorError, ValueError, AttributeError, RecursionError):
            return True  # The file is damaged, so nothing is lost.

    check_destination(path, f"a {kind}", is_replaceable)


def check_destination(
    path: Path, description: str, is_replaceable: Callable[[bytes], bool]
) -> None:
    """Refuse a path that cannot be written, or that holds another kind of file.

    A file may be replaced if it is empty, or if `is_replaceable` accepts its first bytes.
    """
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
    if not path.is_file() or (path.stat().st_size and not is_replaceable(_first_bytes(path))):
        raise OutputError(
            f"{path} exists and is not {description}. Choose another name for the output."
        )
    if not os.access(path, os.W_OK):
        raise OutputError(f"{path} is read-only. Choose another name.")


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_RECOGNIZED_BYTES)


def write_atomically(path: Path, content: bytes, is_private: bool = False) -> None:
    """Write a file so that, whatever happens, the path holds the old file or the whole new one.

    An old file's permissions are kept. Only its owner may read a new file that `is_private`.
    """
    final = path.resolve()
    partial = final.with_name(f"{final.name}.{os.urandom(4).hex()}.partial")
    with locked(path, SAVE_WAIT_SECONDS, name="saving"):
        try:
            # No other save is under way, so these were left by one that was killed.
            for stale in final.parent.glob(f"{glob.escape(final.name)}.{'[0-9a-f]' * 8}.partial"):
                stale.unlink()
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
    """Return the CRC-32 of a header, and of each array's name, type, shape and values."""
    array_types = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    crc = zlib.crc32(json.dumps([header, array_types], sort_keys=True).encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].tobytes(), crc)
    return crc


def write(
    path: Path, kind: str, header: Mapping[str, Any], arrays: Arrays, is_private: bool = False
) -> int:
    """Write a header and arrays as a file of this kind, such as "model". Return their checksum."""
    # safetensors saves a strided view wrongly.
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    header = {"format": USUAL_FORMAT, **header, "kind": kind}
    crc = checksum(header, arrays)
    text = json.dumps({**header, "checksum": crc}, sort_keys=True)
    write_atomically(path, save(arrays, {_HEADER_KEY: text}), is_private)
    return crc


def read(path: Path, kind: str) -> Packed:
    """Return a file's header and arrays. Refuse one that is damaged, too new or of another kind."""
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise ModelError(f"{path} {cause}. Give the file that `seqling train` wrote.")
    if path.stat().st_size > limits.MODEL_BYTES:
        raise ModelError(f"{path} is past the model size limit of {limits.MODEL_BYTES:,} bytes.")
    try:
        header, arrays = _read_safetensors(path, kind)
        saved_checksum = header.pop("checksum")
        if saved_checksum != checksum(header, arrays):
            raise damaged(path, "its checksum does not match")
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path, "it is cut short or its header is broken") from None
    saved_kind = str(header.get("kind"))
    if saved_kind != kind:
        advice = _ADVICE_BY_KIND.get(saved_kind, "")
        raise ModelError(f"{path} is a {saved_kind}, not a {kind}. {advice}")
    return header, arrays


def _read_safetensors(path: Path, kind: str) -> Packed:
    command = "learn" if kind == "personal layer" else "train"
    not_from_seqling = ModelError(
        f"{path} is not a seqling {kind}. Give a file that `seqling {command}` saved."
    )
    if not _is_safetensors(_first_bytes(path)):
        raise not_from_seqling
    with safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if _HEADER_KEY not in metadata:
            raise not_from_seqling
        header = json.loads(metadata[_HEADER_KEY])
        if header["format"] > NEWEST_FORMAT:
            raise ModelError(
                f"{path} is in format {header['format']}, from a newer seqling; this one "
                f"reads formats up to {NEWEST_FORMAT}. Upgrade seqling."
            )
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    return header, arrays


def damaged(path: Path, cause: str) -> ModelError:
    """Return the error for a file that seqling wrote but cannot use."""
    return ModelError(f"{path} is damaged: {cause}. Copy it again, or make it again.")


def unused_numbered_path(path: Path) -> Path:
    """Return the first of PATH.1, PATH.2 and so on that does not exist."""
    candidates = (path.with_name(f"{path.name}.{number}") for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
