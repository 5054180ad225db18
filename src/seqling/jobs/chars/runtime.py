"""Scores text with a chars model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from seqling.jobs.base.language.runtime import LanguageRuntime, row_totals
from seqling.jobs.chars.text import CharText, read_documents
from seqling.modelfile.contents import Contents
from seqling.options import FileOptions
from seqling.reading.inputs import Inputs
from seqling.results import Figures, Score, likelihood_figures, percent
from seqling.text.units import BLANKS
from seqling.text.vocabulary import Sequences, unknown_among


class CharsRuntime(LanguageRuntime):
    """A chars model's vocabulary and session."""

    text_class = CharText

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(CharText)
        self.either_case = self.vocabulary.has_one_case()

    def description(self) -> dict[str, Any]:
        """Return whether the model writes items or running text, for the playground."""
        return {"read_as": self.text.read_as}

    def encode(self, text: str) -> list[int]:
        """Return the id of each character."""
        return self.vocabulary.encode(text, either_case=self.either_case)

    def score(self, texts: Sequence[str]) -> list[Score]:
        """Return each text's log-probability. Only an item's includes an end mark."""
        # As in a file, a final line end closes the text and is not part of it.
        normalized = [self.text.normalize(text).removesuffix("\n") for text in texts]
        if self.text.has_items:
            normalized = [text.strip(BLANKS) for text in normalized]
        encoded = [self.encode(text) for text in normalized]
        rows = Sequences.of(encoded)
        log_probs = self.network_log_probs(rows)
        has_end_mark = np.array([self.text.has_items and bool(ids) for ids in encoded], dtype=bool)
        log_probs[rows.ends[~has_end_mark] - 1] = 0.0
        totals = row_totals(log_probs, rows)
        return [
            Score(
                text,
                totals[index],
                len(encoded[index]) + int(has_end_mark[index]),
                unknown_among(normalized[index], encoded[index]),
            )
            for index, text in enumerate(texts)
        ]

    def read_examples(self, inputs: Inputs, files: FileOptions) -> list[str]:
        """Return the items of the test files, or each file as one running text."""
        documents = read_documents(inputs, files)
        return [example for document in documents for example in self.text.examples(document)]

    def measure(self, examples: Sequence[str]) -> Figures:
        """Return the loss, the perplexity and the bits a character of these examples."""
        scores = self.score(examples)
        tokens = sum(score.tokens for score in scores)
        characters = tokens - len(examples) if self.text.has_items else tokens
        unknown_rate = percent(sum(len(score.unknown) for score in scores), characters)
        figures = likelihood_figures(sum(score.log_prob for score in scores), tokens, unknown_rate)
        return {
            "examples": len(examples),
            **figures,
            "bits_per_char": figures["loss"] / math.log(2),
        }
