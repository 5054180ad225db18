"""Calibrates a probability by isotonic regression over bands (Zadrozny and Elkan 2002)."""

import numpy as np

from seqling.ids import Bools, Doubles

# The probabilities at the corners of a rising curve, and the chance of being right at each.
Curve = list[list[float]]
MIN_CONFIDENCE = 1e-4
UNCALIBRATED: Curve = [[0.0, 1.0], [MIN_CONFIDENCE, 1.0]]
# Most answers are sure ones, so the bands are narrower among the others.
_BAND_QUANTILES = (0.015, 0.04, 0.08, 0.14, 0.22, 0.32, 0.45, 0.6, 0.8)
_PRIOR_ANSWERS = 10  # Each band is taken to have so many more, of which the model's share is right.
_MIN_BAND_WIDTH = 0.002  # A steeper curve would magnify errors of rounding.


def calibrated(probs: Doubles, curve: Curve) -> Doubles:
    """Return the chance that an answer with each of these probabilities is right."""
    corners, chances = curve
    return np.interp(probs, corners, chances)


def fit_calibration(probs: Doubles, is_right: Bools) -> Curve:
    """Return the curve that goes through the share of right answers in each band of probability."""
    if not len(probs):
        return UNCALIBRATED
    band_of = np.quantile(probs, _BAND_QUANTILES).searchsorted(probs)
    bands: list[Doubles] = []  # Each has a count, a sum of probabilities and a count of the right.
    for band in np.unique(band_of):
        in_band = band_of == band
        count, mean = in_band.sum() + _PRIOR_ANSWERS, probs[in_band].mean()
        bands.append(
            np.array([count, count * mean, is_right[in_band].sum() + _PRIOR_ANSWERS * mean])
        )
        while len(bands) > 1 and not _rises(*bands[-2:]):
            bands[-2:] = [bands[-2] + bands[-1]]
    counts, prob_sums, right_counts = np.array(bands).T
    corners = (prob_sums / counts).clip(_MIN_BAND_WIDTH, 1 - _MIN_BAND_WIDTH)
    chances = np.maximum(right_counts / counts, MIN_CONFIDENCE)
    highest = (1 + chances[-1]) / 2
    return [
        [0.0, *corners.round(6).tolist(), 1.0],
        [MIN_CONFIDENCE, *np.append(chances, highest).round(6).tolist()],
    ]


def _rises(band: Doubles, next_band: Doubles) -> bool:
    _, more_prob, more_right = next_band / next_band[0] - band / band[0]
    return bool(more_prob > _MIN_BAND_WIDTH and more_right > 0)
