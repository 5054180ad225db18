"""Beam search over a batch of inputs, and the score of a given answer."""

from dataclasses import dataclass

import numpy as np

from seqling.ids import END, IGNORED, Doubles, Floats, Ids
from seqling.search.step import Rules, State, Stepper


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]  # Without the closing END.
    log_prob: float  # The model's own, counting END.
    merit: float  # `log_prob` less what the rules took off. It decides the order.
    truncated: bool


def beam_search(
    stepper: Stepper[State], state: State, max_lengths: Ids, rules: Rules, beam: int, nbest: int
) -> list[list[Hypothesis]]:
    """Find each input's `nbest` answers. `state` has a row for each entry of `max_lengths`."""
    beam, inputs = max(beam, nbest), len(max_lengths)
    found: list[list[Hypothesis]] = [[] for _ in range(inputs)]
    # Merit only falls as a prefix grows, so a row at or below its input's floor is dropped.
    floors = np.full(inputs, -np.inf)
    owners, tokens = np.arange(inputs), np.full(inputs, END)
    prefixes = np.zeros((inputs, 0), dtype=np.int64)
    log_probs, merits = np.zeros(inputs), np.zeros(inputs)
    while True:
        following, state = stepper.step(state, tokens)  # [B, V]
        gains = following.copy()
        rules.apply(gains, owners, prefixes)
        at_limit = max_lengths[owners] == prefixes.shape[1]
        gains[at_limit] = -np.inf
        gains[at_limit, END] = following[at_limit, END]

        rows, tokens, merits = _best_extensions(gains, merits, owners, beam)
        owners, log_probs = owners[rows], log_probs[rows] + following[rows, tokens]
        for i in np.flatnonzero((tokens == END) & (merits > floors[owners])).tolist():
            answers, row = found[owners[i]], rows[i]
            body = tuple(prefixes[row].tolist())
            answers.append(
                Hypothesis(body, float(log_probs[i]), float(merits[i]), bool(at_limit[row]))
            )
            if len(answers) >= nbest:
                answers[:] = _ranked(answers)[:nbest]
                floors[owners[i]] = answers[-1].merit

        alive = (tokens != END) & (merits > floors[owners])
        if not alive.any():
            return [_ranked(answers) for answers in found]
        rows, tokens, owners = rows[alive], tokens[alive], owners[alive]
        log_probs, merits = log_probs[alive], merits[alive]
        prefixes = np.column_stack([prefixes[rows], tokens])
        state = stepper.select(state, rows)


def _ranked(answers: list[Hypothesis]) -> list[Hypothesis]:
    return sorted(answers, key=lambda answer: -answer.merit)


def _best_extensions(
    gains: Floats, merits: Doubles, owners: Ids, beam: int
) -> tuple[Ids, Ids, Doubles]:
    """Return the row, token and merit of each owner's `beam` best, grouped by owner."""
    width = min(beam, gains.shape[1])
    if width == 1:
        tokens = gains.argmax(axis=1)
    else:
        tokens = np.argpartition(gains, -width, axis=1)[:, -width:].ravel()
    rows = np.arange(len(gains)).repeat(width)
    extended = merits[rows] + gains[rows, tokens]
    order = np.lexsort((tokens, -extended, owners[rows]))
    grouped = owners[rows[order]]
    kept = order[np.arange(len(order)) - np.searchsorted(grouped, grouped) < beam]
    return rows[kept], tokens[kept], extended[kept]


def force(stepper: Stepper[State], state: State, targets: Ids) -> Floats:
    """Return the log-probability of each of `targets` [T, B], and 0 where it is IGNORED."""
    log_probs = np.zeros(targets.shape, dtype=np.float32)
    rows = np.arange(targets.shape[1])
    tokens = np.full(len(rows), END)
    for position, wanted in enumerate(targets):
        following, state = stepper.step(state, tokens)
        tokens = np.maximum(wanted, END)
        log_probs[position] = np.where(wanted == IGNORED, 0, following[rows, tokens])
    return log_probs
