"""The `predict` command, which answers inputs with a pairs, couplets or tags model."""

import argparse
import io
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, one_line, printable
from seqling.cli.lines import Block, Reply, add_input_arguments, answer_lines, input_blocks
from seqling.jobs.base.protocols import FileAnswerer, Predictor, Predicts, require
from seqling.reading.lines import checked_blocks
from seqling.results import Answer
from seqling.text.units import BLANKS

log = logging.getLogger(__name__)


def predict(arguments: list[str], summary: str) -> int:
    """Print the answer to each input, and return the exit status."""
    parser = Parser(
        "predict",
        summary,
        "MODEL [TEXT...]",
        details="Each input gets one line with its best answer. With --nbest it gets a line for "
        "each answer: the input, the answer and its log-probability, with tabs between them. "
        "A tagger gives a CoNLL-U file, or one with a word on each line, back with its labels.",
        example="seqling predict fr.seqling oiseau chat --nbest 3",
    )
    parser.add_model("pairs, couplets or tags model")
    add_input_arguments(parser)
    parser.add_options("predict")
    args, options = parser.parse(arguments)
    options.pop("encoding", None)  # It is for `answer_lines`, and not for the model.

    predictor = require(load(args.model), Predicts, "predict").predictor(**options)
    tone_systems: Counter[str] = Counter()

    def reply_to(texts: Sequence[str]) -> list[Reply]:
        answers = predictor.predict(texts)
        tone_systems.update(answer.tones for answer in answers if answer.tones)
        return [(_format(answer, predictor, args), predictor.notices(answer)) for answer in answers]

    blocks = input_blocks(args)
    if first := next(blocks, None):
        while (
            first.file_name
            and predictor.needs_more_lines(first.lines)
            and (more := next(blocks, None))
        ):
            first.lines.extend(more.lines)
        blocks = chain([first], blocks)
        if first.file_name and (answerer := predictor.file_answerer(first.lines, first.file_name)):
            _answer_file(answerer, first, blocks, args.json)
            return 0
    status = answer_lines(args, blocks, reply_to, {"outputs": [], "unknown": [], "words": []})
    # With either flag, each answer has named its own system.
    if tone_systems and not (args.json or args.show_tones):
        _log_tone_systems(tone_systems)
    return status


def _answer_file(
    answerer: FileAnswerer, first: Block, blocks: Iterable[Block], in_json: bool
) -> None:
    """Print a file with its answers filled in, or else a line of JSON for each of its inputs."""
    file_name = first.file_name
    line_blocks = checked_blocks((block.lines for block in blocks), file_name)
    if in_json:
        for answers in answerer.answers(line_blocks, file_name):
            print(
                "".join(as_json(answer.as_json()) + "\n" for answer in answers), end="", flush=True
            )
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline=first.line_end)
    for lines in answerer.filled(line_blocks, file_name):
        text = "\n".join(lines)
        print(printable(text) if sys.stdout.isatty() else text, flush=True)


def _format(answer: Answer, predictor: Predictor, args: argparse.Namespace) -> str:
    """Return what to print for one answer, in the layout that the flags ask for."""
    if args.json:
        return as_json(answer.as_json())
    if not answer.outputs:
        return ""
    display = predictor.display(answer)
    if display is not None:
        return display
    source = one_line(answer.input.strip(BLANKS))
    if args.nbest is not None:
        return "\n".join(
            f"{source}\t{one_line(output.text)}\t{output.log_prob:.4f}" for output in answer.outputs
        )
    if args.with_input:
        return f"{source}\t{one_line(answer)}"
    return one_line(answer)


def _log_tone_systems(line_counts: Counter[str]) -> None:
    """Name the system of tones in which couplets were read, with counts if there were several."""
    if len(line_counts) == 1:
        [systems] = line_counts
    else:
        systems = ", ".join(f"{name} ({count:,})" for name, count in line_counts.items())
    log.info("Tones: %s.", systems)
