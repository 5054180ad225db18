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
from seqling.jobs.couplets.constraints import Constraints, no_answer_error, read_input
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.search import Hypothesis
from seqling.results import Answer, Explanation, Output

LOOKS_LIKE_LOWER = "ends on a level tone (平) in both systems, so it looks like a lower line"
LOOKS_LIKE_UPPER = "ends on an oblique tone (仄) in both systems, so it looks like an upper line"


class CoupletsPredictor(Predictor):
    """Answers lines with one set of options."""

    def __init__(self, runtime: CoupletsRuntime, options: CoupletSearch, lexicon: Lexicon) -> None:
        self._runtime, self._options, self._lexicon = runtime, options, lexicon
        # Each alternative takes a search of its own.
        self.hypotheses_per_input = options.beam * options.answer_count

    def _answer_lines(self, texts: Sequence[str]) -> list[Answer]:
        """Return an answer for each line, with the system of tones that the line was read in."""
        runtime, options = self._runtime, self._options
        lines = [runtime.codec.normalize_source(text) for text in texts]
        check_search_size(lines, options)
        results = look_up(runtime, self._lexicon, lines, options.answer_count)
        unlisted = [line for line in dict.fromkeys(lines) if line not in results]
        results |= zip(unlisted, search_lines(runtime, unlisted, options), strict=True)

        answers = [
            Answer.from_outputs(text, *results[line])
            for text, line in zip(texts, lines, strict=True)
        ]
        wrong_ending = LOOKS_LIKE_UPPER if options.upper else LOOKS_LIKE_LOWER
        for answer in answers:
            if not answer:  # The input was blank.
                continue
            reading = read_input(answer.input, options)
            answer.tones = reading.system
            answer.remarks = [] if reading.can_end else [f"{reading.line} {wrong_ending}"]
        return answers

    def notices(self, answer: Answer) -> list[str]:
        """Return warnings of unknown characters, and of a line that ends on the wrong tone."""
        return common_notices(answer)

    def explain(self, source: str, target: str, max_cells: int) -> Explanation:
        """Return the characters of both lines, with their tones."""
        codec = self._runtime.codec
        reading = read_input(source_to_explain(codec, source), self._options)
        facing = reading.facing(codec.text.normalize(codec.normalize_source(target)))
        return Explanation(
            [*reading.line], [*facing.line], None, reading.tone_names, facing.tone_names
        )

    def display(self, answer: Answer) -> str | None:
        """Return the lines one above the other, if --show-tones asks for that."""
        return view.show_answer(answer, self._options) if self._options.show_tones else None


def search_lines(
    runtime: CoupletsRuntime, lines: Sequence[str], options: CoupletSearch
) -> list[SourceResult]:
    """Search for the answers to each line. Raise a DataError if a line can have none."""
    searcher = runtime.searcher  # Opened here, or else each thread would open one.

    def search_batch(batch: list[int]) -> list[SourceResult]:
        all_constraints = [runtime.constraints(lines[index], options) for index in batch]
        answers = searcher.search_diverse(
            all_constraints, options.beam, options.answer_count, options.strict_tones
        )
        return [
            _result(runtime, constraints, hypotheses, options)
            for constraints, hypotheses in zip(all_constraints, answers, strict=True)
        ]

    costs = [(len(line) + 1) * options.beam for line in lines]
    return in_batches(search_batch, costs, runtime.batch_tokens // 4)


def _result(
    runtime: CoupletsRuntime,
    constraints: Constraints,
    hypotheses: list[Hypothesis],
    options: CoupletSearch,
) -> SourceResult:
    """Turn one line's hypotheses into outputs. Raise a DataError if there are none."""
    if not hypotheses:
        tones_are_to_blame = any(runtime.searcher.search([constraints], 1, is_strict=False))
        raise no_answer_error(constraints, options, tones_are_to_blame)
    line = constraints.reading.line
    texts = [runtime.searcher.decode(hypothesis.ids, constraints) for hypothesis in hypotheses]
    log_probs = [hypothesis.log_prob for hypothesis in hypotheses]
    if constraints.is_foreign:  # Converting an answer back need not give the same characters.
        log_probs = [
            score.log_prob for score in runtime.score_pairs([(line, text) for text in texts])
        ]
    outputs = [
        Output(text, log_prob, confidence=math.exp(log_prob))
        for text, log_prob in zip(texts, log_probs, strict=True)
    ]
    source = runtime.codec.encode_source(runtime.script.to_known(line, constraints.is_foreign))
    return SourceResult(outputs, source.unknown)
