"""The numbered rows of text that every table format is read into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from unicodedata import normalize

from seqling.errors import DataError
from seqling.reading.account import Account
from seqling.text.units import BLANKS

Row = tuple[int, list[str]]  # A line number, counted from 1, and that line's cells.
# Stands between the answers in a cell that holds several.
ANSWER_SEPARATOR = "\x1e"
_MAX_DAMAGED_SHARE = 0.01


@dataclass(frozen=True)
class Table:
    """The rows of one file or data frame, and what was detected about its format."""

    rows: Iterable[Row]
    format: str
    separator: str  # As an error message names it, such as "tab".
    encoding: str | None = None
    has_header: bool | None = None  # True if the format always has one, and None if it may.
    # The cause and remedy for each line that cannot be read. Filled in as `rows` is read.
    damaged: dict[int, str] = field(default_factory=dict)


def tidy_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows that are not empty, with each cell stripped of blanks and put in NFC."""
    for line_number, cells in rows:
        cells = [normalize("NFC", cell.strip(BLANKS)) for cell in cells]
        if any(cells):
            yield line_number, cells


def no_pairs_error(file_name: str) -> DataError:
    """Return the error for a file that has no usable row."""
    return DataError(
        f"{file_name} has no pairs. Write each line as the source, a tab, then the target."
    )


def damaged_rows_error(file_name: str, damaged: Mapping[int, str]) -> DataError:
    """Return an error that explains the first damaged row, and counts the others."""
    first_line = min(damaged)
    message = f"{file_name}, line {first_line}: {damaged[first_line]}"
    if len(damaged) > 1:
        message += f" {len(damaged) - 1:,} more rows are damaged."
    return DataError(message)


def skip_damaged_rows(account: Account, damaged: Mapping[int, str]) -> None:
    """Note a few damaged rows as skipped. More mean that the file is misread, so refuse it."""
    if len(damaged) > (account.examples + account.skipped_count) * _MAX_DAMAGED_SHARE:
        raise damaged_rows_error(account.name, damaged)
    for line_number, message in sorted(damaged.items()):
        cause, *_ = message.split(". ")  # The later sentences give the remedy.
        account.skipped[cause].append(line_number)
