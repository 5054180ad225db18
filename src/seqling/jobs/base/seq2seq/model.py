"""Defines the methods that users call on both a pairs model and a couplets model."""

import logging
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self, overload

from seqling.jobs.base.model import Model, is_single, require_strings
from seqling.jobs.base.protocols import Predictor
from seqling.jobs.base.seq2seq.runtime import Seq2SeqRuntime
from seqling.reading.frames import column_names, frame_rows, is_frame, is_list_like
from seqling.results import Answer
from seqling.text.units import SEPARATORS

log = logging.getLogger(__name__)


class Seq2SeqModel(Model):
    """A model that answers a source with a target."""

    _runtime: Seq2SeqRuntime
    _scores_pairs = True

    @overload
    def predict(self, text: str, **options: Any) -> Answer: ...
    @overload
    def predict(self, text: Iterable[str], **options: Any) -> list[Answer]: ...
    def predict(self, text: str | Iterable[str], **options: Any) -> Answer | list[Answer]:
        """Return the answer to one input, or a list of answers to a list of inputs."""
        predictor = self.predictor(**options)
        answers = predictor.predict(self._as_lines([text] if is_single(text) else text))
        notices = (notice for answer in answers for notice in predictor.notices(answer))
        for notice in dict.fromkeys(notices):
            log.warning("%s", notice)
        return answers[0] if is_single(text) else answers

    @abstractmethod
    def predictor(self, **options: Any) -> Predictor:
        """Check the options of `predict` and read their files once, for any number of calls."""

    def with_lexicon(self, lexicon: Any) -> Self:
        """Return a copy of the model that answers from this table first, also once it is saved."""
        updated = self._runtime.lexicon.updated(lexicon)
        text = replace(self._runtime.codec.text, corrections=updated.entries)
        model = type(self)(replace(self.contents, text=text))
        model._runtime.lexicon = updated  # Or else its first answer would wait for the keys.
        return model

    def info(self) -> dict[str, Any]:
        """Return the model's sizes, settings and training record, with its lexicon's size."""
        entry_count = len(self._runtime.codec.text.corrections)
        return super().info() | ({"lexicon_entries": entry_count} if entry_count else {})

    def _as_lines(self, inputs: Any) -> list[Any]:
        """Join each input's columns with tabs. The predictor refuses what is not a string."""
        text = self._runtime.codec.text
        if is_frame(inputs):
            names = [name for name in text.chosen_columns[:-1] if name in column_names(inputs)]
            frame = inputs[names] if len(names) == len(text.source_units) else inputs
            return ["\t".join(cells) for cells in frame_rows(frame)]
        # An input that is a list holds its columns or, if the model has one column, its symbols.
        separator = "\t" if len(text.source_units) > 1 else SEPARATORS[text.source_units[0]]
        return [
            separator.join(require_strings(item)) if is_list_like(item) else item for item in inputs
        ]
