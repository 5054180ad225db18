"""What every table format is read into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from unicodedata import normalize

from seqling.errors import DataError
from seqling.text.units import BLANKS

Row = tuple[int, list[str]]  # A line number, counted from 1, and its cells.
# Parts the answers in a cell that holds several.
ALTERNATIVE = "\x1e"


@dataclass(frozen=True)
class Table:
    rows: Iterable[Row]
    format: str
    separator: str  # As an error message names it.
    encoding: str | None = None
    has_header: bool | None = None
    # Lines that cannot be read, each with its cause and remedy. Filled in as `rows` is read.
    damaged: dict[int, str] = field(default_factory=dict)


def tidy(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        cells = [normalize("NFC", cell.strip(BLANKS)) for cell in cells]
        if any(cells):
            yield number, cells


def no_pairs(name: str) -> DataError:
    return DataError(f"{name} has no pairs. Write each line as the source, a tab, then the target.")


def damage_in(name: str, damaged: Mapping[int, str]) -> DataError:
    (line, cause), *others = sorted(damaged.items())
    return DataError(
        f"{name}, line {line}: {cause}" + f" {len(others):,} more rows are damaged." * bool(others)
    )
