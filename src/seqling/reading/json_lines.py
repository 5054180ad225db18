"""Read JSON Lines as a table whose header is the objects' keys."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from seqling.reading.rows import ANSWER_SEPARATOR, Row, Table
from seqling.text.units import BLANKS

_SNIFFED_LINES = 500
_MAX_UNCHECKED_LISTS = 100  # A line with no more lists than this cannot be nested too deeply.
_NOT_AN_OBJECT = (
    "this is not a JSON object. Write one object on each line, such as "
    '{"source": "...", "target": "..."}.'
)


def json_table(lines: list[str], encoding: str) -> Table:
    """Return a table with one row for each JSON object, and one column for each common key."""
    damaged: dict[int, str] = {}
    return Table(
        rows=_table_rows(parse_records(lines, damaged), damaged),
        format="JSON Lines",
        separator="second field",
        encoding=encoding,
        has_header=True,
        damaged=damaged,
    )


def parse_records(
    lines: list[str], damaged: dict[int, str]
) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """Yield each line's number and record, and note in `damaged` the lines that have none."""
    for line_number, line in enumerate(lines, 1):
        if not line.strip(BLANKS):
            continue
        try:
            record = _parse_record(line)
        except (ValueError, AttributeError, RecursionError):
            damaged[line_number] = _NOT_AN_OBJECT
        else:
            yield line_number, record


def _parse_record(line: str) -> Mapping[str, Any]:
    """Return a line's flattened object. Numbers stay as written, and an array has keys from 1."""
    parsed = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
    if isinstance(parsed, list):
        parsed = {str(position): value for position, value in enumerate(parsed, 1)}
    record = _flatten(parsed)
    if line.count("[") > _MAX_UNCHECKED_LISTS or "\\ud" in line.lower():
        # This raises if the record is nested too deeply to write, or has half a surrogate pair.
        _cell_text(list(record.values()), "").encode()
    return record


def _flatten(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Lift the keys of inner objects to the top. One that clashes is named "parent.key"."""
    flat: dict[str, object] = {}
    for key, value in record.items():
        inner_fields = _flatten(value).items() if isinstance(value, dict) else [("", value)]
        for inner_key, inner_value in inner_fields:
            if inner_key in flat or inner_key in record:
                flat[f"{key}.{inner_key}"] = inner_value
            else:
                flat[inner_key or key] = inner_value
    return flat


def _table_rows(
    records: Iterator[tuple[int, Mapping[str, Any]]], damaged: dict[int, str]
) -> Iterator[Row]:
    """Yield the header as line 0, and then the cells of each record."""
    first_records = list(islice(records, _SNIFFED_LINES))
    if not first_records:
        return
    sample = [record for _, record in first_records]
    keys = _common_keys(sample)
    separators = [_list_separator([record.get(key) for record in sample]) for key in keys]
    yield 0, keys
    for line_number, record in chain(first_records, records):
        if record and not record.keys() & keys:
            cause = f"this object has none of the others' keys ({', '.join(keys)})"
            damaged[line_number] = f"{cause}. Use the same keys on every line."
        else:
            values = map(record.get, keys)
            yield line_number, [*map(_cell_text, values, separators)]


def _common_keys(sample: list[Mapping[str, Any]]) -> list[str]:
    """Return the keys that over a tenth of the records have.

    A key that occurs only once counts only if it is in the first record.
    """
    key_counts = Counter(key for record in sample for key in record)
    return [
        key
        for key, count in key_counts.items()
        if count > len(sample) / 10 and (count > 1 or key in sample[0])
    ]


def _list_separator(column: list[Any]) -> str:
    """Return what joins the items of this column's lists.

    A list holds either the symbols or words of one text, or several whole answers.
    """
    lists = [value for value in column if isinstance(value, list) and value]
    items = [item for value in lists for item in value]
    multi_token_count = sum(not isinstance(item, str) or " " in item for item in items)
    has_multi_token_items = multi_token_count > len(items) / 10
    has_short_lists = len(items) <= 2.5 * len(lists)
    has_long_items = sum(len(str(item)) for item in items) > 3 * len(items)
    holds_answers = has_multi_token_items or (has_short_lists and has_long_items)
    return ANSWER_SEPARATOR if holds_answers else " "


def _cell_text(value: Any, list_separator: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return list_separator.join(_cell_text(item, " ") for item in value)
    return "" if value is None else json.dumps(value)
