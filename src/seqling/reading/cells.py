"""Pick the source and target cells out of a table, and record how the table was read."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.account import Account
from seqling.reading.columns import (
    ColumnChoice,
    TrainedColumns,
    choose_columns,
    column_index,
    columns_in_use,
    has_column_options,
    requested_columns,
)
from seqling.reading.dictionaries import dictionary_entries, has_score_column, is_dictionary
from seqling.reading.header import TARGET_NAMES, find_header
from seqling.reading.rows import Row, Table, damaged_rows_error, no_pairs_error, tidy_rows

log = logging.getLogger(__name__)
_SNIFFED_ROWS = 500
_ROWS_SEARCHED_FOR_TRAINED_NAMES = 20
_WEIGHT = re.compile(r"(\d{1,18}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class SelectedCells:
    """A table's rows, cut down to the source cells followed by the target cell."""

    columns: TrainedColumns  # With the header's names, if the table has a header.
    rows: Iterator[Row]
    weights: dict[int, float]  # By line number. Filled in as `rows` is read.
    labels: dict[int, str]  # Likewise, from the --by column.


def select_cells(
    table: Table, options: TableOptions, trained: TrainedColumns, account: Account
) -> SelectedCells:
    """Return the source and target cells of each row, and note the layout in `account`.

    The layout is decided from the first rows alone. The later rows are read lazily.
    """
    later_rows = tidy_rows(table.rows)
    first_rows = list(islice(later_rows, _SNIFFED_ROWS))
    options = _with_trained_names(options, trained, first_rows)
    account.facts = {"format": table.format}
    if table.encoding:
        account.facts["encoding"] = table.encoding
    header, sample = _split_off_header(first_rows, table, options, account)
    if header:
        later_rows = _without_repeated_header(later_rows, header)

    weights: dict[int, float] = {}
    if not has_column_options(options) and sample and has_score_column(sample):
        sample = list(_without_last_cell(sample))
        later_rows = _without_last_cell(later_rows)
        # seqling prints the sources and then the target, whatever the training file's order was.
        trained = TrainedColumns(tuple(range(len(trained.places))))
    elif _may_be_dictionary(options, trained, header) and is_dictionary(sample):
        if header:  # Any probability columns between the word and its phones are taken out.
            last_name = [name for name in header if name][-1]
            header = [header[0], last_name]
        sample = list(dictionary_entries(sample, weights))
        later_rows = dictionary_entries(later_rows, weights)

    weight_index = _optional_column_index(account.name, header, options.weight_column)
    label_index = _optional_column_index(account.name, header, options.by)
    in_use = [index for index in columns_in_use(header, sample) if index != weight_index]
    # With no column to spare, the --by column is one of the source columns too.
    if len(in_use) > (len(trained.places) or 2):
        in_use = [index for index in in_use if index != label_index]
    choice = choose_columns(account.name, options, header, in_use, trained)
    other_columns = [index for index in (weight_index, label_index) if index is not None]
    _check_columns_exist([*choice.indices, *other_columns], first_rows, account.name)
    if header and 0 not in in_use:
        other_columns.append(0)  # A data frame's index.
    account.facts["columns"] = _describe_columns(choice.indices, header)

    rows: Iterable[Row] = chain(sample, later_rows)
    labels: dict[int, str] = {}
    if weight_index is not None:
        rows = _recording_weights(rows, weight_index, weights, account.name)
    if label_index is not None:
        rows = _recording_labels(rows, label_index, labels)
    names = tuple(header[index] for index in choice.indices if index < len(header))
    return SelectedCells(
        columns=TrainedColumns(choice.indices, names),
        rows=_pick_cells(rows, table, choice, other_columns),
        weights=weights,
        labels=labels,
    )


def _with_trained_names(
    options: TableOptions, trained: TrainedColumns, first_rows: list[Row]
) -> TableOptions:
    """Return options that choose columns by the training file's names, if this table has them.

    The names then decide, whatever their order. Columns that the user chose still come first.
    """
    trained_names = {name.casefold() for name in trained.names if not name.isdecimal()}
    has_trained_names = any(
        trained_names <= {cell.casefold() for cell in cells}
        for _, cells in first_rows[:_ROWS_SEARCHED_FOR_TRAINED_NAMES]
    )
    if not trained_names or not has_trained_names or requested_columns(options):
        return options
    *source_names, target_name = trained.names
    return replace(options, source_column=",".join(source_names), target_column=target_name)


def _split_off_header(
    first_rows: list[Row], table: Table, options: TableOptions, account: Account
) -> tuple[list[str], list[Row]]:
    """Skip any title rows, and return the header (empty if there is none) and the rows below."""
    title_count = _first_row_with_two_cells(first_rows, table, account.name)
    header_index = _header_index(first_rows[title_count:], table, options)
    title_count += header_index or 0
    if title_count:
        title_lines = [line_number for line_number, _ in first_rows[:title_count]]
        account.skipped["a title, or no second column"] = title_lines
    if header_index is None:
        return [], first_rows[title_count:]
    (header_line, header), *data_rows = first_rows[title_count:]
    if not table.has_header:
        account.facts["header"] = f"line {header_line}"
        log.info("%s: line %d is a header; --no-header reads it as data", account.name, header_line)
    return header, list(_without_repeated_header(data_rows, header))


def _first_row_with_two_cells(first_rows: list[Row], table: Table, file_name: str) -> int:
    """Return the index of the first row with two or more filled cells, or refuse the table."""
    if not first_rows:
        if table.damaged:
            raise damaged_rows_error(file_name, table.damaged)
        raise no_pairs_error(file_name)
    for index, (_, cells) in enumerate(first_rows):
        if sum(map(bool, cells)) > 1:
            return index
    first_line, _ = first_rows[0]
    message = f"{file_name}, line {first_line}: {_no_separator_message(table)}"
    if table.format == "TSV":
        message += (
            " If spaces separate them, add --format lexicon."
            " If the targets are in another file, name it with --targets."
        )
    raise DataError(message)


def _header_index(rows: list[Row], table: Table, options: TableOptions) -> int | None:
    """Return which row is the header, as the format or the user says, or else as detected."""
    if table.has_header or options.header:
        return 0
    if options.header is not None:  # The user gave --no-header.
        return None
    columns = [*requested_columns(options), options.weight_column, options.by]
    chosen_names = [column for column in columns if column and not column.isdecimal()]
    return find_header([cells for _, cells in rows], chosen_names)


def _without_repeated_header(rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    """Drop the copies of the header that are left when tables are joined end to end."""
    return ((line_number, cells) for line_number, cells in rows if cells != header)


def _without_last_cell(rows: Iterable[Row]) -> Iterator[Row]:
    return ((line_number, cells[:-1]) for line_number, cells in rows)


def _may_be_dictionary(options: TableOptions, trained: TrainedColumns, header: list[str]) -> bool:
    """Return whether all that is known of the columns fits a word followed by its phones."""
    has_default_columns = requested_columns(options) in ([], ["1", "2"]) and trained.places in (
        (),
        (0, 1),
    )
    has_target_first = bool(header) and header[0].casefold() in TARGET_NAMES
    return has_default_columns and not (options.weight_column or options.by or has_target_first)


def _optional_column_index(file_name: str, header: list[str], column: str | None) -> int | None:
    return column_index(file_name, header, column) if column else None


def _check_columns_exist(indices: list[int], first_rows: list[Row], file_name: str) -> None:
    table_width = max(len(cells) for _, cells in first_rows)
    if max(indices) >= table_width:
        raise DataError(
            f"{file_name} has no column {max(indices) + 1}. "
            "Choose others with --source-column and --target-column."
        )


def _describe_columns(indices: tuple[int, ...], header: list[str]) -> str:
    """Return a description such as "source 1 (word); target 2 (ipa)"."""
    *sources, target = [
        f"{index + 1} ({header[index]})" if index < len(header) else str(index + 1)
        for index in indices
    ]
    return f"source {', '.join(sources)}; target {target}"


def _no_separator_message(table: Table) -> str:
    return (
        f"found no {table.separator}. Write each line as the source, a {table.separator}, then "
        "the target."
    )


def _pick_cells(
    rows: Iterable[Row], table: Table, choice: ColumnChoice, other_columns: list[int]
) -> Iterator[Row]:
    """Yield the chosen cells of each row, and note rows of the wrong width in `table.damaged`.

    `other_columns` may be filled too, though they are neither source nor target.
    """
    indices = choice.indices
    allowed = {*indices, *other_columns}
    for line_number, cells in rows:
        if len(cells) == 2 and indices == (0, 1):
            yield line_number, cells
        elif len(cells) == 1:
            table.damaged[line_number] = _no_separator_message(table)
        elif choice.ignores_others or all(i in allowed for i, cell in enumerate(cells) if cell):
            yield line_number, [cells[i] if i < len(cells) else "" for i in indices]
        else:
            table.damaged[line_number] = (
                f"this row has more columns than the others. Remove the extra {table.separator}, "
                "or choose with --source-column and --target-column."
            )


def _recording_labels(rows: Iterable[Row], index: int, labels: dict[int, str]) -> Iterator[Row]:
    """Yield the rows unchanged, and store the cell in column `index` of each in `labels`."""
    for line_number, cells in rows:
        labels[line_number] = cells[index] if index < len(cells) else ""
        yield line_number, cells


def _recording_weights(
    rows: Iterable[Row], index: int, weights: dict[int, float], file_name: str
) -> Iterator[Row]:
    """Yield the rows unchanged, and store the number in column `index` of each in `weights`."""
    for line_number, cells in rows:
        cell = cells[index] if index < len(cells) else ""
        number = cell or "1"
        # A comma is read as a decimal point, unless it could equally separate thousands.
        if not _MAYBE_THOUSANDS.fullmatch(number):
            number = number.replace(",", ".")
        if not _WEIGHT.fullmatch(number):
            raise DataError(
                f"{file_name}, line {line_number}: the weight is {cell!r:.40}. Write a number, 0 "
                "or more, such as 1200 or 0.5."
            )
        weights[line_number] = float(number)
        yield line_number, cells
