"""What a run's history says: its curves, and whether more time or more data would help."""

import math
from dataclasses import dataclass

from seqling.modelfile.record import Record

WIDTH, HEIGHT = 420, 220
LEFT, RIGHT, TOP, BOTTOM = 46, 400, 12, 184
_TOO_FEW_STEPS = 200
_EARLY = 0.7
_ENOUGH_EPOCHS = 20
# Dev loss this far above training loss, as a share of it, shows that the data is being memorised.
_WIDE_GAP = 0.12


def _comparable_loss(training: Record) -> str:
    """A word model's dev loss counts its 4-gram and unseen words, and its training loss neither."""
    is_recorded = all(check.network_loss is not None for check in training.history)
    return "network_loss" if is_recorded else "dev_loss"


def advice(training: Record) -> str:
    history, steps = training.history, training.steps
    last, best = history[-1], next(h for h in history if h.step == training.best_step)
    if not training.finished:
        return "The run was stopped early. Finish it with --resume before you judge the model."
    if last.dev_error == 0:
        return "Every dev example is right, so neither more time nor more data can show a gain."
    if steps < _TOO_FEW_STEPS:
        return f"More time is likely to help: the run took only {steps:,} steps. Raise --time."
    dev_loss = getattr(last, _comparable_loss(training))
    losses = f"({dev_loss:.3g} on dev, {last.train_loss:.3g} in training)"
    if best.step < _EARLY * steps and last.dev_loss > best.dev_loss:
        return (
            f"More data is likely to help, and more time is not: the model was best at step "
            f"{best.step:,} of {steps:,}, and then got worse on dev."
        )
    if dev_loss > (1 + _WIDE_GAP) * last.train_loss:
        return (
            "More data is likely to help most, and more time only a little: the loss is clearly "
            f"higher on examples that the model did not train on {losses}."
        )
    # Dropout raises the training loss, and so can hide that gap.
    if (epochs := training.epochs or 0) >= _ENOUGH_EPOCHS:
        return (
            "More data is likely to help most, and more time only a little: the run read its data "
            f"{epochs:.0f} times, and gains are small after about {_ENOUGH_EPOCHS}."
        )
    return (
        "More time is likely to help: the model does nearly as well on new examples as on its "
        f"own {losses}, so it has not used up its data. Try three times the --time."
    )


@dataclass(frozen=True)
class Chart:
    """Everything is in the pixels of a WIDTH x HEIGHT picture."""

    title: str
    lines: dict[str, list[tuple[float, float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    saved_at: float


def charts(training: Record) -> list[Chart]:
    losses = {"dev": _comparable_loss(training), "training": "train_loss"}
    found = [_chart("The network's loss, nats a token", training, losses)]
    if all(check.dev_error is not None for check in training.history):
        found.append(_chart("Dev examples wrong, %", training, {"dev": "dev_error"}))
    return found


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers, of which the first and last enclose the range."""
    span = (high - low) or high or 1
    unit = 10 ** math.floor(math.log10(span / 4))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= span / 5)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _chart(title: str, training: Record, series: dict[str, str]) -> Chart:
    history = training.history
    values = [getattr(check, key) for check in history for key in series.values()]
    across, up = _ticks(0, history[-1].step), _ticks(min(values), max(values))

    def x(step: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * step / across[-1], 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - up[0]) / (up[-1] - up[0]), 1)

    return Chart(
        title,
        {name: [(x(h.step), y(getattr(h, key))) for h in history] for name, key in series.items()},
        [(x(step), f"{step:,.0f}") for step in across if step == int(step)],
        [(y(value), f"{value:.4g}") for value in up],
        x(training.best_step),
    )
