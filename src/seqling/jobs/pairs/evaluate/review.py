"""The rows of a table that a model finds hardest to believe."""

from collections.abc import Sequence
from dataclasses import replace

from seqling.errors import ModelError
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import PairSearch
from seqling.reading.pairs import Pair
from seqling.results import Doubt

_LEAST_DOUBT = 0.1  # A long run half learns a mistake, and then doubts it only a little.


def doubts(model: PairsModel, pairs: Sequence[Pair]) -> list[Doubt]:
    if model.text.has_sentences and not model.text.edits_only:
        raise ModelError(
            "A sentence has many right translations, so this model cannot tell which rows are "
            "wrong. `seqling report` shows its worst answers."
        )
    # The n-gram knows each training row by heart, mistakes and all.
    network = PairsModel(replace(model.contents, text=replace(model.text, ngram_weight=0.0)))
    pairs, sources = list(dict.fromkeys(pairs)), list(model.references(pairs))
    best = dict(zip(sources, network.search(sources, PairSearch(beam=3)), strict=True))
    found = []
    for (source, target), score in zip(pairs, network.score_pairs(pairs), strict=True):
        answer = best[source][0][0]
        # A hard input makes every answer unlikely. A slip in the file leaves the model sure.
        doubt = answer.log_prob - score.log_prob
        if doubt >= _LEAST_DOUBT:
            found.append(Doubt(source, target, answer.text, round(doubt, 2)))
    return sorted(found, key=lambda own: -own.doubt)
