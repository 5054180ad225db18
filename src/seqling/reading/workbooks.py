"""A sheet of a workbook -> rows of text."""

import os
import re
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from typing import Any

from seqling import limits
from seqling.errors import DataError
from seqling.reading.lines import FilePath, too_large
from seqling.reading.rows import Table

_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_OPENINGS = (b"PK", b"\xd0\xcf")
_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"')
_FAR_CELL = re.compile(rb'<c r="([A-Z]{3})(\d+)"[^>/]*>')
_MOST_EMPTY_CELLS = 2_000_000


def is_workbook(path: FilePath, suffix: str) -> bool:
    """Many programs export plain text under the name .xls."""
    if suffix != ".xls" or not os.path.isfile(path):
        return suffix in _SUFFIXES
    with suppress(OSError), open(path, "rb") as file:
        return file.read(2) in _OPENINGS
    return True


def read_workbook(path: FilePath, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [
            own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible
        ]
        read = partial(book.get_sheet_by_name, load_merged_cells=False)
        sheets = {n: read(n) for n in ([sheet] if sheet in book.sheet_names else names)}
        filled = [name for name, cells in sheets.items() if cells.height]
        if sheet is None and len(filled) <= 1:
            sheet = next(iter(filled or names), None)
        if sheet is None or sheet not in sheets:
            cause = "has several sheets" if sheet is None else f"has no sheet named {sheet!r}"
            raise DataError(f"{path} {cause}. Choose with --sheet: {', '.join(filled)}.", "sheet")
        values: Any = sheets[sheet].to_python(skip_empty_area=False, preserve_errors=True)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    rows = ((number, [*map(_text_of, row)]) for number, row in enumerate(values, 1))
    return Table(rows, f"workbook, sheet {sheet}", "second cell")


def _check_size(path: FilePath) -> None:
    """A sheet is loaded as one rectangle, so a stray cell far away would cost gigabytes."""
    with zipfile.ZipFile(path) as archive:
        if sum(item.file_size for item in archive.infolist()) > limits.UNPACKED_BYTES:
            raise too_large(path)
        for name in (own for own in archive.namelist() if own.startswith("xl/worksheets/sheet")):
            xml = archive.read(name)
            # Cells that are only formatted have no closing tag, and are not loaded.
            last = _CELL.match(xml, max(xml.rfind(b"<c ", 0, max(xml.rfind(b"</c>"), 0)), 0))
            far = _FAR_CELL.search(xml) or last
            if last and far:
                width = sum(26**n * (letter - 64) for n, letter in enumerate(far[1][::-1]))
                if int(last[2]) * max(width, 3) > _MOST_EMPTY_CELLS + 20 * xml.count(b"</c>"):
                    raise DataError(
                        f"{path} has a stray cell at {(far[1] + far[2]).decode()}, far from its "
                        "table. Delete that cell's row and column, and save the file again."
                    )


def _text_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(getattr(value, "value", value))  # An error has its spelling there, such as #N/A.
