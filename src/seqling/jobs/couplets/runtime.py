"""Holds the working parts of a couplets model, each made when it is first needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from seqling.jobs.base.seq2seq.runtime import Seq2SeqRuntime
from seqling.jobs.couplets.demands import Demands, fixed_characters, read_given
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.script import Script
from seqling.jobs.couplets.text import CoupletText, unspaced
from seqling.jobs.couplets.writer import Writer
from seqling.reading.pairs import Pair
from seqling.results import Score


class CoupletsRuntime(Seq2SeqRuntime):
    """A couplets model's vocabularies and sessions."""

    text_class = CoupletText

    @cached_property
    def script(self) -> Script:
        """What converts lines between the writer's script and the model's."""
        return Script(self.codec)

    @cached_property
    def writer(self) -> Writer:
        """The session that runs the beam search."""
        return Writer(self.contents, self.codec, self.script)

    def demands(self, line: str, options: CoupletSearch) -> Demands:
        """Return what this line, and the writer's options, require of an answer."""
        given = read_given(line, options)
        is_foreign = self.script.is_foreign(given.line + (options.pattern or ""))
        return Demands(given, fixed_characters(given, options), unspaced(options.ban), is_foreign)

    def in_model_script(self, upper: str, lower: str) -> Pair:
        """Return both lines in the script that the model was trained on."""
        is_foreign = self.script.is_foreign(upper + lower)
        convert = self.script.as_known
        return convert(unspaced(upper), is_foreign), convert(unspaced(lower), is_foreign)

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        """Return the log-probability of each lower line, in either script."""
        scores = super().score_pairs([self.in_model_script(upper, lower) for upper, lower in pairs])
        return [
            replace(score, input="\t".join(pair)) for pair, score in zip(pairs, scores, strict=True)
        ]
