"""A trained couplets model: answering, checking and measuring."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from seqling.errors import DataError
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.model import Predictor, strings
from seqling.jobs.base.seq2seq.model import Answered, Lexicon, Seq2SeqModel
from seqling.jobs.couplets import JOB, view
from seqling.jobs.couplets.checking import check
from seqling.jobs.couplets.demands import Demands, fixed_characters, read_given, shortage
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.script import Script
from seqling.jobs.couplets.text import CoupletText, is_in_form, unspaced
from seqling.jobs.couplets.tones import LEVEL, OBLIQUE
from seqling.jobs.couplets.writer import Line, Writer
from seqling.reading.pairs import Pair
from seqling.results import Answer, Explanation, Figures, Output, Score, Verdict, percent

MISPLACED = (  # Without --upper, and with it.
    "ends on a level tone (平) in both systems, so it looks like a lower line",
    "ends on an oblique tone (仄) in both systems, so it looks like an upper line",
)


class CoupletsModel(Seq2SeqModel[CoupletSearch]):
    commands = ("predict", "check", "score", "evaluate")
    kind, text_class, search_class = JOB, CoupletText, CoupletSearch

    @cached_property
    def script(self) -> Script:
        return Script(self.codec)

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.contents, self.codec, self.script)

    def predictor_for(self, search: CoupletSearch, lexicon: Lexicon) -> Predictor:
        display = partial(view.aligned, options=search) if search.show_tones else None
        # Each alternative takes a search of its own.
        rows = search.beam * search.nbest
        return replace(super().predictor_for(search, lexicon), rows=rows, display=display)

    def answer_all(
        self, texts: Sequence[str], options: CoupletSearch, lexicon: Lexicon
    ) -> list[Answer]:
        answers = super().answer_all(texts, options, lexicon)
        for answer in filter(None, answers):
            given = read_given(answer.input, options)
            answer.tones = given.system
            answer.remarks = [] if given.can_end else [f"{given.line} {MISPLACED[options.upper]}"]
        return answers

    def relate(
        self, source: str, target: str, options: CoupletSearch, most_cells: int
    ) -> Explanation:
        given = read_given(source, options)
        written = given.facing(self.codec.text.tidy(self.codec.tidy_source(target)))
        return Explanation([*given.line], [*written.line], None, given.names, written.names)

    def check(self, upper: str, lower: str, **options: Any) -> Verdict:
        upper, lower = strings([upper, lower])
        return check(
            self, upper, lower, self.search_options(self.kind.accept(options, "check")).tones
        )

    def shown(self, verdict: Verdict) -> str:
        return view.checked(verdict)

    def demands(self, line: str, options: CoupletSearch) -> Demands:
        given = read_given(line, options)
        is_foreign = self.script.is_foreign(given.line + (options.pattern or ""))
        return Demands(given, fixed_characters(given, options), unspaced(options.ban), is_foreign)

    def search(self, sources: Sequence[str], options: CoupletSearch) -> list[Answered]:
        writer = self.writer

        def work(batch: list[int]) -> list[Answered]:
            asked = [self.demands(sources[index], options) for index in batch]
            found = writer.alternatives(asked, options.beam, options.nbest, options.strict_tones)
            return [self._answered(*both, options) for both in zip(asked, found, strict=True)]

        lengths = [(len(line) + 1) * options.beam for line in sources]
        return in_batches(work, lengths, self.batch_tokens // 4)

    def _answered(self, asked: Demands, lines: list[Line], options: CoupletSearch) -> Answered:
        if not lines:
            raise shortage(asked, options, any(self.writer.search([asked], 1, is_strict=False)))
        given, texts = asked.given.line, [self.writer.text(asked, own.ids) for own in lines]
        log_probs = [own.log_prob for own in lines]
        if asked.is_foreign:  # Converting an answer back need not give the same characters.
            log_probs = [own.log_prob for own in self.score_pairs([(given, t) for t in texts])]
        outputs = [
            Output(t, p, confidence=math.exp(p)) for t, p in zip(texts, log_probs, strict=True)
        ]
        return outputs, self.codec.encode_source(
            self.script.as_known(given, asked.is_foreign)
        ).unknown

    def as_known(self, upper: str, lower: str) -> Pair:
        is_foreign = self.script.is_foreign(upper + lower)
        upper, lower = (self.script.as_known(unspaced(own), is_foreign) for own in (upper, lower))
        return upper, lower

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        scores = super().score_pairs([self.as_known(*pair) for pair in pairs])
        return [
            replace(own, input="\t".join(pair)) for pair, own in zip(pairs, scores, strict=True)
        ]

    def measure(self, pairs: Sequence[Pair], options: CoupletSearch) -> Figures:
        uppers = [unspaced(upper) for upper, _ in pairs]
        answered = list(zip(uppers, self.best_or_blank(uppers, options), strict=True))
        readings = ((read_given(upper, options), lower) for upper, lower in answered)
        endings = [
            own.facing(lower).last_tone for own, lower in readings if own.last_tone == OBLIQUE
        ]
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
