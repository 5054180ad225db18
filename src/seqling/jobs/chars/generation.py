"""Samples running text, or new items, from a chars model."""

import logging
from collections import Counter
from collections.abc import Iterator

import numpy as np

from seqling.errors import ModelError
from seqling.ids import END, UNKNOWN, Floats
from seqling.jobs.base.language.sampling import draw, is_greedy
from seqling.jobs.base.protocols import Attempts, Sampler
from seqling.jobs.chars.options import CharSampling
from seqling.jobs.chars.runtime import CharsRuntime
from seqling.runtime.language import TextState
from seqling.text.hashed import contains
from seqling.text.units import BLANKS
from seqling.text.vocabulary import unknown_among

log = logging.getLogger(__name__)
DEFAULT_LENGTH = 400
MAX_REJECTIONS = 2000  # In a row. The model is then taken to have no more new items.
AfterPrompt = tuple[Floats, TextState]  # The next character's log-probabilities, and the state.


class CharSampler(Sampler):
    """Writes text character by character."""

    def __init__(self, runtime: CharsRuntime, options: CharSampling) -> None:
        self._runtime, self._options = runtime, options
        self.writes_paragraphs = not runtime.text.has_items

    def attempts(self, prompt: str) -> Attempts:
        """Return the continuations of `prompt`: running text as characters, and an item whole."""
        runtime, options = self._runtime, self._options
        prompt = runtime.text.normalize(prompt)
        ids = runtime.encode(prompt)
        if unknown := list(dict.fromkeys(unknown_among(prompt, ids))):
            symbols = ", ".join(map(repr, unknown[:20]))
            log.warning("The prompt has characters never seen in training: %s", symbols)
        # Running text may start anywhere, even inside a word. After a line end it starts cleanly.
        if not ids and not runtime.text.has_items and "\n" in runtime.vocabulary.ids:
            ids = runtime.encode("\n")
        start = runtime.read(runtime.stepper.start(1), [END, *ids])
        rng = np.random.default_rng(options.seed)
        if runtime.text.has_items:
            return self._new_items(prompt, start, rng)
        length = options.length or DEFAULT_LENGTH
        return (self._characters(start, length, length, rng) for _ in range(options.count))

    def _characters(
        self, start: AfterPrompt, min_length: int, max_length: int, rng: np.random.Generator
    ) -> Iterator[str]:
        """Sample one continuation of the prompt, and yield its characters."""
        log_probs, state = start
        log_probs = log_probs.copy()  # Other texts start from the same prompt.
        for length in range(max_length):
            log_probs[UNKNOWN] = -np.inf
            if length < min_length:
                log_probs[END] = -np.inf
            token = draw(log_probs, self._options, rng)
            if token == END:
                return
            yield self._runtime.vocabulary[token]
            [log_probs], state = self._runtime.stepper.step(state, np.array([token]))

    def _new_items(self, prompt: str, start: AfterPrompt, rng: np.random.Generator) -> Attempts:
        """Sample items, and reject those that are blank, too long or not new."""
        options, text = self._options, self._runtime.text
        max_length = max((options.length or 2 * text.longest_item) - len(prompt), 0)
        min_length = 0 if prompt else 1
        max_rejections = 1 if is_greedy(options) else MAX_REJECTIONS
        accepted = 0
        seen: set[str] = set()
        rejected: Counter[str] = Counter()
        rejections_in_a_row = 0
        while accepted < options.count and rejections_in_a_row < max_rejections:
            continuation = ""
            for character in self._characters(start, min_length, max_length + 1, rng):
                continuation += character
                yield None
            yield None
            item = text.normalize(prompt + continuation).strip(BLANKS).casefold()
            if reason := self._reason_to_reject(item, len(continuation) > max_length, seen):
                rejected[reason] += 1
                rejections_in_a_row += 1
            else:
                accepted += 1
                seen.add(item)
                rejections_in_a_row = 0
                yield iter([continuation])

        reasons = ", ".join(f"{count:,} {reason}" for reason, count in rejected.items())
        if accepted < options.count:
            raise ModelError(
                f"The model could make only {accepted:,} of {options.count:,} new items (left "
                f"out: {reasons}). Raise --temperature, ask for fewer, or add --allow-copies."
            )
        if not options.allow_copies or rejected:
            log.info("Left out: %s.", reasons or "0 copies of training items, 0 repeats")

    def _reason_to_reject(self, item: str, is_too_long: bool, seen: set[str]) -> str | None:
        if not item:
            return "blank"
        if is_too_long:
            return "too long"
        if self._options.allow_copies:
            return None
        if contains(self._runtime.contents.tables["items"], item):
            return "copies of training items"
        return "repeats" if item in seen else None


def show_samples(
    runtime: CharsRuntime, item_count: int, text_count: int, length: int, allow_copies: bool = False
) -> list[str]:
    """Return samples for a person to look at: so many items, or so many texts of this length."""
    options = CharSampling(
        count=item_count if runtime.text.has_items else text_count,
        length=None if runtime.text.has_items else length,
        allow_copies=allow_copies,
        temperature=0.8,
        seed=0,
    )
    try:
        return CharSampler(runtime, options).generate()
    except ModelError:  # The model can make nothing new, which an empty list says well enough.
        return []
