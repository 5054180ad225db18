"""Draws one token, with a temperature and with top-k or nucleus (top-p) sampling."""

import numpy as np

from seqling.ids import Floats
from seqling.options import SampleOptions

GREEDY_BELOW = 1e-4  # A lower temperature counts as 0.


def is_greedy(options: SampleOptions) -> bool:
    """Return whether these options always take the likeliest token."""
    return options.temperature < GREEDY_BELOW or options.top_k == 1


def draw(log_probs: Floats, options: SampleOptions, rng: np.random.Generator) -> int:
    """Return a token. `log_probs` [V] need not be normalized, and -inf is never drawn."""
    likeliest = log_probs.argmax()
    if is_greedy(options):
        return int(likeliest)
    logits = np.subtract(log_probs, log_probs[likeliest], dtype=np.float64)
    weights = np.exp(logits if options.temperature == 1 else logits / options.temperature)
    if options.top_k is None and options.top_p >= 1:
        cumulative = weights.cumsum()
        return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))
    top_tokens = np.argsort(-weights, kind="stable")[: options.top_k]
    cumulative = weights[top_tokens].cumsum()
    nucleus = top_tokens[: cumulative.searchsorted(options.top_p * cumulative[-1]) + 1]
    nucleus_weight = cumulative[len(nucleus) - 1]
    return int(nucleus[cumulative.searchsorted(rng.random() * nucleus_weight, side="right")])
