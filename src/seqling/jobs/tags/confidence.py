"""Calibrates a probability by a logistic function of its log-odds (Platt 1999)."""

from collections.abc import Sequence

import numpy as np

from seqling.ids import Bools, Doubles

UNCALIBRATED = [1.0, 0.0]  # The slope and the bias that change nothing.
MIN_PROB = 1e-6
_PRIOR_PRECISION = np.diag([10.0, 2.0])  # Keeps a fit to a few words near UNCALIBRATED.
_MIN_SLOPE = 0.1
_FITTING_STEPS = 50


def _log_odds(probs: Doubles) -> Doubles:
    probs = probs.clip(MIN_PROB, 1 - MIN_PROB)
    return np.log(probs / (1 - probs))


def calibrated(probs: Doubles, calibration: Sequence[float]) -> Doubles:
    """Return the chance that an answer with each of these probabilities is right."""
    slope, bias = calibration
    return 1 / (1 + np.exp(-slope * _log_odds(probs) - bias))


def fit_calibration(probs: Doubles, is_right: Bools) -> list[float]:
    """Return the slope and the bias that best predict which answers are right."""
    inputs = np.column_stack([_log_odds(probs), np.ones(len(probs))])
    parameters = np.array(UNCALIBRATED)
    for _ in range(_FITTING_STEPS):  # Newton's method, in short steps so as not to overshoot.
        chances = calibrated(probs, parameters.tolist())
        gradient = inputs.T @ (chances - is_right) + _PRIOR_PRECISION @ (parameters - UNCALIBRATED)
        hessian = inputs.T * (chances * (1 - chances)) @ inputs + _PRIOR_PRECISION
        step = np.linalg.solve(hessian, gradient)
        parameters -= step / max(1, 5 * np.abs(step).max())
    slope, bias = parameters.round(4).tolist()
    return [max(slope, _MIN_SLOPE), bias]
