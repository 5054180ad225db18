"""Read (source, target) pairs from tables, parallel files and Python lists."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from seqling import limits
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.account import Account
from seqling.reading.columns import UNTRAINED, TrainedColumns, has_column_options
from seqling.reading.frames import column_names, frame_rows, is_frame, is_list_like
from seqling.reading.lines import FilePath, read_lines
from seqling.reading.rows import (
    ANSWER_SEPARATOR,
    Row,
    Table,
    no_pairs_error,
    skip_damaged_rows,
    tidy_rows,
)
from seqling.text.units import BLANKS

Pair = tuple[str, str]  # Several source columns are joined by tabs.
PairData = FilePath | Iterable[FilePath] | Iterable[Sequence[str]]
# A job's check of a source and target. Returns the reason to skip the pair, or None to keep it.
PairCheck = Callable[[str, str], str | None]

_SHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}


@dataclass
class PairCorpus:
    """The pairs read from one or more files, with an account of each file."""

    check_pair: PairCheck | None
    pairs: list[Pair] = field(default_factory=list)
    accounts: list[Account] = field(default_factory=list)
    columns: tuple[int, ...] = (0, 1)  # Indices from 0: the source columns, then the target's.
    names: tuple[str, ...] = ()  # The names of those columns in the first header.
    has_mixed_orders: bool = False  # Whether the files have those columns in different places.
    _weights: dict[int, float] = field(default_factory=dict)  # By index in `pairs`.
    _labels: list[str] = field(default_factory=list)  # Each pair's cell in the --by column.

    @property
    def skipped(self) -> int:
        """The number of rows skipped in all the files."""
        return sum(account.skipped_count for account in self.accounts)

    def groups(self) -> dict[str, list[Pair]]:
        """Return the pairs by their label in the --by column. One with several tags is in each."""
        pairs_by_label: dict[str, list[Pair]] = {}
        for pair, cell in zip(self.pairs, self._labels, strict=False):
            for label in dict.fromkeys(tag.strip() for tag in cell.split(";")):
                pairs_by_label.setdefault(label, []).append(pair)
        return dict(sorted(pairs_by_label.items()))

    @property
    def weights(self) -> list[float]:
        """The weight of each pair, or an empty list if all weigh the same."""
        if not self._weights:
            return []
        weights = [self._weights.get(index, 1.0) for index in range(len(self.pairs))]
        return weights if len(set(weights)) > 1 else []

    def add(
        self,
        account: Account,
        rows: Iterable[Row],
        weights: Mapping[int, float] = {},
        damaged: Mapping[int, str] = {},
        labels: Mapping[int, str] = {},
    ) -> None:
        """Add the usable pairs of one file, and note the other rows in its account.

        The three mappings are by line number, and may be filled in as `rows` is read.
        """
        count_before = len(self.pairs)
        for line_number, cells in rows:
            source = "\t".join(cells[:-1])
            weight = weights.get(line_number)
            for answer in cells[-1].split(ANSWER_SEPARATOR):
                pair = source, answer.strip(" ")
                reason = "weight 0" if weight == 0 else _skip_reason(cells, pair, self.check_pair)
                if reason:
                    account.skipped[reason].append(line_number)
                    continue
                if weight:
                    self._weights[len(self.pairs)] = weight
                if labels:
                    self._labels.append(labels[line_number])
                self.pairs.append(pair)
        account.examples = len(self.pairs) - count_before
        skip_damaged_rows(account, damaged)
        account.warn_of_skips()
        if not account.examples:
            raise no_pairs_error(account.name)
        self.accounts.append(account)


def read_pairs(
    data: PairData,
    options: TableOptions,
    targets: FilePath | None = None,
    trained: TrainedColumns = UNTRAINED,
    check_pair: PairCheck | None = None,
) -> PairCorpus:
    """Return the pairs in table files, data frames, two parallel files, or a list or dict.

    `targets` is the second of two parallel files. `trained` gives a table's default columns.
    """
    if isinstance(data, Mapping):
        data = data.items()
    items: list[Any] = [data] if _is_table(data) else list(data)  # type: ignore[arg-type]
    are_examples = not items or not all(map(_is_table, items))
    if (are_examples or targets is not None) and has_column_options(options):
        raise DataError("Columns can be chosen only in a table file. Leave the column options out.")
    corpus = PairCorpus(check_pair)
    if are_examples:
        examples = [*map(_with_joined_symbols, items)]
        column_count = max(2, _first_example_width(examples))
        corpus.columns = tuple(range(column_count))
        corpus.add(Account("the list"), _example_rows(examples, column_count))
    elif targets is not None:
        if len(items) > 1:
            raise DataError("--targets goes with one file of sources. Join the files first.")
        [source_path] = items
        account = Account(str(source_path))
        corpus.add(account, _parallel_rows(source_path, targets, options, account))
    else:
        _add_tables(corpus, items, options, trained)
    return corpus


def _is_table(data: object) -> bool:
    return isinstance(data, str | PathLike) or is_frame(data)


def _skip_reason(cells: list[str], pair: Pair, check_pair: PairCheck | None) -> str | None:
    """Return why a pair from this row cannot be used, or None if it can."""
    source, target = pair
    if not cells[0]:
        return "empty source"
    if not target:
        return "empty target"
    if len(source) > limits.PAIR_CHARACTERS or len(target) > limits.PAIR_CHARACTERS:
        return f"past the limit of {limits.PAIR_CHARACTERS:,} characters a side"
    text = source + target
    if not text.isprintable():  # One quick test spares most rows the four searches below.
        tabs_between_sources = len(cells) - 2
        if text.count("\t") > tabs_between_sources or "\n" in text or "\r" in text:
            return "a tab or line break inside a cell"
        if ANSWER_SEPARATOR in source:
            return "several sources in one cell"
    if "#" in text and (errors := _SHEET_ERRORS.intersection(cells)):
        return f"the spreadsheet error {min(errors)}"
    return check_pair(source, target) if check_pair else None


def _add_tables(
    corpus: PairCorpus, paths_or_frames: list[Any], options: TableOptions, trained: TrainedColumns
) -> None:
    """Add the pairs of each table to `corpus`, and record which columns they came from."""
    from seqling.reading.cells import select_cells  # A first answer should not wait for these.
    from seqling.reading.tables import read_table

    layouts: list[TrainedColumns] = []
    for path_or_frame in paths_or_frames:
        if is_frame(path_or_frame):
            table = _frame_table(path_or_frame)
            account = Account("the frame")
        else:
            table = read_table(path_or_frame, options)
            account = Account(str(path_or_frame))
        # A later file may have the names of an earlier one in another order.
        expected_columns = TrainedColumns(trained.places, trained.names or corpus.names)
        selected = select_cells(table, options, expected_columns, account)
        corpus.add(account, selected.rows, selected.weights, table.damaged, selected.labels)
        layouts.append(selected.columns)
        corpus.names = corpus.names or selected.columns.names
    # A file with a header can always be read by its names, and one without only by its order.
    headerless_layouts = (layout for layout in layouts if not layout.names)
    corpus.columns = next(headerless_layouts, layouts[0]).places
    corpus.has_mixed_orders = len({layout.places for layout in layouts}) > 1


def _frame_table(frame: Any) -> Table:
    rows = enumerate([column_names(frame), *frame_rows(frame)])
    return Table(rows, format="data frame", separator="second column", has_header=True)


def _with_joined_symbols(example: Any) -> Any:
    """Return the example with any cell that is a list of strings joined by spaces."""
    if not is_list_like(example):
        return example
    return [" ".join(cell) if _is_symbol_list(cell) else cell for cell in example]


def _is_symbol_list(cell: Any) -> bool:
    return is_list_like(cell) and all(isinstance(symbol, str) for symbol in cell)


def _first_example_width(examples: list[Any]) -> int:
    """Return how many columns the first example has. A tab inside a cell starts another."""
    if not examples or not isinstance(examples[0], list | tuple):
        return 0
    return sum(str(cell).count("\t") + 1 for cell in examples[0])


def _example_rows(examples: list[Any], column_count: int) -> Iterator[Row]:
    """Yield the caller's examples as rows, and refuse one that is not `column_count` strings."""
    for position, example in enumerate(examples, 1):
        cells = []
        if isinstance(example, list | tuple) and all(isinstance(cell, str) for cell in example):
            cells = "\t".join(example).split("\t")
        if len(cells) != column_count:
            raise DataError(
                f"Item {position} of the list is {example!r:.60}. Give (source, target) strings, "
                "with as many columns in each."
            )
        yield from tidy_rows([(position, cells)])


def _parallel_rows(
    source_path: FilePath, target_path: FilePath, options: TableOptions, account: Account
) -> Iterator[Row]:
    """Return rows that pair each line of the source file with that line of the target file."""
    sources, encoding = read_lines(source_path, options.encoding)
    targets, _ = read_lines(target_path, options.encoding)
    for lines in (sources, targets):
        while lines and not lines[-1].strip(BLANKS):
            lines.pop()
    if len(sources) != len(targets):
        raise DataError(
            f"{source_path} has {len(sources):,} lines and {target_path} has {len(targets):,}. "
            "Parallel files need one target line for each source line."
        )
    account.facts = {"format": f"parallel to {target_path}", "encoding": encoding}
    cells = map(list, zip(sources, targets, strict=True))
    return tidy_rows(enumerate(cells, 1))
