"""Read one sheet of an Excel or OpenDocument workbook into rows of text."""

import os
import re
import zipfile
import zlib
from contextlib import suppress
from typing import Any

from seqling import limits
from seqling.errors import DataError
from seqling.reading.lines import FilePath, too_large_error
from seqling.reading.rows import Table

_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_MAGIC_BYTES = (b"PK", b"\xd0\xcf")  # A zip archive, or the container of an old .xls file.
# The opening tag of a cell in a sheet's XML: any cell, and a filled one from column AAA on.
_CELL = re.compile(rb'<c r="(?P<column>[A-Z]+)(?P<row>\d+)"')
_FAR_RIGHT_CELL = re.compile(rb'<c r="(?P<column>[A-Z]{3})(?P<row>\d+)"[^>/]*>')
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
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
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
            if name.startswith("xl/worksheets/sheet"):
                _check_no_stray_cell(archive.read(name), path)


def _check_no_stray_cell(xml: bytes, path: FilePath) -> None:
    """Refuse a sheet with a cell far from the rest.

    A sheet is loaded as one rectangle, so such a cell would cost gigabytes.
    """
    # Cells that are only formatted have no closing tag, and are not loaded.
    last_cell_end = max(xml.rfind(b"</c>"), 0)
    last_cell_start = max(xml.rfind(b"<c ", 0, last_cell_end), 0)
    last_cell = _CELL.match(xml, last_cell_start)
    if not last_cell:
        return
    far_cell = _FAR_RIGHT_CELL.search(xml) or last_cell
    height = int(last_cell["row"])
    width = max(_column_number(far_cell["column"]), 3)
    filled_count = xml.count(b"</c>")
    if height * width > _MAX_EMPTY_CELLS + _CELLS_ALLOWED_PER_FILLED_CELL * filled_count:
        address = (far_cell["column"] + far_cell["row"]).decode()
        raise DataError(
            f"{path} has a stray cell at {address}, far from its table. Delete that cell's row "
            "and column, and save the file again."
        )


def _column_number(letters: bytes) -> int:
    """Return the number of a column, where A is 1 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + (letter - ord("A") + 1)
    return number


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(getattr(value, "value", value))  # An error has its spelling there, such as #N/A.
