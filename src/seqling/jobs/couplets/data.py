"""Couplets to train on."""

import numpy as np

from seqling.errors import DataError, OptionError
from seqling.jobs.base.data import DataRequest
from seqling.jobs.base.seq2seq.data import Seq2SeqData, encode_split, read_split
from seqling.jobs.couplets.text import CoupletText
from seqling.options import TableOptions, TextOptions
from seqling.text.vocabulary import Tally

_UNKNOWN_SHARE = 0.003


def prepare(request: DataRequest[TableOptions, TextOptions]) -> Seq2SeqData:
    if request.overrides.attention == "stepping":
        raise OptionError(
            "--attention stepping does not apply to couplets. Leave it out.", "attention"
        )
    split = read_split(CoupletText, request)
    if len(split.corpus.columns) > 2:
        raise DataError("A couplet has one upper line. Choose one --source-column.")
    text = request.inherited_text(CoupletText) or CoupletText(["characters"], "characters", [])
    return encode_split(Seq2SeqData, split, text, request, _min_count, shares_embedding=True)


def _min_count(targets: Tally) -> int:
    """The rarest characters cost output-layer time and are never learnt well enough to use."""
    counts = np.sort(list(targets.counts.values()))
    dropped = counts.cumsum().searchsorted(_UNKNOWN_SHARE * counts.sum())
    return int(min(counts[dropped], 20))
