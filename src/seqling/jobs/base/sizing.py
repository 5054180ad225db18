"""Holds the rules of thumb that the jobs build their default settings from.

Each job's `defaults.choose` takes the data, a `Budget` and the user's `Overrides`, and returns
`Defaults`. docs/how-it-works.md gives the reasons for the rules.
"""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

from seqling.options import LayerOptions, OptionValues, TrainOptions

_WIDTHS = (48, 64, 96, 128, 160, 192, 256, 320, 384, 512)
_USUAL_SECONDS = (20, 30, 60, 120, 180, 300, 600, 1200)
_LARGE_VOCABULARY = 1500
# A budget in steps must choose the same network on any machine, so a step has a nominal cost.
_NOMINAL_STEP_WORK = 0.04
_NOMINAL_GFLOPS = 300
# A step has parts that a faster LSTM does not shorten, so its speed grows only by this power.
_SPEED_EXPONENT = 0.6


@dataclass(frozen=True)
class Speed:
    """The speed of this machine, as measured at the start of a run."""

    gflops: float  # Of an LSTM, on each thread.
    cores: int  # That the threads really get, beside other programs.


@dataclass(frozen=True)
class Budget:
    """How much computing a run has."""

    work: float  # In seconds of one thread whose LSTM runs at the nominal speed.
    steps: int | None = None  # If the user set the budget in steps.
    threads: int = 1  # Left at 1 for a budget in steps, which must not depend on the machine.

    @classmethod
    def of_time(cls, seconds: float, threads: int, speed: Speed | None) -> Self:
        """Return the budget of a timed run. Without a `speed`, the nominal one is assumed."""
        # Threads wait for each other, so each one after the second counts as half.
        useful_threads = min(threads, 2) + max(threads - 2, 0) / 2
        if speed is None:
            return cls(seconds * useful_threads, threads=threads)
        # Sharing a core slows every part of a step, so the exponent does not apply to it.
        core_share = min(speed.cores / threads, 1)
        speedup = (speed.gflops / core_share / _NOMINAL_GFLOPS) ** _SPEED_EXPONENT
        work = seconds * useful_threads * speedup * core_share
        return cls(work, threads=min(threads, speed.cores))

    @classmethod
    def of_steps(cls, steps: int) -> Self:
        """Return the budget of a run with a fixed number of steps."""
        return cls(steps * _NOMINAL_STEP_WORK, steps)

    def epochs(self, tokens: int, tokens_per_step: float, work_per_token: float) -> float:
        """Estimate how many times the run will read its `tokens`."""
        if self.steps:
            return self.steps * tokens_per_step / tokens
        return self.work / work_per_token / tokens


@dataclass(frozen=True)
class Overrides:
    """The settings that the user gave and that other defaults must suit. None means not given.

    Every given option replaces its default. These are the ones that also change other defaults.
    """

    attention: str | None = None
    batch_size: int | None = None
    bidirectional: bool | None = None
    bridge: str | None = None
    encoder_hidden: int | None = None
    encoder_layers: int | None = None
    ensemble: int | None = None
    hidden: int | None = None
    shared_embedding: bool | None = None

    @classmethod
    def from_values(cls, values: OptionValues) -> Self:
        """Take the overrides from the options that the user gave."""
        return cls(**{field.name: values.get(field.name) for field in fields(cls)})


class Defaults(NamedTuple):
    """The settings that a job chooses for a run."""

    network: LayerOptions
    training: TrainOptions


class OutputLayer(NamedTuple):
    """The settings that depend on the size of the target vocabulary."""

    embedding: int
    tied_output: bool
    shortlist: int  # The size of the sampled softmax, or 0 for a full one.


def output_layer(vocabulary_size: int) -> OutputLayer:
    """Choose the output layer. For a large vocabulary, a full one would cost more than the LSTM."""
    if vocabulary_size < _LARGE_VOCABULARY:
        return OutputLayer(embedding=64, tied_output=False, shortlist=0)
    return OutputLayer(embedding=128, tied_output=True, shortlist=1024)


def default_seconds(tokens: int) -> int:
    """Return the time for a run with no budget. More data gets more, but not in proportion."""
    return _nearest(_USUAL_SECONDS, 0.04 * tokens**0.62)


def nearest_width(wanted: float) -> int:
    """Round a number of units to one of the usual widths of a layer."""
    return _nearest(_WIDTHS, wanted)


def _nearest(choices: tuple[int, ...], wanted: float) -> int:
    return min(choices, key=lambda choice: abs(math.log(choice / wanted)))


def fine_tuning_rate(full_rate: float, new_share: float) -> float:
    """Return a learning rate at which a few new examples cannot undo what many have taught."""
    return round(full_rate * math.sqrt(new_share), 6)


def dropout(epochs: float, per_doubling: float) -> float:
    """Return a dropout that grows by `per_doubling` each time that the epochs double.

    Data that is read only a couple of times cannot be memorised, so it gets none.
    """
    return round(min(max(per_doubling * math.log2(epochs / 2.5), 0.0), 0.4), 2)


def weight_decay(epochs: float, learning_rate: float, steps: float) -> float:
    """Return a weight decay that grows with the epochs, since it helps only against memorising."""
    # A network needs many steps to recover from strong decay.
    limit_by_steps = 0.35 if steps < 2400 else 0.7
    # The decay of the whole run is limited too, or one epoch is erased before the next has ended.
    limit_by_total = max(12, 0.45 * epochs) / (learning_rate * steps)
    return round(min(0.03 * epochs, limit_by_steps, limit_by_total), 3)
