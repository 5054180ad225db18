"""The training loop, which steps until the budget is spent, with dev checks and checkpoints."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from seqling.errors import TrainingError
from seqling.ids import Weights
from seqling.jobs.base.batches import Batch
from seqling.jobs.base.dev import DevCheck
from seqling.jobs.table import new_runtime
from seqling.modelfile.record import HistoryEntry
from seqling.options import TrainOptions
from seqling.training.group import ProcessGroup
from seqling.training.plan import Plan
from seqling.training.state import Clock, Progress, RunState, StopRequest

if TYPE_CHECKING:
    from seqling.training.backend import Engine

log = logging.getLogger(__name__)

_CHECKPOINT_SECONDS = 20
_PROGRESS_SECONDS = 0.25
_RECENT_STEPS = 100  # The training loss that is reported is the mean over so many steps.

_CHECKS_PER_RUN = 10
# A timed run skips a dev check if the earlier ones have taken more than this share of its time.
_MAX_CHECK_SHARE = 0.03
# The most of a timed run that is set aside for the last check and the final figures.
_MAX_CLOSING_SHARE = 0.2
# Early stopping: so many checks in a row must each have a loss of over so many times the best.
_PATIENCE_CHECKS = 3
_CLEARLY_WORSE = 1.02

_WARM_UP_SHARE = 0.03
# The linear schedule stays this far from its two ends, where the learning rate would be zero.
_SCHEDULE_MARGIN = 1e-3

# Each time that training diverges, it goes back to the best weights with a lower learning rate.
_MAX_FAILURES = 4
_RATE_FACTOR_PER_FAILURE = 0.3
# Weights beyond this have diverged as surely as NaN has, and could overflow in the runtime.
_MAX_WEIGHT = 1e3
_NAN_LOSS = "the loss went NaN"
_HUGE_WEIGHTS = f"the weights grew past {_MAX_WEIGHT:,.0f}"


def is_past_its_best(history: list[HistoryEntry]) -> bool:
    """Return whether the last few dev checks were all clearly worse than an earlier one.

    An error rate may go on falling while the loss rises, so checks that have one are ignored.
    """
    losses = [check.dev_loss for check in history if check.dev_error is None]
    earlier, latest = losses[:-_PATIENCE_CHECKS], losses[-_PATIENCE_CHECKS:]
    return bool(earlier) and min(latest) > _CLEARLY_WORSE * min(earlier)


@dataclass
class Loop:
    """Trains one run's networks, and keeps the weights that do best on the dev set."""

    plan: Plan
    engine: "Engine"
    group: ProcessGroup
    state: RunState
    best: list[Weights]  # For each member of the ensemble.
    clock: Clock
    stop: StopRequest
    save_checkpoint: Callable[["Loop"], None]
    show_progress: Callable[[Progress], None]
    latest_check: DevCheck | None = None
    latest_fault: str = _NAN_LOSS  # Why training last had to go back.

    @property
    def options(self) -> TrainOptions:
        """The run's training options."""
        return self.plan.settings.training

    def run(self) -> bool:
        """Train, leaving the best weights in `best`. Return whether the budget was used up."""
        state, clock = self.state, self.clock
        saved_at = shown_at = -math.inf
        done = 0.0
        for batch in self.plan.data.batches(self.options, state.step):
            # Clocks differ a little, so every process acts on the one that is furthest on.
            done, signal, is_save_due, has_time_to_check = self.group.all_reduce_max(
                self._share_done(),
                self.stop.signal,
                clock.elapsed - saved_at >= _CHECKPOINT_SECONDS,
                self._has_time_to_check(),
            )
            if signal:
                self.stop.record(int(signal))
            # Even with no budget left, there must be one update for the last check to measure.
            is_over = signal or (done >= 1 and state.updates)
            if is_over or is_save_due:
                self.save_checkpoint(self)
                saved_at = clock.elapsed
            if is_over:
                break

            if done * _CHECKS_PER_RUN >= state.next_check and state.updates:
                state.next_check = int(done * _CHECKS_PER_RUN) + 1
                if has_time_to_check:
                    self._check()
            has_updated = self._step(batch, done)
            if has_updated and clock.elapsed - shown_at >= _PROGRESS_SECONDS:
                self._report_progress()
                shown_at = clock.elapsed

        is_finished = done >= 1
        if state.updates:
            self._check()
        if is_finished and state.best_rank is None:
            raise self._divergence_error()
        return is_finished

    def _step(self, batch: Batch, done: float) -> bool:
        """Train on one batch. Return False if the loss was NaN, so that training went back."""
        state = self.state
        loss = self.engine.step(batch, state.step, self._learning_rate(done), state.updates)
        state.step += 1
        if math.isnan(loss):
            self._go_back(_NAN_LOSS)
            return False
        state.updates += 1
        state.tokens += batch.tokens
        state.recent_losses = [*state.recent_losses, loss][-_RECENT_STEPS:]
        return True

    def _share_done(self) -> float:
        """Return how much of the budget is spent. At 1 or more, training should end."""
        state, seconds = self.state, self.options.seconds
        if seconds is None:
            assert self.options.steps
            return state.step / self.options.steps
        if state.may_end_early and is_past_its_best(state.history):
            return 1.0
        closing_seconds = min(self._expected_closing_seconds(), _MAX_CLOSING_SHARE * seconds)
        training_seconds = seconds - closing_seconds - state.setup_seconds
        share_of_time = 1.0
        if training_seconds > 0:
            share_of_time = (self.clock.elapsed - state.setup_seconds) / training_seconds
        share_of_steps = state.step / self.plan.data.max_steps(self.options.batch_size)
        return max(share_of_time, share_of_steps)

    def _expected_closing_seconds(self) -> float:
        """Return the time that the last dev check and the final figures should take."""
        models_measured = 2 if self.plan.base else 1  # The --from model gets final figures too.
        cost_in_checks = 1 + self.plan.dev.closing_cost * models_measured
        return self.state.last_check_seconds * cost_in_checks

    def _has_time_to_check(self) -> bool:
        if self.options.steps:  # Such a run must be repeatable, so the clock decides nothing.
            return True
        return self.state.check_seconds <= _MAX_CHECK_SHARE * self.clock.elapsed

    def _peak_learning_rate(self) -> float:
        return self.options.learning_rate * _RATE_FACTOR_PER_FAILURE**self.state.failures

    def _learning_rate(self, done: float) -> float:
        """Return the rate at this share of the budget: constant, or a linear warm-up and decay."""
        peak = self._peak_learning_rate()
        if self.options.schedule == "constant":
            return peak
        done = min(done, 1 - _SCHEDULE_MARGIN)
        warm_up = (done + _SCHEDULE_MARGIN) / _WARM_UP_SHARE
        decay = (1 - done) / (1 - _WARM_UP_SHARE)
        return peak * min(warm_up, decay)

    def _check(self) -> None:
        """Measure the current weights on the dev set, and keep them if they are the best so far."""
        state = self.state
        started = time.monotonic()
        self.engine.follow_leader()
        members = self.engine.members()
        # Only the leader measures: unlike CPUs may round differently, and all processes must keep
        # the same weights as the best.
        result = self.group.broadcast(self._measure(members) if self.group.rank == 0 else None)
        if isinstance(result, str):
            self._go_back(fault=result)
            return

        check = DevCheck(**result)
        if state.best_rank is None or check.beats(state.best_rank):
            self.best = members
            state.best_rank = check.rank
            state.best_step = state.step
        state.history.append(
            HistoryEntry(
                step=state.step,
                seconds=round(self.clock.elapsed, 2),
                train_loss=fmean(state.recent_losses),
                dev_loss=check.loss,
                dev_error=check.error,
                network_loss=check.network_loss,
            )
        )
        state.last_check_seconds = time.monotonic() - started
        state.check_seconds += state.last_check_seconds
        self.latest_check = check
        self._report_progress()

    def _measure(self, members: list[Weights]) -> Mapping[str, Any] | str:
        """Return the fields of a `DevCheck`, or if the weights have diverged, the fault as text."""
        largest = np.max([np.abs(weight).max() for member in members for weight in member.values()])
        if np.isnan(largest):
            return _NAN_LOSS
        if largest >= _MAX_WEIGHT:
            return _HUGE_WEIGHTS
        check = self.plan.dev.check(new_runtime(self.plan.contents(members)))
        return asdict(check) if math.isfinite(check.loss) else _NAN_LOSS

    def _go_back(self, fault: str) -> None:
        """Restore the best weights and lower the learning rate, or give up after too many tries."""
        state = self.state
        self.latest_fault = fault
        state.failures += 1
        if state.failures > _MAX_FAILURES:
            raise self._divergence_error()
        log.warning(
            "At step %d %s. Going back to the weights of step %d, with the learning rate lowered "
            "to %.3g.",
            state.step,
            fault,
            state.best_step,
            self._peak_learning_rate(),
        )
        self.engine.go_back_to(self.best)
        state.updates = 0

    def _divergence_error(self) -> TrainingError:
        return TrainingError(
            f"Training keeps diverging: at step {self.state.step} {self.latest_fault}. It has "
            "stopped, and no model is saved. Give a much lower --learning-rate.",
            "learning_rate",
        )

    def _report_progress(self) -> None:
        state, elapsed = self.state, self.clock.elapsed
        done = min(self._share_done(), 1)
        if self.options.seconds:
            seconds_left = self.options.seconds - elapsed
        else:  # The steps that remain are taken to be as fast as those so far.
            seconds_left = (elapsed - state.setup_seconds) * (1 / done - 1)
        loss = fmean(state.recent_losses)
        progress = Progress(state.step, done, max(seconds_left, 0), loss, self.latest_check)
        self.show_progress(progress)
