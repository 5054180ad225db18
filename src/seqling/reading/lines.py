"""Bytes -> lines, for files, gzipped files and pipes alike."""

import codecs
import gzip
import io
import logging
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from seqling import limits
from seqling.errors import DataError, NotTextError

log = logging.getLogger(__name__)

FilePath = str | PathLike[str]
_BLOCK_BYTES = 1 << 20
UNDECODED = re.compile("[\udc80-\udcff]")  # What a LineReader makes of a bad byte.
_SNIFFED_BYTES = 16 << 20
_LEAST_CONFIDENCE, _HEAD_START = 0.01, 0.15


class LineReader:
    """Gives lines as soon as they arrive, in constant memory. Only LF, CRLF and CR end a line."""

    def __init__(self, stream: io.BufferedIOBase, name: str, encoding: str) -> None:
        self.name, self._stream = name, stream
        # One bad byte spoils only its own line.
        self._decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")

    def blocks(self) -> Iterator[list[str]]:
        """A line past the length limit is cut to one character more than the limit."""
        newlines, pending = io.IncrementalNewlineDecoder(self._decoder, translate=True), ""
        while True:
            with _reading(self.name):
                data = self._stream.read1(_BLOCK_BYTES)
            try:
                *lines, pending = (pending + newlines.decode(data, not data)).split("\n")
            except UnicodeError:
                raise DataError(f"{self.name} is not in that encoding. Check --encoding.") from None
            pending = pending[: limits.LINE_CHARACTERS + 1]
            yield _unmarked([*lines, pending] if pending and not data else lines)
            if not data:
                return


def _unmarked(lines: list[str]) -> list[str]:
    """Files joined with `cat` have a byte order mark at the start of each."""
    return [line.removeprefix("\ufeff") for line in lines]


@contextmanager
def _reading(name: object) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError(f"Cannot read {name}: {error}. Copy the file again.") from None
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


@contextmanager
def _opened(path: FilePath) -> Iterator[io.BufferedIOBase]:
    with _reading(path):
        file = Path(path).open("rb")  # noqa: SIM115
    with file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file


def _bytes_of(path: FilePath, most: int) -> bytearray:
    data = bytearray()
    with _opened(path) as stream, _reading(path):
        while len(data) <= most and (block := stream.read(_BLOCK_BYTES)):
            data += block
    return data


def encoding_of(data: bytearray, name: FilePath) -> str:
    """Text that is UTF-8 but for a few bytes is damaged UTF-8, whatever chardet might call it."""
    text = data.decode(errors="replace")
    bad = text.count("\ufffd") - data.count("\ufffd".encode())
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if b"\0" not in data and good >= 2 * bad:
        return "utf-8"
    import chardet

    # It weighs only the start of what it is given, where a file may well have no accents.
    start = 0 if b"\0" in data else data.rfind(b"\n", 0, text.index("\ufffd")) + 1
    guesses = chardet.detect_all(data[start:], True, prefer_superset=True, compat_names=False)
    for guess in guesses:  # An accent or two leave a dozen code pages level, and Excel writes this.
        guess["confidence"] += (guess["encoding"] == "cp1252") * _HEAD_START / (bad**2 or 1)
    found = max(guesses, key=lambda guess: guess["confidence"])
    if found["encoding"] is None:
        raise NotTextError(f"{name} is not a text file. Save it as plain text.")
    if found["confidence"] < _LEAST_CONFIDENCE:
        raise DataError(
            f"{name} is not UTF-8, and its encoding cannot be told. Name it with --encoding, such "
            "as cp1252 or shift_jis, or save the file as UTF-8."
        )
    if not found["encoding"].startswith("utf"):
        log.warning(
            "%s is not UTF-8: reading it as %s. --encoding overrides.", name, found["encoding"]
        )
    return found["encoding"]


def sniffed_encoding(path: FilePath) -> str:
    """A pipe is UTF-8, since its first line may be all that there is to guess from."""
    return encoding_of(_bytes_of(path, _SNIFFED_BYTES), path) if os.path.isfile(path) else "utf-8"


@contextmanager
def open_lines(path: FilePath, encoding: str | None) -> Iterator[LineReader]:
    encoding = encoding or sniffed_encoding(path)
    with _opened(path) as stream:
        yield LineReader(stream, str(path), encoding)


def too_large(path: FilePath) -> DataError:
    return DataError(
        f"{path} unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} MB. "
        "Use a part of it."
    )


def check_length(line: str, place: str = "") -> None:
    if len(line) > limits.LINE_CHARACTERS:
        raise DataError(
            f"{place}{'the' if place else 'The'} line is past the limit of "
            f"{limits.LINE_CHARACTERS:,} characters. Break it into shorter lines."
        )


def read_lines(path: FilePath, encoding: str | None = None) -> tuple[list[str], str]:
    """Read a whole file, within the limits. Also give its encoding."""
    if len(data := _bytes_of(path, limits.UNPACKED_BYTES)) > limits.UNPACKED_BYTES:
        raise too_large(path)
    encoding = encoding or (encoding_of(data, path) if os.path.isfile(path) else "utf-8")
    try:
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(
            data.decode(encoding), True
        )
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(encoding, "replace")
        line = len(re.findall(r"\r\n?|\n", before)) + 1
        raise DataError(
            f"{path}, line {line}: this is not {encoding} text. "
            "Mend that line, or name the file's encoding with --encoding."
        ) from None
    del data
    lines = text.removesuffix("\n").split("\n") if text else []
    if max(map(len, lines), default=0) > limits.LINE_CHARACTERS:
        longest = max(range(len(lines)), key=lambda index: len(lines[index]))
        check_length(lines[longest], f"{path}, line {longest + 1}: ")
    return _unmarked(lines) if "\ufeff" in text else lines, encoding
