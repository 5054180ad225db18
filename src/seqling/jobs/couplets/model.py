"""A trained couplets model: answering and measuring."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqling.errors import DataError
from seqling.jobs.common.bulk import in_batches
from seqling.jobs.common.model import Predictor
from seqling.jobs.common.seq2seq.model import Answered, Lexicon, Seq2SeqModel
from seqling.jobs.couplets import JOB
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.rules import Alphabet, Form, FormRules
from seqling.jobs.couplets.text import CoupletText, is_in_form, unspaced
from seqling.jobs.couplets.tones import LEVEL, OBLIQUE, last_tone, tones_in
from seqling.jobs.couplets.view import aligned
from seqling.modelfile.contents import Contents
from seqling.reading.pairs import Pair
from seqling.results import Answer, Explanation, Figures, Output, percent
from seqling.search.beam import Hypothesis, beam_search


class CoupletsModel(Seq2SeqModel[CoupletSearch]):
    kind, text_class, search_class = JOB, CoupletText, CoupletSearch

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self._alphabet = Alphabet(self.codec.target)

    def predictor_for(self, search: CoupletSearch, lexicon: Lexicon) -> Predictor:
        plain = super().predictor_for(search, lexicon)
        # Each alternative takes a search of its own.
        rows = plain.rows * search.nbest
        return replace(plain, rows=rows, display=aligned if search.show_tones else None)

    def relate(self, source: str, target: str, most_cells: int) -> Explanation:
        upper, lower = unspaced(source), unspaced(target)
        return Explanation([*upper], [*lower], None, tones_in(upper), tones_in(lower))

    def search(self, sources: Sequence[str], options: CoupletSearch) -> list[Answered]:
        lines = [unspaced(source) for source in sources]
        encoded = [self.codec.encode_source(line) for line in lines]

        def work(batch: list[int]) -> list[list[Output]]:
            forms = [Form(lines[index], options, self.codec, self._alphabet) for index in batch]
            start = self.start(encoded[index].ids for index in batch)
            # The rules end each line. The search's own limit lies beyond, and is never reached.
            longest = np.array([len(form.line) + 1 for form in forms])
            chosen: list[list[Hypothesis]] = [[] for _ in forms]
            # A beam's runners-up differ in one character, so each alternative gets its own search.
            for earlier in range(options.nbest):
                wanted = max(options.beam, earlier + 1) if earlier else 1
                found = beam_search(
                    self.stepper, start, longest, FormRules(forms), options.beam, wanted
                )
                for form, answers, candidates in zip(forms, chosen, found, strict=True):
                    if answer := _most_different(candidates, answers, list(form.costs)):
                        answers.append(answer)
                        form.discourage(answer.tokens)
            return [
                [
                    Output(
                        form.text(answer.tokens),
                        answer.log_prob,
                        confidence=math.exp(answer.log_prob),
                    )
                    for answer in answers
                ]
                for form, answers in zip(forms, chosen, strict=True)
            ]

        lengths = [(len(line) + 1) * max(options.beam, options.nbest) for line in lines]
        found = in_batches(work, lengths, self.batch_tokens // 4)
        return [(outputs, source.unknown) for outputs, source in zip(found, encoded, strict=True)]

    def notices(self, answer: Answer) -> list[str]:
        notices = super().notices(answer)
        if last_tone(unspaced(answer.input)) == LEVEL:
            notices.append(
                f"{answer.input} ends on a level tone (平), so it looks like a lower line"
            )
        return notices

    def measure(self, pairs: Sequence[Pair], options: CoupletSearch) -> Figures:
        uppers = [unspaced(upper) for upper, _ in pairs]
        answered = list(zip(uppers, self.best_or_blank(uppers, options), strict=True))
        endings = [last_tone(lower) for upper, lower in answered if last_tone(upper) == OBLIQUE]
        return {
            "examples": len(pairs),
            **self.likelihood(pairs),
            "rules_obeyed": percent(sum(is_in_form(*pair) for pair in answered), len(answered)),
            "level_endings": percent(endings.count(LEVEL), len(endings)),
        }

    def best_or_blank(self, lines: list[str], options: CoupletSearch) -> list[str]:
        """A line that a small vocabulary cannot answer counts against the model."""
        try:
            return [outputs[0].text for outputs, _ in self.search(lines, options)]
        except DataError:
            if len(lines) == 1:
                return [""]
            return [self.best_or_blank([line], options)[0] for line in lines]


def _most_different(
    candidates: list[Hypothesis], earlier: list[Hypothesis], free: list[int]
) -> Hypothesis | None:
    """The best that differs from each earlier answer in half its free places, or the next thing."""

    def distance(candidate: Hypothesis) -> float:
        counts = (sum(candidate.tokens[p] != other.tokens[p] for p in free) for other in earlier)
        return min([len(free) / 2, *counts])

    best = max(candidates, key=distance)
    return best if distance(best) or not earlier else None
