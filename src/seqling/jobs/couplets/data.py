"""Reads the couplets to train on, and turns them into ids."""

import math
from dataclasses import replace

import numpy as np

from seqling.errors import DataError, OptionError
from seqling.jobs.base.data import DataRequest
from seqling.jobs.base.seq2seq.data import Seq2SeqData, encode_split, read_split
from seqling.jobs.base.seq2seq.text import group_targets
from seqling.jobs.couplets.runtime import CoupletsRuntime
from seqling.jobs.couplets.text import CoupletText
from seqling.options import TableOptions, TextOptions
from seqling.text.vocabulary import Tally

_MAX_UNKNOWN_SHARE = 0.003  # The share of the text that may stay out of the vocabulary.
_ALWAYS_KEPT_COUNT = 20  # A character that appears this often is in the vocabulary regardless.
_FINE_TUNING_EPOCHS = 4


class CoupletsData(Seq2SeqData):
    """The training data of a couplets run."""

    @property
    def max_epochs(self) -> float:
        """The epochs after which a timed run with --from ends, before it memorises its rows."""
        if not self.earlier_examples:
            return math.inf
        # The less the old model knows, the more this is like a run from scratch.
        return _FINE_TUNING_EPOCHS / (1 - self.new_share)


def prepare(request: DataRequest[TableOptions, TextOptions]) -> CoupletsData:
    """Return the training couplets as ids, with their vocabularies and a dev set."""
    if request.overrides.attention == "stepping":
        raise OptionError(
            "--attention stepping does not apply to couplets. Leave it out.", "attention"
        )
    split = read_split(CoupletText, request)
    if len(split.corpus.columns) > 2:
        raise DataError("A couplet has one upper line. Choose one --source-column.")
    text = request.inherited_text(CoupletText)
    if text is None:
        text = CoupletText(source_units=["characters"], target_unit="characters", columns=[])
    if request.base:
        references = group_targets(split.corpus.pairs)
        lexicon = CoupletsRuntime(request.base).lexicon
        text = replace(text, corrections=lexicon.kept_beside(references))
    return encode_split(CoupletsData, split, text, request, _min_count, shares_embedding=True)


def _min_count(targets: Tally) -> int:
    """Return how often a character must appear to be in the vocabulary.

    The rarest characters cost output-layer time and are never learnt well enough to use.
    """
    counts = np.sort(list(targets.counts.values()))
    first_kept = counts.cumsum().searchsorted(_MAX_UNKNOWN_SHARE * counts.sum())
    return int(min(counts[first_kept], _ALWAYS_KEPT_COUNT))
