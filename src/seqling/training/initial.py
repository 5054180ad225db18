"""The weights that a run starts from: random ones, or an earlier model's."""

import math

import numpy as np

from seqling.ids import RESERVED, UNKNOWN, Ids, Weights
from seqling.modelfile.contents import Contents
from seqling.modelfile.layout import Layout
from seqling.text.vocabulary import Vocabulary


def random_weights(layout: Layout, target_counts: Ids, seed: int, member: int) -> Weights:
    rng = np.random.default_rng([seed, member])
    weights = {}
    for name, shape in layout.shapes().items():
        if name.endswith("embedding"):
            # A tied table is a large one, whose rare rows move slowly: their noise must be small.
            spread = min(1, 8 / math.sqrt(shape[0])) if layout.network.tied_output else 1
            weight = rng.normal(0, spread, shape)
            # Training may never move it, and zero is the most neutral thing to read.
            weight[UNKNOWN] = 0
        elif name == "output.bias":
            weight = np.log((target_counts + 1) / (target_counts + 1).mean())
        elif name == "attention.gain":
            weight = np.ones(shape)
        elif name.endswith(("bias", "pull")):
            weight = np.zeros(shape)
        else:
            weight = rng.uniform(-1, 1, shape) / math.sqrt(shape[-1])
        weights[name] = weight.astype(np.float32)
    return weights


def continued_weights(
    fresh: Weights, old: Weights, base: Contents, source: list[str], target: list[str]
) -> Weights:
    """Keep `old`, moving each symbol's rows to its new id. New symbols have `fresh` rows."""
    source_ids, target_ids = (
        np.array([*range(RESERVED), *(ids.get(symbol, -1) for symbol in symbols)])
        for ids, symbols in (
            (Vocabulary(source).ids, base.source_symbols),
            (Vocabulary(target).ids, base.target_symbols),
        )
    )
    if base.network.is_stepping:
        target_ids = (2 * target_ids[:, None] + [0, 1]).ravel()
    weights = dict(old)
    for name in {"source.embedding", "target.embedding", "output.weight", "output.bias"} & {*old}:
        weights[name] = fresh[name].copy()
        ids = source_ids if name == "source.embedding" else target_ids
        weights[name][ids[ids >= 0]] = old[name][ids >= 0]  # A blocked word has no new id.
    return weights
