"""What --from means for pairs: corrections, more of the same, or a move to something else."""

import logging
import math
from dataclasses import dataclass, replace

from seqling.jobs.base.data import FEWEST_EXAMPLES, held_out, sample
from seqling.jobs.base.seq2seq.data import Split
from seqling.jobs.base.seq2seq.model import Lexicon
from seqling.jobs.pairs.model import PairsModel
from seqling.jobs.pairs.options import PairSearch
from seqling.options import Given
from seqling.reading.pairs import Pair

log = logging.getLogger(__name__)
# Fewer sources than this can teach no new language, however wrong the model is about them.
_FEWEST_FOR_A_MOVE, _MOST_CORRECTIONS = 50, 1000
# Percentages of symbols wrong. Hard words get as many as a related language, but no new symbols.
_HARD_WORDS, _NOTHING_IN_COMMON = 33.0, 55.0
_SMALL_SHARE = 0.1


@dataclass(frozen=True)
class Continuation:
    base: PairsModel
    keeps: bool
    share: float  # Of all the examples that the model will have learnt from, the new ones'.
    are_corrections: bool
    corrections: Lexicon  # With the old model's own, where they still hold.
    has_own_dev: bool = False  # The dev rows are training rows, so nothing is fitted on them.

    @property
    def rate_share(self) -> float:
        """A few rows must not shake the network out of what many taught it."""
        return math.sqrt(self.share) if self.keeps else 1.0

    @property
    def most_epochs(self) -> float:
        return 10 + 300 * self.share if self.keeps and self.share < _SMALL_SHARE else math.inf

    @property
    def meaning(self) -> str:
        if not self.keeps:
            return "this data is unlike what the model knows, so it moves on; --keep overrides"
        kind = "corrections" if self.are_corrections else "more data"
        return f"taken as {kind}, so the model keeps what it knows; --no-keep overrides"


def continued(base: PairsModel, split: Split, given: Given) -> tuple[Continuation, Split]:
    references, old = base.references(split.train), base.contents.record.all_examples
    keeps = given.get("keep")
    if keeps is None:
        keeps = len(references) < _FEWEST_FOR_A_MOVE or _is_familiar(base, references)
    is_few = len(references) < max(_FEWEST_FOR_A_MOVE, min(old * _SMALL_SHARE, _MOST_CORRECTIONS))
    are_corrections, share = keeps and is_few, len(references) / (len(references) + old)
    earlier = base.text.corrections if keeps else {}
    anew = set(map(base.lexicon_key, references)) if earlier else set()
    corrections = {s: own for s, own in earlier.items() if base.lexicon_key(s) not in anew}
    found = Continuation(
        base, keeps, share, are_corrections, corrections | (references if are_corrections else {})
    )
    rows = split.train
    if are_corrections:
        # One new capital or hyphen would change how every other input is read.
        usual = [own for own in rows if _is_spelt_as_usual(base, own)]
        split = replace(split, train=usual or rows, weights=[], adds_symbols=False)
    dev = [pair for pair in split.dev if not base.has_seen(pair[0])]
    if left_out := len(split.dev) - len(dev):
        log.warning("The --from model was trained on %d dev rows, which are left out.", left_out)
    if dev:
        return found, replace(split, dev=dev)
    if not are_corrections:
        size = len(held_out(list(references), "distinct sources", 1000))
        unseen = [source for source in references if not base.has_seen(source)]
        if len(unseen) >= FEWEST_EXAMPLES:
            return found, split.holding_out(set(sample(unseen, size)))
    origin = "the same rows, which show only what was learnt"
    return replace(found, has_own_dev=True), replace(split, dev=rows, origin=origin)


def _is_spelt_as_usual(base: PairsModel, pair: Pair) -> bool:
    read, written = base.text.split_source(pair[0]), base.text.split_target(pair[1])
    return base.codec.source.ids.keys() >= {*read} and base.codec.target.ids.keys() >= {*written}


def _is_familiar(base: PairsModel, references: Lexicon) -> bool:
    chosen = {source: references[source] for source in sample(list(references), 200)}
    answers = base.answers_to(list(chosen), PairSearch(beam=1))
    known = base.codec.target.ids.keys()
    with_news = sum(not known >= {*base.text.split_target(own[0])} for own in chosen.values())
    most = _HARD_WORDS if with_news > len(chosen) * _SMALL_SHARE else _NOTHING_IN_COMMON
    return base.error_rates(answers, chosen)["token_error_rate"] <= most
