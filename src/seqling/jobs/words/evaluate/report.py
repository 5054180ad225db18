"""Samples of a words model's writing, and the test sentences that it least expects."""

from collections import Counter
from dataclasses import replace
from functools import partial

from seqling.jobs.words.evaluate.typist import BAR_SIZE
from seqling.jobs.words.model import WordsModel
from seqling.jobs.words.tokenize.bounds import is_word
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, surprises
from seqling.reporting.intervals import random_parts
from seqling.results import percent


def findings(model: WordsModel, test: Inputs | None, given: Given) -> Findings:
    samples = model.generate(count=8, seed=0, temperature=0.8)
    if test is None:
        return Findings(samples=samples)
    sentences = model.read_examples(test, given)
    measure = partial(model.measure, typed={})
    found = surprises(measure, sentences, random_parts(sentences), model.score_all(sentences))
    words = [own for s in sentences for own in model.text.splitter.tokenize(s) if is_word(own)]
    commonest = Counter(map(model.text.casing.lower, words)).most_common(BAR_SIZE)
    summary = (
        f"The next word is among the model's three suggestions {found.figures['top3'].value:.0f}% "
        "of the time. Always offering the three commonest words would be right "
        f"{percent(sum(count for _, count in commonest), len(words)):.0f}% of the time."
    )
    return replace(found, samples=samples, summary=summary)
