"""Samples sentences from a words model."""

import logging
from collections.abc import Iterator

import numpy as np

from seqling.errors import ModelError
from seqling.ids import END, RESERVED, UNKNOWN
from seqling.jobs.base.language.sampling import draw
from seqling.jobs.base.protocols import Attempts, Sampler
from seqling.jobs.words.options import WordSampling
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.bounds import LONGEST_SENTENCE, starts_sentence
from seqling.text import prose
from seqling.text.vocabulary import Sequences, unknown_among

log = logging.getLogger(__name__)
LONGEST_GENERATED_SENTENCE = 60
_SENTENCES_AT_ONCE = 250


class WordSampler(Sampler):
    """Writes text word by word, and never writes a blocked or unknown word."""

    def __init__(self, runtime: WordsRuntime, options: WordSampling) -> None:
        self._runtime, self._options = runtime, options
        blocked = runtime.blocked(options.block)
        is_blocked = np.array([word in blocked for word in runtime.spellings], dtype=bool)
        if is_blocked.all():
            raise ModelError(
                "Every word that the model knows is blocked. Shorten the --block list."
            )
        self._mask = np.zeros(len(runtime.vocabulary), np.float32)  # Added to log-probabilities.
        self._mask[UNKNOWN] = -np.inf
        self._mask[RESERVED:][is_blocked] = -np.inf

    def attempts(self, prompt: str) -> Attempts:
        """Return the continuations of `prompt`, each as its words with the spaces before them."""
        text = self._runtime.text
        context = text.splitter.read_typed(prompt + " ", text.wrapped).context
        if unknown := unknown_among(context, self._runtime.encode(context)):
            log.warning("The prompt has words that the model does not know: %s", ", ".join(unknown))
        rng = np.random.default_rng(self._options.seed)
        return (self._continue(context, prompt[-1:], rng) for _ in range(self._options.count))

    def _continue(
        self, sentence: list[str], last_character: str, rng: np.random.Generator
    ) -> Iterator[str]:
        """Finish `sentence` or, if the options set a length, write that many words."""
        runtime, options = self._runtime, self._options
        written = 0
        while written < (options.length or LONGEST_GENERATED_SENTENCE):
            log_probs = np.log(runtime.distribution(sentence)).astype(np.float32) + self._mask
            if not sentence:
                log_probs[END] = -np.inf
            token = draw(log_probs, options, rng)
            if token == END:
                if written and options.length is None:
                    return
                sentence = []
                continue
            spelling = runtime.spellings[token - RESERVED]
            word = runtime.text.casing.as_typed(spelling, "", starts_sentence(sentence))
            yield self._space_before(word, sentence, last_character) + word
            sentence = [*sentence, word] if len(sentence) + 1 < LONGEST_SENTENCE else []
            last_character = word[-1]
            written += 1

    def _space_before(self, word: str, sentence: list[str], last_character: str) -> str:
        if not last_character.strip():
            return ""
        full_stop = "。" if prose.is_unspaced(last_character) else "."
        return self._runtime.text.splitter.space_between(sentence or [full_stop], word)


def sample_sentences(runtime: WordsRuntime, count: int) -> Sequences:
    """Return the ids of sentences that the network alone writes. They are the same at each call."""
    stepper, rng = runtime.stepper, np.random.default_rng(0)
    sentences = []
    for _ in range(0, count, _SENTENCES_AT_ONCE):
        rows: list[list[int]] = [[] for _ in range(_SENTENCES_AT_ONCE)]
        live_rows = np.arange(len(rows))
        state = stepper.start(len(rows))
        tokens = np.full(len(rows), END)
        while len(live_rows) and len(rows[live_rows[0]]) < LONGEST_GENERATED_SENTENCE:
            log_probs, state = stepper.step(state, tokens)
            cumulative = np.exp(log_probs).cumsum(axis=1)  # [B, V]
            thresholds = rng.random((len(live_rows), 1)).astype(np.float32) * cumulative[:, -1:]
            tokens = (cumulative > thresholds).argmax(axis=1)
            unfinished = np.flatnonzero(tokens != END)
            live_rows, tokens = live_rows[unfinished], tokens[unfinished]
            state = stepper.select(state, unfinished)
            for row, token in zip(live_rows.tolist(), tokens.tolist(), strict=True):
                rows[row].append(token)
        sentences += rows
    return Sequences.of(sentences)
