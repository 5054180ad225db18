"""Read one sheet of an Excel or OpenDocument workbook into rows of text."""

import os
import re
import zipfile
import zlib
from contextlib import suppress
from typing import Any
from xml.parsers.expat import ExpatError

from seqling import limits
from seqling.errors import DataError
from seqling.reading.extents import Extent, ods_extents, xlsx_extent
from seqling.reading.lines import FilePath, too_large_error
from seqling.reading.rows import Table

_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_MAGIC_BYTES = (b"PK", b"\xd0\xcf")  # A zip archive, or the container of an old .xls file.
_MAX_EMPTY_CELLS = 2_000_000
_CELLS_ALLOWED_PER_FILLED_CELL = 20


def is_workbook(path: FilePath, suffix: str) -> bool:
    """Return whether a file is a workbook, going by its suffix and, for .xls, its first bytes."""
    if suffix != ".xls" or not os.path.isfile(path):
        return suffix in _SUFFIXES
    # Many programs export plain text under the name .xls.
    with suppress(OSError), open(path, "rb") as file:
        return file.read(2) in _MAGIC_BYTES
    return True


def read_workbook(path: FilePath, sheet_name: str | None) -> Table:
    """Return the rows of the named sheet, or else of the only visible sheet that has data."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet_name, sheet = _choose_sheet(book, sheet_name, path)
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (CalamineError, ExpatError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    rows = ((row_number, [*map(_cell_text, row)]) for row_number, row in enumerate(values, 1))
    return Table(rows, format=f"workbook, sheet {sheet_name}", separator="second cell")


def _choose_sheet(book: Any, chosen_name: str | None, path: FilePath) -> tuple[str, Any]:
    """Return the name and the cells of the sheet to read, or ask the user to choose one."""
    from python_calamine import SheetVisibleEnum

    if chosen_name is not None and chosen_name in book.sheet_names:
        return chosen_name, book.get_sheet_by_name(chosen_name, load_merged_cells=False)
    visible_sheets = {
        metadata.name: book.get_sheet_by_name(metadata.name, load_merged_cells=False)
        for metadata in book.sheets_metadata
        if metadata.visible == SheetVisibleEnum.Visible
    }
    filled_names = [name for name, sheet in visible_sheets.items() if sheet.height]
    if chosen_name is None and visible_sheets and len(filled_names) <= 1:
        name = next(iter(filled_names or visible_sheets))
        return name, visible_sheets[name]
    cause = "has several sheets" if chosen_name is None else f"has no sheet named {chosen_name!r}"
    raise DataError(f"{path} {cause}. Choose with --sheet: {', '.join(filled_names)}.", "sheet")


def _check_size(path: FilePath) -> None:
    """Refuse a zipped workbook that would take too much memory to load."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
            raise too_large_error(path)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_extent(xlsx_extent(archive.read(name)), path)
            elif name == "content.xml":
                for extent in ods_extents(archive.read(name)):
                    _check_extent(extent, path)


def _check_extent(extent: Extent, path: FilePath) -> None:
    """Refuse a sheet with cells far from the rest.

    A sheet is loaded as one rectangle, so such cells would cost gigabytes.
    """
    if extent.area > _MAX_EMPTY_CELLS + _CELLS_ALLOWED_PER_FILLED_CELL * extent.filled_count:
        addresses = extent.outermost_addresses()
        cells = "a stray cell" if len(addresses) == 1 else "stray cells"
        raise DataError(
            f"{path} has {cells} at {' and '.join(addresses)}, far from its table. Delete the rows "
            "and columns beyond the table, and save the file again."
        )


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(getattr(value, "value", value))  # An error has its spelling there, such as #N/A.
