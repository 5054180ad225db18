"""`predict`."""

import logging
from collections import Counter
from collections.abc import Sequence

from seqling.api import load
from seqling.cli.console import as_json, one_line
from seqling.cli.lines import answer_lines, lines_parser
from seqling.jobs.base.protocols import Predicts, require
from seqling.results import Answer
from seqling.text.units import BLANKS

log = logging.getLogger(__name__)


def predict(arguments: list[str], summary: str) -> int:
    parser = lines_parser("predict", summary)
    parser.add_options("predict")
    args, given = parser.parse(arguments)
    model = require(load(args.model), Predicts, "predict")
    predictor = model.predictor(**{name: own for name, own in given.items() if name != "encoding"})
    systems: Counter[str] = Counter()

    def printed(answer: Answer) -> str:
        if args.json:
            return as_json(answer.as_json())
        if not answer.outputs:
            return ""
        if (display := predictor.display(answer)) is not None:
            return display
        source = one_line(answer.input.strip(BLANKS))
        if "nbest" in given:
            return "\n".join(
                f"{source}\t{one_line(out.text)}\t{out.log_prob:.4f}" for out in answer.outputs
            )
        return f"{source}\t" * args.with_input + one_line(answer)

    def work(texts: Sequence[str]) -> list[tuple[str, list[str]]]:
        answers = predictor.predict(texts)
        systems.update(answer.tones for answer in answers if answer.tones)
        return [(printed(answer), predictor.notices(answer)) for answer in answers]

    status = answer_lines(args, work, {"outputs": [], "unknown": [], "words": []})
    if systems and not (args.json or given.get("show_tones")):
        counts = (name + f" ({count:,})" * (len(systems) > 1) for name, count in systems.items())
        log.info("Tones: %s.", ", ".join(counts))
    return status
