"""One run from start to end: read, plan, train, confirm and save."""

import logging
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from seqling.errors import DataError, Interrupted, OptionError, OutputError, TrainingError
from seqling.ids import Weights
from seqling.jobs.base.data import Data
from seqling.jobs.base.job import AnyJob, Settings
from seqling.jobs.base.model import Model
from seqling.jobs.table import JOBS, model_of, read_contents, text_class_of
from seqling.machine import launched
from seqling.modelfile.contents import Contents, name_members, pack_model, unpack_model, with_prefix
from seqling.modelfile.record import Record
from seqling.options import Given, TrainOptions, declared_for
from seqling.reading.inputs import Inputs
from seqling.training import initial
from seqling.training import plan as planning
from seqling.training.files import Checkpoint, RunFiles
from seqling.training.group import ProcessGroup
from seqling.training.loading import LazyBackend, require_torch
from seqling.training.loop import Loop
from seqling.training.plan import FROM_MODEL, Plan, weights_fingerprint
from seqling.training.state import Clock, Progress, RunState, stop_requests

if TYPE_CHECKING:
    from seqling.training import backend
else:
    backend = LazyBackend()

log = logging.getLogger(__name__)
_SHARED = Path("The file that process 0 sent")


@dataclass(frozen=True)
class Order:
    """What the caller asked for."""

    job: AnyJob
    inputs: Inputs
    given: Given
    files: RunFiles | None  # None too in every process but the leader.
    base: Contents | None
    resume: bool
    show: Callable[[Progress], None]


def run(order: Order) -> Model:
    require_torch()
    group = ProcessGroup() if launched("WORLD_SIZE", 1) == 1 else backend.join()
    clock, job, base = Clock(), order.job, order.base
    resume = group.leaders(order.resume)
    saved = _checkpoint(order, group) if resume else None
    # The run's own early save may stand where the --from model did.
    if saved and (base is None or base.record.fingerprints == saved.fingerprints):
        base = saved.base
    given = planning.resumed(order.given, saved.settings.as_given()) if saved else order.given
    given = planning.inherit(given, base, job)
    data = job.training().prepare(order.inputs, given, base)
    fingerprints = planning.fingerprints_of(data, base)
    if saved:
        planning.check_unchanged(fingerprints, saved.fingerprints)
    elif resume and (finished := _finished_model(order.files, given, fingerprints, group)):
        return finished
    else:
        planning.check_vocabulary(data, base)
    _log_data(data)

    reading_seconds = clock.elapsed
    has_bf16 = backend.has_bf16(given.get("device", "cpu"))
    clock.set(reading_seconds)  # Loading torch is start-up, and is off the clock.
    _check_same_data(fingerprints, group)
    speed_of = partial(backend.measured_speed, in_bf16=has_bf16)
    settings, effort = planning.settle(job, data, given, speed_of)
    settings = _leaders_settings(settings, job, group)
    work = (saved and saved.state.dev_work) or effort.work
    if saved and saved.state.dev_work is None and settings.run.seconds:
        saved.state.best_rank = None  # Format 1 does not say which dev sample that rank is from.
    dev = planning.dev_set(job, data, settings, work)
    plan = Plan(job, data, dev, settings, fingerprints, base, work)
    planning.check_size(plan)
    _log_plan(plan, has_bf16)
    return _train(plan, saved, order, group, clock)


def _checkpoint(order: Order, group: ProcessGroup) -> Checkpoint | None:
    saved = order.files.read_checkpoint() if order.files else None
    packed = group.leaders_arrays(saved.pack() if saved else None)
    saved = Checkpoint.unpack(_SHARED, packed) if packed else None
    if saved and saved.job != order.job.name:
        raise OptionError(
            f"Cannot resume: the unfinished run trains {saved.job}, not {order.job.name}."
        )
    return saved


def _check_same_data(fingerprints: dict[str, str], group: ProcessGroup) -> None:
    for name, value in group.leaders(fingerprints).items():
        if fingerprints.get(name) != value:
            raise DataError(
                f"Process {group.rank} has other {name} than process 0. Give each the same files."
            )


def _leaders_settings(own: Settings[Any], job: AnyJob, group: ProcessGroup) -> Settings[Any]:
    """Unlike machines would choose unlike networks, so all take the leader's."""
    local = {"threads": own.run.threads, "device": own.run.device}
    return job.settings(group.leaders(own.as_given()) | local)


def _first_weights(plan: Plan, saved: Checkpoint | None) -> list[Weights]:
    data, base, numbers = plan.data, plan.base, range(plan.settings.network.ensemble)
    if saved:
        return [with_prefix(saved.arrays, f"best.{n}") for n in numbers]
    seed = plan.settings.run.seed
    members = [initial.random_weights(plan.layout, data.target_counts, seed, n) for n in numbers]
    if base is None:
        return members
    symbols = data.source_symbols, data.target.symbols
    both = zip(members, base.members, strict=True)
    return [initial.continued_weights(new, old, base, *symbols) for new, old in both]


def _train(
    plan: Plan, saved: Checkpoint | None, order: Order, group: ProcessGroup, clock: Clock
) -> Model:
    data, options, files = plan.data, plan.settings.run, order.files
    members, tokens = _first_weights(plan, saved), data.tokens_a_step(plan.settings)
    engine = backend.Engine(plan.layout, members, options, data.target_counts, tokens, group)
    with closing(engine), stop_requests() as stop:
        state = saved.state if saved else RunState(setup_seconds=clock.elapsed)
        state.may_end_early |= not (saved or {"time", "steps"} & order.given.keys())
        state.dev_work, resumed_from = plan.dev_work, state.step
        if options.seconds and state.setup_seconds > options.seconds / 2:
            log.warning("Reading the data took most of the budget. Give a longer --time.")
        if saved:
            engine.restore(saved.arrays)
            clock.set(state.seconds)
            log.info("Resuming from step %d.", state.step)
        elif files:
            files.set_checkpoint_aside()

        save = partial(_save_checkpoint, files, resumed_from)
        loop = Loop(plan, engine, group, state, members, clock, stop, save, order.show)
        try:
            is_finished = loop.run()
        finally:
            if files and not state.updates and state.best_rank is None:
                files.checkpoint.unlink(missing_ok=True)  # Nothing was learnt: nothing to resume.
        if state.best_rank is None:
            raise KeyboardInterrupt  # Stopped before the first step: there is no model yet.
        contents = None if group.rank else _finished_contents(loop, is_finished)
        if files and contents:
            files.write_model(contents)
            contents = read_contents(files.model)
            if is_finished:
                files.checkpoint.unlink(missing_ok=True)
        # This also makes the others wait for the save: torchrun ends all when one has failed.
        model = _leaders_model(contents, group)
        assert model

    speed = state.tokens / (clock.elapsed - state.setup_seconds)
    _add_timings(model, clock.elapsed, speed, resumed_from)
    if not is_finished:
        raise Interrupted(model, stop.signal)
    return model


def _save_checkpoint(files: RunFiles | None, first_step: int, loop: Loop) -> None:
    plan, state = loop.plan, loop.state
    state.seconds = loop.clock.elapsed
    arrays = loop.engine.state() | name_members(loop.best, "best")
    saved = Checkpoint(plan.job.name, plan.settings, plan.fingerprints, state, arrays, plan.base)
    try:
        if files:
            files.write_checkpoint(saved)
    except OutputError as error:
        if state.step == first_step:
            raise
        log.warning("%s Training goes on; the last checkpoint is intact.", error)


def _finished_contents(loop: Loop, is_finished: bool) -> Contents:
    plan, state, model = loop.plan, loop.state, loop.plan.model(loop.best)
    batch = next(plan.data.batches(plan.settings, 0)).part(slice(0, 4))
    _confirm(model.batch_log_prob(batch), backend.exact_log_prob(plan.layout, loop.best, batch))
    search = {**(plan.base.search if plan.base else {}), **plan.settings.search}
    contents = plan.dev.finish(model_of(replace(model.contents, search=search)))
    is_timed = plan.settings.run.time is not None
    record = Record(
        steps=state.step,
        best_step=state.best_step,
        epochs=round(state.tokens / int(plan.data.target_counts.sum()), 1),
        examples=plan.data.examples_read,
        skipped=plan.data.rows_skipped,
        train_loss=fmean(state.recent_losses),
        settings=_recorded(plan.settings.as_given(), plan.job),
        history=[check if is_timed else replace(check, seconds=None) for check in state.history],
        fingerprints=plan.fingerprints,
        finished=is_finished,
        dev=plan.dev.report(model_of(contents), is_hurried=not is_finished),
        dev_before=plan.dev.report(model_of(plan.base), not is_finished) if plan.base else None,
        earlier_examples=plan.base.record.all_examples if plan.base else None,
    )
    return replace(contents, training=record)


def _confirm(runtime: float, trained: float) -> None:
    if not math.isclose(runtime, trained, rel_tol=0.01, abs_tol=0.05):
        raise TrainingError(
            f"The runtime scores a batch {runtime:.4f} where PyTorch scores it {trained:.4f}, so "
            "no model is saved. If --learning-rate is very high, lower it; else report this fault."
        )


def _recorded(settings: Given, job: AnyJob) -> Given:
    """Leave out where and how the data was saved."""
    paths = (name for name, own in job.declared("train").items() if own.metadata.get("local"))
    private = {*paths, *job.files.among(settings)}
    return {name: value for name, value in settings.items() if name not in private}


def _leaders_model(contents: Contents | None, group: ProcessGroup) -> Model | None:
    packed = group.leaders_arrays(pack_model(contents) if contents else None)
    return model_of(unpack_model(_SHARED, packed, text_class_of)) if packed else None


def _finished_model(
    files: RunFiles | None, given: Given, fingerprints: dict[str, str], group: ProcessGroup
) -> Model | None:
    """With no checkpoint to resume, the run either ended or never began."""
    contents = None
    if files and not files.model.exists():
        log.warning("There is no checkpoint %s, so the run starts afresh.", files.checkpoint)
    elif files:
        contents = read_contents(files.model)
        recorded = contents.record.fingerprints
        # A run that continued a model in place has since replaced it by its own.
        if fingerprints.get(FROM_MODEL) == weights_fingerprint(contents) and FROM_MODEL in recorded:
            fingerprints = fingerprints | {FROM_MODEL: recorded[FROM_MODEL]}
        if not contents.record.finished or recorded != fingerprints:
            raise OptionError(
                f"Cannot resume: there is no checkpoint {files.checkpoint}. To train that model "
                "further use --from; to replace it leave out --resume."
            )
        planning.resumed(_recorded(given, JOBS[contents.job]), contents.record.settings)
    if model := _leaders_model(contents, group):
        log.info("This run has already finished, so there is nothing to resume.")
        _add_timings(model, 0.0, 0.0, model.contents.record.steps)
    return model


def _add_timings(model: Model, seconds: float, speed: float, resumed_from: int) -> None:
    model.training.update(seconds=seconds, tokens_per_second=speed, resumed_from_step=resumed_from)


def _log_plan(plan: Plan, has_bf16: bool) -> None:
    job, settings, processes = plan.job, plan.settings.as_given(), plan.settings.processes
    shape = planning.describe(settings, declared_for("train", [job.network]))
    # A job's options that have no default are about reading text, which is shown with the data.
    own = (name for name, own in declared_for("train", [job.own]).items() if own.default)
    recipe = planning.describe(settings, [*declared_for("train", [TrainOptions]), *own])
    log.info("network: %s (%s weights)", shape, f"{plan.weight_count:,}")
    workers = f", in each of {processes} processes" * (processes > 1)
    log.info("training: %s (%s%s)", recipe, "bf16" if has_bf16 else "fp32", workers)


def _log_data(data: Data) -> None:
    for account in data.accounts[:3]:
        account.log_reading()
    if len(data.accounts) > 3:
        log.info("read: %d more files", len(data.accounts) - 3)
    for name, value in data.facts.items():
        log.info("%s: %s", name, value)
    log.info("example: %s", max(data.examples, key=len))
