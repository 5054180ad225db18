"""Defines the methods that users call on a words model."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from seqling.errors import OptionError
from seqling.jobs.base.language.model import LanguageModel
from seqling.jobs.base.model import is_single, require_strings
from seqling.jobs.base.protocols import Sampler
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.options import OPTIONS
from seqling.jobs.words.runtime import WordsRuntime
from seqling.reading.frames import frame_rows, is_frame
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Figures, Suggestion

if TYPE_CHECKING:
    from seqling.jobs.words.personal.layer import Personal


class WordsModel(LanguageModel):
    """A model that suggests and completes the next word."""

    _options = OPTIONS
    _runtime_class = WordsRuntime
    _runtime: WordsRuntime

    @cached_property
    def _keyboard(self) -> Keyboard:
        return Keyboard(self._runtime)

    @overload
    def suggest(self, text: str, n: int = 3, **options: Any) -> list[Suggestion]: ...
    @overload
    def suggest(
        self, text: list[str] | tuple[str, ...], n: int = 3, **options: Any
    ) -> list[list[Suggestion]]: ...
    def suggest(
        self, text: str | Sequence[str], n: int = 3, **options: Any
    ) -> list[Suggestion] | list[list[Suggestion]]:
        """Return `n` next words after a space, or `n` completions inside a word."""
        rows = map("\t".join, frame_rows(text)) if is_frame(text) else text
        texts = require_strings([text] if is_single(text) else rows)
        answering = OPTIONS.parse("suggest", options).answering
        if answering.personal and not os.path.exists(answering.personal):
            raise OptionError(
                f"{answering.personal} does not exist. Give the file that `seqling learn` saved.",
                "personal",
            )
        layer = self.personal(answering.personal) if answering.personal else None
        suggestions = self._keyboard.suggest(texts, n, answering.block, layer)
        return suggestions[0] if is_single(text) else suggestions

    def splice(self, text: str, caret: int, suggestion: Suggestion) -> tuple[str, int]:
        """Put a suggestion for `text[:caret]` into the text. Return the new text and caret."""
        from seqling.jobs.words.keyboard.splice import splice

        return splice(text, caret, suggestion, self._runtime.text.tokenizer.word_separator)

    def personal(self, path: FilePath | None = None) -> "Personal":
        """Return a layer that learns one person's words, and leaves the model unchanged.

        The layer's file need not exist yet.
        """
        from seqling.jobs.words.personal.layer import Personal

        return Personal(self._keyboard, path)

    def sampler(self, **options: Any) -> Sampler:
        """Check the options of `generate` once, for any number of calls."""
        from seqling.jobs.words.generation import WordSampler

        return WordSampler(self._runtime, OPTIONS.parse("generate", options).answering)

    def evaluate(
        self, data: TextData, *, targets: FilePath | None = None, **options: Any
    ) -> Figures:
        """Return the perplexity of held-out text, and how well the suggestions serve a typist."""
        from seqling.jobs.words.evaluate.baseline import warn_if_beaten
        from seqling.jobs.words.evaluate.evaluation import measure, read_sentences

        call = OPTIONS.parse("evaluate", options)
        sentences = read_sentences(self._runtime, Inputs(data, targets), call)
        layer = self.personal() if call.answering.as_you_go else None
        return warn_if_beaten(measure(self._keyboard, sentences, layer))
