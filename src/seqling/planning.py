"""Given options + the data + the machine -> every setting of a run."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from seqling import limits, storage
from seqling.errors import OptionError
from seqling.machine import launched, usable_cores
from seqling.modelfile import Contents, name_members
from seqling.options import (
    TRAINING,
    Given,
    NetworkOptions,
    TextOptions,
    TrainOptions,
    declared_for,
    flag,
)
from seqling.tasks.base import Task
from seqling.tasks.sizing import Effort

log = logging.getLogger(__name__)

# Past this, the threads wait on each other and on Python more than they gain.
_MOST_DEFAULT_THREADS = 4
# With fewer, processes mostly wait for each other.
_FEWEST_ROWS_A_PROCESS = 32
# With no clock to keep, the closing figures cover what a ten-minute run could afford.
_UNTIMED_REPORT_WORK = 1200
# These may differ on resuming: they say how the data is saved, or what does the work.
_FREE_ON_RESUME = ("threads", "device", "block", "encoding", "format", "sheet", "header")
_USUAL = (("ensemble", 1), ("bridge", "zero"), ("device", "cpu"))


def inherit(given: Given, base: Contents | None, job: str) -> dict[str, Any]:
    """A continued model keeps its network and its way of reading text."""
    if base is None:
        return dict(given)
    if base.job != job:
        raise OptionError(f"--from names a {base.job} model, which cannot go on as {job}.")
    fixed = {
        k: v for k, v in asdict(base.network).items() if k in declared_for(job, NetworkOptions)
    }
    text = {**base.text, "source_unit": ",".join(base.text.get("source_units", ()))}
    fixed |= {name: text[name] for name in declared_for(job, TextOptions) if name in text}
    for name, value in fixed.items():
        if given.get(name, value) != value:
            raise OptionError(
                f"{flag(name)} is {given[name]}, but the --from model has {value}. Leave it out."
            )
    return {**given, **fixed}


def resumed(given: Given, saved: Given) -> dict[str, Any]:
    """Options left out are the checkpoint's; those given must agree with it."""

    def meaning(name: str, options: Given) -> Any:
        return TrainOptions(time=options.get(name)).seconds if name == "time" else options.get(name)

    for name in given:
        if name not in _FREE_ON_RESUME and meaning(name, given) != meaning(name, saved):
            was = f"was {saved[name]}" if saved.get(name) is not None else "was not given"
            raise OptionError(
                f"Cannot resume: {flag(name)} {was} and is now {given[name]}. "
                "Restore it, or leave out --resume to start afresh."
            )
    if saved.get("processes", 1) != launched("WORLD_SIZE", 1):  # The cores are divided afresh.
        saved = {name: value for name, value in saved.items() if name != "threads"}
    return {**saved, **given}


def check_unchanged(now: Mapping[str, str], saved: Mapping[str, str]) -> None:
    for name in {**now, **saved}:
        if now.get(name) != saved.get(name):
            raise OptionError(
                f"Cannot resume: the {name} has changed since the run began. "
                "Restore it, or leave out --resume to start afresh."
            )


def fingerprints(task: Task, base: Contents | None) -> dict[str, str]:
    if base is None:
        return task.fingerprints
    weights = storage.checksum({}, name_members(base.members, "network"))
    return {"--from model": f"{weights:08x}", **task.fingerprints}


def settle(task: Task, given: Given, has_bf16: bool) -> dict[str, Any]:
    """Return every option in force, and fit the task's dev checks to the budget."""
    cores = max(usable_cores() // launched("LOCAL_WORLD_SIZE", 1), 1)
    settings = {"threads": min(cores, _MOST_DEFAULT_THREADS), **given}
    if "time" not in given and "steps" not in given:
        settings["time"] = f"{task.default_seconds()}s"
        log.info("No --time or --steps given: %s suits this much data.", settings["time"])
    budget, processes = TrainOptions.pick(settings), launched("WORLD_SIZE", 1)
    if budget.seconds is not None:
        effort = Effort.of_time(budget.seconds, settings["threads"] * processes, has_bf16)
    else:
        effort = Effort.of_steps(settings["steps"])
    task.size_checks(effort.work, effort.work if budget.seconds else _UNTIMED_REPORT_WORK)
    chosen, least = task.choose(effort, given), _FEWEST_ROWS_A_PROCESS * processes
    if processes > 1 and chosen["batch_size"] < least:
        chosen = task.choose(effort, {"batch_size": least, **given})
    settings = chosen | settings
    settings |= asdict(NetworkOptions.pick(settings)) | asdict(TrainOptions.pick(settings))
    known = declared_for(task.job, *TRAINING)
    settings = {k: value for k, value in settings.items() if k in known and value is not None}
    return settings | ({"processes": processes} if processes > 1 else {})


def check_size(weights: int) -> None:
    if weights > limits.WEIGHTS:
        raise OptionError(
            f"This network has {weights:,} weights, past the model size limit of "
            f"{limits.WEIGHTS:,}. Lower --hidden, --embedding or --layers."
        )


def describe(settings: Given, kind: type[NetworkOptions | TrainOptions], job: str) -> str:
    """Spell settings as their flags do, leaving out those that are off."""
    words = (
        name.replace("_", "-") + ("" if settings[name] is True else f" {settings[name]}")
        for name in declared_for(job, kind)
        if settings.get(name) and (name, settings[name]) not in _USUAL
    )
    return ", ".join(words)
