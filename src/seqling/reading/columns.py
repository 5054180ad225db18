"""A table -> the cells of its source and target columns."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.account import Account
from seqling.reading.header import SOURCE_NAMES, TARGET_NAMES, is_header
from seqling.reading.tables import Row, Table
from seqling.text.units import BLANKS, composed

log = logging.getLogger(__name__)
_SNIFFED_ROWS = 500


@dataclass(frozen=True)
class TrainedColumns:
    """How a model's training file was laid out. Later files are read likewise, unless told."""

    places: tuple[int, ...] = ()  # Counted from 0: the sources, then the target.
    names: tuple[str, ...] = ()  # As the user chose them, if at all.


UNTRAINED = TrainedColumns()


def no_pairs(name: str) -> DataError:
    return DataError(f"{name} has no pairs. Write each line as the source, a tab, then the target.")


def tidy(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        cells = [composed(cell.strip(BLANKS)) for cell in cells]
        if any(cells):
            yield number, cells


def chosen_cells(
    table: Table,
    options: TableOptions,
    trained: TrainedColumns,
    account: Account,
) -> tuple[tuple[int, ...], Iterator[Row]]:
    """Pass over the title and the header, choose the columns, and give each row's cells.

    A weight, if one is chosen, comes first.
    """
    rows = tidy(table.rows)
    head = list(islice(rows, _SNIFFED_ROWS))
    if not head:
        raise no_pairs(account.name)
    widths = Counter(sum(map(bool, cells)) for _, cells in head)
    if max(widths) < 2:
        raise _no_separator(account, head[0][0], table)
    titles = next(index for index, (_, cells) in enumerate(head) if sum(map(bool, cells)) > 1)
    if trained.names and not requested(options):
        wanted = {name.casefold() for name in trained.names if not name.isdecimal()}
        if wanted and any(
            wanted <= {cell.casefold() for cell in cells} for _, cells in head[: titles + 5]
        ):
            *sources, target = trained.names
            options = replace(options, source_column=",".join(sources), target_column=target)
    names = [n for n in (*requested(options), options.weight_column) if n and not n.isdecimal()]
    header_at = _find_header(head[titles:], table, options, names)
    header = [] if header_at is None else head[titles + header_at][1]
    titles += header_at or 0
    if titles:
        account.skipped["a title, or no second column"] = [number for number, _ in head[:titles]]
    body = head[titles + bool(header) :]

    filled = Counter(index for _, cells in body for index, cell in enumerate(cells) if cell)
    in_use = sorted(index for index, count in filled.items() if count > len(body) / 2)
    weight = [_position(account.name, header, own) for own in [options.weight_column] if own]
    in_use = [index for index in in_use if index not in weight]
    if len(in_use) < 2:
        in_use = sorted(filled)[:2] if len(filled) > 1 else [0, 1]
    columns, is_chosen = _columns(
        account.name, options, header, in_use, trained.places, bool(trained.names)
    )
    if max(*columns, *weight) >= max(len(cells) for _, cells in head):
        raise DataError(
            f"{account.name} has no column {max(*columns, *weight) + 1}. "
            "Choose others with --source-column and --target-column."
        )
    labels = [f"{i + 1} ({header[i]})" if i < len(header) else str(i + 1) for i in columns]
    account.facts = {
        "format": table.format,
        **({"encoding": table.encoding} if table.encoding else {}),
        "columns": f"source {', '.join(labels[:-1])}; target {labels[-1]}",
    }
    if header and not table.has_header:
        account.facts["header"] = f"line {head[titles][0]}"
        log.info(
            "%s: line %d is a header; --no-header reads it as data", account.name, head[titles][0]
        )

    def cells_of(number: int, cells: list[str]) -> Row:
        if len(cells) == 1:
            raise _no_separator(account, number, table)
        if not is_chosen and any(cells[max(*columns, *weight) + 1 :]):
            raise DataError(
                f"{account.name}, line {number}: this row has more columns than the others. Remove "
                f"the extra {table.separator}, or choose with --source-column and --target-column."
            )
        return number, [cells[index] if index < len(cells) else "" for index in (*weight, *columns)]

    # Tables joined end to end repeat their header.
    return columns, (cells_of(*row) for row in chain(body, rows) if row[1] != header)


def _no_separator(account: Account, line: int, table: Table) -> DataError:
    hint = " If spaces part them, add --format lexicon; for parallel files, --targets."
    return DataError(
        f"{account.name}, line {line}: found no {table.separator}. Write each line as the source, "
        f"a {table.separator}, then the target." + hint * (table.format == "TSV" and line == 1)
    )


def requested(options: TableOptions) -> list[str]:
    sources = options.source_column.split(",") if options.source_column else []
    return [name.strip() for name in (*sources, options.target_column or "") if name.strip()]


def _find_header(
    rows: list[Row], table: Table, options: TableOptions, names: list[str]
) -> int | None:
    """A title may have several cells too, so the header may not be the first of `rows`."""
    if table.has_header or options.header:
        return 0
    if options.header is False:
        return None
    wanted = {composed(name).casefold() for name in names}
    found = None
    for index, (_, cells) in enumerate(rows[:5]):
        above, below = ([row for _, row in part] for part in (rows[:index], rows[index + 1 :]))
        if wanted and wanted <= {cell.casefold() for cell in cells}:
            return index
        if found is None and is_header(cells, above, below):
            found = index
    return 0 if wanted and found is None else found


def _columns(
    name: str,
    options: TableOptions,
    header: list[str],
    in_use: list[int],
    trained: Sequence[int],
    was_chosen: bool,
) -> tuple[tuple[int, ...], bool]:
    """Return the source and target columns, and whether other columns may be ignored."""
    lowered = [cell.casefold() for cell in header]

    position = partial(_position, name, header)
    if requested(options):
        sources = (
            [*map(position, options.source_column.split(","))] if options.source_column else []
        )
        target = [position(options.target_column)] if options.target_column else []
        others = [index for index in in_use if index not in sources + target]
        if sources and target:
            if len({*sources, *target}) <= len(sources):
                raise DataError("A column is chosen twice. Give each of them once.")
            return (*sources, *target), True
        if len(others) == 1:
            return (*(sources or others), *(target or others)), True
    else:
        sources = [index for index, cell in enumerate(lowered) if cell in SOURCE_NAMES]
        target = [index for index, cell in enumerate(lowered) if cell in TARGET_NAMES]
        if len(trained) <= 2 and len(sources) == len(target) == 1:
            return (*sources, *target), True
        # Two columns by default say nothing about which to use among three.
        if set(trained) <= set(in_use) and (was_chosen or tuple(trained) not in ((), (0, 1))):
            return tuple(trained), True
        if len(in_use) == (len(trained) or 2):
            return tuple(in_use), False
    if len(in_use) < len(trained):
        raise DataError(
            f"{name} has {len(in_use)} columns, but the model needs {len(trained)}. "
            "Lay the file out like the model's training file."
        )
    listed = f" ({', '.join(filter(None, header))})" if header else ""
    raise DataError(
        f"{name} has {len(in_use)} columns{listed}, so it is not clear which to use. Choose with "
        "--source-column and --target-column, as in --source-column 1,3 --target-column 2."
    )


def _position(name: str, header: list[str], column: str) -> int:
    column, lowered = composed(column.strip()), [cell.casefold() for cell in header]
    if column.isdecimal() and int(column) > 0:
        return int(column) - 1
    if lowered.count(column.casefold()) != 1:
        known = f"Its header has: {', '.join(header)}." if header else "Count columns from 1."
        raise DataError(f"{name} has no single column named {column!r}. {known}")
    return lowered.index(column.casefold())
