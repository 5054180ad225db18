"""Finds the rows of a table that a model finds hardest to believe, for `review`."""

from collections.abc import Sequence
from dataclasses import replace

from seqling.errors import ModelError
from seqling.jobs.base.seq2seq.text import group_targets
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.pipeline import search_sources
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.reading.pairs import Pair
from seqling.results import Doubt

_MIN_DOUBT = 0.1  # In nats. A long run half learns a mistake, and then doubts it only a little.


def doubtful_rows(runtime: PairsRuntime, pairs: Sequence[Pair]) -> list[Doubt]:
    """Return the rows whose target is less likely than the model's answer, most doubtful first."""
    if runtime.text.has_sentences and not runtime.text.edits_only:
        raise ModelError(
            "A sentence has many right translations, so this model cannot tell which rows are "
            "wrong. `seqling report` shows its worst answers."
        )
    # The n-gram knows each training row by heart, mistakes and all, so only the network is asked.
    network = PairsRuntime(replace(runtime.contents, text=replace(runtime.text, ngram_weight=0.0)))
    pairs = list(dict.fromkeys(pairs))
    results = search_sources(Search(network, PairSearch(beam=3)), list(group_targets(pairs)))
    rows = []
    for (source, target), score in zip(pairs, network.score_pairs(pairs), strict=True):
        best = results[source].outputs[0]
        # A hard input makes every answer unlikely, but a slip in the file leaves the model sure.
        doubt = best.log_prob - score.log_prob
        if doubt >= _MIN_DOUBT:
            rows.append(Doubt(source, target, best.text, round(doubt, 2)))
    return sorted(rows, key=lambda row: -row.doubt)
