"""Splits lines of text into words, and answers each line with their labels."""

import logging
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from seqling.errors import DataError
from seqling.jobs.base.protocols import Predictor
from seqling.jobs.tags.options import TagAnswers, column_list
from seqling.jobs.tags.predict.answer import Details, Line, Tagging
from seqling.jobs.tags.predict.files import Filler
from seqling.jobs.tags.predict.layouts import find_layout
from seqling.jobs.tags.reading.word_rows import is_setting
from seqling.jobs.tags.runtime import TagsRuntime
from seqling.jobs.tags.sentences import SENTENCE_END, given_lengths, piece_lengths
from seqling.jobs.tags.splitter import MARGIN
from seqling.jobs.tags.text import TagText
from seqling.reading.lines import check_length
from seqling.results import Answer, Explanation, Output
from seqling.text.units import composed, split_at_blanks

log = logging.getLogger(__name__)


class Tagger(Predictor):
    """Answers lines of text, lists of words and whole files."""

    hypotheses_per_input = 1
    splits_into_words = True

    def __init__(self, runtime: TagsRuntime, options: TagAnswers) -> None:
        self._runtime = runtime
        self._tokenized = options.tokenized
        self._columns = runtime.chosen_columns(column_list(options.labels))
        self._shown = self._columns if options.labels else self._columns[:1]

    def _answer_lines(self, texts: Sequence[str]) -> list[Answer]:
        for text in texts:
            check_length(text)
        if self._tokenized:
            return self._answer_given([Line(text, split_at_blanks(text)) for text in texts])
        return self._answer(*self._split(texts))

    def answer_words(self, sentences: Iterable[list[str]]) -> list[Answer]:
        """Return the answers to sentences that are already split into words."""
        return self._answer_given([Line(" ".join(words), words) for words in sentences])

    def _answer_given(self, lines: list[Line]) -> list[Answer]:
        return self._answer(lines, [size for line in lines for size in given_lengths(line.words)])

    def _split(self, texts: Sequence[str]) -> tuple[list[Line], list[int]]:
        """Return each text's words, and the lengths of all their sentences."""
        whole = MARGIN.join(texts)
        starts, ends = self._runtime.splitter.token_bounds(whole)
        words = [whole[at:end] for at, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        bounds = np.column_stack([starts, ends])
        distinct = set(words)
        if contracted := _contractions(distinct, self._runtime.text):
            parts = [contracted.get(token) or [token] for token in words]
            bounds = bounds.repeat(list(map(len, parts)), axis=0)
            words = [word for part in parts for word in part]
        closing = set(filter(SENTENCE_END.match, distinct))
        sentence_ends = [index for index, word in enumerate(words) if word in closing]

        offsets = list(accumulate((len(text) + len(MARGIN) for text in texts), initial=0))
        firsts = bounds[:, 0].searchsorted(offsets).tolist()
        lines, lengths = [], []
        for text, offset, (first, stop) in zip(texts, offsets, pairwise(firsts), strict=False):
            lines.append(Line(text, words[first:stop], bounds[first:stop] - offset))
            inner = slice(bisect_left(sentence_ends, first), bisect_left(sentence_ends, stop))
            lengths += piece_lengths(lines[-1].words, [at - first for at in sentence_ends[inner]])
        return lines, lengths

    def _answer(self, lines: list[Line], lengths: list[int]) -> list[Answer]:
        runtime = self._runtime
        words = [word for line in lines for word in line.words]
        labelled = runtime.label(words, runtime.run(words, lengths), self._columns)
        confidences = runtime.confidences(labelled)
        log_sums = np.append(0, np.log(confidences[:, -1])).cumsum()
        shown = (labelled.labels[column.name] for column in self._shown)
        tokens = list(map("/".join, zip(words, *shown, strict=True)))
        span_columns = [column.name for column in self._columns if column.scheme]

        answers: list[Answer] = []
        bounds = pairwise(accumulate((len(line.words) for line in lines), initial=0))
        for line, (start, stop) in zip(lines, bounds, strict=True):
            log_prob = float(log_sums[stop] - log_sums[start])
            output = Output(" ".join(tokens[start:stop]), log_prob, confidence=math.exp(log_prob))
            answer = Tagging.from_outputs(line.text, [output] if line.words else [])
            labels = {name: labels[start:stop] for name, labels in labelled.labels.items()}
            answer.details = Details(line, labels, confidences[start:stop], span_columns)
            answers.append(answer)
        return answers

    def needs_more_lines(self, first_lines: list[str]) -> bool:
        """Return whether these lines are only the comments above a treebank's first word."""
        return self._tokenized is not False and all(map(is_setting, first_lines))

    def file_answerer(self, first_lines: list[str], name: str) -> Filler | None:
        """Return what fills in a file that begins so, if it has a word on each line."""
        if self._tokenized is False:
            return None
        layout = find_layout(first_lines, name, self._runtime.columns, self._columns)
        if layout is None:
            return None
        places = (f"{column} in column {place + 1}" for column, place in layout.places.items())
        log.info("Filling in %s.", ", ".join(places))
        return Filler(layout, self._runtime, self._columns, self.answer_words)

    def notices(self, answer: Answer) -> list[str]:
        """Return no warning, since a tagger expects unseen words."""
        return []

    def explain(self, source: str, target: str, max_cells: int) -> Explanation:
        """Refuse, since each label already stands with its word."""
        raise DataError("A tagger's answer needs no explaining: each word has its labels.")


def _contractions(tokens: Iterable[str], text: TagText) -> dict[str, list[str]]:
    """Return the words of each of these tokens that has several, in the token's letter case."""
    results = {}
    for token in tokens if text.contractions else ():
        lower = composed(token).lower()
        words = text.contractions.get(lower)
        if words is None:
            ending = next((end for end in text.endings if lower[1:].endswith(end)), None)
            words = [lower.removesuffix(ending), ending] if ending else []
        if len(words) < 2:
            continue
        if "".join(words) == lower and len(lower) == len(token):
            ends = accumulate(map(len, words), initial=0)
            words = [token[start:end] for start, end in pairwise(ends)]
        elif token != token.lower():
            words = [words[0][:1].upper() + words[0][1:], *words[1:]]
        results[token] = words
    return results
