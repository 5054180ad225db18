"""Files, folders and Python lists -> the lines of each text."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from seqling import limits
from seqling.errors import DataError, NotTextError
from seqling.reading.account import Account
from seqling.reading.frames import column_names, frame_rows, is_frame
from seqling.reading.lines import FilePath, read_lines, sniffed_encoding
from seqling.text.units import BLANKS, composed

log = logging.getLogger(__name__)
_LONGEST_PATH = 4096
_NAMED_FILES = 20
# A mistyped path must be refused as one, and not taken for a line of text.
_FILE_NAME = re.compile(
    r"(?i).*\.(txt|gz)|\S*\.(text|md|markdown|html?|eml|mbox|docx|json|[ct]sv|log|rst|tex)"
    r"|(\.{0,2}|~|[a-z]:)[/\\]\S*[^\s/]|[\w./-]+/"
)
_OUR_OWN = re.compile(r"\.(seqling|checkpoint|personal)(\.\d+)?$|\.lock$|\.[0-9a-f]{8}\.partial$")
TextData = FilePath | Iterable[FilePath] | Iterable[str]


@dataclass(frozen=True)
class Document:
    lines: list[str]
    account: Account


Item = TypeVar("Item")


def read_texts(data: TextData, encoding: str | None) -> list[Document]:
    texts = read_each(data, lambda path: [read_document(path, encoding)], lambda own: [own])
    if not any(line.strip(BLANKS) for text in texts for line in text.lines):
        raise no_text([text.account for text in texts])
    return texts


def no_text(accounts: Sequence[Account]) -> DataError:
    names = ", ".join(account.name for account in accounts[:3]) or "that folder"
    return DataError(f"There is no text in {names}. Give a file with something in it.")


def read_each(
    data: TextData, of_file: Callable[[Path], list[Item]], of_list: Callable[[Document], list[Item]]
) -> list[Item]:
    """A list of strings is the lines of one text, unless the strings name files."""
    if isinstance(data, str) and ("\n" in data or len(data) > _LONGEST_PATH):
        raise DataError("A string is taken as a path. For a text, give text.splitlines().")
    if is_frame(data):
        if len(column_names(data)) > 1:
            raise DataError("The frame has several columns. Give the one that holds the text.")
        return of_list(
            Document([composed(own) for [own] in frame_rows(data)], Account("the frame"))
        )
    items: list[Any] = [Path(data)] if isinstance(data, str | PathLike) else list(data)
    if not all(isinstance(item, str | PathLike) for item in items):
        raise DataError("Give a path, a list of paths, or a list of lines of text.")
    if items and sum(map(_names_a_file, items[:20])) >= len(items[:20]) / 2:
        return [own for path in items for own in _read_path(Path(path), of_file)]
    lines = [line for item in items for line in composed(str(item)).split("\n")]
    return of_list(Document([line.removesuffix("\r") for line in lines], Account("the list")))


def _names_a_file(item: FilePath) -> bool:
    return not isinstance(item, str) or bool(_FILE_NAME.fullmatch(item)) or os.path.exists(item)


def _read_path(path: Path, of_file: Callable[[Path], list[Item]]) -> Iterator[Item]:
    if not os.path.isdir(path):
        yield from of_file(path)
        return
    skipped: dict[str, list[str]] = defaultdict(list)
    found: list[Path] = []
    for folder, folders, files in os.walk(path):
        skipped["hidden"] += [os.path.join(folder, own, "") for own in folders if own[0] == "."]
        folders[:] = [own for own in folders if own[0] != "."]
        found += [Path(folder, own) for own in files]
    for file in sorted(found):
        if file.name[0] == ".":
            skipped["hidden"].append(str(file))
        elif _OUR_OWN.search(file.name):  # A run may be writing its files into the folder.
            skipped["a model, or a file of a run"].append(str(file))
        else:
            try:
                _check_kind(file)
                yield from of_file(file)
            except NotTextError:
                skipped["not a text file"].append(str(file))
    for reason, names in skipped.items():
        if names:
            more = f" and {len(names) - _NAMED_FILES:,} more" * (len(names) > _NAMED_FILES)
            log.warning("Skipped (%s): %s%s.", reason, ", ".join(names[:_NAMED_FILES]), more)


def _check_kind(file: Path) -> None:
    if not file.is_file():
        raise NotTextError(f"{file} is not a file.")
    if file.stat().st_size > limits.UNPACKED_BYTES:  # Is it a film, or too much text?
        sniffed_encoding(file)


def read_document(path: Path, encoding: str | None) -> Document:
    lines, encoding = read_lines(path, encoding)
    account = Account(str(path), {"encoding": encoding})
    return Document([composed(line) for line in lines], account)
