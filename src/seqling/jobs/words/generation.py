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
from seqling.jobs.words.tokenize.tokenizer import MAX_SENTENCE_TOKENS, starts_sentence
from seqling.runtime.language import LanguageStepper
from seqling.text import prose
from seqling.text.vocabulary import Sequences, unknown_among

log = logging.getLogger(__name__)
MAX_GENERATED_TOKENS = 60  # In one sentence, unless the options set a length.
_SENTENCES_PER_BATCH = 250
# A model reads one sentence at a time, so it cannot pair these. They are drawn, but not written.
PAIRED_MARKS = "\"'“”„‘’‚«»‹›()[]{}「」『』《》（）"


class WordSampler(Sampler):
    """Writes text word by word, and never writes a blocked or unknown word."""

    def __init__(self, runtime: WordsRuntime, options: WordSampling) -> None:
        self._runtime = runtime
        self._options = options
        blocked = runtime.block_list(options.block)
        is_blocked = np.array([word in blocked for word in runtime.spellings], dtype=bool)
        if is_blocked.all():
            raise ModelError(
                "Every word that the model knows is blocked. Shorten the --block list."
            )
        self._mask = np.zeros(len(runtime.vocabulary), np.float32)  # Added to log-probabilities.
        self._mask[UNKNOWN] = -np.inf
        self._mask[RESERVED:][is_blocked] = -np.inf
        spellings = enumerate(runtime.spellings, RESERVED)
        self._paired_ids = [token for token, spelling in spellings if _is_paired_mark(spelling)]

    def attempts(self, prompt: str) -> Attempts:
        """Return the continuations of `prompt`, each as its words with the spaces before them."""
        text = self._runtime.text
        # The space makes the prompt's last word a finished one.
        context = text.tokenizer.read_typed(prompt + " ", text.wrapped).context
        if unknown := unknown_among(context, self._runtime.encode(context)):
            log.warning("The prompt has words that the model does not know: %s", ", ".join(unknown))
        rng = np.random.default_rng(self._options.seed)
        return (self._continue(context, prompt[-1:], rng) for _ in range(self._options.count))

    def _continue(
        self, sentence: list[str], last_character: str, rng: np.random.Generator
    ) -> Iterator[str]:
        """Finish `sentence` or, if the options set a length, write that many words."""
        runtime, options = self._runtime, self._options
        max_tokens = options.length or MAX_GENERATED_TOKENS
        token_count = 0
        typed = sentence
        while token_count < max_tokens:
            log_probs = np.log(runtime.distribution(sentence)).astype(np.float32) + self._mask
            written = [token for token in sentence if not _is_paired_mark(token)]
            if not written:
                log_probs[END] = -np.inf
            if sentence and _is_paired_mark(sentence[-1]):  # Or the model might write nothing.
                log_probs[self._paired_ids] = -np.inf
            token = draw(log_probs, options, rng)
            if token == END:
                if token_count and options.length is None:
                    return
                sentence = typed = []
                continue
            spelling = runtime.spellings[token - RESERVED]
            word = runtime.text.casing.match_typed(spelling, "", starts_sentence(sentence))
            if not _is_paired_mark(word):
                # A mark at the end of the prompt is written, and decides the first space.
                yield (
                    self._space_before(word, written if token_count else typed, last_character)
                    + word
                )
                last_character = word[-1]
                token_count += 1
            sentence = [*sentence, word]
            if len(sentence) >= MAX_SENTENCE_TOKENS:
                sentence = []

    def _space_before(self, word: str, sentence: list[str], last_character: str) -> str:
        if not last_character.strip():
            return ""
        # A new sentence is spaced as it would be after the full stop of its script.
        full_stop = "。" if prose.is_unspaced(last_character) else "."
        return self._runtime.text.tokenizer.space_between(sentence or [full_stop], word)


def _is_paired_mark(token: str) -> bool:
    return len(token) == 1 and token in PAIRED_MARKS


def sample_texts(runtime: WordsRuntime, count: int) -> list[str]:
    """Return sentences that show a user how the model writes. They are the same at each call."""
    return WordSampler(runtime, WordSampling(count=count, seed=0, temperature=0.8)).generate()


def sample_sentences(runtime: WordsRuntime, count: int) -> Sequences:
    """Return the ids of sentences that the network alone writes. They are the same at each call."""
    rng = np.random.default_rng(0)
    sentences: list[list[int]] = []
    while len(sentences) < count:
        sentences += _sample_batch(runtime.stepper, rng)
    return Sequences.of(sentences)


def _sample_batch(stepper: LanguageStepper, rng: np.random.Generator) -> list[list[int]]:
    """Sample a batch of sentences side by side. A row leaves the batch when it draws END."""
    sentences: list[list[int]] = [[] for _ in range(_SENTENCES_PER_BATCH)]
    live_rows = np.arange(_SENTENCES_PER_BATCH)
    state = stepper.start(_SENTENCES_PER_BATCH)
    tokens = np.full(_SENTENCES_PER_BATCH, END)
    for _ in range(MAX_GENERATED_TOKENS):
        log_probs, state = stepper.step(state, tokens)
        cumulative = np.exp(log_probs).cumsum(axis=1)  # [B, V]
        thresholds = rng.random((len(live_rows), 1)).astype(np.float32) * cumulative[:, -1:]
        tokens = (cumulative > thresholds).argmax(axis=1)  # [B]
        unfinished = np.flatnonzero(tokens != END)
        if not len(unfinished):
            break
        live_rows, tokens = live_rows[unfinished], tokens[unfinished]
        state = stepper.select(state, unfinished)
        for row, token in zip(live_rows.tolist(), tokens.tolist(), strict=True):
            sentences[row].append(token)
    return sentences
