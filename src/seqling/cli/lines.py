"""Prints a reply to each line of input, in order and without delay, for `predict` and `score`."""

import argparse
import io
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from seqling import limits
from seqling.cli.arguments import Parser, typed_text
from seqling.cli.console import as_json, printable
from seqling.errors import DataError, OptionError
from seqling.options import FileOptions
from seqling.reading.lines import UNDECODED, LineReader, check_length, check_line, open_lines

log = logging.getLogger(__name__)
_MAX_LINES_PER_BLOCK = 16_384
_MAX_WARNINGS = 20

Reply = tuple[str, list[str]]  # What to print for one input, and the warnings that go with it.
Replier = Callable[[Sequence[str]], list[Reply]]


class Block(NamedTuple):
    """Some of a command's inputs."""

    file_name: str  # Empty for the arguments.
    lines: list[str]
    line_end: str = "\n"  # As the file has it.


def add_input_arguments(parser: Parser) -> None:
    """Add the arguments that `answer_lines` reads."""
    parser.add_argument(
        "texts",
        metavar="TEXT",
        nargs="*",
        default=[],
        type=typed_text,
        help="the inputs; without these or --input, they are read from standard input, one a line",
    )
    parser.add_argument(
        "--input", metavar="FILE", help="read the inputs from this file, one a line"
    )
    parser.add_argument(
        "--with-input", action="store_true", help="start each output line with its input and a tab"
    )
    parser.add_options("train", only=["encoding"], on_top=True)


def answer_lines(
    args: argparse.Namespace,
    blocks: Iterable[Block],
    reply_to: Replier,
    empty_result: Mapping[str, object],
) -> int:
    """Print the reply to each input, and return the command's exit status.

    An input that is refused gets an error and a blank line, and the rest go on. Under --json it
    gets the fields of `empty_result` in place of the blank line.
    """
    number = 0
    warning_count = 0
    status = 0
    for file_name, block, _ in blocks:
        place = f"{file_name}, line" if file_name else "input"
        lines = []
        for text, reply in zip(block, _replies(reply_to, block), strict=True):
            number += 1
            if isinstance(reply, DataError):
                status = 1
                log.error("%s %d: %s", place, number, reply)
                lines.append(_refusal_as_json(text, reply, empty_result) if args.json else "")
                continue
            line, warnings = reply
            lines.append(line if args.json else printable(line))
            for warning in warnings:
                warning_count += 1
                if warning_count <= _MAX_WARNINGS:
                    log.warning("%s %d: %s", place, number, warning)
        print("\n".join(lines), flush=True)
    if warning_count > _MAX_WARNINGS:
        hidden_count = warning_count - _MAX_WARNINGS
        log.warning("%d more warnings are not shown; --json has the details.", hidden_count)
    return status


def _refusal_as_json(text: str, error: DataError, empty_result: Mapping[str, object]) -> str:
    return as_json({"input": text[: limits.PAIR_CHARACTERS], **empty_result, "error": str(error)})


def _replies(reply_to: Replier, texts: Sequence[str]) -> list[Reply | DataError]:
    """Return each text's reply, or the error that refuses it.

    One bad text makes its whole block fail, so the block is halved until that text stands alone.
    """
    try:
        check_length(max(texts, key=len))
        for text in filter(UNDECODED.search, texts):
            check_line(text)
        return list(reply_to(texts))
    except DataError as error:
        if len(texts) == 1:
            return [error]
        half = len(texts) // 2
        return _replies(reply_to, texts[:half]) + _replies(reply_to, texts[half:])


def input_blocks(args: argparse.Namespace) -> Iterator[Block]:
    """Yield the inputs in blocks, from the arguments, the --input file or standard input."""
    encoding = FileOptions(encoding=args.encoding).encoding  # Refuses an unknown encoding.
    if args.texts and args.input:
        raise OptionError("There are inputs both on the command line and in --input. Give one.")
    if args.texts:
        yield Block("", args.texts)
    elif args.input and args.input != "-":
        with open_lines(args.input, encoding) as reader:
            yield from _blocks_of(reader)
    else:
        yield from _blocks_of(standard_input(encoding))


def _blocks_of(reader: LineReader) -> Iterator[Block]:
    for block in reader.blocks():
        for start in range(0, len(block), _MAX_LINES_PER_BLOCK):
            yield Block(reader.name, block[start : start + _MAX_LINES_PER_BLOCK], reader.line_end)


def standard_input(encoding: str | None) -> LineReader:
    """Return a reader of standard input, which is UTF-8 unless `encoding` names another."""
    if sys.stdin is None:
        raise DataError("Standard input is closed. Give the inputs as arguments, or in a file.")
    stream = cast(io.BufferedIOBase, sys.stdin.buffer)
    return LineReader(stream, "standard input", encoding or "utf-8")
