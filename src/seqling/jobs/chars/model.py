"""Defines the methods that users call on a chars model."""

from typing import Any

from seqling.jobs.base.language.model import LanguageModel
from seqling.jobs.base.protocols import Sampler
from seqling.jobs.chars.generation import CharSampler
from seqling.jobs.chars.options import OPTIONS
from seqling.jobs.chars.runtime import CharsRuntime
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Figures


class CharsModel(LanguageModel):
    """A model that writes and scores running text, or items such as names."""

    _options = OPTIONS
    _runtime_class = CharsRuntime
    _runtime: CharsRuntime

    def sampler(self, **options: Any) -> Sampler:
        """Check the options of `generate` once, for any number of calls."""
        return CharSampler(self._runtime, OPTIONS.parse("generate", options).answering)

    def evaluate(
        self, data: TextData, *, targets: FilePath | None = None, **options: Any
    ) -> Figures:
        """Return the loss and the perplexity of held-out text."""
        files = OPTIONS.parse("evaluate", options).files
        return self._runtime.measure(self._runtime.read_examples(Inputs(data, targets), files))
