"""A table -> the cells of its source and target columns, and an account of how it was read."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.account import Account
from seqling.reading.columns import (
    Choice,
    TrainedColumns,
    choose_columns,
    columns_in_use,
    place_of,
    requested,
)
from seqling.reading.dictionaries import entries_of, has_scores, is_dictionary
from seqling.reading.header import TARGET_NAMES, find_header
from seqling.reading.rows import Row, Table, damage_in, no_pairs, tidy

log = logging.getLogger(__name__)
_SNIFFED_ROWS = 500


@dataclass(frozen=True)
class Cells:
    columns: TrainedColumns  # With the header's names, if it has one.
    rows: Iterator[Row]
    weights: dict[int, float]  # By line. Filled in as `rows` is read.
    labels: dict[int, str]  # Likewise, from the --by column.


@dataclass(frozen=True)
class _Top:
    header: list[str]
    body: list[Row]  # The first rows under it.


def chosen_cells(
    table: Table, options: TableOptions, trained: TrainedColumns, account: Account
) -> Cells:
    rest = tidy(table.rows)
    head = list(islice(rest, _SNIFFED_ROWS))
    options = _with_trained_names(options, trained, head)
    account.facts = {"format": table.format} | (
        {"encoding": table.encoding} if table.encoding else {}
    )
    top = _top(head, table, options, account)
    header, body, weights = top.header, top.body, dict[int, float]()
    # Tables joined end to end repeat their header.
    rest = (row for row in rest if row[1] != top.header) if header else rest
    if (
        not (requested(options) or options.weight_column or options.by)
        and body
        and has_scores(body)
    ):
        body, rest = [(n, cells[:-1]) for n, cells in body], ((n, cells[:-1]) for n, cells in rest)
        trained = TrainedColumns(tuple(range(len(trained.places))))
    elif _may_be_dictionary(options, trained, header) and is_dictionary(body):
        header = [header[0], [own for own in header if own][-1]] if header else []
        body, rest = list(entries_of(body, weights)), entries_of(rest, weights)

    weight = [place_of(account.name, header, own) for own in [options.weight_column] if own]
    in_use = [index for index in columns_in_use(header, body) if index not in weight]
    by = [place_of(account.name, header, own) for own in [options.by] if own]
    if len(in_use) > (len(trained.places) or 2):  # Otherwise it is one of the source columns.
        in_use = [index for index in in_use if index not in by]
    choice = choose_columns(account.name, options, header, in_use, trained)
    if (widest := max(*choice.places, *weight, *by)) >= max(len(cells) for _, cells in head):
        raise DataError(
            f"{account.name} has no column {widest + 1}. "
            "Choose others with --source-column and --target-column."
        )
    names = tuple(header[index] for index in choice.places if index < len(header))
    labels = [f"{i + 1} ({header[i]})" if i < len(header) else str(i + 1) for i in choice.places]
    account.facts["columns"] = f"source {', '.join(labels[:-1])}; target {labels[-1]}"
    rows = _weighed(chain(body, rest), weight[0], weights, account) if weight else chain(body, rest)
    labels_by_line: dict[int, str] = {}
    rows = _labelled(rows, by[0], labels_by_line) if by else rows
    unused = weight + by + [0] * (bool(header) and 0 not in in_use)  # That one is an index.
    return Cells(
        TrainedColumns(choice.places, names),
        _picked(rows, table, choice, unused),
        weights,
        labels_by_line,
    )


def _may_be_dictionary(options: TableOptions, trained: TrainedColumns, header: list[str]) -> bool:
    is_plain = requested(options) in ([], ["1", "2"]) and trained.places in ((), (0, 1))
    is_turned = bool(header) and header[0].casefold() in TARGET_NAMES
    return is_plain and not (options.weight_column or options.by or is_turned)


def _with_trained_names(
    options: TableOptions, trained: TrainedColumns, head: list[Row]
) -> TableOptions:
    """A header that has the names a model was trained with decides, whatever their order."""
    wanted = {name.casefold() for name in trained.names if not name.isdecimal()}
    has_them = any(wanted <= {cell.casefold() for cell in cells} for _, cells in head[:20])
    if not wanted or not has_them or requested(options):
        return options
    *sources, target = trained.names
    return replace(options, source_column=",".join(sources), target_column=target)


def _top(head: list[Row], table: Table, options: TableOptions, account: Account) -> _Top:
    """Pass over the title and the header."""
    titles = next((n for n, (_, cells) in enumerate(head) if sum(map(bool, cells)) > 1), None)
    if titles is None:
        if not head:
            raise (
                damage_in(account.name, table.damaged) if table.damaged else no_pairs(account.name)
            )
        hint = " If spaces part them, add --format lexicon; for parallel files, --targets."
        cause = _no_separator(table) + hint * (table.format == "TSV")
        raise DataError(f"{account.name}, line {head[0][0]}: {cause}")
    header_at: int | None = 0 if table.has_header or options.header else None
    if header_at is None and options.header is None:
        names = (
            own
            for own in (*requested(options), options.weight_column, options.by)
            if own and not own.isdecimal()
        )
        header_at = find_header([cells for _, cells in head[titles:]], names)
    if titles := titles + (header_at or 0):
        account.skipped["a title, or no second column"] = [number for number, _ in head[:titles]]
    if header_at is None:
        return _Top([], head[titles:])
    line, header = head[titles]
    if not table.has_header:
        account.facts["header"] = f"line {line}"
        log.info("%s: line %d is a header; --no-header reads it as data", account.name, line)
    return _Top(header, [row for row in head[titles + 1 :] if row[1] != header])


def _no_separator(table: Table) -> str:
    return (
        f"found no {table.separator}. Write each line as the source, a {table.separator}, then "
        "the target."
    )


def _picked(rows: Iterable[Row], table: Table, choice: Choice, unused: list[int]) -> Iterator[Row]:
    places, known = choice.places, {*choice.places, *unused}
    for number, cells in rows:
        if len(cells) == 2 and places == (0, 1):
            yield number, cells
        elif len(cells) == 1:
            table.damaged[number] = _no_separator(table)
        elif choice.ignores_others or all(n in known for n, cell in enumerate(cells) if cell):
            yield number, [cells[index] if index < len(cells) else "" for index in places]
        else:
            table.damaged[number] = (
                f"this row has more columns than the others. Remove the extra {table.separator}, "
                "or choose with --source-column and --target-column."
            )


def _labelled(rows: Iterable[Row], place: int, labels: dict[int, str]) -> Iterator[Row]:
    for number, cells in rows:
        labels[number] = "".join(cells[place : place + 1])
        yield number, cells


def _weighed(
    rows: Iterable[Row], place: int, weights: dict[int, float], account: Account
) -> Iterator[Row]:
    for number, cells in rows:
        cell = "".join(cells[place : place + 1]) or "1"
        # A decimal comma is read as one, unless it may as well part thousands.
        plain = cell if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) else cell.replace(",", ".")
        if not re.fullmatch(r"(\d{1,18}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", plain):
            raise DataError(
                f"{account.name}, line {number}: the weight is {cell!r:.40}. Write a number, 0 or "
                "more, such as 1200 or 0.5."
            )
        weights[number] = float(plain)
        yield number, cells
