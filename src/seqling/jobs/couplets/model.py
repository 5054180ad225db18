"""Defines the methods that users call on a couplets model."""

from functools import partial
from typing import Any

from seqling.jobs.base.model import require_strings
from seqling.jobs.base.protocols import Predictor
from seqling.jobs.base.seq2seq.answering import corpus_figures
from seqling.jobs.base.seq2seq.model import Seq2SeqModel
from seqling.jobs.couplets.options import OPTIONS
from seqling.jobs.couplets.pipeline import CoupletsPredictor
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.results import Verdict


class CoupletsModel(Seq2SeqModel):
    """A model that answers one line of a Chinese couplet with the other."""

    _options = OPTIONS
    _runtime_class = CoupletsRuntime
    _runtime: CoupletsRuntime

    def predictor(self, *, lexicon: Any = None, **options: Any) -> Predictor:
        """Check the options of `predict` and read their files once, for any number of calls."""
        search = OPTIONS.parse("predict", options, self.contents.search).answering
        return CoupletsPredictor(self._runtime, search, self._runtime.lexicon.updated(lexicon))

    def check(self, upper: str, lower: str, **options: Any) -> Verdict:
        """Return the faults of a writer's own couplet, with replacements for each."""
        from seqling.jobs.couplets.checking import check

        upper, lower = require_strings([upper, lower])
        return check(self._runtime, upper, lower, OPTIONS.parse("check", options).answering.tones)

    def evaluate(
        self, data: Any, *, targets: FilePath | None = None, **options: Any
    ) -> dict[str, Any]:
        """Return the perplexity of held-out couplets, and how many answers obey the form."""
        from seqling.jobs.couplets.evaluation import measure

        files, _, search = OPTIONS.parse("evaluate", options, self.contents.search)
        corpus = self._runtime.read_examples(Inputs(data, targets), files)
        return corpus_figures(corpus, partial(measure, self._runtime, search))
