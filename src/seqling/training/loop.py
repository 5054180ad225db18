"""The training loop: steps until the budget is spent, with dev checks and checkpoints."""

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
from seqling.jobs.base.dev import DevCheck
from seqling.jobs.table import runtime_of
from seqling.modelfile.record import HistoryEntry
from seqling.options import TrainOptions
from seqling.training.group import ProcessGroup
from seqling.training.plan import Plan
from seqling.training.state import Clock, Progress, RunState, StopRequest

if TYPE_CHECKING:
    from seqling.training.backend import Engine

log = logging.getLogger(__name__)

_CHECKS = 10
_CHECK_TIME_SHARE = 0.03
_WORSE_CHECKS, _CLEARLY_WORSE = 3, 1.02
_WARM_UP = 0.03
_CHECKPOINT_SECONDS = 20
_PROGRESS_SECONDS = 0.25
_MOST_FAILURES = 4
# Weights beyond this have diverged as surely as NaN has, and could overflow in the runtime.
_LARGEST_WEIGHT = 1e3
_NAN, _HUGE = "the loss went NaN", f"the weights grew past {_LARGEST_WEIGHT:,.0f}"
_RATE_CUT = 0.3
_RECENT_STEPS = 100


def is_past_its_best(history: list[HistoryEntry]) -> bool:
    """An error rate may go on falling while the loss rises, so only a loss can tell."""
    losses = [own.dev_loss for own in history if own.dev_error is None]
    earlier, latest = losses[:-_WORSE_CHECKS], losses[-_WORSE_CHECKS:]
    return bool(earlier) and min(latest) > _CLEARLY_WORSE * min(earlier)


@dataclass
class Loop:
    plan: Plan
    engine: "Engine"
    group: ProcessGroup
    state: RunState
    best: list[Weights]
    clock: Clock
    stop: StopRequest
    save_checkpoint: Callable[["Loop"], None]
    show: Callable[[Progress], None]
    latest: DevCheck | None = None
    fault: str = _NAN  # Why training last had to go back.

    @property
    def options(self) -> TrainOptions:
        return self.plan.settings.training

    def run(self) -> bool:
        """Train, leaving the best weights in `best`. Return whether the budget was used up."""
        state, clock = self.state, self.clock
        saved_at = shown_at = -math.inf
        done = 0.0
        for batch in self.plan.data.batches(self.options, state.step):
            # Clocks differ a little, so every process acts on the one that is furthest on.
            done, signal, is_save_due, has_check_time = self.group.highest(
                self._share_done(),
                self.stop.signal,
                clock.elapsed - saved_at >= _CHECKPOINT_SECONDS,
                self.options.steps or state.check_seconds <= _CHECK_TIME_SHARE * clock.elapsed,
            )
            if signal:
                self.stop.note(int(signal))
            is_over = signal or (done >= 1 and state.updates)
            if is_over or is_save_due:
                self.save_checkpoint(self)
                saved_at = clock.elapsed
            if is_over:
                break
            if done * _CHECKS >= state.next_check and state.updates:
                state.next_check = int(done * _CHECKS) + 1
                if has_check_time:
                    self._check()
            loss = self.engine.step(batch, state.step, self._rate(min(done, 0.999)), state.updates)
            state.step += 1
            if math.isnan(loss):
                self._recover(_NAN)
                continue
            state.updates += 1
            state.tokens += batch.tokens
            state.recent_losses = [*state.recent_losses[1 - _RECENT_STEPS :], loss]
            if clock.elapsed - shown_at >= _PROGRESS_SECONDS:
                self._show()
                shown_at = clock.elapsed
        finished = done >= 1
        if state.updates:
            self._check()
        if state.best_rank is None and finished:
            raise self._diverged()
        return finished

    def _share_done(self) -> float:
        state, seconds = self.state, self.options.seconds
        if seconds is None:
            assert self.options.steps
            return state.step / self.options.steps
        if state.may_end_early and is_past_its_best(state.history):
            return 1.0
        closing = min(
            state.last_check_seconds
            * (1 + self.plan.dev.closing_cost * (2 if self.plan.base else 1)),
            0.2 * seconds,
        )
        span = seconds - closing - state.setup_seconds
        by_time = (self.clock.elapsed - state.setup_seconds) / span if span > 0 else 1.0
        return max(by_time, state.step / self.plan.data.max_steps(self.options.batch_size))

    def _highest_rate(self) -> float:
        return self.options.learning_rate * _RATE_CUT**self.state.failures

    def _rate(self, done: float) -> float:
        rate = self._highest_rate()
        if self.options.schedule == "constant":
            return rate
        return rate * min((done + 1e-3) / _WARM_UP, (1 - done) / (1 - _WARM_UP))

    def _check(self) -> None:
        state, started = self.state, time.monotonic()
        self.engine.follow_leader()
        members = self.engine.members()
        # Unlike CPUs may round differently, and all must keep the same weights as the best.
        found = self.group.leaders(self._measure(members) if self.group.rank == 0 else None)
        if isinstance(found, str):
            self._recover(found)
            return
        check = DevCheck(**found)
        if state.best_rank is None or check.beats(state.best_rank):
            self.best, state.best_rank, state.best_step = members, check.rank, state.step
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
        self.latest = check
        self._show()

    def _measure(self, members: list[Weights]) -> Mapping[str, Any] | str:
        """Give a check's fields, or the reason that there can be none."""
        largest = np.max([np.abs(weight).max() for own in members for weight in own.values()])
        if not largest < _LARGEST_WEIGHT:
            return _NAN if np.isnan(largest) else _HUGE
        check = self.plan.dev.check(runtime_of(self.plan.contents(members)))
        return asdict(check) if math.isfinite(check.loss) else _NAN

    def _recover(self, fault: str) -> None:
        state, self.fault = self.state, fault
        state.failures += 1
        if state.failures > _MOST_FAILURES:
            raise self._diverged()
        log.warning(
            "At step %d %s. Going back to the weights of step %d, with the learning rate lowered "
            "to %.3g.", state.step, fault, state.best_step, self._highest_rate(),
        )  # fmt: skip
        self.engine.go_back_to(self.best)
        state.updates = 0

    def _diverged(self) -> TrainingError:
        return TrainingError(
            f"Training keeps diverging: at step {self.state.step} {self.fault}. It has stopped, "
            "and no model is saved. Give a much lower --learning-rate.",
            "learning_rate",
        )

    def _show(self) -> None:
        state, elapsed = self.state, self.clock.elapsed
        done = min(self._share_done(), 1)
        seconds = self.options.seconds or elapsed + (elapsed - state.setup_seconds) * (1 / done - 1)
        loss = fmean(state.recent_losses)
        self.show(Progress(state.step, done, max(seconds - elapsed, 0), loss, self.latest))
