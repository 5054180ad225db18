"""Prepares the data of a run that began in format 1, whose checkpoint holds no vocabulary."""

from dataclasses import replace

from seqling.jobs.base.data import sample
from seqling.jobs.base.seq2seq.data import read_split
from seqling.jobs.pairs.options import PairOptions
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.train import token_units
from seqling.jobs.pairs.train.data import PairsRequest, encode_pairs, with_sources_noted
from seqling.jobs.pairs.train.examples import PairsData
from seqling.reading.pairs import Pair


def prepare(request: PairsRequest) -> PairsData:
    """Return the examples, the dev set and the ids that version 0.1.0 made of this data."""
    split = read_split(PairText, request)
    text = request.inherited_text(PairText) or _choose_text(split.train, request.options)
    data = encode_pairs(split, text, request, for_transducer=False)
    return with_sources_noted(data, [source for source, _ in split.train], fine_tuning=None)


def _choose_text(train: list[Pair], options: PairOptions) -> PairText:
    pairs = sample(train, token_units.SAMPLE_SIZE)
    text = PairText(
        *token_units.choose_units(pairs, options),
        columns=[],
        joins_sentences=token_units.have_several_sentences(pairs),
    )
    text = token_units.with_subwords(text, train)
    if options.copy_unseen is None:
        return replace(text, copy_unseen=token_units.targets_reuse_symbols(text, pairs))
    return replace(text, copy_unseen=options.copy_unseen)
