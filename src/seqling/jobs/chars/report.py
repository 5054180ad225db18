"""Samples of a chars model's writing, and the test lines that it least expects."""

from dataclasses import replace
from itertools import pairwise

from seqling.jobs.chars.model import CharsModel
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, beside_frequencies, surprises
from seqling.reporting.intervals import PARTS, random_parts


def findings(model: CharsModel, test: Inputs | None, given: Given) -> Findings:
    samples = model.samples(items=20, texts=2, length=300)
    if test is None:
        return Findings(samples=samples)
    examples = lines = model.read_examples(test, given)
    parts = random_parts(examples)
    if not model.text.has_items:
        whole = "\n".join(examples)
        lines = [line for line in whole.split("\n") if line.strip()]
        cuts = [len(whole) * n // PARTS for n in range(PARTS + 1)]
        pieces = (whole[start:stop].strip() for start, stop in pairwise(cuts))
        parts = [[piece] if piece else [] for piece in pieces]
    found = surprises(model.measure, examples, parts, model.score_all(lines))
    summary = beside_frequencies(
        "character", "\n".join(examples), found.figures["perplexity"].value
    )
    return replace(found, samples=samples, summary=summary)
