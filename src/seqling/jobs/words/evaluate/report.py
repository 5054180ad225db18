"""Gathers a report's findings: samples, figures, and the test sentences that are least expected."""

from collections import Counter
from dataclasses import replace
from functools import partial

from seqling.jobs.words.evaluate.evaluation import WordsCall, measure, read_sentences
from seqling.jobs.words.evaluate.typist import BAR_SIZE
from seqling.jobs.words.generation import sample_texts
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.tokenizer import is_word
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, likelihood_findings
from seqling.reporting.intervals import random_parts
from seqling.results import percent


def findings(runtime: WordsRuntime, test: Inputs | None, options: WordsCall) -> Findings:
    """Return samples of the model's writing and, given `test`, its results on that text."""
    samples = sample_texts(runtime, count=8)
    if test is None:
        return Findings(samples=samples)
    sentences = read_sentences(runtime, test, options)
    measure_part = partial(measure, Keyboard(runtime), cache={})
    results = likelihood_findings(
        measure_part, sentences, random_parts(sentences), runtime.score(sentences)
    )
    top3 = results.figures["top3"].value
    baseline = _unigram_top3(runtime.text, sentences)
    summary = (
        f"The next word is among the model's three suggestions {top3:.0f}% of the time. "
        f"Always offering the three commonest words would be right {baseline:.0f}% of the time."
    )
    return replace(results, samples=samples, summary=summary)


def _unigram_top3(text: WordText, sentences: list[str]) -> float:
    """Return the percentage of the words in these sentences that their three commonest make up."""
    tokens = (token for sentence in sentences for token in text.tokenizer.tokenize(sentence))
    word_counts = Counter(text.casing.lower(token) for token in tokens if is_word(token))
    hits = sum(count for _, count in word_counts.most_common(BAR_SIZE))
    return percent(hits, word_counts.total())
