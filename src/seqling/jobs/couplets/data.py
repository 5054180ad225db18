"""Couplets to train on."""

import numpy as np

from seqling.errors import DataError, OptionError
from seqling.jobs.base.seq2seq.data import Seq2SeqData, encoded, read_split
from seqling.jobs.couplets.text import CoupletText
from seqling.modelfile.contents import Contents
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.text.vocabulary import Tally

_UNKNOWN_SHARE = 0.003


def prepare(inputs: Inputs, given: Given, base: Contents | None) -> Seq2SeqData:
    if given.get("attention") == "stepping":
        raise OptionError(
            "--attention stepping does not apply to couplets. Leave it out.", "attention"
        )
    split = read_split(CoupletText, inputs, given, base)
    if len(split.corpus.columns) > 2:
        raise DataError("A couplet has one upper line. Choose one --source-column.")
    text = CoupletText(["characters"], "characters", [])
    return encoded(Seq2SeqData, split, text, given, base, _min_count, shares_embedding=True)


def _min_count(targets: Tally) -> int:
    """The rarest characters cost output-layer time and are never learnt well enough to use."""
    counts = np.sort(list(targets.counts.values()))
    dropped = counts.cumsum().searchsorted(_UNKNOWN_SHARE * counts.sum())
    return int(min(counts[dropped], 20))
