"""Decides every setting of a run, from the user's options, the data and the machine.

`choose_settings` measures the machine and turns the time or the steps into a `Budget`. The job's
`defaults.choose` picks settings for that budget. The user's own options then replace the picks.
"""

import logging
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from seqling import limits
from seqling.errors import DataError, OptionError
from seqling.ids import Weights
from seqling.jobs.base import sizing
from seqling.jobs.base.data import Data, DataRequest
from seqling.jobs.base.dev import DevSet
from seqling.jobs.base.job import AnyJob
from seqling.jobs.base.sizing import Budget, Overrides, Speed
from seqling.machine import torchrun_variable, usable_cores
from seqling.modelfile import storage
from seqling.modelfile.contents import Contents, name_members
from seqling.modelfile.layout import Layout
from seqling.options import OptionValues, TrainOptions, flag
from seqling.reading.inputs import Inputs
from seqling.training.settings import Settings

log = logging.getLogger(__name__)

FROM_MODEL = "--from model"  # The name of that model's fingerprint.
# Less data gets small steps, in which more than 4 threads would only wait for Python.
_TOKENS_FOR_8_THREADS = 1_000_000
_MIN_ROWS_PER_PROCESS = 32  # With fewer, processes mostly wait for each other.
# With no clock to keep, the final figures cover what a ten-minute run could afford.
_UNTIMED_REPORT_WORK = 1200


@dataclass(frozen=True)
class Plan:
    """Everything that is decided before the first step."""

    job: AnyJob
    data: Data
    dev: DevSet[Any]
    settings: Settings
    base: Contents | None  # The --from model.
    dev_work: float  # The `Budget.work` that sized the dev sample.
    fingerprints: dict[str, str]  # Hashes of the data and of the --from model.

    def contents(self, members: list[Weights]) -> Contents:
        """Return the contents of a model with these weights, one set for each ensemble member."""
        data = self.data
        return Contents(
            job=self.job.name,
            network=self.settings.network,
            source_symbols=data.source_symbols,
            target_symbols=data.target.symbols,
            text=data.text,
            members=members,
            tables=data.tables,
        )

    @property
    def layout(self) -> Layout:
        """The names and shapes of one network's weights."""
        return self.contents([]).layout

    @property
    def weight_count(self) -> int:
        """The number of weights in the whole ensemble."""
        return self.layout.weight_count() * self.settings.network.ensemble


def with_base_options(given: OptionValues, base: Contents | None, job: AnyJob) -> OptionValues:
    """Add the network and the token units of the --from model. Refuse options that differ."""
    if base is None:
        return given
    if base.job != job.name:
        raise OptionError(
            f"--from names a {base.job} model. Give a {job.name} model, or leave it out."
        )
    fixed = {**job.options.network.select(asdict(base.network)), **base.text.fixed_options()}
    for name, value in fixed.items():
        if given.get(name, value) != value:
            raise OptionError(
                f"{flag(name)} is {given[name]}, but the --from model has {value}. Leave it out.",
                name,
            )
    return {**given, **fixed}


def data_request(
    job: AnyJob, inputs: Inputs, given: OptionValues, base: Contents | None
) -> DataRequest[Any, Any]:
    """Return what the job's `prepare` takes."""
    files, text = job.options.files.from_values(given), job.options.text.from_values(given)
    return DataRequest(inputs, files, text, Overrides.from_values(given), base)


def with_base_fingerprint(fingerprints: dict[str, str], base: Contents | None) -> dict[str, str]:
    """Add the fingerprint of the --from model, if there is one, to those of the data."""
    return {FROM_MODEL: weights_fingerprint(base), **fingerprints} if base else fingerprints


def weights_fingerprint(model: Contents) -> str:
    """Return a short hash of a model's weights."""
    return f"{storage.checksum({}, name_members(model.members, 'network')):08x}"


def choose_settings(
    job: AnyJob, data: Data, given: OptionValues, measure_speed: Callable[[int], Speed]
) -> tuple[Settings, Budget]:
    """Choose whatever the user did not give. `measure_speed` times so many threads."""
    processes = torchrun_variable("WORLD_SIZE", 1)
    options = TrainOptions.from_values(given)
    threads = options.threads or _default_threads(data)
    fixed = {**given, "threads": threads, "processes": processes}

    if options.steps:
        budget = Budget.of_steps(options.steps)
    else:
        speed = None
        if options.device == "cpu":
            speed = measure_speed(threads)
            speed = replace(speed, cores=speed.cores * processes)
        seconds = options.seconds
        if seconds is None:
            work_per_second = Budget.of_time(1, threads * processes, speed).work
            enough_seconds = data.enough_work / work_per_second
            seconds = math.ceil(min(sizing.default_seconds(data.tokens), enough_seconds))
            fixed["time"] = f"{seconds}s"
            log.info("No --time or --steps given: %ds suits this data and machine.", seconds)
        budget = Budget.of_time(seconds, threads * processes, speed)

    choose, overrides = job.training().choose, Overrides.from_values(given)
    defaults = choose(data, budget, overrides)
    min_batch_size = _MIN_ROWS_PER_PROCESS * processes
    if processes > 1 and not overrides.batch_size and defaults.training.batch_size < min_batch_size:
        defaults = choose(data, budget, replace(overrides, batch_size=min_batch_size))
    chosen = defaults.network.to_values() | defaults.training.to_values()
    return Settings.from_values(job, chosen | fixed), budget


def _default_threads(data: Data) -> int:
    cores = max(usable_cores() // torchrun_variable("LOCAL_WORLD_SIZE", 1), 1)
    return min(cores, 8 if data.tokens >= _TOKENS_FOR_8_THREADS else 4)


def sample_dev_set(job: AnyJob, data: Data, settings: Settings, work: float) -> DevSet[Any]:
    """Return as much of the dev set as a run with this much work has time for."""
    report_work = work if settings.training.seconds else _UNTIMED_REPORT_WORK
    return job.training().dev_set(data, work, report_work)


def check_vocabulary(data: Data, base: Contents | None) -> None:
    """Refuse a vocabulary past the limit, unless the --from model's was as large already."""
    size = max(len(data.source_symbols), len(data.target.symbols))
    base_size = max(len(base.source_symbols), len(base.target_symbols)) if base else 0
    if size > max(limits.VOCABULARY, base_size):
        raise DataError(
            f"The data has {size:,} distinct symbols, past the vocabulary limit of "
            f"{limits.VOCABULARY:,}. Raise --min-count, or use characters as the unit."
        )


def check_size(plan: Plan) -> None:
    """Refuse a network with too many weights."""
    if plan.weight_count > limits.WEIGHTS:
        raise OptionError(
            f"This network has {plan.weight_count:,} weights, past the model size limit of "
            f"{limits.WEIGHTS:,}. Lower --hidden, --embedding or --layers."
        )
