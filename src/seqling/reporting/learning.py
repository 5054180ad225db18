"""Draw a run's learning curves, and advise whether more time or more data would help."""

import math
from dataclasses import dataclass

from seqling.modelfile.record import Record

# A chart's size, and the edges of its plotting area, in pixels from the top left.
WIDTH = 420
HEIGHT = 220
LEFT = 46
RIGHT = 400
TOP = 12
BOTTOM = 184

_TOO_FEW_STEPS = 200
_EARLY_SHARE_OF_RUN = 0.7
_ENOUGH_EPOCHS = 20
# Dev loss this far above training loss, as a share of it, shows that the data is being memorised.
_OVERFITTING_GAP = 0.12


def _dev_loss_field(training: Record) -> str:
    """Return the name of the recorded dev loss that can be compared with the training loss.

    A words model's `dev_loss` counts its 4-gram and unseen words, and its training loss neither.
    """
    has_network_loss = all(check.network_loss is not None for check in training.history)
    return "network_loss" if has_network_loss else "dev_loss"


def advice(training: Record) -> str:
    """Return a sentence or two on whether more time or more data is likely to improve a model."""
    steps = training.steps
    last_check = training.history[-1]
    best_check = next(check for check in training.history if check.step == training.best_step)
    if not training.finished:
        return "The run was stopped early. Finish it with --resume before you judge the model."
    if last_check.dev_error == 0:
        return "Every dev example is right, so neither more time nor more data can show a gain."
    if steps < _TOO_FEW_STEPS:
        return f"More time is likely to help: the run took only {steps:,} steps. Raise --time."
    if best_check.step < _EARLY_SHARE_OF_RUN * steps and last_check.dev_loss > best_check.dev_loss:
        return (
            "More data is likely to help, and more time is not: the model was best at step "
            f"{best_check.step:,} of {steps:,}, and then got worse on dev."
        )
    dev_loss = getattr(last_check, _dev_loss_field(training))
    losses = f"({dev_loss:.3g} on dev, {last_check.train_loss:.3g} in training)"
    if dev_loss != last_check.dev_loss:
        losses = (
            f"{losses[:-1]}, for the network alone; these count all unknown words as one token, "
            "whereas the loss among the figures charges for each)"
        )
    if dev_loss > (1 + _OVERFITTING_GAP) * last_check.train_loss:
        return (
            "More data is likely to help most, and more time only a little: the loss is clearly "
            f"higher on examples that the model did not train on {losses}."
        )
    # Dropout raises the training loss, and so can hide that gap.
    epochs = training.epochs or 0
    if epochs >= _ENOUGH_EPOCHS:
        return (
            "More data is likely to help most, and more time only a little: the run read its data "
            f"{epochs:.0f} times, and gains are small after about {_ENOUGH_EPOCHS}."
        )
    return (
        "More time is likely to help: the model does nearly as well on new examples as on those "
        f"it trained on {losses}, so it has not used up its data. Try three times the --time."
    )


@dataclass(frozen=True)
class Chart:
    """A line chart over training steps. All positions are pixels of a WIDTH x HEIGHT picture."""

    title: str
    lines: dict[str, list[tuple[float, float]]]  # The (x, y) points of each line, by its name.
    x_ticks: list[tuple[float, str]]  # Each tick's position and label.
    y_ticks: list[tuple[float, str]]
    best_step_x: float  # Marks the step whose weights were saved.


def charts(training: Record) -> list[Chart]:
    """Return a chart of the loss, and one of the dev error rate if the run measured it."""
    loss_fields = {"dev": _dev_loss_field(training), "training": "train_loss"}
    loss_chart = _chart("The network's loss, nats a token", training, loss_fields)
    if any(check.dev_error is None for check in training.history):
        return [loss_chart]
    return [loss_chart, _chart("Dev examples wrong, %", training, {"dev": "dev_error"})]


def _ticks(low: float, high: float) -> list[float]:
    """Return evenly spaced round numbers, of which the first and last enclose the range."""
    span = (high - low) or high or 1
    power_of_ten = 10 ** math.floor(math.log10(span / 4))
    round_spacings = [power_of_ten * factor for factor in (1, 2, 5, 10)]
    spacing = next(spacing for spacing in round_spacings if spacing >= span / 5)
    first = math.floor(low / spacing)
    last = max(math.ceil(high / spacing), first + 1)
    return [multiple * spacing for multiple in range(first, last + 1)]


def _chart(title: str, training: Record, fields_by_line: dict[str, str]) -> Chart:
    """Return a chart with one line for each of these fields of the run's dev checks."""
    history = training.history
    values = [getattr(check, field) for check in history for field in fields_by_line.values()]
    step_ticks = _ticks(0, history[-1].step)
    value_ticks = _ticks(min(values), max(values))
    lowest = value_ticks[0]
    highest = value_ticks[-1]

    def x_of(step: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * step / step_ticks[-1], 1)

    def y_of(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - lowest) / (highest - lowest), 1)

    return Chart(
        title=title,
        lines={
            name: [(x_of(check.step), y_of(getattr(check, field))) for check in history]
            for name, field in fields_by_line.items()
        },
        x_ticks=[(x_of(step), f"{step:,.0f}") for step in step_ticks if step == int(step)],
        y_ticks=[(y_of(value), f"{value:.4g}") for value in value_ticks],
        best_step_x=x_of(training.best_step),
    )
