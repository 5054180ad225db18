"""Bytes -> lines, for files, gzipped files and pipes alike."""

import codecs
import gzip
import io
import logging
import os
import stat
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
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs"),
]


class LineReader:
    """Gives lines as soon as they arrive, in constant memory. Only LF, CRLF and CR end a line."""

    def __init__(self, stream: io.BufferedIOBase, name: str, encoding: str | None) -> None:
        self.name, self.encoding = name, encoding
        self.bytes_read = 0
        self._stream = stream
        self._decoder: codecs.IncrementalDecoder | None = None
        self._lines_read = 0

    def blocks(self, errors: str = "strict") -> Iterator[list[str]]:
        """A line past the length limit is cut to one character more than the limit."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        pending = ""
        while True:
            data = self.read_block()
            *lines, pending = (
                pending + newlines.decode(self._decode(data, errors), not data)
            ).split("\n")
            pending = pending[: limits.LINE_CHARACTERS + 1]
            if not data and pending:
                lines.append(pending)
            self._lines_read += len(lines)
            # Files joined with `cat` have a byte order mark at the start of each.
            yield [line.removeprefix("\ufeff") for line in lines]
            if not data:
                return

    def read_block(self) -> bytes:
        try:
            # A file is read in full blocks, which give the detector more to go on.
            read = (
                self._stream.read
                if stat.S_ISREG(os.fstat(self._stream.fileno()).st_mode)
                else self._stream.read1
            )
            data = read(_BLOCK_BYTES)
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(f"Cannot read {self.name}: {error}. Copy the file again.") from None
        self.bytes_read += len(data)
        return data

    def _decode(self, data: bytes, errors: str) -> str:
        if self._decoder is None:
            # ASCII reads the same in every candidate but UTF-16, so it settles nothing.
            if self.encoding is None and data.isascii() and b"\0" not in data:
                return data.decode("ascii")
            self.encoding = self.encoding or self._detect(data)
            self._decoder = codecs.getincrementaldecoder(self.encoding)(errors)
        try:
            return self._decoder.decode(data, not data)
        except UnicodeError as error:
            line = self._lines_read + data[: getattr(error, "start", 0)].count(b"\n") + 1
            raise DataError(
                f"{self.name}, line {line}: this is not {self.encoding} text. "
                "Save the file as UTF-8, or name its encoding with --encoding."
            ) from None

    def _detect(self, data: bytes) -> str:
        import chardet

        if b"\0" not in data:  # Lines of plain ASCII would drown out a few accented ones.
            data = b"".join(line for line in data.splitlines(True) if not line.isascii())
        found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
        if found is None:
            raise NotTextError(f"{self.name} is not a text file. Save it as plain text.")
        if not found.lower().startswith("utf"):
            log.warning(
                "%s is not UTF-8: reading it as %s. --encoding overrides.", self.name, found
            )
        return found.lower()


@contextmanager
def open_lines(path: FilePath, encoding: str | None = None) -> Iterator[LineReader]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    with file:
        is_gzip = file.peek(2)[:2] == b"\x1f\x8b"
        yield LineReader(gzip.GzipFile(fileobj=file) if is_gzip else file, str(path), encoding)


def too_large(path: FilePath) -> DataError:
    return DataError(
        f"{path} unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} MB. "
        "Use a part of it."
    )


def read_lines(path: FilePath, encoding: str | None = None) -> tuple[list[str], LineReader]:
    """Read a whole file, within the limits. The reader tells how it was saved."""
    if os.path.isfile(path):
        # Measuring first costs no memory, however many lines the file unpacks to.
        with open_lines(path) as reader:
            while reader.read_block():
                if reader.bytes_read > limits.UNPACKED_BYTES:
                    raise too_large(path)
    lines: list[str] = []
    with open_lines(path, encoding) as reader:
        for block in reader.blocks():
            if reader.bytes_read > limits.UNPACKED_BYTES:
                raise too_large(path)
            if max(map(len, block), default=0) > limits.LINE_CHARACTERS:
                longest = max(range(len(block)), key=lambda index: len(block[index]))
                raise DataError(
                    f"{path}, line {len(lines) + longest + 1}: the line is past the limit of "
                    f"{limits.LINE_CHARACTERS:,} characters. Break it into shorter lines."
                )
            lines += block
    return lines, reader
