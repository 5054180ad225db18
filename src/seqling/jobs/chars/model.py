"""A trained chars model: generating and scoring."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from seqling.errors import ModelError
from seqling.ids import END, UNKNOWN, Floats
from seqling.jobs.base.language.model import LanguageModel, read_documents
from seqling.jobs.base.language.sampling import draw, is_greedy
from seqling.jobs.base.model import Attempts
from seqling.jobs.chars import JOB
from seqling.jobs.chars.options import CharSampling
from seqling.jobs.chars.text import CharText
from seqling.modelfile.contents import Contents
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.results import Figures, Score, likelihood_figures, percent
from seqling.runtime.language import TextState
from seqling.text.hashed import holds
from seqling.text.units import BLANKS
from seqling.text.vocabulary import Sequences, unknown_among

log = logging.getLogger(__name__)
DEFAULT_LENGTH = 400
MOST_MISSES_IN_A_ROW = 2000


class CharsModel(LanguageModel[CharSampling]):
    kind, text_class, sampling_class = JOB, CharText, CharSampling
    commands = ("generate", "score", "evaluate")

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(CharText)
        self.either_case = self.vocabulary.has_one_case()

    def description(self) -> dict[str, Any]:
        return {"read_as": self.text.read_as}

    def encode(self, text: str) -> list[int]:
        return self.vocabulary.encode(text, either_case=self.either_case)

    def score_all(self, texts: Sequence[str]) -> list[Score]:
        has_items = self.text.has_items
        # As in a file, a final line end closes the text and is not part of it.
        tidy = [self.text.tidy(text).removesuffix("\n") for text in texts]
        tidy = [text.strip(BLANKS) for text in tidy] if has_items else tidy
        encoded = [self.encode(text) for text in tidy]
        rows = Sequences.of(encoded)
        log_probs = self.network_log_probs(rows)
        # Running text has no end mark, and neither has a blank line.
        is_closed = [has_items and bool(ids) for ids in encoded]
        log_probs[rows.ends - 1] *= is_closed
        totals = self.row_totals(log_probs, rows)
        return [
            Score(
                text,
                totals[i] + 0.0,
                len(tidy[i]) + is_closed[i],
                unknown_among(tidy[i], encoded[i]),
            )
            for i, text in enumerate(texts)
        ]

    @property
    def writes_paragraphs(self) -> bool:
        return not self.text.has_items

    def read_examples(self, inputs: Inputs, given: Given) -> list[str]:
        documents = read_documents(inputs, given, self.job)
        return [example for document in documents for example in self.text.examples(document)]

    def samples(self, items: int, texts: int, length: int, **options: bool) -> list[str]:
        """Something to show: this many items, or else texts of this length."""
        size = (
            {"count": items, **options}
            if self.text.has_items
            else {"count": texts, "length": length}
        )
        try:
            return ["".join(own) for own in self.stream("", seed=0, temperature=0.8, **size)]
        except ModelError:  # It can make nothing new, which an empty list says well enough.
            return []

    def measure(self, examples: Sequence[str]) -> Figures:
        scores = self.score_all(examples)
        tokens = sum(score.tokens for score in scores)
        characters = tokens - len(examples) * self.text.has_items
        unknown_rate = percent(sum(len(score.unknown) for score in scores), characters)
        figures = likelihood_figures(sum(score.log_prob for score in scores), tokens, unknown_rate)
        return {
            "examples": len(examples),
            **figures,
            "bits_per_char": figures["loss"] / math.log(2),
        }

    def continuations(
        self, prompt: str, options: CharSampling, rng: np.random.Generator
    ) -> Attempts:
        prompt = self.text.tidy(prompt)
        ids = self.encode(prompt)
        if unknown := dict.fromkeys(unknown_among(prompt, ids)):
            symbols = ", ".join(map(repr, list(unknown)[:20]))
            log.warning("The prompt has characters never seen in training: %s", symbols)
        # Running text may start anywhere, even inside a word. After a line end it starts cleanly.
        if not ids and not self.text.has_items and "\n" in self.vocabulary.ids:
            ids = self.encode("\n")
        start = self.read(self.stepper.start(1), [END, *ids])
        if self.text.has_items:
            return self._new_items(prompt, start, options, rng)
        length = options.length or DEFAULT_LENGTH
        return (self._sample(start, length, length, options, rng) for _ in range(options.count))

    def _sample(
        self,
        start: tuple[Floats, TextState],
        shortest: int,
        longest: int,
        options: CharSampling,
        rng: np.random.Generator,
    ) -> Iterator[str]:
        log_probs, state = start[0].copy(), start[1]
        for written in range(longest):
            log_probs[UNKNOWN] = -np.inf
            if written < shortest:
                log_probs[END] = -np.inf
            if (token := draw(log_probs, options, rng)) == END:
                return
            yield self.vocabulary[token]
            following, state = self.stepper.step(state, np.array([token]))
            log_probs = following[0]

    def _new_items(
        self,
        prompt: str,
        start: tuple[Floats, TextState],
        options: CharSampling,
        rng: np.random.Generator,
    ) -> Attempts:
        longest = max((options.length or 2 * self.text.longest_item) - len(prompt), 0)
        made: set[str] = set()
        left_out: Counter[str] = Counter()
        count = misses = 0
        while count < options.count and misses < (
            1 if is_greedy(options) else MOST_MISSES_IN_A_ROW
        ):
            rest = ""
            for character in self._sample(start, int(not prompt), longest + 1, options, rng):
                rest += character
                yield None
            yield None
            item = self.text.tidy(prompt + rest).strip(BLANKS).casefold()
            if len(rest) > longest or not item:
                fault = "too long" if item else "blank"
            else:
                fault = "" if options.allow_copies else self._why_not_new(item, made)
            if fault:
                left_out[fault] += 1
                misses += 1
            else:
                made.add(item)
                count, misses = count + 1, 0
                yield iter([rest])
        reasons = ", ".join(f"{total:,} {fault}" for fault, total in left_out.items())
        if count < options.count:
            raise ModelError(
                f"The model could make only {count:,} of {options.count:,} new items (left out: "
                f"{reasons}). Raise --temperature, ask for fewer, or add --allow-copies."
            )
        if not options.allow_copies or left_out:
            log.info("Left out: %s.", reasons or "0 copies of training items, 0 repeats")

    def _why_not_new(self, item: str, made: set[str]) -> str:
        if holds(self.contents.tables["items"], item):
            return "copies of training items"
        return "repeats" if item in made else ""
