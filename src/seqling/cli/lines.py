"""One answer for each input line, in order, as soon as it can be given."""

import argparse
import io
import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import cast

from seqling import limits
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, printable
from seqling.errors import DataError, OptionError
from seqling.options import FileOptions
from seqling.reading.lines import UNDECODED, LineReader, check_length, open_lines

log = logging.getLogger(__name__)
_LINES_AT_ONCE = 16_384
_MOST_NOTICES = 20


def lines_parser(command: str, summary: str) -> Parser:
    parser = Parser(command, summary, "MODEL [TEXT...]")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "texts", metavar="TEXT", nargs="*", default=[], type=typed_text,
        help="inputs; with none, standard input is read",
    )  # fmt: skip
    parser.add_argument("--input", metavar="FILE", help="file with one input a line")
    parser.add_argument(
        "--with-input", action="store_true", help="print each input and a tab first"
    )
    parser.add_options("train", only=["encoding"])
    return parser


# Turns inputs into what to print for each, and the notices that go with it.
Work = Callable[[Sequence[str]], list[tuple[str, list[str]]]]


def answer_lines(args: argparse.Namespace, work: Work, no_answer: Mapping[str, object]) -> int:
    """An input that is refused gets a blank line and an error, and the rest go on."""
    number = failures = notices = 0
    for place, block in _blocks(args):
        lines = []
        for text, result in zip(block, _results(work, block), strict=True):
            number += 1
            if isinstance(result, DataError):
                failures += 1
                log.error("%s %d: %s", place, number, result)
                refused = {
                    "input": text[: limits.PAIR_CHARACTERS],
                    **no_answer,
                    "error": str(result),
                }
                lines.append(as_json(refused) if args.json else "")
                continue
            lines.append(result[0] if args.json else printable(result[0]))
            for notice in result[1]:
                notices += 1
                if notices <= _MOST_NOTICES:
                    log.warning("%s %d: %s", place, number, notice)
        print("\n".join(lines), flush=True)
    if notices > _MOST_NOTICES:
        log.warning(
            "%d more warnings are not shown; --json has the details.", notices - _MOST_NOTICES
        )
    return 1 if failures else 0


def _results(work: Work, texts: Sequence[str]) -> list[tuple[str, list[str]] | DataError]:
    """Halve a block until the inputs that are refused stand alone."""
    try:
        check_length(max(texts, key=len))
        if any(map(UNDECODED.search, texts)):
            raise DataError(
                "The line is not UTF-8, or not in the encoding of the rest. "
                "Name it with --encoding."
            )
        return list(work(texts))
    except DataError as error:
        if (half := len(texts) // 2) == 0:
            return [error]
        return _results(work, texts[:half]) + _results(work, texts[half:])


def _blocks(args: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    """Give the inputs, each block with the words that name a place in it."""
    encoding = FileOptions(encoding=args.encoding).encoding
    if args.texts and args.input:
        raise OptionError("There are inputs both on the command line and in --input. Give one.")
    if args.texts:
        yield "input", args.texts
    elif args.input and args.input != "-":
        with open_lines(args.input, encoding) as reader:
            yield from _blocks_of(reader)
    else:
        yield from _blocks_of(standard_input(encoding))


def standard_input(encoding: str | None) -> LineReader:
    if sys.stdin is None:
        raise DataError("Standard input is closed. Give the inputs as arguments, or in a file.")
    return LineReader(
        cast(io.BufferedIOBase, sys.stdin.buffer), "standard input", encoding or "utf-8"
    )


def _blocks_of(reader: LineReader) -> Iterator[tuple[str, list[str]]]:
    for block in reader.blocks():
        for start in range(0, len(block), _LINES_AT_ONCE):
            yield f"{reader.name}, line", block[start : start + _LINES_AT_ONCE]
