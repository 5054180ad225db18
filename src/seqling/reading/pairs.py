"""Tables, parallel files and Python lists -> (source, target) pairs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

from seqling import limits
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.account import Account
from seqling.reading.columns import UNTRAINED, TrainedColumns, requested
from seqling.reading.frames import column_names, frame_rows, is_frame, is_listed
from seqling.reading.lines import FilePath, read_lines
from seqling.reading.rows import ALTERNATIVE, Row, Table, damage_in, no_pairs, tidy
from seqling.text.units import BLANKS

Pair = tuple[str, str]  # Several source columns are joined by tabs.
PairData = FilePath | Iterable[FilePath] | Iterable[Sequence[str]]
# Gives the reason to skip a pair, if it has one.
Objection = Callable[[str, str], str | None]


_MOST_DAMAGED = 0.01
_SHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}


@dataclass
class PairCorpus:
    objection: Objection | None
    pairs: list[Pair] = field(default_factory=list)
    accounts: list[Account] = field(default_factory=list)
    columns: tuple[int, ...] = (0, 1)  # Counted from 0: the source columns, then the target's.
    names: tuple[str, ...] = ()  # Theirs, in the first header.
    has_mixed_orders: bool = False
    _weights: dict[int, float] = field(default_factory=dict)  # By place in `pairs`.
    _labels: list[str] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        return sum(account.skipped_count for account in self.accounts)

    def groups(self) -> dict[str, list[Pair]]:
        """The pairs of each label in the --by column. A row with several tags is under each."""
        found: dict[str, list[Pair]] = {}
        for pair, labels in zip(self.pairs, self._labels, strict=False):
            for label in dict.fromkeys(own.strip() for own in labels.split(";")):
                found.setdefault(label, []).append(pair)
        return dict(sorted(found.items()))

    @property
    def weights(self) -> list[float]:
        """One for each pair, unless all are alike."""
        each = [self._weights.get(n, 1.0) for n in range(len(self.pairs) * bool(self._weights))]
        return each if len(set(each)) > 1 else []

    def add(
        self,
        account: Account,
        rows: Iterable[Row],
        weights: Mapping[int, float] = {},
        damaged: Mapping[int, str] = {},
        labels: Mapping[int, str] = {},
    ) -> None:
        """A few damaged rows among many are skipped. More say that the file is misunderstood."""
        before = len(self.pairs)
        for number, cells in rows:
            source, weight = "\t".join(cells[:-1]), weights.get(number)
            for target in cells[-1].split(ALTERNATIVE):
                pair = source, target.strip(" ")
                if reason := "weight 0" if weight == 0 else _fault(cells, pair, self.objection):
                    account.skipped[reason].append(number)
                    continue
                if weight:
                    self._weights[len(self.pairs)] = weight
                if labels:
                    self._labels.append(labels[number])
                self.pairs.append(pair)
        account.examples = len(self.pairs) - before
        if len(damaged) > (account.examples + account.skipped_count) * _MOST_DAMAGED:
            raise damage_in(account.name, damaged)
        for line, cause in sorted(damaged.items()):
            account.skipped[cause.partition(". ")[0]].append(line)
        account.warn_of_skips()
        if not account.examples:
            raise no_pairs(account.name)
        self.accounts.append(account)


def read_pairs(
    data: PairData,
    options: TableOptions,
    targets: FilePath | None = None,
    trained: TrainedColumns = UNTRAINED,
    objection: Objection | None = None,
) -> PairCorpus:
    data = data.items() if isinstance(data, Mapping) else data
    items: list[Any] = [data] if _is_table(data) else list(data)  # type: ignore[arg-type]
    corpus = PairCorpus(objection)
    is_rows = not items or not all(map(_is_table, items))
    has_choices = requested(options) or options.weight_column or options.by
    if (is_rows or targets is not None) and has_choices:
        raise DataError("Columns can be chosen only in a table file. Leave the column options out.")
    if is_rows:
        items = [*map(_with_joined_symbols, items)]
        corpus.columns = tuple(range(max(2, _listed_width(items))))
        corpus.add(Account("the list"), _listed_rows(items, len(corpus.columns)))
    elif targets is not None:
        if len(items) > 1:
            raise DataError("--targets goes with one file of sources. Join the files first.")
        account = Account(str(items[0]))
        corpus.add(account, _parallel_rows(items[0], targets, options, account))
    else:
        _read_tables(corpus, items, options, trained)
    return corpus


def _is_table(data: object) -> bool:
    return isinstance(data, str | PathLike) or is_frame(data)


def _with_joined_symbols(row: Any) -> Any:
    if not is_listed(row):
        return row
    are_symbols = (is_listed(cell) and all(isinstance(own, str) for own in cell) for cell in row)
    return [" ".join(cell) if joins else cell for cell, joins in zip(row, are_symbols, strict=True)]


def _frame_table(frame: Any) -> Table:
    rows = enumerate([column_names(frame), *frame_rows(frame)])
    return Table(rows, "data frame", "second column", has_header=True)


def _read_tables(
    corpus: PairCorpus, paths: list[Any], options: TableOptions, trained: TrainedColumns
) -> None:
    from seqling.reading.cells import chosen_cells  # A first answer should not wait for these.
    from seqling.reading.tables import read_table

    layouts: list[TrainedColumns] = []
    for path in paths:
        table = _frame_table(path) if is_frame(path) else read_table(path, options)
        account = Account("the frame" if is_frame(path) else str(path))
        # A later file with the same names may have them in another order.
        like = trained if trained.names or not corpus.names else TrainedColumns(names=corpus.names)
        cells = chosen_cells(table, options, replace(like, places=trained.places), account)
        corpus.add(account, cells.rows, cells.weights, table.damaged, cells.labels)
        layouts.append(cells.columns)
        corpus.names = corpus.names or cells.columns.names
    # A file with a header can always be read by its names, and one without only by its order.
    corpus.columns = next((own for own in layouts if not own.names), layouts[0]).places
    corpus.has_mixed_orders = len({own.places for own in layouts}) > 1


def _fault(cells: list[str], pair: Pair, objection: Objection | None) -> str | None:
    source, target = pair
    if not target or not cells[0]:
        return "empty target" if cells[0] else "empty source"
    both = source + target
    if len(both) > limits.PAIR_CHARACTERS < max(len(source), len(target)):
        return f"past the limit of {limits.PAIR_CHARACTERS:,} characters a side"
    if not both.isprintable():
        if both.count("\t") >= len(cells) - 1 or "\n" in both or "\r" in both:
            return "a tab or line break inside a cell"
        if ALTERNATIVE in source:
            return "several sources in one cell"
    if "#" in both and (errors := _SHEET_ERRORS.intersection(cells)):
        return f"the spreadsheet error {min(errors)}"
    return objection(source, target) if objection else None


def _listed_width(items: list[Any]) -> int:
    first = items[0] if items and isinstance(items[0], list | tuple) else ()
    return sum(str(cell).count("\t") + 1 for cell in first)


def _listed_rows(items: list[Any], width: int) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        is_text = isinstance(item, list | tuple) and all(isinstance(cell, str) for cell in item)
        cells = "\t".join(item).split("\t") if is_text else []
        if len(cells) != width:
            raise DataError(
                f"Item {number} of the list is {item!r:.60}. Give (source, target) strings, "
                "with as many columns in each."
            )
        yield from tidy([(number, cells)])


def _parallel_rows(
    source_path: FilePath, target_path: FilePath, options: TableOptions, account: Account
) -> Iterator[Row]:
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
    return tidy(enumerate(map(list, zip(sources, targets, strict=True)), 1))
