"""Samples of a couplets model's answers, and the test couplets that it least expects."""

from dataclasses import replace
from functools import partial

from seqling.jobs.base.options import CallOptions
from seqling.jobs.couplets.evaluation import best_or_blank, measure
from seqling.jobs.couplets.options import CoupletSearch
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.options import TableOptions, TextOptions
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, likelihood_findings, unigram_comparison
from seqling.reporting.intervals import Estimate, random_parts


def findings(
    runtime: CoupletsRuntime,
    test: Inputs | None,
    options: CallOptions[TableOptions, TextOptions, CoupletSearch],
) -> Findings:
    if test is None:
        return Findings()
    corpus = runtime.read_examples(test, options.files)
    pairs, search = corpus.pairs, options.answering
    found = likelihood_findings(
        partial(measure, runtime, search), pairs, random_parts(pairs), runtime.score_pairs(pairs)
    )
    uppers = [upper for upper, _ in pairs[:8]]
    answered = zip(uppers, best_or_blank(runtime, uppers, search), strict=True)
    samples = [f"{upper}\n{lower}" for upper, lower in answered]
    lowers, figures = (
        "\n".join(lower for _, lower in pairs),
        found.figures | {"skipped": Estimate(corpus.skipped)},
    )
    summary = unigram_comparison("character", lowers, figures["perplexity"].value)
    return replace(found, figures=figures, samples=samples, summary=summary)
