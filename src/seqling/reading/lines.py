"""Decode files, gzipped files and pipes into lines of text."""

import codecs
import gzip
import io
import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from os import PathLike

from seqling import limits
from seqling.errors import DataError, NotTextError

log = logging.getLogger(__name__)

FilePath = str | PathLike[str]
UNDECODED = re.compile("[\udc80-\udcff]")  # What a LineReader makes of a bad byte.
STANDARD_INPUT = "-"  # In place of a path.
_BLOCK_BYTES = 1 << 20
_SNIFFED_BLOCKS = 16
_GZIP_MAGIC = b"\x1f\x8b"
_BYTE_ORDER_MARK = "\ufeff"
_REPLACEMENT_CHARACTER = "\ufffd"
_MIN_CONFIDENCE = 0.01
_CP1252_HEAD_START = 0.15


class LineReader:
    """Reads lines as soon as they arrive, in constant memory. Only LF, CRLF and CR end a line."""

    def __init__(self, stream: io.BufferedIOBase, name: str, encoding: str) -> None:
        self.name = name
        self.line_end = "\n"  # The one that the lines so far have had, if they agree.
        self._stream = stream
        # With this error handler, a bad byte spoils only the line that it is in.
        self._decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")

    def blocks(self) -> Iterator[list[str]]:
        """Yield the complete lines of each block of bytes that arrives.

        An unfinished line is cut to one character more than the length limit.
        """
        decoder = io.IncrementalNewlineDecoder(self._decoder, translate=True)
        unfinished_line = ""
        is_at_end = False
        while not is_at_end:
            with _explaining_read_errors(self.name):
                block = self._stream.read1(_BLOCK_BYTES)
            is_at_end = not block
            try:
                text = decoder.decode(block, final=is_at_end)
            except UnicodeError:
                raise DataError(f"{self.name} is not in that encoding. Check --encoding.") from None
            self.line_end = decoder.newlines if isinstance(decoder.newlines, str) else "\n"
            *lines, unfinished_line = (unfinished_line + text).split("\n")
            unfinished_line = unfinished_line[: limits.LINE_CHARACTERS + 1]
            if is_at_end and unfinished_line:
                lines.append(unfinished_line)
            yield _without_byte_order_marks(lines)


def _without_byte_order_marks(lines: list[str]) -> list[str]:
    # Files joined with `cat` keep the mark that each began with, so any line may have one.
    return [line.removeprefix(_BYTE_ORDER_MARK) for line in lines]


@contextmanager
def _explaining_read_errors(name: object) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError(f"Cannot read {name}: {error}. Copy the file again.") from None
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


def name_of(path: FilePath) -> str:
    """Return what messages call a file."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


@contextmanager
def _open_unpacked(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Open a file for its bytes, and unpack them if it is gzipped, whatever its name."""
    with _explaining_read_errors(name_of(path)):
        is_standard_input = str(path) == STANDARD_INPUT
        file = open(0 if is_standard_input else path, "rb", closefd=not is_standard_input)  # noqa: SIM115
    with file:
        is_gzipped = file.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC)
        yield gzip.GzipFile(fileobj=file) if is_gzipped else file


@contextmanager
def read_blocks(path: FilePath) -> Iterator[Iterator[bytes]]:
    """Open a file or pipe, to be read as blocks of unpacked bytes."""
    with _open_unpacked(path) as stream, _explaining_read_errors(name_of(path)):
        yield iter(partial(stream.read, _BLOCK_BYTES), b"")


def joined(blocks: Iterable[bytes], name: FilePath) -> bytearray:
    """Return all of a file's blocks together. Refuse a file that is past the size limit."""
    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > limits.UNPACKED_BYTES:
            raise too_large_error(name)
    return data


def detect_encoding(data: bytearray, path: FilePath) -> str:
    """Return the encoding of a file's bytes, or refuse them if it cannot be detected."""
    text = data.decode(errors="replace")
    invalid_count = text.count(_REPLACEMENT_CHARACTER) - data.count(_REPLACEMENT_CHARACTER.encode())
    valid_non_ascii_count = len(text) - len(text.encode("ascii", "ignore")) - invalid_count
    has_null_bytes = b"\0" in data
    # Text that is UTF-8 but for a few bytes is damaged UTF-8, whatever chardet might call it.
    if not has_null_bytes and valid_non_ascii_count >= 2 * invalid_count:
        return "utf-8"
    import chardet

    # chardet weighs only the start of its input, where a file may well have no accents, so its
    # input starts at the first line that is not UTF-8.
    start = 0 if has_null_bytes else data.rfind(b"\n", 0, text.index(_REPLACEMENT_CHARACTER)) + 1
    guesses = chardet.detect_all(
        data[start:], ignore_threshold=True, prefer_superset=True, compat_names=False
    )
    for guess in guesses:
        # An accent or two fit a dozen code pages equally well, and Excel writes this one.
        if guess["encoding"] == "cp1252":
            guess["confidence"] += _CP1252_HEAD_START / (invalid_count**2 or 1)
    best_guess = max(guesses, key=lambda guess: guess["confidence"])
    encoding = best_guess["encoding"]
    if encoding is None:
        raise NotTextError(f"{path} is not a text file. Save it as plain text.")
    if best_guess["confidence"] < _MIN_CONFIDENCE:
        raise DataError(
            f"{path} is not UTF-8, and its encoding could not be detected. Name it with "
            "--encoding, such as cp1252 or shift_jis, or save the file as UTF-8."
        )
    if not encoding.startswith("utf"):
        log.warning(
            "%s is not UTF-8: reading it as %s. If that is wrong, give --encoding.", path, encoding
        )
    return encoding


def sniff_encoding(path: FilePath) -> str:
    """Return a file's encoding, as detected from its first bytes."""
    # A pipe is taken as UTF-8, since its first line may be all that there is to guess from.
    if not os.path.isfile(path):
        return "utf-8"
    with read_blocks(path) as blocks:
        return detect_encoding(joined(islice(blocks, _SNIFFED_BLOCKS), path), path)


@contextmanager
def open_lines(path: FilePath, encoding: str | None) -> Iterator[LineReader]:
    """Open a file or pipe of any size, to be read a block of lines at a time."""
    encoding = encoding or sniff_encoding(path)
    with _open_unpacked(path) as stream:
        yield LineReader(stream, str(path), encoding)


def too_large_error(path: FilePath) -> DataError:
    """Return the error for a file that is past the size limit once unpacked."""
    return DataError(
        f"{path} unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} MB. "
        "Use a part of it."
    )


def check_length(line: str, location: str = "") -> None:
    """Refuse a line that is past the length limit. Any `location` opens the message."""
    if len(line) > limits.LINE_CHARACTERS:
        subject = f"{location}the line" if location else "The line"
        raise DataError(
            f"{subject} is past the limit of {limits.LINE_CHARACTERS:,} characters. "
            "Break it into shorter lines."
        )


def check_line(line: str, location: str = "") -> None:
    """Refuse a line from a `LineReader` that is too long, or that has a bad byte."""
    check_length(line, location)
    if UNDECODED.search(line):
        raise DataError(
            f"{f'{location}the' if location else 'The'} line is not UTF-8, or not in the encoding "
            "of the other lines. Name its encoding with --encoding."
        )


def checked_blocks(blocks: Iterable[list[str]], name: str) -> Iterator[list[str]]:
    """Yield the blocks of a `LineReader`, up to any that has a line that `check_line` refuses."""
    first_number = 1
    for block in blocks:
        if max(map(len, block)) > limits.LINE_CHARACTERS or UNDECODED.search("".join(block)):
            for number, line in enumerate(block, first_number):
                check_line(line, f"{name}, line {number}: ")
        first_number += len(block)
        yield block


def check_lengths(lines: Sequence[str], name: str) -> None:
    """Refuse a file whose longest line is past the length limit."""
    if max(map(len, lines), default=0) > limits.LINE_CHARACTERS:
        longest_index = max(range(len(lines)), key=lambda index: len(lines[index]))
        check_length(lines[longest_index], f"{name}, line {longest_index + 1}: ")


def read_lines(path: FilePath, encoding: str | None = None) -> tuple[list[str], str]:
    """Return all the lines of a file, and its encoding. Refuse a file that is past a limit."""
    with read_blocks(path) as blocks:
        return decode_lines(joined(blocks, name_of(path)), path, encoding)


def decode_lines(data: bytearray, path: FilePath, encoding: str | None) -> tuple[list[str], str]:
    """Return the lines in a file's bytes, and their encoding. This empties `data`."""
    if not encoding:
        encoding = detect_encoding(data, path) if os.path.isfile(path) else "utf-8"
    text = _decode(data, encoding, name_of(path))
    data.clear()  # A large file should not be in memory as bytes, text and lines at once.
    lines = text.removesuffix("\n").split("\n") if text else []
    check_lengths(lines, name_of(path))
    if _BYTE_ORDER_MARK in text:
        lines = _without_byte_order_marks(lines)
    return lines, encoding


def _decode(data: bytearray, encoding: str, path: FilePath) -> str:
    """Return the text with every line end as LF, or name the first line that does not decode."""
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        text_before = data[: getattr(error, "start", 0)].decode(encoding, "replace")
        line_number = len(re.findall(r"\r\n?|\n", text_before)) + 1
        raise DataError(
            f"{path}, line {line_number}: this is not {encoding} text. "
            "Correct that line, or name the file's encoding with --encoding."
        ) from None
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
