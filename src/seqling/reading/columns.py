"""Decide which of a table's columns hold the source and the target."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.header import SOURCE_NAMES, TARGET_NAMES
from seqling.reading.rows import Row
from seqling.text.units import composed

_FRAME_INDEX_NAMES = ("", "Unnamed: 0")  # What pandas writes above the index of a saved frame.


@dataclass(frozen=True)
class TrainedColumns:
    """The columns that a model was trained on, which are the default for its later files."""

    places: tuple[int, ...] = ()  # Column indices from 0: the sources, then the target.
    names: tuple[str, ...] = ()  # As the user chose them, if at all.


UNTRAINED = TrainedColumns()


@dataclass(frozen=True)
class ColumnChoice:
    """The columns to read from one table."""

    indices: tuple[int, ...]  # From 0: the sources, then the target.
    ignores_others: bool  # If False, a filled cell in any other column marks its row as damaged.


def requested_columns(options: TableOptions) -> list[str]:
    """Return the names or numbers of the source and target columns that the user chose."""
    sources = options.source_column.split(",") if options.source_column else []
    columns = [*sources, options.target_column or ""]
    return [column.strip() for column in columns if column.strip()]


def has_column_options(options: TableOptions) -> bool:
    """Return whether the user chose a source, target, weight or --by column."""
    return bool(requested_columns(options) or options.weight_column or options.by)


def columns_in_use(header: list[str], sample: Sequence[Row]) -> list[int]:
    """Return the indices of the columns that hold data, in order.

    These are the columns that most rows fill, and any to the left of the last such column that
    has a name or that some rows fill.
    """
    fill_counts = Counter(index for _, cells in sample for index, cell in enumerate(cells) if cell)
    named = {index for index, name in enumerate(header) if name}
    if _has_frame_index(header, sample):
        del fill_counts[0]
        named.discard(0)
    mostly_filled = {index for index, count in fill_counts.items() if count > len(sample) / 2}
    if len(mostly_filled) < 2:
        candidates = sorted({*fill_counts, *named})
        return candidates[:2] if len(candidates) > 1 else [0, 1]
    max_stray_cells = max(1, len(sample) / 50)
    partly_filled = {index for index, count in fill_counts.items() if count > max_stray_cells}
    inner_columns = {index for index in partly_filled | named if index < max(mostly_filled)}
    return sorted(mostly_filled | inner_columns)


def _has_frame_index(header: list[str], sample: Sequence[Row]) -> bool:
    """Return whether the first column is the row index that a data frame is saved with."""
    if not header or header[0] not in _FRAME_INDEX_NAMES:
        return False
    return all(cells[0].isdecimal() for _, cells in sample)


def choose_columns(
    file_name: str,
    options: TableOptions,
    header: list[str],
    in_use: list[int],
    trained: TrainedColumns,
) -> ColumnChoice:
    """Return the source and target columns, or refuse a table where they are not clear."""
    if requested_columns(options):
        choice = _requested_choice(file_name, options, header, in_use)
    else:
        choice = _default_choice(header, in_use, trained)
    if choice:
        return choice
    if len(in_use) < len(trained.places):
        raise DataError(
            f"{file_name} has {len(in_use)} columns, but the model needs {len(trained.places)}. "
            "Lay the file out like the model's training file."
        )
    names = f" ({', '.join(filter(None, header))})" if header else ""
    raise DataError(
        f"{file_name} has {len(in_use)} columns{names}, so it is not clear which to use. Choose "
        "with --source-column and --target-column, as in --source-column 1,3 --target-column 2."
    )


def _requested_choice(
    file_name: str, options: TableOptions, header: list[str], in_use: list[int]
) -> ColumnChoice | None:
    """Follow the user's options. A side that they leave out takes the one remaining column."""
    source_columns = (options.source_column or "").split(",")
    sources = [column_index(file_name, header, column) for column in source_columns if column]
    targets = []
    if options.target_column:
        targets.append(column_index(file_name, header, options.target_column))
    chosen = sources + targets
    if len(set(chosen)) < len(chosen):
        raise DataError("A column is chosen twice. Give each of them once.")
    if sources and targets:
        return ColumnChoice(tuple(chosen), ignores_others=True)
    remaining = [index for index in in_use if index not in chosen]
    if len(remaining) != 1:
        return None
    return ColumnChoice((*(sources or remaining), *(targets or remaining)), ignores_others=True)


def _default_choice(
    header: list[str], in_use: list[int], trained: TrainedColumns
) -> ColumnChoice | None:
    """Go by the header's names, or else by the training file, or else from left to right."""
    names = [name.casefold() for name in header]
    sources = [index for index, name in enumerate(names) if name in SOURCE_NAMES]
    targets = [index for index, name in enumerate(names) if name in TARGET_NAMES]
    if len(trained.places) <= 2 and len(sources) == len(targets) == 1:
        return ColumnChoice((*sources, *targets), ignores_others=True)
    # That a training file had the default two columns says nothing about which to use of three.
    was_chosen_in_training = bool(trained.names) or trained.places != (0, 1)
    if trained.places and was_chosen_in_training and set(trained.places) <= set(in_use):
        return ColumnChoice(trained.places, ignores_others=True)
    if len(in_use) == (len(trained.places) or 2):
        return ColumnChoice(tuple(in_use), ignores_others=False)
    return None


def column_index(file_name: str, header: list[str], column: str) -> int:
    """Return the index from 0 of a column that the user gave by name, or by number from 1."""
    column = composed(column.strip())
    if column.isdecimal() and int(column) > 0:
        return int(column) - 1
    names = [name.casefold() for name in header]
    if names.count(column.casefold()) != 1:
        hint = f"Its header has: {', '.join(header)}." if header else "Count columns from 1."
        raise DataError(f"{file_name} has no single column named {column!r}. {hint}")
    return names.index(column.casefold())
