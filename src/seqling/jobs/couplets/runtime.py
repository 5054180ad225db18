"""Holds the working parts of a couplets model, each made when it is first needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from seqling.jobs.base.seq2seq.runtime import Seq2SeqRuntime
from seqling.jobs.couplets.constraints import Constraints, fixed_characters, read_input
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.script import ScriptConverter
from seqling.jobs.couplets.search import Searcher
from seqling.jobs.couplets.text import CoupletText, unspaced
from seqling.reading.pairs import Pair
from seqling.results import Score


class CoupletsRuntime(Seq2SeqRuntime):
    """A couplets model's vocabularies and sessions."""

    text_class = CoupletText

    @cached_property
    def script(self) -> ScriptConverter:
        """The converter between the writer's script and the model's."""
        return ScriptConverter(self.codec)

    @cached_property
    def searcher(self) -> Searcher:
        """The session that runs the beam search."""
        return Searcher(self.contents, self.codec, self.script)

    def constraints(self, line: str, options: CoupletSearch) -> Constraints:
        """Return what this line, and the writer's options, require of an answer."""
        reading = read_input(line, options)
        is_foreign = self.script.is_foreign(reading.line + (options.pattern or ""))
        fixed = fixed_characters(reading, options)
        return Constraints(reading, fixed, unspaced(options.ban), is_foreign)

    def in_model_script(self, upper: str, lower: str) -> Pair:
        """Return both lines in the script that the model was trained on."""
        is_foreign = self.script.is_foreign(upper + lower)
        convert = self.script.to_known
        return convert(unspaced(upper), is_foreign), convert(unspaced(lower), is_foreign)

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        """Return the log-probability of each lower line, in either script."""
        scores = super().score_pairs([self.in_model_script(upper, lower) for upper, lower in pairs])
        return [
            replace(score, input="\t".join(pair)) for pair, score in zip(pairs, scores, strict=True)
        ]
