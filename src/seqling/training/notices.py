"""Tells the user how the data was understood, and which settings were chosen."""

import logging
from collections.abc import Iterable

from seqling.jobs.base.data import Data
from seqling.options import OptionValues, TrainOptions, declared_for
from seqling.training.plan import Plan

log = logging.getLogger(__name__)
_FILES_SHOWN = 3
_NOT_WORTH_SHOWING = {"ensemble": 1, "bridge": "zero", "device": "cpu"}


def log_data(data: Data) -> None:
    """Log how the files were read and split, with one example."""
    for account in data.accounts[:_FILES_SHOWN]:
        account.log_reading()
    if len(data.accounts) > _FILES_SHOWN:
        log.info("read: %d more files", len(data.accounts) - _FILES_SHOWN)
    for name, value in data.facts.items():
        log.info("%s: %s", name, value)
    log.info("example: %s", max(data.examples, key=len))


def log_plan(plan: Plan, has_bf16: bool) -> None:
    """Log the network and the training settings."""
    options, values = plan.job.options, plan.settings.to_values()
    network = _as_flags(values, declared_for("train", [options.network]))
    log.info("network: %s (%s weights)", network, f"{plan.weight_count:,}")
    # A job's options that have no default are about reading text, which `log_data` shows.
    job_options = declared_for("train", [options.text])
    names = [*declared_for("train", [TrainOptions])]
    names += [name for name, declaration in job_options.items() if declaration.default]
    note = "bf16" if has_bf16 else "fp32"
    if plan.settings.processes > 1:
        note += f", in each of {plan.settings.processes} processes"
    log.info("training: %s (%s)", _as_flags(values, names), note)


def _as_flags(values: OptionValues, names: Iterable[str]) -> str:
    """Spell settings as their flags do, and leave out those that are off."""
    shown = []
    for name in names:
        value = values.get(name)
        if value and value != _NOT_WORTH_SHOWING.get(name):
            flag = name.replace("_", "-")
            shown.append(flag if value is True else f"{flag} {value}")
    return ", ".join(shown)
