"""Which of a table's columns are the source and the target."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.header import SOURCE_NAMES, TARGET_NAMES
from seqling.reading.rows import Row
from seqling.text.units import composed


@dataclass(frozen=True)
class TrainedColumns:
    """How a model's training file was laid out. Later files are read likewise, unless told."""

    places: tuple[int, ...] = ()  # Counted from 0: the sources, then the target.
    names: tuple[str, ...] = ()  # As the user chose them, if at all.


UNTRAINED = TrainedColumns()


@dataclass(frozen=True)
class Choice:
    places: tuple[int, ...]
    ignores_others: bool  # Otherwise a cell in any other column is a fault.


def requested(options: TableOptions) -> list[str]:
    sources = options.source_column.split(",") if options.source_column else []
    return [name.strip() for name in (*sources, options.target_column or "") if name.strip()]


def columns_in_use(header: list[str], body: Sequence[Row]) -> list[int]:
    """Those that most rows fill, and any among them that some rows fill or that has a name."""
    filled = Counter(index for _, cells in body for index, cell in enumerate(cells) if cell)
    if (
        header
        and header[0] in ("", "Unnamed: 0")
        and all(cells[0].isdecimal() for _, cells in body)
    ):
        del filled[0]  # The index that a data frame is saved with.
        header = ["", *header[1:]]
    full = [index for index, count in filled.items() if count > len(body) / 2]
    named = [index for index, cell in enumerate(header) if cell]
    if len(full) < 2:
        return sorted({*filled, *named})[:2] if len({*filled, *named}) > 1 else [0, 1]
    partly = [index for index, count in filled.items() if count > max(1, len(body) / 50)]
    return sorted({*full, *(index for index in (*partly, *named) if index < max(full))})


def choose_columns(
    name: str, options: TableOptions, header: list[str], in_use: list[int], trained: TrainedColumns
) -> Choice:
    if requested(options):
        choice = _as_requested(name, options, header, in_use)
    else:
        choice = _as_before(header, in_use, trained)
    if choice:
        return choice
    if len(in_use) < len(trained.places):
        raise DataError(
            f"{name} has {len(in_use)} columns, but the model needs {len(trained.places)}. "
            "Lay the file out like the model's training file."
        )
    listed = f" ({', '.join(filter(None, header))})" if header else ""
    raise DataError(
        f"{name} has {len(in_use)} columns{listed}, so it is not clear which to use. Choose with "
        "--source-column and --target-column, as in --source-column 1,3 --target-column 2."
    )


def _as_requested(
    name: str, options: TableOptions, header: list[str], in_use: list[int]
) -> Choice | None:
    sources, target = (
        [place_of(name, header, column) for column in own if column]
        for own in ((options.source_column or "").split(","), [options.target_column or ""])
    )
    if len({*sources, *target}) < len(sources) + len(target):
        raise DataError("A column is chosen twice. Give each of them once.")
    others = [index for index in in_use if index not in sources + target]
    if (sources and target) or len(others) == 1:
        return Choice((*(sources or others), *(target or others)), True)
    return None


def _as_before(header: list[str], in_use: list[int], trained: TrainedColumns) -> Choice | None:
    lowered, places = [cell.casefold() for cell in header], trained.places
    sources = [index for index, cell in enumerate(lowered) if cell in SOURCE_NAMES]
    target = [index for index, cell in enumerate(lowered) if cell in TARGET_NAMES]
    if len(places) <= 2 and len(sources) == len(target) == 1:
        return Choice((*sources, *target), True)
    # Two columns by default say nothing about which to use among three.
    if places and set(places) <= set(in_use) and (trained.names or places != (0, 1)):
        return Choice(places, True)
    return Choice(tuple(in_use), False) if len(in_use) == (len(places) or 2) else None


def place_of(name: str, header: list[str], column: str) -> int:
    column, lowered = composed(column.strip()), [cell.casefold() for cell in header]
    if column.isdecimal() and int(column) > 0:
        return int(column) - 1
    if lowered.count(column.casefold()) != 1:
        known = f"Its header has: {', '.join(header)}." if header else "Count columns from 1."
        raise DataError(f"{name} has no single column named {column!r}. {known}")
    return lowered.index(column.casefold())
