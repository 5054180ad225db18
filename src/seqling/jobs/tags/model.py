"""Defines the methods that users call on a tagger."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, overload

from seqling.errors import DataError
from seqling.jobs.base.model import Model, is_single, require_strings
from seqling.jobs.tags.options import OPTIONS
from seqling.jobs.tags.predict.answer import Tagging
from seqling.jobs.tags.predict.lines import Tagger
from seqling.jobs.tags.runtime import TagsRuntime
from seqling.options import FileOptions
from seqling.reading.frames import is_frame, is_list_like
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath, checked_blocks, open_lines
from seqling.results import LabelDoubt


class TagsModel(Model):
    """A model that labels each word in its sentence."""

    _options = OPTIONS
    _runtime_class = TagsRuntime
    _runtime: TagsRuntime

    @overload
    def predict(self, text: str, **options: Any) -> Tagging: ...
    @overload
    def predict(
        self, text: Iterable[str] | Iterable[Sequence[str]], **options: Any
    ) -> list[Tagging]: ...
    def predict(self, text: Any, **options: Any) -> Any:
        """Label a text, or each in a list. The items may all be lists of words instead."""
        tagger = self.predictor(**options)
        if is_single(text):
            return tagger.predict([text])[0]
        if is_frame(text):
            raise DataError("The input is a data frame. Give the column that holds the text.")
        texts = list(text)
        if texts and all(map(is_list_like, texts)):
            return tagger.answer_words(map(require_strings, texts))
        return tagger.predict(texts)

    def predictor(self, **options: Any) -> Tagger:
        """Check the options of `predict` once, for any number of calls."""
        return Tagger(self._runtime, OPTIONS.parse("predict", options).answering)

    def fill(self, path: FilePath, *, encoding: str | None = None, **options: Any) -> Iterator[str]:
        """Yield the lines of a CoNLL-U file or a file of columns, with their labels filled in."""
        tagger = self.predictor(**options)
        with open_lines(path, FileOptions(encoding=encoding).encoding) as reader:
            blocks = checked_blocks(filter(None, reader.blocks()), reader.name)
            first_lines = next(blocks, [])
            filler = tagger.file_answerer(first_lines, reader.name)
            if filler is None:
                raise DataError(
                    f"{path} is not CoNLL-U, and does not have a word on each line with a blank "
                    "line after each sentence. Give its lines to `predict`."
                )
            for lines in filler.filled(chain([first_lines], blocks), reader.name):
                yield from (line + "\n" for line in lines)

    def evaluate(
        self, data: Any, *, targets: FilePath | None = None, **options: Any
    ) -> dict[str, Any]:
        """Return the accuracy of each column on held-out sentences, beside a lookup's."""
        from seqling.jobs.tags.evaluate.metrics import Trial, read_test, warn_if_beaten

        files = OPTIONS.parse("evaluate", options).files
        sentences, skipped = read_test(self._runtime, Inputs(data, targets), files)
        trial = Trial(self._runtime, sentences)
        warn_if_beaten(trial)
        return {
            **trial.main_figures(),
            "skipped": skipped,
            "columns": trial.column_figures,
            "spans": trial.figures_by_kind_of_span(),
            "labels": trial.figures_by_label(),
        }

    def review(
        self, data: Any, *, targets: FilePath | None = None, **options: Any
    ) -> list[LabelDoubt]:
        """Return the labels of a file that may be wrong, most suspect first."""
        from seqling.jobs.tags.evaluate.metrics import Trial, read_test
        from seqling.jobs.tags.evaluate.review import doubtful_labels

        files = OPTIONS.parse("review", options).files
        sentences, _ = read_test(self._runtime, Inputs(data, targets), files)
        return doubtful_labels(Trial(self._runtime, sentences))
