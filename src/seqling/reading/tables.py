"""A file in any supported format -> numbered rows of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from seqling import limits
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.dictionaries import COMMENTS, lexicon_rows
from seqling.reading.json_lines import json_table
from seqling.reading.lines import FilePath, read_lines
from seqling.reading.rows import Row, Table
from seqling.reading.workbooks import is_workbook, read_workbook
from seqling.text.units import BLANKS, looks_like_symbols

_SNIFFED_LINES = 500
_FESTIVAL = re.compile(r'\s*\(\s*"[^"]*"\s+\S+\s+\(')
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read_table(path: FilePath, options: TableOptions) -> Table:
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    if options.format == "excel" or (options.format is None and is_workbook(path, suffix)):
        return read_workbook(path, options.sheet)
    lines, encoding = read_lines(path, options.encoding)
    sample = list(islice((line for line in lines if line.strip(BLANKS)), _SNIFFED_LINES))
    match options.format or _sniff(path, sample, suffix):
        case "jsonl":
            return json_table(lines, encoding)
        case "csv" | "csv-semicolon":
            delimiter = (
                ";"
                if options.format == "csv-semicolon"
                else _delimiter(path, sample, options.format)
            )
            name = "comma" if delimiter == "," else "semicolon"
            return Table(_csv_rows(path, lines, delimiter), f"CSV with {name}s", name, encoding)
        case "lexicon":
            return Table(lexicon_rows(lines), "lexicon", "space", encoding)
        case _:
            return Table(_tsv_rows(lines), "TSV", "tab", encoding)


def _sniff(path: FilePath, sample: list[str], suffix: str) -> str:
    def most(test: Callable[[str], bool]) -> bool:
        return sum(map(test, sample)) >= len(sample) / 2

    if sample and most(lambda line: bool(_FESTIVAL.match(line))):
        raise DataError(
            f"{path} is a Festival lexicon, whose brackets seqling does not read. Write each line "
            "as the word, a tab, then its phones."
        )
    if sample and sample[0].lstrip().lower().startswith(("<html", "<!doctype", "<table", "<?xml")):
        raise DataError(f"{path} is HTML or XML, not a table. Save it as .xlsx or as CSV.")
    if suffix in (".jsonl", ".ndjson", ".json") or most(lambda line: line.startswith('{"')):
        return "jsonl"
    if most(lambda line: "\t" in line or line.startswith(COMMENTS)) and any(
        "\t" in own for own in sample
    ):
        return "tsv"
    if suffix == ".csv" or max(_evenness(sample, mark)[0] for mark in ",;") >= 0.9:
        return "csv"
    entries = [cells[-1] for _, cells in lexicon_rows(sample)]
    is_lexicon = suffix != ".tsv" and looks_like_symbols(entries)
    # CMUdict opens with more comment lines than a small sample holds.
    return "lexicon" if is_lexicon or most(lambda line: line.startswith(";;; ")) else "tsv"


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
    whole = [cell for cell in with_quotes if _QUOTED.fullmatch(cell)]
    is_quoted = len(whole) > 0.9 * len(with_quotes) and (
        any('"' in cell[1:-1] for cell in whole)
        or len(with_quotes) > len(lines)
        or _quotes_just_commas(lines, with_quotes)
    )
    for number, line in enumerate(lines, 1):
        cells = line.split("\t")
        if is_quoted:
            cells = [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
        if len(cells) > 1 or not line.startswith(COMMENTS):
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
