"""JSON Lines -> rows, with the keys as their header."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from seqling.reading.rows import ALTERNATIVE, Row, Table
from seqling.text.units import BLANKS

_SNIFFED_LINES = 500
_MOST_LISTS = 100
_NOT_AN_OBJECT = (
    'this is not a JSON object. Write one a line, such as {"source": "...", "target": "..."}.'
)


def json_table(lines: list[str], encoding: str) -> Table:
    damaged: dict[int, str] = {}
    return Table(
        _rows(_records(lines, damaged), damaged),
        "JSON Lines",
        "second field",
        encoding,
        True,
        damaged,
    )


def _records(lines: list[str], damaged: dict[int, str]) -> Iterator[tuple[int, Mapping[str, Any]]]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip(BLANKS):
                record = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
                if isinstance(record, list):
                    record = {str(index): value for index, value in enumerate(record, 1)}
                if line.count("[") > _MOST_LISTS or "\\ud" in line.lower():
                    # It may be nested too deeply to spell, or hold half of a surrogate pair.
                    _cell(list(_flattened(record).values()), "").encode()
                yield number, _flattened(record)
        except (ValueError, AttributeError, RecursionError):
            damaged[number] = _NOT_AN_OBJECT


def _flattened(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """An inner object's keys are columns too, named after their parent only where they clash."""
    flat: dict[str, object] = {}
    for key, value in record.items():
        for inner, own in _flattened(value).items() if isinstance(value, dict) else [("", value)]:
            flat[f"{key}.{inner}" if inner in flat or inner in record else inner or key] = own
    return flat


def _rows(
    records: Iterator[tuple[int, Mapping[str, Any]]], damaged: dict[int, str]
) -> Iterator[Row]:
    if not (head := list(islice(records, _SNIFFED_LINES))):
        return
    uses = Counter(key for _, record in head for key in record)
    keys = [
        key for key, count in uses.items() if count > max(len(head) / 10, key not in head[0][1])
    ]
    joints = [_joint([record.get(key) for _, record in head]) for key in keys]
    yield 0, keys
    for number, record in chain(head, records):
        if record and not record.keys() & keys:
            cause = f"this object has none of the others' keys ({', '.join(keys)})"
            damaged[number] = f"{cause}. Use the same keys on every line."
        else:
            yield number, [*map(_cell, map(record.get, keys), joints)]


def _joint(column: list[Any]) -> str:
    """A column's lists hold the symbols or words of one text, or else several whole answers."""
    lists = [own for own in column if isinstance(own, list) and own]
    items = [item for own in lists for item in own]
    is_whole = sum(not isinstance(item, str) or " " in item for item in items) > len(items) / 10
    is_few = len(items) <= 2.5 * len(lists) and sum(len(str(item)) for item in items) > 3 * len(
        items
    )
    return ALTERNATIVE if is_whole or is_few else " "


def _cell(value: Any, joint: str) -> str:
    if isinstance(value, list):
        return joint.join(_cell(own, " ") for own in value)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
