"""The couplets job: an upper line -> lower lines in form."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from seqling.couplet_rules import Alphabet, Form, Forms
from seqling.couplet_text import CoupletText, is_in_form, unspaced
from seqling.errors import DataError
from seqling.modelfile import Contents
from seqling.models.base import in_batches
from seqling.models.seq2seq import Seq2SeqModel
from seqling.options import SearchOptions
from seqling.pair_text import PairCodec
from seqling.reading.pairs import Pair
from seqling.results import Answer, Output, percent
from seqling.search import Hypothesis, beam_search
from seqling.tones import LEVEL, OBLIQUE, last_tone
from seqling.vocabulary import Vocabulary


class CoupletsModel(Seq2SeqModel):
    def __init__(self, contents: Contents) -> None:
        source, target = Vocabulary(contents.source_symbols), Vocabulary(contents.target_symbols)
        super().__init__(contents, PairCodec(CoupletText(**contents.text), source, target))
        self._alphabet = Alphabet(target)

    def search(
        self, sources: Sequence[str], options: SearchOptions
    ) -> list[tuple[list[Output], list[str]]]:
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
                    self.stepper, start, longest, Forms(forms), options.beam, wanted
                )
                for form, answers, candidates in zip(forms, chosen, found, strict=True):
                    if answer := _most_different(candidates, answers, list(form.costs)):
                        answers.append(answer)
                        form.discourage(answer.tokens)
            return [
                [Output(form.text(answer.tokens), answer.log_prob) for answer in answers]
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

    def measure(self, pairs: Sequence[Pair], options: SearchOptions) -> dict[str, Any]:
        uppers = [unspaced(upper) for upper, _ in pairs]
        answered = list(zip(uppers, self.best_or_blank(uppers, options), strict=True))
        endings = [last_tone(lower) for upper, lower in answered if last_tone(upper) == OBLIQUE]
        return {
            "examples": len(pairs),
            **self.likelihood(pairs),
            "rules_obeyed": percent(sum(is_in_form(*pair) for pair in answered), len(answered)),
            "level_endings": percent(endings.count(LEVEL), len(endings)),
        }

    def best_or_blank(self, lines: list[str], options: SearchOptions) -> list[str]:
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
