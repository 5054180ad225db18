"""Samples of a couplets model's answers, and the test couplets that it least expects."""

from dataclasses import replace
from functools import partial

from seqling.jobs.couplets.model import CoupletsModel
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, beside_frequencies, surprises
from seqling.reporting.intervals import Estimate, random_parts


def findings(model: CoupletsModel, test: Inputs | None, given: Given) -> Findings:
    if test is None:
        return Findings()
    (pairs, skipped), options = model.read_examples(test, given), model.search_options(given)
    measure = partial(model.measure, options=options)
    found = surprises(measure, pairs, random_parts(pairs), model.score_pairs(pairs))
    uppers = [upper for upper, _ in pairs[:8]]
    answered = zip(uppers, model.best_or_blank(uppers, options), strict=True)
    samples = [f"{upper}\n{lower}" for upper, lower in answered]
    lowers, figures = (
        "\n".join(lower for _, lower in pairs),
        found.figures | {"skipped": Estimate(skipped)},
    )
    summary = beside_frequencies("character", lowers, figures["perplexity"].value)
    return replace(found, figures=figures, samples=samples, summary=summary)
