"""Measures a words model on held-out sentences, for `evaluate`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seqling.ids import END, Doubles
from seqling.jobs.base.options import CallOptions
from seqling.jobs.words.evaluate.baseline import PrefixBaseline
from seqling.jobs.words.evaluate.typist import BAR_SIZE, Typist
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.options import WordOptions, WordSampling
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.tokenizer import MAX_SENTENCE_TOKENS
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.sentences import all_sentences
from seqling.options import FileOptions
from seqling.reading.inputs import Inputs
from seqling.results import Figures, likelihood_figures, percent

if TYPE_CHECKING:
    from seqling.jobs.words.personal.layer import Personal

WordsCall = CallOptions[FileOptions, WordOptions, WordSampling]


class TypedSentence(NamedTuple):
    """What it took to type one sentence."""

    typist: Typist
    token_count: int


def read_sentences(runtime: WordsRuntime, inputs: Inputs, options: WordsCall) -> list[str]:
    """Return every sentence of the test files."""
    writings = read_writings(inputs, options.files.encoding, options.text)
    return all_sentences(writings, runtime.text.tokenizer)


def measure(
    keyboard: Keyboard,
    sentences: Sequence[str],
    layer: "Personal | None" = None,
    cache: dict[str, TypedSentence] | None = None,
    baseline: PrefixBaseline | None = None,
) -> Figures:
    """Return the loss of the sentences, and how much the suggestions help to type them.

    A `layer` learns each sentence once it is typed, but does not change the loss. A caller who
    measures the same sentences again can pass a `cache`, and a `baseline`, which is slow to make.
    """
    cache = {} if cache is None else cache
    baseline = baseline or PrefixBaseline(keyboard.runtime, BAR_SIZE)
    [score] = keyboard.runtime.score_sentences([""], [sentences])
    typist = Typist(keyboard.runtime.text)
    token_count = 0
    for sentence in sentences:
        if layer or sentence not in cache:
            cache[sentence] = _type_sentence(keyboard, sentence, layer, baseline)
        typist.add(cache[sentence].typist)
        token_count += cache[sentence].token_count
        if layer:
            layer.learn_sentences([sentence])
    unknown_rate = percent(len(score.unknown), token_count)
    figures = likelihood_figures(score.log_prob, score.tokens, unknown_rate)
    return {"examples": len(sentences), **figures, **typist.figures()}


def _type_sentence(
    keyboard: Keyboard, sentence: str, layer: "Personal | None", baseline: PrefixBaseline
) -> TypedSentence:
    """Have a new typist type one sentence."""
    runtime = keyboard.runtime
    tokens = runtime.text.tokenizer.tokenize(sentence)
    # Reading the sentence in one call gives the same distributions as typing it would, sooner.
    ids = runtime.encode(tokens[: MAX_SENTENCE_TOKENS - 1])
    inputs = np.array([END, *ids])[:, None]  # [T, 1]
    log_probs, _ = runtime.stepper.read(runtime.stepper.start(1), inputs)  # [T, 1, V]
    precomputed = {
        tuple(tokens[:length]): runtime.interpolate(log_probs[length, 0], ids[:length])
        for length in range(len(ids) + 1)
    }

    def distribution(context: Sequence[str]) -> Doubles:
        key = tuple(context)
        return precomputed[key] if key in precomputed else runtime.distribution(context)

    suggester = keyboard.suggester(runtime.block_list(None), layer)
    typist = Typist(runtime.text, baseline)
    bar = keyboard.bar(suggester, BAR_SIZE, distribution, layer)
    quick_bar = keyboard.bar(replace(suggester, corrects=False), BAR_SIZE, distribution, layer)
    typist.type(sentence, tokens, bar, suggester.can_offer, quick_bar)
    return TypedSentence(typist, len(tokens))
