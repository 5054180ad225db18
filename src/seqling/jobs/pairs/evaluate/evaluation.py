"""Measures a pairs model on a test file, for `evaluate`."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from seqling.jobs.base.seq2seq.answering import corpus_figures
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.base.seq2seq.text import group_targets
from seqling.jobs.pairs.evaluate.comparison import compare
from seqling.jobs.pairs.evaluate.metrics import error_rates, is_right
from seqling.jobs.pairs.predict.pipeline import answer_inputs
from seqling.jobs.pairs.predict.search import Search
from seqling.reading.pairs import Pair, PairCorpus
from seqling.results import Figures, percent

log = logging.getLogger(__name__)


def evaluate(search: Search, corpus: PairCorpus, rival: Search | None) -> dict[str, Any]:
    """Return the figures of a test file and, given another model, how the two compare."""
    figures = corpus_figures(corpus, partial(measure, search, search.runtime.lexicon))
    references = group_targets(corpus.pairs)
    if seen := sum(map(search.runtime.has_seen, references)):
        figures["seen_in_training"] = seen
        log.warning(
            "The model was trained on %s of these %s sources, so the figures look better than "
            "they will on new ones.", f"{seen:,}", f"{len(references):,}",
        )  # fmt: skip
    if rival:
        figures |= compare(search, rival, references)
    return figures


def measure(search: Search, lexicon: Lexicon, pairs: Sequence[Pair]) -> Figures:
    """Return the error rates and the loss. A source counts once, against its nearest target."""
    runtime = search.runtime
    references = group_targets(pairs)
    # As in training, a table's source is one input even if it has several words.
    answers = answer_inputs(search, list(references), lexicon)
    rates = error_rates(runtime.text, answers, references)
    if search.options.answer_count > 1:
        hits = sum(
            any(is_right(runtime.text, output.text, targets) for output in answer.outputs)
            for answer, targets in zip(answers, references.values(), strict=True)
        )
        rates["nbest_accuracy"] = percent(hits, len(answers))
    return {"examples": len(references), **rates, **runtime.likelihood(pairs)}
