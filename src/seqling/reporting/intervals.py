"""95% confidence intervals for the figures of `evaluate`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import stdev
from typing import Any

import numpy as np

from seqling.results import Figures

PARTS = 20
_STUDENT_T, _NORMAL_Z = 2.093, 1.96  # The first is for PARTS - 1 degrees of freedom.
# Each example is right or wrong, which has an interval that holds even at 0% and 100%.
_SHARES_OF_EXAMPLES = ("wer", "rules_obeyed")
_UNBOUNDED = ("loss", "bits_per_char", "token_error_rate")
Span = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Span | None = None


def wilson(percentage: float, count: int) -> Span:
    share, pad = percentage / 100, _NORMAL_Z**2 / count
    half = _NORMAL_Z * math.sqrt((share * (1 - share) + pad / 4) / count)
    low, high = (100 * (share + pad / 2 + sign * half) / (1 + pad) for sign in (-1, 1))
    return max(low, 0), min(high, 100)


def random_parts(items: Sequence[Any]) -> list[list[Any]]:
    order = np.random.default_rng(0).permutation(len(items))
    return [[items[index] for index in part] for part in np.array_split(order, PARTS)]


def estimates(
    whole: Figures, parts: Sequence[Any], measure: Callable[[Any], Figures]
) -> dict[str, Estimate]:
    """The spread of a figure over disjoint parts of the data gives the error of the whole."""
    each = [measure(part) for part in parts] if all(parts) else []
    spans: dict[str, Span] = {}
    for name, value in whole.items():
        if name in _SHARES_OF_EXAMPLES:
            spans[name] = wilson(value, int(whole["examples"]))
        elif each and isinstance(value, float):  # The whole numbers are counts.
            half = _STUDENT_T * stdev(part[name] for part in each) / math.sqrt(PARTS)
            most = math.inf if name in _UNBOUNDED else 100
            if half:  # Parts that all agree show only that the data is too little to tell.
                spans[name] = max(value - half, 0), min(value + half, most)
    spans.pop("perplexity", None)
    if "loss" in spans:
        low, high = (math.exp(min(loss, 700)) for loss in spans["loss"])
        spans["perplexity"] = low, high
    return {name: Estimate(value, spans.get(name)) for name, value in whole.items()}
