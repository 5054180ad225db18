"""Finds how far the filled cells of a sheet reach, from its XML and without loading it."""

import re
from dataclasses import dataclass
from xml.parsers import expat

# The opening tag of a cell that has content. One that is only formatted closes itself.
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br=["\']([A-Z]{1,3})(\d{1,9})["\'][^<>]*(?<!/)>')
_USUAL_HEIGHT = 10_000
_USUAL_WIDTH = 50


@dataclass
class Extent:
    """The outermost filled cells of a sheet, each as its row and column from 1."""

    lowest: tuple[int, int] = (0, 0)
    rightmost: tuple[int, int] = (0, 0)
    filled_count: int = 0

    def add(self, row: int, column: int) -> None:
        """Note a filled cell."""
        self.filled_count += 1
        if row >= self.lowest[0]:
            self.lowest = row, column
        if column > self.rightmost[1]:
            self.rightmost = row, column

    @property
    def area(self) -> int:
        """The number of cells in the rectangle from A1. A table has three columns or so."""
        return self.lowest[0] * max(self.rightmost[1], 3)

    def outermost_addresses(self) -> list[str]:
        """Return the addresses of the outermost cells that lie beyond any usual table."""
        cells = [self.rightmost] if self.rightmost[1] > _USUAL_WIDTH else []
        if self.lowest[0] > max(_USUAL_HEIGHT, self.filled_count) or not cells:
            cells.append(self.lowest)
        return [f"{_column_letters(column)}{row}" for row, column in dict.fromkeys(cells)]


def xlsx_extent(xml: bytes) -> Extent:
    """Return the extent of an Excel sheet."""
    extent = Extent()
    columns: dict[bytes, int] = {}
    for cell in _XLSX_CELL.finditer(xml):
        letters, row = cell.groups()
        if letters not in columns:
            columns[letters] = _column_number(letters)
        extent.add(int(row), columns[letters])
    return extent


def ods_extents(xml: bytes) -> list[Extent]:
    """Return the extent of each sheet in an OpenDocument file, whose rows and cells may repeat."""
    extents = [Extent()]
    last_row = last_column = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal last_row, last_column
        if name == "table:table":
            extents.append(Extent())
            last_row = 0
        elif name == "table:table-row":
            last_row += int(attributes.get("table:number-rows-repeated", 1))
            last_column = 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            last_column += int(attributes.get("table:number-columns-repeated", 1))
            if any(key.startswith("office:") for key in attributes):  # It has a value.
                extents[-1].add(last_row, last_column)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.Parse(xml, True)
    return extents


def _column_number(letters: bytes) -> int:
    """Return the number of a column, where A is 1 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + (letter - ord("A") + 1)
    return number


def _column_letters(number: int) -> str:
    letters = ""
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return letters
