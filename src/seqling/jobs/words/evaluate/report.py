"""Samples of a words model's writing, and the test sentences that it least expects."""

from collections import Counter
from dataclasses import replace
from functools import partial

from seqling.jobs.words.evaluate.evaluation import WordsCall, measure, read_sentences
from seqling.jobs.words.evaluate.typist import BAR_SIZE
from seqling.jobs.words.generation import WordSampler
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.options import WordSampling
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.bounds import is_word
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, likelihood_findings
from seqling.reporting.intervals import random_parts
from seqling.results import percent


def findings(runtime: WordsRuntime, test: Inputs | None, options: WordsCall) -> Findings:
    samples = WordSampler(runtime, WordSampling(count=8, seed=0, temperature=0.8)).generate()
    if test is None:
        return Findings(samples=samples)
    sentences = read_sentences(runtime, test, options)
    measure_part = partial(measure, Keyboard(runtime), cache={})
    found = likelihood_findings(
        measure_part, sentences, random_parts(sentences), runtime.score(sentences)
    )
    words = [own for s in sentences for own in runtime.text.splitter.tokenize(s) if is_word(own)]
    commonest = Counter(map(runtime.text.casing.lower, words)).most_common(BAR_SIZE)
    summary = (
        f"The next word is among the model's three suggestions {found.figures['top3'].value:.0f}% "
        "of the time. Always offering the three commonest words would be right "
        f"{percent(sum(count for _, count in commonest), len(words)):.0f}% of the time."
    )
    return replace(found, samples=samples, summary=summary)
