"""Estimates the chance that an answer is right, and fits that estimate and the n-gram's weight.

The chances are a softmax over an input's hypotheses and one more outcome: that none is right. That
outcome grows likelier as the network finds even the best hypothesis less likely.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from seqling.ids import Bools, Doubles, Ids
from seqling.jobs.pairs.predict.beam import Hypothesis

_PRIOR_PRECISION = np.array([20.0, 1.0, 10.0, 200.0])  # For each field of Calibration.
_RUNNER_UP_WEIGHT = 0.2  # In the calibration's loss, beside 1 for the best answer.
_NGRAM_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.3, 1.6, 2.0, 3.0, 5.0, 10.0)
_SHARPNESSES = (0.5, 0.8, 1.2, 1.8, 2.7)


class Calibration(NamedTuple):
    """The parameters of the estimate. The defaults serve a model that has none fitted."""

    sharpness: float = 1.0  # The inverse temperature of the softmax.
    # The logit of "none is right" is a linear function of the best hypothesis's cost and length.
    none_bias: float = -3.0
    none_per_nat: float = 0.6
    none_per_token: float = -0.06


class NBestLists(NamedTuple):
    """Each input's hypotheses, best first, as arrays [inputs, longest list]."""

    scores: Doubles  # Minus infinity past the end of a list.
    log_probs: Doubles
    lengths: Ids  # In tokens, with the end mark.

    @classmethod
    def of(cls, candidates: Sequence[Mapping[str, Hypothesis]]) -> Self:
        """Gather each input's candidates into arrays."""
        counts = np.array([len(by_text) for by_text in candidates])
        exists = np.arange(counts.max()) < counts[:, None]
        table = np.tile([-np.inf, 0, 0], (*exists.shape, 1))
        table[exists] = [
            (hypothesis.score, hypothesis.log_prob, len(hypothesis.tokens) + 1)
            for by_text in candidates
            for hypothesis in by_text.values()
        ]
        return cls(table[..., 0], table[..., 1], table[..., 2].astype(np.int64))

    def confidences(self, calibration: Calibration) -> Doubles:
        """Return the chance that each hypothesis is right."""
        odds = np.exp(max(calibration.sharpness, 0.05) * (self.scores - self.scores[:, :1]))
        none_logit = (
            calibration.none_bias
            - calibration.none_per_nat * self.log_probs[:, :1]
            + calibration.none_per_token * self.lengths[:, :1]
        )
        return odds / (odds.sum(axis=1, keepdims=True) + np.exp(np.minimum(none_logit, 50)))


def fit_calibration(lists: NBestLists, is_right: Bools) -> list[float]:
    """Return the fields of the `Calibration` that best predicts which hypotheses are right.

    A Gaussian prior keeps them near the defaults when the dev set is small.
    """
    defaults = np.array(Calibration())

    def loss(parameters: Doubles) -> float:
        chances = lists.confidences(Calibration(*parameters)).clip(1e-6, 1 - 1e-6)
        log_losses = -np.log(np.where(is_right, chances, 1 - chances))
        prior = (_PRIOR_PRECISION * (parameters - defaults) ** 2).sum() / 2
        return float(log_losses[:, 0].sum() + _RUNNER_UP_WEIGHT * log_losses[:, 1:].sum() + prior)

    # A pattern search. The last two directions trade parameters that have nearly the same effect.
    directions = np.array([*np.diag([0.2, 1, 0.2, 0.04]), [0, -0.5, 0, 0.05], [0, 0, 0.3, -0.04]])
    best, best_loss = defaults, loss(defaults)
    for step_size in (1, 1 / 3, 1 / 9):
        for direction in [*directions, *-directions] * 3:
            while (new_loss := loss(best + step_size * direction)) < best_loss:
                best, best_loss = best + step_size * direction, new_loss
    return [round(value, 4) for value in best.tolist()]


def fit_ngram_weight(lists: NBestLists, searched_weight: float, errors: Doubles) -> float:
    """Return the n-gram's weight under which the hypotheses with the fewest errors rank best.

    The lists were searched with `searched_weight`. The result is 0 unless the n-gram clearly helps.
    """
    exists = np.isfinite(lists.scores)
    ngram_log_probs = (np.where(exists, lists.scores, 0) - lists.log_probs) / searched_weight
    errors = np.where(exists, errors, np.inf)
    is_oracle = errors == errors.min(axis=1, keepdims=True)

    def loss(weight: float, sharpness: float) -> float:
        logits = np.where(exists, sharpness * (lists.log_probs + weight * ngram_log_probs), -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        oracle_chances = (odds * is_oracle).sum(axis=1) / odds.sum(axis=1)
        return float(-np.log(oracle_chances + 0.05).sum())  # A few hopeless inputs must not decide.

    losses = {
        weight: min(loss(weight, sharpness / (1 + weight)) for sharpness in _SHARPNESSES)
        for weight in _NGRAM_WEIGHTS
    }
    best_weight = min(losses, key=losses.__getitem__)
    return best_weight if losses[best_weight] < losses[0] - 1 else 0.0
