"""Given options + the data + the machine -> every setting of a run."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from seqling import limits
from seqling.errors import DataError, OptionError
from seqling.ids import Weights
from seqling.jobs.base import sizing
from seqling.jobs.base.data import Data
from seqling.jobs.base.dev import DevSet
from seqling.jobs.base.job import AnyJob, Settings
from seqling.jobs.base.model import Model
from seqling.jobs.base.sizing import Effort, Speed
from seqling.jobs.table import model_of
from seqling.machine import launched, usable_cores
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, name_members
from seqling.modelfile.layout import Layout
from seqling.options import Given, TrainOptions, flag

log = logging.getLogger(__name__)

# Less data gets small steps, in which further threads would only wait for Python.
_TOKENS_FOR_8_THREADS = 1_000_000
# With fewer, processes mostly wait for each other.
_FEWEST_ROWS_A_PROCESS = 32
# With no clock to keep, the closing figures cover what a ten-minute run could afford.
_UNTIMED_REPORT_WORK = 1200
# These may differ on resuming: they say how the data is saved, or what does the work.
_FREE_ON_RESUME = ("threads", "device", "block", "encoding", "format", "sheet", "header")
FROM_MODEL = "--from model"
_USUAL = (("ensemble", 1), ("bridge", "zero"), ("device", "cpu"))


@dataclass(frozen=True)
class Plan:
    job: AnyJob
    data: Data
    dev: DevSet[Any]
    settings: Settings[Any]
    fingerprints: dict[str, str]
    base: Contents | None  # The --from model.
    dev_work: float

    def contents(self, members: list[Weights]) -> Contents:
        data, symbols = self.data, (self.data.source_symbols, self.data.target.symbols)
        return Contents(
            self.job.name, self.settings.network, *symbols, data.text, members, data.tables
        )

    def model(self, members: list[Weights]) -> Model:
        return model_of(self.contents(members))

    @property
    def layout(self) -> Layout:
        return self.contents([]).layout

    @property
    def weight_count(self) -> int:
        return self.layout.weight_count() * self.settings.network.ensemble


def inherit(given: Given, base: Contents | None, job: AnyJob) -> Given:
    """A continued model keeps its network and its way of reading text."""
    if base is None:
        return given
    if base.job != job.name:
        raise OptionError(f"--from names a {base.job} model, which cannot go on as {job.name}.")
    fixed = {**job.network.among(asdict(base.network)), **base.text.as_options()}
    for name, value in fixed.items():
        if given.get(name, value) != value:
            raise OptionError(
                f"{flag(name)} is {given[name]}, but the --from model has {value}. Leave it out.",
                name,
            )
    return {**given, **fixed}


def resumed(given: Given, saved: Given) -> Given:
    """Options left out are the checkpoint's; those given must agree with it."""

    def meaning(name: str, options: Given) -> Any:
        return TrainOptions(time=options.get(name)).seconds if name == "time" else options.get(name)

    for name in given:
        if name not in _FREE_ON_RESUME and meaning(name, given) != meaning(name, saved):
            was = f"was {saved[name]}" if saved.get(name) is not None else "was not given"
            raise OptionError(
                f"Cannot resume: {flag(name)} {was} and is now {given[name]}. "
                "Restore it, or leave out --resume to start afresh.",
                name,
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


def fingerprints_of(data: Data, base: Contents | None) -> dict[str, str]:
    if base is None:
        return data.fingerprints
    return {FROM_MODEL: weights_fingerprint(base), **data.fingerprints}


def weights_fingerprint(model: Contents) -> str:
    return f"{storage.checksum({}, name_members(model.members, 'network')):08x}"


def settle(
    job: AnyJob, data: Data, given: Given, speed_of: Callable[[int], Speed]
) -> tuple[Settings[Any], Effort]:
    """Choose whatever was not given. `speed_of` measures this many threads."""
    cores = max(usable_cores() // launched("LOCAL_WORLD_SIZE", 1), 1)
    processes, most = launched("WORLD_SIZE", 1), 8 if data.tokens >= _TOKENS_FOR_8_THREADS else 4
    fixed = {"threads": min(cores, most), **given, "processes": processes}
    run, choose = TrainOptions.pick(fixed), job.training().choose
    if run.steps:
        effort = Effort.of_steps(run.steps)
    else:
        speed = speed_of(fixed["threads"]) if run.device == "cpu" else None
        speed = speed and replace(speed, cores=speed.cores * processes)
        effort_in = partial(Effort.of_time, threads=fixed["threads"] * processes, speed=speed)
        if (seconds := run.seconds) is None:
            enough = data.enough_work / effort_in(1).work
            seconds = math.ceil(min(sizing.default_seconds(data.tokens), enough))
            fixed["time"] = f"{seconds}s"
            log.info("No --time or --steps given: %ds suits this data and machine.", seconds)
        effort = effort_in(seconds)
    chosen, least = choose(data, effort, given), _FEWEST_ROWS_A_PROCESS * processes
    if processes > 1 and chosen["batch_size"] < least:
        chosen = choose(data, effort, {"batch_size": least, **given})
    return job.settings({**chosen, **fixed}), effort


def dev_set(job: AnyJob, data: Data, settings: Settings[Any], work: float) -> DevSet[Any]:
    """As much of the dev set as a run with this much work can afford."""
    report_work = work if settings.run.seconds else _UNTIMED_REPORT_WORK
    return job.training().dev_set(data, work, report_work)


def check_vocabulary(data: Data, base: Contents | None) -> None:
    """A model that is already larger may go on training."""
    kinds = max(len(data.source_symbols), len(data.target.symbols))
    old = max(len(base.source_symbols), len(base.target_symbols)) if base else 0
    if kinds > max(limits.VOCABULARY, old):
        raise DataError(
            f"The data has {kinds:,} distinct symbols, past the vocabulary limit of "
            f"{limits.VOCABULARY:,}. Raise --min-count, or use characters as the unit."
        )


def check_size(plan: Plan) -> None:
    if (weights := plan.weight_count) > limits.WEIGHTS:
        raise OptionError(
            f"This network has {weights:,} weights, past the model size limit of "
            f"{limits.WEIGHTS:,}. Lower --hidden, --embedding or --layers."
        )


def describe(settings: Given, names: Iterable[str]) -> str:
    """Spell settings as their flags do, leaving out those that are off."""
    words = (
        name.replace("_", "-") + ("" if settings[name] is True else f" {settings[name]}")
        for name in names
        if settings.get(name) and (name, settings[name]) not in _USUAL
    )
    return ", ".join(words)
