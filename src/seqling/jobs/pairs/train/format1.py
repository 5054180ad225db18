"""Rebuilds the tokenization of a format 1 checkpoint, which holds weights but no vocabulary."""

from dataclasses import replace

from seqling.jobs.base.data import Recovered, sample
from seqling.jobs.base.seq2seq.data import read_split
from seqling.jobs.pairs.text import PairText
from seqling.jobs.pairs.train import token_units
from seqling.jobs.pairs.train.data import PairsRequest, encode_pairs


def recover(request: PairsRequest) -> Recovered:
    """Return the text settings, vocabularies and fingerprints that version 0.1.0 gave this data."""
    split = read_split(PairText, request)
    text = request.inherited_text(PairText)
    if text is None:
        pairs = sample(split.train, token_units.SAMPLE_SIZE)
        text = PairText(*token_units.choose_units(pairs, request.options), columns=[])
        text = token_units.with_subwords(text, split.train)
        copy_unseen = request.options.copy_unseen
        if copy_unseen is None:
            copy_unseen = token_units.targets_reuse_symbols(text, pairs)
        text = replace(text, copy_unseen=copy_unseen)
    data = encode_pairs(split, text, request, for_transducer=False)
    return Recovered(data.tokenization, data.fingerprints)
