"""The `predict` command, which answers inputs with a pairs or couplets model."""

import argparse
import logging
from collections import Counter
from collections.abc import Sequence

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, one_line
from seqling.cli.lines import Reply, add_input_arguments, answer_lines
from seqling.jobs.base.protocols import Predictor, Predicts, require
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
        "each answer: the input, the answer and its log-probability, with tabs between them.",
        example="seqling predict fr.seqling oiseau chat --nbest 3",
    )
    parser.add_model("pairs or couplets model")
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

    status = answer_lines(args, reply_to, {"outputs": [], "unknown": [], "words": []})
    # With either flag, each answer has named its own system.
    if tone_systems and not (args.json or args.show_tones):
        _log_tone_systems(tone_systems)
    return status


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
