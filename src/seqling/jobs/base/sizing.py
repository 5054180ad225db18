"""The rules of thumb that default settings are made of. docs/how-it-works.md gives the reasons."""

import math
from dataclasses import dataclass

from seqling.options import Given

_WIDTHS = (48, 64, 96, 128, 160, 192, 256, 320, 384, 512)
_LARGE_VOCABULARY = 1500
# Sizes must not hang on the clock when the budget is in steps, so a step has a nominal cost.
_NOMINAL_STEP_WORK = 0.04
# A step has parts that a faster LSTM does not shorten, so its speed grows by less.
_NOMINAL_GFLOPS, _GAIN_FROM_GFLOPS = 300, 0.6


@dataclass(frozen=True)
class Speed:
    """What this machine gives a run, as measured at its start."""

    gflops: float  # Of an LSTM, for each thread.
    cores: int  # That the threads really get, beside other programs.


@dataclass(frozen=True)
class Effort:
    """How much computing a run has."""

    work: float  # In seconds of one thread whose LSTM runs at the nominal speed.
    steps: int | None = None
    threads: int = 1  # Left at 1 under a step budget, whose network must not hang on the machine.

    @classmethod
    def of_time(cls, seconds: float, threads: int, speed: Speed | None) -> "Effort":
        # Threads wait on each other, so each one past the second adds less.
        useful = min(threads, 2) + max(threads - 2, 0) / 2
        if speed is None:
            return cls(seconds * useful, threads=threads)
        # Sharing a core slows every part of a step.
        share = min(speed.cores / threads, 1)
        gain = (speed.gflops / share / _NOMINAL_GFLOPS) ** _GAIN_FROM_GFLOPS
        return cls(seconds * useful * gain * share, threads=min(threads, speed.cores))

    @classmethod
    def of_steps(cls, steps: int) -> "Effort":
        return cls(steps * _NOMINAL_STEP_WORK, steps)

    def epochs(self, tokens: int, tokens_a_step: float, token_work: float) -> float:
        """How often the run will read its data. `token_work` is the cost of one token."""
        return (self.steps * tokens_a_step if self.steps else self.work / token_work) / tokens


def default_seconds(tokens: int) -> int:
    """More data earns more time, but less than in proportion."""
    wanted = 0.04 * tokens**0.62
    return min((20, 30, 60, 120, 180, 300, 600, 1200), key=lambda s: abs(math.log(s / wanted)))


def width(wanted: float) -> int:
    return min(_WIDTHS, key=lambda size: abs(math.log(size / wanted)))


def dropout(epochs: float, per_doubling: float) -> float:
    """Data read only a couple of times cannot be memorised, and dropout would just slow it."""
    return round(min(max(per_doubling * math.log2(epochs / 2.5), 0.0), 0.4), 2)


def weight_decay(epochs: float, rate: float, steps: float) -> float:
    """It too pays only on data that is read many times. A long run needs less at each step."""
    # Strong decay needs steps to recover from, and must not erase an epoch before the next ends.
    bearable = 0.35 if steps < 2400 else 0.7
    over_the_run = max(12, 0.45 * epochs)
    return round(min(0.03 * epochs, bearable, over_the_run / (rate * steps)), 3)


def output_layer(vocabulary: int) -> Given:
    """A full softmax over a large vocabulary would cost more than the rest of the network."""
    if vocabulary < _LARGE_VOCABULARY:
        return {"embedding": 64}
    return {"embedding": 128, "tied_output": True, "shortlist": 1024}


def structure(given: Given, hidden: int, attention: str) -> Given:
    """Sizes that follow from the hidden size, and a bridge where there is no attention."""
    hidden, attention = given.get("hidden", hidden), given.get("attention", attention)
    chosen = {"hidden": hidden, "encoder_hidden": hidden, "attention": attention}
    if attention == "none":
        chosen["bridge"] = "joined"
    return chosen
