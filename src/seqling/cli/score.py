"""The `score` command, which gives the log-probability of texts or pairs."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict

from seqling.api import load
from seqling.cli.arguments import Parser
from seqling.cli.console import as_json, one_line
from seqling.cli.lines import Reply, add_input_arguments, answer_lines, input_blocks
from seqling.jobs.base.model import Model
from seqling.results import Score

_MAX_UNKNOWN_SHOWN = 10


def score(arguments: list[str], summary: str) -> int:
    """Print the log-probability of each input, and return the exit status."""
    parser = Parser(
        "score",
        summary,
        "MODEL [TEXT...]",
        details="The score is the natural logarithm of the probability, so the nearer to zero, "
        "the likelier. For a pairs or couplets model, each input is a source, a tab and a target. "
        "For a tagger, it is a sentence such as The/DET cat/NOUN.",
        example="seqling score names.seqling Maria Xqzt --with-input",
    )
    parser.add_model()
    add_input_arguments(parser)
    args, _ = parser.parse(arguments)
    model: Model = load(args.model)

    def reply_to(texts: Sequence[str]) -> list[Reply]:
        results = model.score(list(texts))
        if args.json:
            return [(as_json(asdict(result)), []) for result in results]
        return [(_format(result, args), _warnings(result)) for result in results]

    empty_result: dict[str, object] = {"log_prob": None, "tokens": 0, "unknown": []}
    return answer_lines(args, input_blocks(args), reply_to, empty_result)


def _format(result: Score, args: argparse.Namespace) -> str:
    """Return the line to print for one score. A blank input gets a blank line."""
    if not result.tokens:
        return ""
    if args.with_input:
        return f"{one_line(result.input)}\t{result.log_prob:.4f}"
    return f"{result.log_prob:.4f}"


def _warnings(result: Score) -> list[str]:
    if not result.unknown:
        return []
    distinct = list(dict.fromkeys(result.unknown))
    symbols = ", ".join(map(repr, distinct[:_MAX_UNKNOWN_SHOWN]))
    return [f"{result.input!r:.80} has symbols rarely or never seen in training: {symbols}"]
