"""Decides what --from means for pairs: corrections, more data of the same kind, or a new task."""

import logging
import math
from dataclasses import dataclass, replace

from seqling.jobs.base.data import MIN_EXAMPLES, choose_dev, sample
from seqling.jobs.base.seq2seq.data import MAX_DEV_SOURCES, Split
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.base.seq2seq.text import References, group_targets
from seqling.jobs.pairs.evaluate.metrics import error_rates
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.pipeline import answer_inputs
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.reading.pairs import Pair

log = logging.getLogger(__name__)
# Fewer sources than this can teach no new language, however wrong the model is about them.
_MIN_SOURCES_OF_A_TASK = 50
_MAX_CORRECTIONS = 1000
_SMALL_SHARE = 0.1
# The highest token error rates, in percent, at which data still counts as the same task. Hard words
# can get as many errors as a related language does, but they bring no new symbols.
_MAX_ERROR_RATE, _MAX_ERROR_RATE_WITH_NEW_SYMBOLS = 55.0, 33.0


@dataclass(frozen=True)
class FineTuning:
    """How a run goes on from the --from model."""

    base: PairsRuntime
    keeps: bool  # Whether the model should keep what it knows.
    new_share: float  # The new examples, as a share of all that the model will have learnt from.
    are_corrections: bool
    corrections: References  # The new model's lexicon, with the old one's entries that still hold.
    dev_is_training_data: bool = False  # Nothing may then be fitted on the dev set.

    @property
    def max_epochs(self) -> float:
        """The number of times that the run may read the new rows."""
        if self.keeps and self.new_share < _SMALL_SHARE:
            return 10 + 300 * self.new_share
        return math.inf

    @property
    def explanation(self) -> str:
        """A line that tells the user what was decided."""
        if not self.keeps:
            return "taken as a new task, since it is unlike what the model knows; --keep overrides"
        meaning = "corrections" if self.are_corrections else "more data"
        return f"taken as {meaning}, so the model keeps what it knows; --no-keep overrides"


def plan_fine_tuning(
    base: PairsRuntime, split: Split, keep: bool | None
) -> tuple[FineTuning, Split]:
    """Decide what the new pairs are. Return the decision, and the split with a dev set to suit."""
    references = group_targets(split.train)
    new_count, old_count = len(references), base.contents.record.all_examples
    if keep is None:
        keep = new_count < _MIN_SOURCES_OF_A_TASK or _is_same_task(base, references)
    few = max(_MIN_SOURCES_OF_A_TASK, min(old_count * _SMALL_SHARE, _MAX_CORRECTIONS))
    are_corrections = keep and new_count < few
    corrections = base.lexicon.kept_beside(references) if keep else {}
    if base.lexicon and not keep:
        log.warning("The new rows are a new task, so the lexicon of the --from model is dropped.")
    if are_corrections:
        corrections = corrections | references
    fine_tuning = FineTuning(
        base, keep, new_count / (new_count + old_count), are_corrections, corrections
    )

    all_pairs = split.train
    if are_corrections:
        # One new capital or hyphen in the vocabulary would change how every other input is read.
        trainable = [pair for pair in all_pairs if _has_only_known_symbols(base, pair)]
        split = replace(split, train=trainable or all_pairs, weights=[], adds_symbols=False)

    dev = [(source, target) for source, target in split.dev if not base.has_seen(source)]
    if left_out := len(split.dev) - len(dev):
        log.warning("The --from model was trained on %d dev rows, which are left out.", left_out)
    if dev:
        return fine_tuning, replace(split, dev=dev)
    if not are_corrections:
        dev_size = len(choose_dev(list(references), "distinct sources", MAX_DEV_SOURCES))
        unseen = [source for source in references if not base.has_seen(source)]
        if len(unseen) >= MIN_EXAMPLES:
            return fine_tuning, split.holding_out(set(sample(unseen, dev_size)))
    origin = "the same rows, which show only what was learnt"
    split = replace(split, dev=all_pairs, dev_origin=origin)
    return replace(fine_tuning, dev_is_training_data=True), split


def _has_only_known_symbols(base: PairsRuntime, pair: Pair) -> bool:
    source, target = pair
    knows_source = base.codec.source.ids.keys() >= set(base.text.split_source(source))
    return knows_source and _knows_target_symbols(base, target)


def _knows_target_symbols(base: PairsRuntime, target: str) -> bool:
    return base.codec.target.ids.keys() >= set(base.text.split_target(target))


def _is_same_task(base: PairsRuntime, references: References) -> bool:
    """Return whether the old network already answers a sample of the new pairs fairly well."""
    sampled = {source: references[source] for source in sample(list(references), 200)}
    no_lexicon = Lexicon(base.codec, {})
    answers = answer_inputs(Search(base, PairSearch(beam=1)), list(sampled), no_lexicon)
    error_rate = error_rates(base.text, answers, sampled)["token_error_rate"]
    with_new_symbols = sum(
        not _knows_target_symbols(base, targets[0]) for targets in sampled.values()
    )
    if with_new_symbols > len(sampled) * _SMALL_SHARE:
        return error_rate <= _MAX_ERROR_RATE_WITH_NEW_SYMBOLS
    return error_rate <= _MAX_ERROR_RATE
