"""`predict`."""

from collections.abc import Sequence
from dataclasses import asdict

from seqling.api import load
from seqling.cli.console import as_json, one_line
from seqling.cli.lines import answer_lines, lines_parser
from seqling.results import Answer
from seqling.text.units import BLANKS


def predict(arguments: list[str], summary: str) -> int:
    parser = lines_parser("predict", summary)
    parser.add_options("predict")
    args, given = parser.parse(arguments)
    model = load(args.model)
    predictor = model.predictor({name: own for name, own in given.items() if name != "encoding"})

    def printed(answer: Answer) -> str:
        if args.json:
            outputs = [asdict(output) for output in answer.outputs]
            details = {"unknown": answer.unknown, "words": [*map(asdict, answer.words)]}
            return as_json({"input": answer.input, "outputs": outputs, **details})
        if not answer.outputs:
            return ""
        if predictor.display:
            return predictor.display(answer)
        source = one_line(answer.input.strip(BLANKS))
        if "nbest" in given:
            return "\n".join(
                f"{source}\t{one_line(out.text)}\t{out.log_prob:.4f}" for out in answer.outputs
            )
        return f"{source}\t" * args.with_input + one_line(answer)

    def work(texts: Sequence[str]) -> list[tuple[str, list[str]]]:
        answers = predictor.answer_all(texts)
        return [(printed(answer), model.notices(answer)) for answer in answers]

    return answer_lines(args, work, {"outputs": [], "unknown": [], "words": []})
