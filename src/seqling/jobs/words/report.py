"""Samples of a words model's writing, and the test sentences that it least expects."""

from dataclasses import replace

from seqling.jobs.words.model import WordsModel
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, surprises
from seqling.reporting.intervals import random_parts


def findings(model: WordsModel, test: Inputs | None, given: Given) -> Findings:
    samples = model.generate(count=8, seed=0, temperature=0.8)
    if test is None:
        return Findings(samples=samples)
    sentences = model.read_examples(test, given)
    found = surprises(model.measure, sentences, random_parts(sentences), model.score_all(sentences))
    return replace(found, samples=samples)
