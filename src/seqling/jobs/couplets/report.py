"""Gathers what a couplets report shows: figures, sample answers and the least likely couplets."""

from dataclasses import replace
from functools import partial

from seqling.jobs.base.options import CallOptions
from seqling.jobs.couplets.evaluation import best_answers_or_blank, measure
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.options import TableOptions, TextOptions
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, likelihood_findings, unigram_comparison
from seqling.reporting.intervals import Estimate, random_parts

_SAMPLE_COUNT = 8


def findings(
    runtime: CoupletsRuntime,
    test: Inputs | None,
    options: CallOptions[TableOptions, TextOptions, CoupletSearch],
) -> Findings:
    """Return the findings on the test couplets, which are empty if there are none."""
    if test is None:
        return Findings()
    corpus = runtime.read_examples(test, options.files)
    pairs, search = corpus.pairs, options.answering
    likelihood = likelihood_findings(
        partial(measure, runtime, search), pairs, random_parts(pairs), runtime.score_pairs(pairs)
    )
    figures = likelihood.figures | {"skipped": Estimate(corpus.skipped)}

    uppers = [upper for upper, _ in pairs[:_SAMPLE_COUNT]]
    answers = best_answers_or_blank(runtime, uppers, search)
    samples = [f"{upper}\n{answer}" for upper, answer in zip(uppers, answers, strict=True)]

    true_lowers = "\n".join(lower for _, lower in pairs)
    summary = unigram_comparison("character", true_lowers, figures["perplexity"].value)
    return replace(likelihood, figures=figures, samples=samples, summary=summary)
