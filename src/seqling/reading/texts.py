"""Read running text, as lines, from files, folders, data frames and Python lists."""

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
from seqling.reading.lines import FilePath, name_of, read_lines, sniff_encoding
from seqling.text.units import BLANKS, composed

log = logging.getLogger(__name__)
_MAX_PATH_LENGTH = 4096
_MAX_LISTED_FILES = 20
_SNIFFED_ITEMS = 20
# A mistyped path must be refused as one, and not taken for a line of text.
_LOOKS_LIKE_PATH = re.compile(
    r"(?i).*\.(txt|gz)|\S*\.(text|md|markdown|html?|eml|mbox|docx|json|[ct]sv|log|rst|tex)"
    r"|(\.{0,2}|~|[a-z]:)[/\\]\S*[^\s/]|[\w./-]+/"
)
_WRITTEN_BY_SEQLING = re.compile(
    r"\.(seqling|checkpoint|personal)(\.\d+)?$|\.lock$|\.[0-9a-f]{8}\.partial$"
)
TextData = FilePath | Iterable[FilePath] | Iterable[str]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Document:
    """The lines of one text, in NFC, with an account of where they came from."""

    lines: list[str]
    account: Account


def read_texts(data: TextData, encoding: str | None) -> list[Document]:
    """Return a document for each file, or one for a list of lines. Refuse data with no text."""
    documents = read_files_or_lines(
        data, lambda path: [read_document(path, encoding)], lambda document: [document]
    )
    if not any(line.strip(BLANKS) for document in documents for line in document.lines):
        raise no_text_error([document.account for document in documents])
    return documents


def read_document(path: Path, encoding: str | None) -> Document:
    """Return the lines of one plain text file."""
    return document_of(path, *read_lines(path, encoding))


def document_of(path: Path, lines: list[str], encoding: str) -> Document:
    """Return the document for the decoded lines of a file."""
    account = Account(name_of(path), {"encoding": encoding})
    return Document([composed(line) for line in lines], account)


def no_text_error(accounts: Sequence[Account], left_out: str = "") -> DataError:
    """Return the error for files that are all blank, or of which everything was `left_out`."""
    names = ", ".join(account.name for account in accounts[:3]) or "that folder"
    if left_out:
        return DataError(f"All of {names} is left out: {left_out}. Give more of your own writing.")
    return DataError(f"There is no text in {names}. Give a file with something in it.")


def read_files_or_lines(
    data: TextData,
    read_file: Callable[[Path], list[Item]],
    read_given_lines: Callable[[Document], list[Item]],
    *,
    read_listed_file: Callable[[Path], list[Item]] | None = None,
    is_wanted_though_hidden: Callable[[str], bool] = lambda folder: False,
) -> list[Item]:
    """Return what `read_file` gives for each file, or what `read_given_lines` gives for a text.

    A list of strings is the lines of one text, unless the strings name files or folders. Any
    `read_listed_file` takes the place of `read_file` for the files in a folder.
    """
    if isinstance(data, str) and ("\n" in data or len(data) > _MAX_PATH_LENGTH):
        raise DataError("A string is taken as a path. For a text, give text.splitlines().")
    if is_frame(data):
        return read_given_lines(_frame_document(data))
    items: list[Any] = [Path(data)] if isinstance(data, str | PathLike) else list(data)
    if not all(isinstance(item, str | PathLike) for item in items):
        raise DataError("Give a path, a list of paths, or a list of lines of text.")
    sample = items[:_SNIFFED_ITEMS]
    if sample and sum(map(_is_path, sample)) >= len(sample) / 2:
        results: list[Item] = []
        for path in map(Path, items):
            if os.path.isdir(path):
                results += _read_folder(
                    path, read_listed_file or read_file, is_wanted_though_hidden
                )
            else:
                results += read_file(path)
        return results
    lines = [line.removesuffix("\r") for item in items for line in composed(str(item)).split("\n")]
    return read_given_lines(Document(lines, Account("the list")))


def _frame_document(frame: Any) -> Document:
    if len(column_names(frame)) > 1:
        raise DataError("The frame has several columns. Give the one that holds the text.")
    return Document([composed(cell) for [cell] in frame_rows(frame)], Account("the frame"))


def _is_path(item: FilePath) -> bool:
    if not isinstance(item, str):
        return True
    return bool(_LOOKS_LIKE_PATH.fullmatch(item)) or os.path.exists(item)


def _read_folder(
    path: Path, read_file: Callable[[Path], list[Item]], is_wanted: Callable[[str], bool]
) -> Iterator[Item]:
    """Read every text file under a folder, with a warning about the other files."""
    files, hidden_folders = _list_folder(path, is_wanted)
    skipped: dict[str, list[str]] = defaultdict(list, hidden=hidden_folders)  # Paths, by reason.
    for file in files:
        if file.name.startswith("."):
            skipped["hidden"].append(str(file))
        elif _WRITTEN_BY_SEQLING.search(file.name):  # A run may be writing into the folder.
            skipped["a model, or a file of a run"].append(str(file))
        else:
            try:
                _check_may_be_text(file)
                yield from read_file(file)
            except NotTextError as error:
                skipped[error.reason].append(str(file))
    for reason, paths in skipped.items():
        if paths:
            _warn_of_skipped_files(reason, paths)


def _list_folder(root: Path, is_wanted: Callable[[str], bool]) -> tuple[list[Path], list[str]]:
    """Return the files under a folder, sorted, and the hidden folders that were not entered."""
    files: list[Path] = []
    hidden_folders = []
    for folder, subfolders, file_names in os.walk(root):
        for name in subfolders.copy():
            subfolder = os.path.join(folder, name, "")
            if name.startswith(".") and not is_wanted(subfolder):
                hidden_folders.append(subfolder)
                subfolders.remove(name)  # os.walk enters only those that are left in its list.
        files += [Path(folder, name) for name in file_names]
    return sorted(files), hidden_folders


def _check_may_be_text(file: Path) -> None:
    """Raise NotTextError for a pipe or device, and for a binary file too large to be read."""
    if not file.is_file():
        raise NotTextError(f"{file} is not a file.")
    # A film is skipped, whereas too much text is refused when it is read.
    if file.stat().st_size > limits.UNPACKED_BYTES:
        sniff_encoding(file)


def _warn_of_skipped_files(reason: str, paths: list[str]) -> None:
    listed = ", ".join(paths[:_MAX_LISTED_FILES])
    if len(paths) > _MAX_LISTED_FILES:
        listed += f" and {len(paths) - _MAX_LISTED_FILES:,} more"
    log.warning("Skipped (%s): %s.", reason, listed)
