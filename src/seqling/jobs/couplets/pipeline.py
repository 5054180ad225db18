"""Answers lines with a couplets model: from its lexicon, or else by a constrained beam search."""

import math
from collections.abc import Sequence

from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.protocols import Predictor
from seqling.jobs.base.seq2seq.answering import (
    SourceResult,
    check_search_size,
    common_notices,
    look_up,
    source_to_explain,
)
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.couplets import view
from seqling.jobs.couplets.demands import Demands, read_given, shortage
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.writer import Line
from seqling.results import Answer, Explanation, Output

MISPLACED = (  # Without --upper, and with it.
    "ends on a level tone (平) in both systems, so it looks like a lower line",
    "ends on an oblique tone (仄) in both systems, so it looks like an upper line",
)


class CoupletsPredictor(Predictor):
    """Answers lines with one set of options."""

    def __init__(self, runtime: CoupletsRuntime, options: CoupletSearch, lexicon: Lexicon) -> None:
        self._runtime, self._options, self._lexicon = runtime, options, lexicon
        # Each alternative takes a search of its own.
        self.hypotheses_per_input = options.beam * options.answer_count

    def predict(self, texts: Sequence[str]) -> list[Answer]:
        """Return an answer for each line, with the system of tones that the line was read in."""
        runtime, options = self._runtime, self._options
        lines = [runtime.codec.normalize_source(text) for text in texts]
        check_search_size(lines, options)
        results = look_up(runtime, self._lexicon, lines, options.answer_count)
        unlisted = [line for line in dict.fromkeys(lines) if line not in results]
        results |= zip(unlisted, search_lines(runtime, unlisted, options), strict=True)

        answers = [Answer.to(text, *results[line]) for text, line in zip(texts, lines, strict=True)]
        for answer in filter(None, answers):
            reading = read_given(answer.input, options)
            answer.tones = reading.system
            answer.remarks = (
                [] if reading.can_end else [f"{reading.line} {MISPLACED[options.upper]}"]
            )
        return answers

    def notices(self, answer: Answer) -> list[str]:
        """Return warnings of unknown characters, and of a line that ends on the wrong tone."""
        return common_notices(answer)

    def explain(self, source: str, target: str, max_cells: int) -> Explanation:
        """Return the characters of both lines, with their tones."""
        codec = self._runtime.codec
        given = read_given(source_to_explain(codec, source), self._options)
        answer = given.facing(codec.text.normalize(codec.normalize_source(target)))
        return Explanation([*given.line], [*answer.line], None, given.names, answer.names)

    def display(self, answer: Answer) -> str | None:
        """Return the lines one above the other, if --show-tones asks for that."""
        return view.aligned(answer, self._options) if self._options.show_tones else None


def search_lines(
    runtime: CoupletsRuntime, lines: Sequence[str], options: CoupletSearch
) -> list[SourceResult]:
    """Search for the answers to each line. Raise a DataError if a line can have none."""
    writer = runtime.writer  # Opened here, or else each thread would open one.

    def search_batch(batch: list[int]) -> list[SourceResult]:
        all_demands = [runtime.demands(lines[index], options) for index in batch]
        answers = writer.alternatives(
            all_demands, options.beam, options.answer_count, options.strict_tones
        )
        return [
            _result(runtime, demands, hypotheses, options)
            for demands, hypotheses in zip(all_demands, answers, strict=True)
        ]

    costs = [(len(line) + 1) * options.beam for line in lines]
    return in_batches(search_batch, costs, runtime.batch_tokens // 4)


def _result(
    runtime: CoupletsRuntime, demands: Demands, hypotheses: list[Line], options: CoupletSearch
) -> SourceResult:
    if not hypotheses:
        tones_are_to_blame = any(runtime.writer.search([demands], 1, is_strict=False))
        raise shortage(demands, options, tones_are_to_blame)
    line = demands.given.line
    texts = [runtime.writer.text(demands, hypothesis.ids) for hypothesis in hypotheses]
    log_probs = [hypothesis.log_prob for hypothesis in hypotheses]
    if demands.is_foreign:  # Converting an answer back need not give the same characters.
        log_probs = [
            score.log_prob for score in runtime.score_pairs([(line, text) for text in texts])
        ]
    outputs = [
        Output(text, log_prob, confidence=math.exp(log_prob))
        for text, log_prob in zip(texts, log_probs, strict=True)
    ]
    source = runtime.codec.encode_source(runtime.script.as_known(line, demands.is_foreign))
    return SourceResult(outputs, source.unknown)
