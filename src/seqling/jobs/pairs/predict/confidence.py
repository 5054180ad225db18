"""The chance that an answer is right, and the n-gram's weight, each fitted on the dev set.

An answer's odds are exp(sharpness * merit), counted from the best one's. They share 1 with the odds
that none is right, which grow as the network finds the best one less likely.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from seqling.ids import Bools, Doubles, Ids
from seqling.jobs.pairs.predict.search import Found

# Sharpness; then the log-odds of none: a constant, and so much for each nat and for each token.
USUAL = (1.0, -3.0, 0.6, -0.06)
_TRUST_IN_USUAL = np.array([20.0, 1.0, 10.0, 200.0])
_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.3, 1.6, 2.0, 3.0, 5.0, 10.0)


@dataclass(frozen=True)
class Ranked:
    """Each input's answers, best first, as arrays [inputs, most answers]."""

    merits: Doubles  # Minus infinity where there is no answer.
    log_probs: Doubles
    lengths: Ids

    @classmethod
    def of(cls, answers: Sequence[Sequence[Found]]) -> Self:
        rows = [(own.merit, own.log_prob, len(own.tokens) + 1) for each in answers for own in each]
        counts = np.array([len(each) for each in answers])
        table = np.zeros((len(answers), counts.max(), 3)) + [-np.inf, 0, 0]  # noqa: RUF005
        table[np.arange(counts.max()) < counts[:, None]] = rows
        return cls(table[..., 0], table[..., 1], table[..., 2].astype(np.int64))

    def confidences(self, calibration: Iterable[float]) -> Doubles:
        sharpness, base, for_nats, for_tokens = calibration
        odds = np.exp(max(sharpness, 0.05) * (self.merits - self.merits[:, :1]))
        none = base - for_nats * self.log_probs[:, :1] + for_tokens * self.lengths[:, :1]
        return odds / (odds.sum(axis=1, keepdims=True) + np.exp(np.minimum(none, 50)))


def fit_calibration(ranked: Ranked, is_right: Bools) -> list[float]:
    """Make the verdicts likeliest. With few of them, stay near the usual values."""

    def loss(values: Doubles) -> float:
        chances = ranked.confidences(values).clip(1e-6, 1 - 1e-6)
        surprises = -np.log(np.where(is_right, chances, 1 - chances))
        prior = (_TRUST_IN_USUAL * (values - USUAL) ** 2).sum() / 2
        return float(surprises[:, 0].sum() + 0.2 * surprises[:, 1:].sum() + prior)

    # The last move trades the two slopes against each other, as they are nearly in step.
    moves = np.array([*np.diag([0.2, 1, 0.2, 0.04]), [0, -0.5, 0, 0.05], [0, 0, 0.3, -0.04]])
    best = np.array(USUAL)
    lowest = loss(best)
    for size in (1, 1 / 3, 1 / 9):
        for move in [*moves, *-moves] * 3:
            while (tried := loss(best + size * move)) < lowest:
                best, lowest = best + size * move, tried
    return [round(value, 4) for value in best.tolist()]


def fit_ngram_weight(ranked: Ranked, searched_with: float, errors: Doubles) -> float:
    """The weight under which the answers with the fewest `errors` stand out most."""
    exists = np.isfinite(ranked.merits)
    counted = (np.where(exists, ranked.merits, 0) - ranked.log_probs) / searched_with
    errors = np.where(exists, errors, np.inf)
    is_best = errors == errors.min(axis=1, keepdims=True)

    def surprise(weight: float, sharpness: float) -> float:
        merits = np.where(exists, sharpness * (ranked.log_probs + weight * counted), -np.inf)
        odds = np.exp(merits - merits.max(axis=1, keepdims=True))
        # The floor keeps a few hopeless inputs from deciding.
        return float(-np.log((odds * is_best).sum(axis=1) / odds.sum(axis=1) + 0.05).sum())

    scores = {w: min(surprise(w, s / (1 + w)) for s in (0.5, 0.8, 1.2, 1.8, 2.7)) for w in _WEIGHTS}
    best = min(scores, key=scores.__getitem__)
    return best if scores[best] < scores[0] - 1 else 0.0
