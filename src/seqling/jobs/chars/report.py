"""Samples of a chars model's writing, and the test lines that it least expects."""

from dataclasses import replace
from itertools import pairwise

from seqling.jobs.base.options import CallOptions
from seqling.jobs.chars.generation import show_samples
from seqling.jobs.chars.options import CharOptions, CharSampling
from seqling.jobs.chars.runtime import CharsRuntime
from seqling.options import FileOptions
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, likelihood_findings, unigram_comparison
from seqling.reporting.intervals import PARTS, random_parts


def findings(
    runtime: CharsRuntime,
    test: Inputs | None,
    options: CallOptions[FileOptions, CharOptions, CharSampling],
) -> Findings:
    samples = show_samples(runtime, items=20, texts=2, length=300)
    if test is None:
        return Findings(samples=samples)
    examples = lines = runtime.read_examples(test, options.files)
    parts = random_parts(examples)
    if not runtime.text.has_items:
        whole = "\n".join(examples)
        lines = [line for line in whole.split("\n") if line.strip()]
        cuts = [len(whole) * n // PARTS for n in range(PARTS + 1)]
        pieces = (whole[start:stop].strip() for start, stop in pairwise(cuts))
        parts = [[piece] if piece else [] for piece in pieces]
    found = likelihood_findings(runtime.measure, examples, parts, runtime.score(lines))
    summary = unigram_comparison(
        "character", "\n".join(examples), found.figures["perplexity"].value
    )
    return replace(found, samples=samples, summary=summary)
