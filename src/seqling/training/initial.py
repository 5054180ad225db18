"""Makes the weights that a run starts from: random ones, or those of the --from model."""

import math

import numpy as np

from seqling.ids import RESERVED, UNKNOWN, Ids, Weights
from seqling.modelfile.contents import Contents
from seqling.modelfile.layout import Layout
from seqling.text.vocabulary import Vocabulary

# The weights that have a row for each id of a vocabulary.
_VOCABULARY_WEIGHTS = ("source.embedding", "target.embedding", "output.weight", "output.bias")
_DROPPED = -1  # In place of the new id of a symbol that has none, such as a blocked word.


def random_weights(layout: Layout, target_counts: Ids, seed: int, member: int) -> Weights:
    """Return the initial weights of one member of an ensemble."""
    rng = np.random.default_rng([seed, member])
    weights = {}
    for name, shape in layout.shapes().items():
        if name.endswith("embedding"):
            # A tied table is a large one, whose rare rows move slowly: their noise must be small.
            row_count = shape[0]
            deviation = min(1, 8 / math.sqrt(row_count)) if layout.network.tied_output else 1
            if layout.groups:  # A tagger sums a dozen rows, most of them rare.
                deviation = 0.1
            weight = rng.normal(0, deviation, shape)
            # Training may never move this row, and zero is the most neutral thing to read.
            weight[UNKNOWN] = 0
        elif name == "output.bias":
            # The network starts out as a unigram model, with add-one smoothing.
            smoothed_counts = target_counts + 1
            weight = np.log(smoothed_counts / smoothed_counts.mean())
        elif name == "attention.gain":
            weight = np.ones(shape)
        elif name.endswith(("bias", "pull")):
            weight = np.zeros(shape)
        else:
            fan_in = shape[-1]
            weight = rng.uniform(-1, 1, shape) / math.sqrt(fan_in)
        weights[name] = weight.astype(np.float32)
    return weights


def continued_weights(
    fresh: Weights,
    old: Weights,
    base: Contents,
    source_symbols: list[str],
    target_symbols: list[str],
) -> Weights:
    """Return `old`, one network of `base`, with each symbol's rows moved to its new id.

    The rows of new symbols come from `fresh`.
    """
    source_ids = _new_ids(base.source_symbols, source_symbols)
    target_ids = _new_ids(base.target_symbols, target_symbols)
    if base.network.is_stepping:
        # Symbol i has the actions 2i and 2i + 1. Both are negative for a dropped symbol.
        target_ids = np.column_stack([2 * target_ids, 2 * target_ids + 1]).ravel()

    weights = dict(old)
    for name in _VOCABULARY_WEIGHTS:
        if name in old:
            new_ids = source_ids if name == "source.embedding" else target_ids
            is_kept = new_ids >= 0
            weights[name] = fresh[name].copy()
            weights[name][new_ids[is_kept]] = old[name][is_kept]
    return weights


def _new_ids(old_symbols: list[str], new_symbols: list[str]) -> Ids:
    """Return the new id of each old id."""
    ids = Vocabulary(new_symbols).ids
    return np.array([*range(RESERVED), *(ids.get(symbol, _DROPPED) for symbol in old_symbols)])
