"""`score`."""

from collections.abc import Sequence
from dataclasses import asdict

from seqling.api import load
from seqling.cli.console import as_json, one_line
from seqling.cli.lines import answer_lines, lines_parser
from seqling.jobs.base.model import Model
from seqling.results import Score


def score(arguments: list[str], summary: str) -> int:
    args, _ = lines_parser("score", summary).parse(arguments)
    model: Model = load(args.model)

    def printed(found: Score) -> tuple[str, list[str]]:
        if args.json:
            return as_json(asdict(found)), []
        line = f"{one_line(found.input)}\t" * args.with_input + f"{found.log_prob:.4f}"
        symbols = ", ".join(map(repr, list(dict.fromkeys(found.unknown))[:10]))
        notice = f"{found.input!r:.80} has symbols seldom or never seen in training: {symbols}"
        return line if found.tokens else "", [notice] * bool(symbols)

    def work(texts: Sequence[str]) -> list[tuple[str, list[str]]]:
        return [printed(found) for found in model.score(list(texts))]

    return answer_lines(args, work, {"log_prob": None, "tokens": 0, "unknown": []})
