"""Defines the methods that users call on a pairs model."""

from typing import Any

from seqling.jobs.base.model import Model
from seqling.jobs.base.protocols import Predictor
from seqling.jobs.base.seq2seq.model import Seq2SeqModel
from seqling.jobs.pairs.options import OPTIONS, LexiconOptions
from seqling.jobs.pairs.predict.pipeline import PairsPredictor
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.options import FileOptions
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Doubt


class PairsModel(Seq2SeqModel):
    """A model that turns one sequence into another, as in pronunciation or inflection."""

    _options = OPTIONS
    _runtime_class = PairsRuntime
    _runtime: PairsRuntime

    def predictor(self, *, lexicon: Any = None, **options: Any) -> Predictor:
        """Check the options of `predict` and read their files once, for any number of calls."""
        search = OPTIONS.parse("predict", options, self.contents.search).answering
        return PairsPredictor(self._runtime, search, self._runtime.lexicon.updated(lexicon))

    def evaluate(
        self,
        data: Any,
        *,
        targets: FilePath | None = None,
        lexicon: Any = None,
        against: Model | FilePath | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Return the model's error rates on held-out pairs, and compare it with `against`."""
        from seqling.jobs.pairs.evaluate.comparison import open_rival
        from seqling.jobs.pairs.evaluate.evaluation import evaluate

        if lexicon is not None:
            model = self.with_lexicon(lexicon)
            return model.evaluate(data, targets=targets, against=against, **options)
        files, _, search = OPTIONS.parse("evaluate", options, self.contents.search)
        rival = None
        if against is not None:
            other = open_rival(against, self._runtime)
            other_search = OPTIONS.parse("evaluate", options, other.contents.search).answering
            rival = Search(other, other_search)
        corpus = self._runtime.read_examples(Inputs(data, targets), files)
        return evaluate(Search(self._runtime, search), corpus, rival)

    def review(self, data: Any, *, targets: FilePath | None = None, **options: Any) -> list[Doubt]:
        """Return the rows of a table that may be wrong, most suspect first."""
        from seqling.jobs.pairs.evaluate.review import doubtful_rows

        files = OPTIONS.parse("review", options).files
        corpus = self._runtime.read_examples(Inputs(data, targets), files)
        return doubtful_rows(self._runtime, corpus.pairs)

    def lexicon(self, corpus: TextData, output: FilePath, **options: Any) -> dict[str, int]:
        """Write a dictionary of the words in a corpus, and return its counts."""
        from seqling.jobs.pairs.predict.dictionary import write_dictionary

        values = OPTIONS.check("lexicon", options)
        layout, files = LexiconOptions.from_values(values), FileOptions.from_values(values)
        return write_dictionary(self._runtime, corpus, output, layout, files)
