"""A file in any supported format -> numbered rows of text cells."""

import csv
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from seqling import limits
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.lines import FilePath, read_lines, too_large
from seqling.text.units import BLANKS, looks_like_symbols, split

Row = tuple[int, list[str]]  # A line number, counted from 1, and its cells.

_SNIFFED_LINES = 500
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class Table:
    rows: Iterable[Row]
    format: str
    separator: str  # As an error message names it.
    encoding: str | None = None
    has_header: bool | None = None


def read_table(path: FilePath, options: TableOptions) -> Table:
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    if options.format == "excel" or (options.format is None and suffix in _WORKBOOKS):
        return _workbook(path, options.sheet)
    lines, reader = read_lines(path, options.encoding)
    encoding = reader.encoding or "utf-8"
    sample = list(islice((line for line in lines if line.strip(BLANKS)), _SNIFFED_LINES))
    match options.format or _sniff(sample, suffix):
        case "jsonl":
            return Table(_json_rows(path, lines), "JSON Lines", "second field", encoding, True)
        case "csv" | "csv-semicolon":
            delimiter = (
                ";"
                if options.format == "csv-semicolon"
                else _delimiter(path, sample, options.format)
            )
            name = "comma" if delimiter == "," else "semicolon"
            return Table(_csv_rows(path, lines, delimiter), f"CSV with {name}s", name, encoding)
        case "lexicon":
            return Table(_lexicon_rows(lines), "lexicon", "space", encoding)
        case _:
            return Table(_tsv_rows(lines), "TSV", "tab", encoding)


def _sniff(sample: list[str], suffix: str) -> str:
    def most(test: Callable[[str], bool]) -> bool:
        return sum(map(test, sample)) >= len(sample) / 2

    if suffix in (".jsonl", ".ndjson", ".json") or most(lambda line: line.startswith('{"')):
        return "jsonl"
    if most(lambda line: "\t" in line):
        return "lexicon" if _has_lexicon_marks(sample) else "tsv"
    if suffix == ".csv" or max(_evenness(sample, mark)[0] for mark in ",;") >= 0.9:
        return "csv"
    entries = [cells[-1] for _, cells in _lexicon_rows(sample)]
    is_lexicon = suffix != ".tsv" and looks_like_symbols(entries)
    # CMUdict opens with more comment lines than a small sample holds.
    return "lexicon" if is_lexicon or most(lambda line: line.startswith(";;; ")) else "tsv"


def _has_lexicon_marks(sample: list[str]) -> bool:
    """Whether two tab-separated columns come with CMUdict's comments or numbered variants."""
    words = {line.partition("\t")[0] for line in sample}
    has_marks = any(word.startswith(";;; ") or word + "(2)" in words for word in words)
    return has_marks and all(line.strip(BLANKS).count("\t") <= 1 for line in sample)


def _delimiter(path: FilePath, sample: list[str], format: str | None) -> str:
    if sample[:1] in (["sep=,"], ["sep=;"]):
        return sample[0][-1]
    # `0,5` is one number and `N;DAT` one list of tags, if the other delimiter serves as well.
    plain = [re.sub(r"(?<=\d),(?=\d)|(?<=[A-Z\d]);(?=[A-Z\d])", "", line) for line in sample]
    comma, semicolon = ((*_evenness(sample, mark), _evenness(plain, mark)[0]) for mark in ",;")
    if comma == semicolon and comma[0] and format is None:
        raise DataError(
            f"{path} splits as evenly at commas as at semicolons. "
            "Choose with --format csv or --format csv-semicolon."
        )
    return "," if comma >= semicolon else ";"


def _evenness(sample: list[str], delimiter: str) -> tuple[float, int]:
    """Rank a delimiter: by the share of rows at its commonest width, then by stray quotes."""
    try:
        rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    stray_quotes = sum('"' in cell for row in rows for cell in row)
    return max(widths.values(), default=0) / max(len(sample), 1), -stray_quotes


def _tsv_rows(lines: list[str]) -> Iterator[Row]:
    """A quote is data, unless the whole file is quoted the way a spreadsheet does it."""
    with_quotes = [
        cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell
    ]
    is_quoted = all(_QUOTED.fullmatch(cell) for cell in with_quotes) and (
        any('"' in cell[1:-1] for cell in with_quotes)
        or len(with_quotes) > len(lines)
        or _quotes_just_commas(lines, with_quotes)
    )
    for number, line in enumerate(lines, 1):
        cells = line.split("\t")
        if is_quoted:
            cells = [c[1:-1].replace('""', '"') if c.startswith('"') else c for c in cells]
        yield number, cells


def _quotes_just_commas(lines: list[str], quoted: list[str]) -> bool:
    commas = sum(cell.count(",") for cell in quoted)
    return all("," in cell for cell in quoted) and 0 < commas == sum(x.count(",") for x in lines)


def _csv_rows(path: FilePath, lines: list[str], delimiter: str) -> Iterator[Row]:
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    number = 1
    try:
        for cells in reader:
            if number > 1 or not lines[0].startswith("sep="):  # Excel's note of the delimiter.
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{path}, line {number}: broken CSV quoting ({error}). "
            'Put the cell in quotes, and write a quote inside it as "".'
        ) from None


def _lexicon_rows(lines: list[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.startswith((";;;", "# ", "## ")) and line != "#":
            entry = re.sub(r" # .*", "", line).strip(BLANKS)
            word, _, symbols = entry.partition("\t" if "\t" in entry else " ")
            yield (
                number,
                [
                    re.sub(r"(?<=.)\(\d+\)$", "", word),
                    " ".join(split(symbols.replace("\t", " "), "symbols")),
                ],
            )


def _json_rows(path: FilePath, lines: list[str]) -> Iterator[Row]:
    """Give a header row first: the first object's keys, or numbers for arrays."""
    keys: list[str] = []
    for number, line in enumerate(lines, 1):
        if not line.strip(BLANKS):
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
            if isinstance(record, list):
                record = {str(index): value for index, value in enumerate(record, 1)}
            if not keys:
                keys = list(record.keys())
                yield 0, keys
            if record and not record.keys() & keys:
                raise DataError(
                    f"{path}, line {number}: this object has none of the first one's keys "
                    f"({', '.join(keys)}). Use the same keys on every line."
                )
            yield number, [_json_cell(record.get(key)) for key in keys]
        except (ValueError, AttributeError, RecursionError):
            raise DataError(
                f"{path}, line {number}: this is not a JSON object. "
                'Write one a line, such as {"source": "...", "target": "..."}.'
            ) from None


def _json_cell(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_json_cell, value))
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return text.encode().decode()  # Refuses half of a surrogate pair.


def _workbook(path: FilePath, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(item.file_size for item in archive.infolist()) > limits.UNPACKED_BYTES:
                    raise too_large(path)
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names}
        filled = [name for name, cells in sheets.items() if cells.height]
        if sheet is None and len(filled) <= 1:
            sheet = (filled or book.sheet_names)[0]
        if sheet is None or sheet not in sheets:
            cause = "has several sheets" if sheet is None else f"has no sheet named {sheet!r}"
            raise DataError(f"{path} {cause}. Choose with --sheet: {', '.join(filled)}.")
        values = sheets[sheet].to_python(skip_empty_area=False)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    rows = ((number, [*map(_sheet_cell, row)]) for number, row in enumerate(values, 1))
    return Table(rows, f"workbook, sheet {sheet}", "second cell")


def _sheet_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
