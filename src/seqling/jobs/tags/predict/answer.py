"""Defines a tagger's answer to one line."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

from seqling.ids import Doubles, Ids
from seqling.jobs.tags.spans import spans_of
from seqling.results import Answer, TaggedSpan, TaggedWord

_DIGITS = 6


class Line(NamedTuple):
    """A line's words, and where each is in it."""

    text: str
    words: list[str]
    bounds: Ids | None = None  # [N, 2]. Left to be found, if the words were given.


class Details(NamedTuple):
    """All that an answer's words and spans are made from, when they are first asked for."""

    line: Line
    labels: dict[str, list[str]]
    confidences: Doubles  # [N, columns + 1]
    span_columns: list[str]


class Tagging(Answer):
    """A line as `word/LABEL word/LABEL`, which also carries its words and spans."""

    details: Details

    @cached_property
    def words(self) -> list[TaggedWord]:  # type: ignore[override]
        """Each word, with its labels."""
        (text, words, bounds), labels, confidences, _ = self.details
        rows = zip(
            words,
            _bounds_of(words, text) if bounds is None else bounds.tolist(),
            zip(*labels.values(), strict=True),
            confidences.round(_DIGITS).tolist(),
            strict=True,
        )
        return [
            TaggedWord(
                word,
                start,
                end,
                word_confidences[-1],
                dict(zip(labels, word_labels, strict=True)),
                dict(zip(labels, word_confidences, strict=False)),
            )
            for word, (start, end), word_labels, word_confidences in rows
        ]

    @cached_property
    def spans(self) -> list[TaggedSpan]:
        """The spans in each column that has them."""
        spans = []
        for name in self.details.span_columns:
            for first, stop, kind in spans_of(self.details.labels[name]):
                start, end = self.words[first].start, self.words[stop - 1].end
                spans.append(TaggedSpan(self.input[start:end], start, end, kind, name))
        return spans

    def as_json(self) -> dict[str, Any]:
        """Return the answer as `predict --json` prints it."""
        return {
            "input": self.input,
            "outputs": [asdict(output) for output in self.outputs],
            "unknown": self.unknown,
            "words": [vars(word) for word in self.words],  # `asdict` takes ten times as long.
            "spans": [vars(span) for span in self.spans],
        }


def _bounds_of(words: list[str], text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        yield start, end
