"""Detect the format of a table file, and read it into numbered rows of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seqling import limits
from seqling.errors import DataError
from seqling.options import SheetOptions
from seqling.reading.dictionaries import COMMENT_PREFIXES, lexicon_rows
from seqling.reading.json_lines import json_table
from seqling.reading.lines import FilePath, read_lines
from seqling.reading.rows import Row, Table
from seqling.reading.workbooks import is_workbook, read_workbook
from seqling.text.units import BLANKS, looks_like_symbols

_SNIFFED_LINES = 500
_FESTIVAL_ENTRY = re.compile(r'\s*\(\s*"[^"]*"\s+\S+\s+\(')
_MARKUP_OPENINGS = ("<html", "<!doctype", "<table", "<?xml")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
# The comma in the number `0,5`, or the semicolon in the list of tags `N;DAT`.
_MARK_INSIDE_VALUE = re.compile(r"(?<=\d),(?=\d)|(?<=[A-Z\d]);(?=[A-Z\d])")
_MIN_CSV_EVENNESS = 0.9


def read_table(path: FilePath, options: SheetOptions) -> Table:
    """Return the rows of a file, in the format that the user named or else the one detected."""
    if table := workbook_table(path, options):
        return table
    lines, encoding = read_lines(path, options.encoding)
    match options.format or _detect_format(path, _sample(lines)):
        case "jsonl":
            return json_table(lines, encoding)
        case "csv" | "csv-semicolon":
            return csv_table(path, lines, encoding, options.format)
        case "lexicon":
            return Table(lexicon_rows(lines), "lexicon", "space", encoding)
        case _:
            return Table(tsv_rows(lines), "TSV", "tab", encoding)


def workbook_table(path: FilePath, options: SheetOptions) -> Table | None:
    """Return the rows of a file if it is a workbook, and otherwise None."""
    if options.format == "excel" or (options.format is None and is_workbook(path, _suffix(path))):
        return read_workbook(path, options.sheet)
    return None


def csv_table(path: FilePath, lines: list[str], encoding: str, named_format: str | None) -> Table:
    """Return the rows of a CSV file, whose delimiter is a comma or a semicolon."""
    delimiter = _choose_delimiter(path, _sample(lines), named_format)
    name = "comma" if delimiter == "," else "semicolon"
    return Table(_csv_rows(path, lines, delimiter), f"CSV with {name}s", name, encoding)


def is_csv(path: FilePath, sample: list[str]) -> bool:
    """Return whether a file is CSV, by its name or by its first lines that are not blank."""
    return _suffix(path) == ".csv" or any(
        _delimiter_fit(sample, mark).evenness >= _MIN_CSV_EVENNESS for mark in ",;"
    )


def _suffix(path: FilePath) -> str:
    return Path(str(path).lower().removesuffix(".gz")).suffix


def _sample(lines: list[str]) -> list[str]:
    return list(islice((line for line in lines if line.strip(BLANKS)), _SNIFFED_LINES))


def _detect_format(path: FilePath, sample: list[str]) -> str:
    """Return the --format that fits a file's first lines, or refuse a known but unread format."""
    suffix = _suffix(path)

    def most_lines(test: Callable[[str], bool]) -> bool:
        return sum(map(test, sample)) >= len(sample) / 2

    if sample and most_lines(lambda line: bool(_FESTIVAL_ENTRY.match(line))):
        raise DataError(
            f"{path} is a Festival lexicon, whose brackets seqling does not read. Write each line "
            "as the word, a tab, then its phones."
        )
    if sample and sample[0].lstrip().lower().startswith(_MARKUP_OPENINGS):
        raise DataError(f"{path} is HTML or XML, not a table. Save it as .xlsx or as CSV.")
    if suffix in (".jsonl", ".ndjson", ".json") or most_lines(lambda line: line.startswith('{"')):
        return "jsonl"
    has_tabs = any("\t" in line for line in sample)
    if has_tabs and most_lines(lambda line: "\t" in line or line.startswith(COMMENT_PREFIXES)):
        return "tsv"
    if is_csv(path, sample):
        return "csv"
    pronunciations = [phones for _, (_word, phones) in lexicon_rows(sample)]
    if suffix != ".tsv" and looks_like_symbols(pronunciations):
        return "lexicon"
    # CMUdict opens with more comment lines than a small sample holds.
    if most_lines(lambda line: line.startswith(";;; ")):
        return "lexicon"
    return "tsv"


class _DelimiterFit(NamedTuple):
    """How well a delimiter splits some lines."""

    evenness: float  # The share of the lines that have the commonest number of cells, above one.
    stray_quotes: int  # The number of cells that are left with a quote in them.


def _delimiter_fit(sample: list[str], delimiter: str) -> _DelimiterFit:
    try:
        rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return _DelimiterFit(evenness=0, stray_quotes=0)
    width_counts = Counter(len(row) for row in rows if len(row) > 1)
    return _DelimiterFit(
        evenness=max(width_counts.values(), default=0) / max(len(sample), 1),
        stray_quotes=sum('"' in cell for row in rows for cell in row),
    )


def _choose_delimiter(path: FilePath, sample: list[str], named_format: str | None) -> str:
    """Return a CSV file's delimiter, a comma or a semicolon. Refuse a tie, unless told which."""
    if named_format == "csv-semicolon":
        return ";"
    if sample and sample[0] in ("sep=,", "sep=;"):  # Excel's note of the delimiter.
        return sample[0].removeprefix("sep=")
    # `0,5` is one number and `N;DAT` one list of tags, if the other delimiter serves as well.
    without_inner_marks = [_MARK_INSIDE_VALUE.sub("", line) for line in sample]

    def rank(delimiter: str) -> tuple[float, int, float]:
        fit = _delimiter_fit(sample, delimiter)
        tie_breaker = _delimiter_fit(without_inner_marks, delimiter).evenness
        return fit.evenness, -fit.stray_quotes, tie_breaker

    comma_rank = rank(",")
    semicolon_rank = rank(";")
    comma_evenness, *_ = comma_rank
    if comma_rank == semicolon_rank and comma_evenness > 0 and named_format is None:
        raise DataError(
            f"{path} splits as evenly at commas as at semicolons. "
            "Choose with --format csv or --format csv-semicolon."
        )
    return "," if comma_rank >= semicolon_rank else ";"


def tsv_rows(lines: list[str], keeps_comments: bool = False) -> Iterator[Row]:
    """Split lines at tabs. A quote is data, unless a spreadsheet quoted the whole file."""
    is_quoted = _has_spreadsheet_quoting(lines)
    for line_number, line in enumerate(lines, 1):
        cells = line.split("\t")
        if is_quoted:
            cells = [_unquote(cell) for cell in cells]
        if keeps_comments or len(cells) > 1 or not line.startswith(COMMENT_PREFIXES):
            yield line_number, cells


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell


def _has_spreadsheet_quoting(lines: list[str]) -> bool:
    """Return whether the quotes in tab-separated lines follow the rules of CSV."""
    cells_with_quotes = [
        cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell
    ]
    well_quoted = [cell for cell in cells_with_quotes if _QUOTED_CELL.fullmatch(cell)]
    if len(well_quoted) <= 0.9 * len(cells_with_quotes):
        return False
    has_doubled_quotes = any('"' in cell[1:-1] for cell in well_quoted)
    is_mostly_quoted = len(cells_with_quotes) > len(lines)
    return has_doubled_quotes or is_mostly_quoted or _quotes_only_commas(lines, cells_with_quotes)


def _quotes_only_commas(lines: list[str], cells_with_quotes: list[str]) -> bool:
    """Return whether the cells with quotes are exactly the cells with commas."""
    if not all("," in cell for cell in cells_with_quotes):
        return False
    quoted_commas = sum(cell.count(",") for cell in cells_with_quotes)
    return quoted_commas == sum(line.count(",") for line in lines)


def _csv_rows(path: FilePath, lines: list[str], delimiter: str) -> Iterator[Row]:
    """Yield each CSV row with the line that it starts on, since a quoted cell may span lines."""
    lines_with_ends = (line + "\n" for line in lines)
    reader = csv.reader(lines_with_ends, delimiter=delimiter, skipinitialspace=True, strict=True)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    line_number = 1
    try:
        for cells in reader:
            is_delimiter_note = line_number == 1 and lines[0].startswith("sep=")
            if not is_delimiter_note:
                yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{path}, line {line_number}: broken CSV quoting ({error}). "
            'Put the cell in quotes, and write a quote inside it as "".'
        ) from None
