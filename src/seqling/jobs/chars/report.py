"""Gathers what a chars report shows: figures, samples and the least likely test lines."""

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
    """Return samples of the model's writing, and its figures on the test files if there are any."""
    samples = show_samples(runtime, item_count=20, text_count=2, length=300)
    if test is None:
        return Findings(samples=samples)
    examples = runtime.read_examples(test, options.files)
    whole_text = "\n".join(examples)
    if runtime.text.has_items:
        lines = examples
        parts = random_parts(examples)
    else:
        lines = [line for line in whole_text.split("\n") if line.strip()]
        parts = _consecutive_parts(whole_text)
    likelihood = likelihood_findings(runtime.measure, examples, parts, runtime.score(lines))
    summary = unigram_comparison("character", whole_text, likelihood.figures["perplexity"].value)
    return replace(likelihood, samples=samples, summary=summary)


def _consecutive_parts(text: str) -> list[list[str]]:
    """Cut a running text into PARTS parts, each of one example, or of none if it is blank."""
    bounds = [len(text) * index // PARTS for index in range(PARTS + 1)]
    stretches = (text[start:stop].strip() for start, stop in pairwise(bounds))
    return [[stretch] if stretch else [] for stretch in stretches]
