"""Drawing one token from a distribution."""

import numpy as np

from seqling.ids import Floats
from seqling.options import SampleOptions

GREEDY_BELOW = 1e-4


def is_greedy(options: SampleOptions) -> bool:
    return options.temperature < GREEDY_BELOW or options.top_k == 1


def draw(log_probs: Floats, options: SampleOptions, rng: np.random.Generator) -> int:
    """`log_probs` [V] need not add up to 1. A token at -inf is never drawn."""
    best = log_probs.argmax()
    if is_greedy(options):
        return int(best)
    shifted = np.subtract(log_probs, log_probs[best], dtype=np.float64)
    shares = np.exp(shifted if options.temperature == 1 else shifted / options.temperature)
    if options.top_k is not None or options.top_p < 1:
        order = np.argsort(-shares, kind="stable")[: options.top_k]
        totals = shares[order].cumsum()
        kept = order[: totals.searchsorted(options.top_p * totals[-1]) + 1]
        return int(kept[totals.searchsorted(rng.random() * totals[len(kept) - 1], side="right")])
    totals = shares.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1], side="right"))
