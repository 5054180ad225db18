"""Compute 95% confidence intervals for the figures of `evaluate`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import stdev
from typing import Any

import numpy as np

from seqling.results import Figures

PARTS = 20  # The test data is divided into this many parts, to see how much a figure varies.
_STUDENT_T = 2.093  # For PARTS - 1 degrees of freedom.
_NORMAL_Z = 1.96
# In these each example is right or wrong, and Wilson's interval holds even at 0% and 100%.
_BINOMIAL_FIGURES = ("wer", "rules_obeyed")
_UNBOUNDED_FIGURES = ("loss", "bits_per_char", "token_error_rate")  # The others stop at 100.
_MAX_EXPONENT = 700  # math.exp overflows a little above this.
Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A figure, with its 95% confidence interval if it has one."""

    value: float
    interval: Interval | None = None


def wilson(percentage: float, count: int) -> Interval:
    """Return the score interval (Wilson 1927) for a percentage of `count` examples, in percent."""
    proportion = percentage / 100
    correction = _NORMAL_Z**2 / count
    centre = proportion + correction / 2
    half_width = _NORMAL_Z * math.sqrt((proportion * (1 - proportion) + correction / 4) / count)
    low = 100 * (centre - half_width) / (1 + correction)
    high = 100 * (centre + half_width) / (1 + correction)
    return max(low, 0), min(high, 100)


def random_parts(items: Sequence[Any]) -> list[list[Any]]:
    """Split the items at random into PARTS parts of about one size, the same way on every call."""
    order = np.random.default_rng(0).permutation(len(items))
    return [[items[index] for index in part] for part in np.array_split(order, PARTS)]


def estimates(
    figures: Figures, parts: Sequence[Any], measure: Callable[[Any], Figures]
) -> dict[str, Estimate]:
    """Return each figure of the whole data with its interval, by the method of batch means.

    The spread of a figure over disjoint `parts` of the data gives the standard error of the whole.
    """
    figures_by_part = [measure(part) for part in parts] if all(parts) else []
    intervals: dict[str, Interval] = {}
    for name, value in figures.items():
        if name in _BINOMIAL_FIGURES:
            intervals[name] = wilson(value, int(figures["examples"]))
        elif figures_by_part and isinstance(value, float):  # The whole numbers are counts.
            deviation = stdev(part_figures[name] for part_figures in figures_by_part)
            half_width = _STUDENT_T * deviation / math.sqrt(PARTS)
            maximum = math.inf if name in _UNBOUNDED_FIGURES else 100
            if half_width:  # Parts that all agree show only that the data is too little to tell.
                intervals[name] = max(value - half_width, 0), min(value + half_width, maximum)
    # Perplexity is exp(loss), so its interval is taken from that of the loss.
    intervals.pop("perplexity", None)
    if "loss" in intervals:
        low, high = (math.exp(min(loss, _MAX_EXPONENT)) for loss in intervals["loss"])
        intervals["perplexity"] = low, high
    return {name: Estimate(value, intervals.get(name)) for name, value in figures.items()}
