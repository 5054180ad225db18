"""Files, folders and Python lists -> the lines of each text."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from seqling import limits
from seqling.errors import DataError, NotTextError
from seqling.reading.account import Account
from seqling.reading.lines import FilePath, open_lines, read_lines
from seqling.text.units import BLANKS, composed

log = logging.getLogger(__name__)
_LONGEST_PATH = 4096
TextData = FilePath | Iterable[FilePath] | Iterable[str]


@dataclass(frozen=True)
class Document:
    lines: list[str]
    account: Account


def read_texts(data: TextData, encoding: str | None) -> list[Document]:
    """A list of strings is the lines of one text, unless the strings name files."""
    if isinstance(data, str) and ("\n" in data or len(data) > _LONGEST_PATH):
        raise DataError("A string is taken as a path. For a text, give text.splitlines().")
    items: list[Any] = [Path(data)] if isinstance(data, str | PathLike) else list(data)
    if not all(isinstance(item, str | PathLike) for item in items):
        raise DataError("Give a path, a list of paths, or a list of lines of text.")
    if items and sum(map(_names_a_file, items[:20])) > len(items[:20]) / 2:
        texts = [text for path in items for text in _texts_at(Path(path), encoding)]
    else:
        lines = [line for item in items for line in composed(str(item)).split("\n")]
        texts, items = (
            [Document([line.removesuffix("\r") for line in lines], Account("the list"))],
            [],
        )
    if not any(line.strip(BLANKS) for text in texts for line in text.lines):
        names = ", ".join(map(str, items[:3])) or "the list"
        raise DataError(f"There is no text in {names}. Give a file with something in it.")
    return texts


def _names_a_file(item: FilePath) -> bool:
    return not isinstance(item, str) or item.endswith((".txt", ".gz")) or os.path.exists(item)


def _texts_at(path: Path, encoding: str | None) -> Iterator[Document]:
    if not os.path.isdir(path):
        yield _text_of(path, encoding)
        return
    for file in sorted(path.rglob("*")):
        is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        # A run may be writing its own files into the folder.
        is_output = {".seqling", ".checkpoint", ".lock", ".partial"} & set(file.suffixes)
        if file.is_file() and not is_hidden and not is_output:
            try:
                if file.stat().st_size > limits.UNPACKED_BYTES:  # Is it a film, or too much text?
                    with open_lines(file, encoding) as reader:
                        next(reader.blocks())
                yield _text_of(file, encoding)
            except NotTextError:
                log.warning("Skipped %s, which is not a text file.", file)


def _text_of(path: Path, encoding: str | None) -> Document:
    lines, reader = read_lines(path, encoding)
    account = Account(str(path), {"encoding": reader.encoding or "utf-8"})
    return Document([composed(line) for line in lines], account)
