"""Tables, parallel files and Python lists -> (source, target) pairs."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from seqling import limits
from seqling.errors import DataError
from seqling.options import TableOptions
from seqling.reading.account import Account
from seqling.reading.columns import (
    UNTRAINED,
    TrainedColumns,
    chosen_cells,
    no_pairs,
    requested,
    tidy,
)
from seqling.reading.lines import FilePath, read_lines
from seqling.reading.tables import Row, read_table
from seqling.text.units import BLANKS

Pair = tuple[str, str]  # Several source columns are joined by tabs.
PairData = FilePath | Iterable[FilePath] | Iterable[Sequence[str]]
# Gives the reason to skip a pair, if it has one.
Objection = Callable[[str, str], str | None]


@dataclass
class PairCorpus:
    pairs: list[Pair] = field(default_factory=list)
    accounts: list[Account] = field(default_factory=list)
    # Counted from 0: the source columns, then the target's.
    columns: tuple[int, ...] = (0, 1)
    weights: list[float] = field(default_factory=list)  # One for each pair, or none.


def read_pairs(
    data: PairData,
    options: TableOptions,
    targets: FilePath | None = None,
    trained: TrainedColumns = UNTRAINED,
    objection: Objection | None = None,
) -> PairCorpus:
    data = data.items() if isinstance(data, Mapping) else data
    items: list[Any] = [data] if isinstance(data, str | PathLike) else list(data)
    corpus = PairCorpus()

    def collect(account: Account, rows: Iterable[Row]) -> None:
        before = len(corpus.pairs)
        for number, cells in rows:
            weight = _weight(cells.pop(0), account, number) if options.weight_column else None
            pair = "\t".join(cells[:-1]), cells[-1]
            if reason := "weight 0" if weight == 0 else _fault(cells, pair, objection):
                account.skipped[reason].append(number)
                continue
            corpus.pairs.append(pair)
            corpus.weights += [weight] if weight else []
        account.examples = len(corpus.pairs) - before
        account.warn_of_skips()
        if not account.examples:
            raise no_pairs(account.name)
        corpus.accounts.append(account)

    is_listed = not items or not all(isinstance(item, str | PathLike) for item in items)
    if (is_listed or targets is not None) and (requested(options) or options.weight_column):
        raise DataError("Columns can be chosen only in a table file. Leave the column options out.")
    if is_listed:
        corpus.columns = tuple(range(max(2, _listed_width(items))))
        collect(Account("the list"), _listed_rows(items, len(corpus.columns)))
    elif targets is not None:
        if len(items) > 1:
            raise DataError("--targets goes with one file of sources. Join the files first.")
        account = Account(str(items[0]))
        collect(account, _parallel_rows(items[0], targets, options, account))
    else:
        for path in items:
            table, account = read_table(path, options), Account(str(path))
            corpus.columns, rows = chosen_cells(table, options, trained, account)
            collect(account, rows)
    return corpus


def _fault(cells: list[str], pair: Pair, objection: Objection | None) -> str | None:
    source, target = pair
    if not target or not cells[0]:
        return "empty target" if cells[0] else "empty source"
    if max(len(source), len(target)) > limits.PAIR_CHARACTERS:
        return f"past the limit of {limits.PAIR_CHARACTERS:,} characters a side"
    if (both := source + target).count("\t") >= len(cells) - 1 or "\n" in both or "\r" in both:
        return "a tab or line break inside a cell"
    return objection(source, target) if objection else None


def _weight(cell: str, account: Account, line: int) -> float:
    with suppress(ValueError):
        if 0 <= (weight := float(cell or 1)) < math.inf:
            return weight
    raise DataError(
        f"{account.name}, line {line}: the weight is {cell!r:.40}. Write a number, 0 or more, "
        "such as 3 or 0.5."
    )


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
    sources, reader = read_lines(source_path, options.encoding)
    targets, _ = read_lines(target_path, options.encoding)
    for lines in (sources, targets):
        while lines and not lines[-1].strip(BLANKS):
            lines.pop()
    if len(sources) != len(targets):
        raise DataError(
            f"{source_path} has {len(sources):,} lines and {target_path} has {len(targets):,}. "
            "Parallel files need one target line for each source line."
        )
    account.facts = {"format": f"parallel to {target_path}", "encoding": reader.encoding or "utf-8"}
    return tidy(enumerate(map(list, zip(sources, targets, strict=True)), 1))
