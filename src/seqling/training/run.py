"""Runs one training from start to end: read the data, plan, train and save."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from seqling.errors import DataError, Interrupted, OptionError, OutputError
from seqling.ids import Weights
from seqling.jobs.base.job import AnyJob
from seqling.jobs.base.model import Model
from seqling.jobs.table import JOBS, model_of, read_contents, text_class_of
from seqling.machine import torchrun_variable
from seqling.modelfile.contents import Contents, name_members, pack_model, unpack_model
from seqling.options import OptionValues
from seqling.reading.inputs import Inputs
from seqling.training import initial, resuming
from seqling.training import plan as planning
from seqling.training.checkpoint import FORMAT, Checkpoint
from seqling.training.files import RunFiles
from seqling.training.finishing import finished_contents, recorded_options
from seqling.training.group import ProcessGroup
from seqling.training.loading import backend, require_torch
from seqling.training.loop import Loop
from seqling.training.notices import log_data, log_plan
from seqling.training.plan import FROM_MODEL, Plan, weights_fingerprint
from seqling.training.settings import Settings
from seqling.training.state import Clock, Progress, RunState, stop_requests

log = logging.getLogger(__name__)
_SENT_BY_LEADER = Path("The file that process 0 sent")


@dataclass(frozen=True)
class RunRequest:
    """What the caller asked for."""

    job: AnyJob
    inputs: Inputs
    options: OptionValues  # Only those that the caller gave.
    files: RunFiles | None  # None without an output path, and in every process but the leader.
    base: Contents | None  # The --from model.
    resume: bool
    show_progress: Callable[[Progress], None]


def run(request: RunRequest) -> Model:
    """Train a model as requested, and return it. Raise `Interrupted` if a signal stops the run."""
    require_torch()
    group = ProcessGroup() if torchrun_variable("WORLD_SIZE", 1) == 1 else backend.join()
    clock = Clock()
    job, base, given = request.job, request.base, request.options

    # A checkpoint and a --from model each fix some options.
    resume = group.broadcast(request.resume)
    checkpoint = _read_checkpoint(request, group) if resume else None
    if checkpoint:
        # When the run was stopped, it may have saved its own model over the --from model.
        if base is None or base.record.fingerprints == checkpoint.fingerprints:
            base = checkpoint.base
        given = resuming.with_saved_options(given, checkpoint.settings.to_values())
    given = planning.with_base_options(given, base, job)

    # Read the data.
    data_request = planning.data_request(job, request.inputs, given, base)
    if checkpoint:
        data = resuming.resumed_data(job, data_request, checkpoint)
    else:
        data = job.training().prepare(data_request)
    fingerprints = planning.with_base_fingerprint(data.fingerprints, base)
    if checkpoint:
        resuming.check_unchanged(fingerprints, checkpoint)
    else:
        if resume and (model := _already_finished(request.files, given, fingerprints, group)):
            return model
        planning.check_vocabulary(data, base)
    log_data(data)

    # Load torch, which does not count against the budget.
    reading_seconds = clock.elapsed
    has_bf16 = backend.has_bf16(given.get("device", "cpu"))
    clock.set(reading_seconds)

    # Choose the settings.
    _check_same_data(fingerprints, group)
    measure_speed = partial(backend.measured_speed, in_bf16=has_bf16)
    settings, budget = planning.choose_settings(job, data, given, measure_speed)
    settings = _leaders_settings(settings, job, group)
    dev_work = budget.work
    if checkpoint and checkpoint.state.dev_work:
        dev_work = checkpoint.state.dev_work
    elif checkpoint and settings.training.seconds:
        checkpoint.state.best_rank = None  # Format 1 does not say which dev sample it is from.
    dev = planning.sample_dev_set(job, data, settings, dev_work)
    plan = Plan(job, data, dev, settings, base, dev_work, fingerprints)
    planning.check_size(plan)
    log_plan(plan, has_bf16)
    return _train(plan, checkpoint, request, group, clock)


def _train(
    plan: Plan,
    checkpoint: Checkpoint | None,
    request: RunRequest,
    group: ProcessGroup,
    clock: Clock,
) -> Model:
    data, options, files = plan.data, plan.settings.training, request.files
    members = resuming.best_weights(plan, checkpoint) if checkpoint else _first_weights(plan)
    step_tokens = data.tokens_per_step(options.batch_size)
    engine = backend.Engine(plan.layout, members, options, data.target_counts, step_tokens, group)
    with closing(engine), stop_requests() as stop:
        if checkpoint:
            state = checkpoint.state
            engine.restore(checkpoint.arrays)
            clock.set(state.seconds)
            log.info("Resuming from step %d.", state.step)
        else:
            has_budget = "time" in request.options or "steps" in request.options
            state = RunState(setup_seconds=clock.elapsed, may_end_early=not has_budget)
            if files:
                files.set_checkpoint_aside()
        state.dev_work = plan.dev_work
        first_step = state.step
        if options.seconds and state.setup_seconds > options.seconds / 2:
            log.warning("Reading the data took most of the budget. Give a longer --time.")

        begun_in_format = checkpoint.begun_in_format if checkpoint else FORMAT
        save = partial(_save_checkpoint, files, first_step, begun_in_format)
        loop = Loop(plan, engine, group, state, members, clock, stop, save, request.show_progress)
        try:
            is_finished = loop.run()
        finally:
            if files and not state.updates and state.best_rank is None:
                files.checkpoint.unlink(missing_ok=True)  # Nothing was learnt: nothing to resume.
        if state.best_rank is None:
            raise KeyboardInterrupt  # Stopped before the first step, so there is no model yet.

        contents = None
        if group.rank == 0:
            contents = finished_contents(plan, loop.best, state, is_finished)
            if files:
                files.write_model(contents)
                contents = read_contents(files.model)  # Shows that the file opens.
                if is_finished:
                    files.checkpoint.unlink(missing_ok=True)
        # This also makes the others wait for the save: torchrun ends all when one has failed.
        model = _leaders_model(contents, group)
        assert model

    tokens_per_second = state.tokens / (clock.elapsed - state.setup_seconds)
    _add_timings(model, clock.elapsed, tokens_per_second, first_step)
    if not is_finished:
        raise Interrupted(model, stop.signal)
    return model


def _first_weights(plan: Plan) -> list[Weights]:
    data, base, seed = plan.data, plan.base, plan.settings.training.seed
    members = [
        initial.random_weights(plan.layout, data.target_counts, seed, member)
        for member in range(plan.settings.network.ensemble)
    ]
    if base is None:
        return members
    return [
        initial.continued_weights(fresh, old, base, data.source_symbols, data.target.symbols)
        for fresh, old in zip(members, base.members, strict=True)
    ]


def _read_checkpoint(request: RunRequest, group: ProcessGroup) -> Checkpoint | None:
    packed = group.broadcast_arrays(request.files.read_checkpoint() if request.files else None)
    if packed is None:
        return None
    checkpoint = Checkpoint.unpack(
        request.files.checkpoint if request.files else _SENT_BY_LEADER, packed
    )
    if checkpoint.job != request.job.name:
        raise OptionError(
            f"Cannot resume: the unfinished run trains {checkpoint.job}, not {request.job.name}."
        )
    return checkpoint


def _save_checkpoint(
    files: RunFiles | None, first_step: int, begun_in_format: int, loop: Loop
) -> None:
    plan, state = loop.plan, loop.state
    state.seconds = loop.clock.elapsed
    checkpoint = Checkpoint(
        job=plan.job.name,
        settings=plan.settings,
        tokenization=plan.data.tokenization,
        fingerprints=plan.fingerprints,
        state=state,
        arrays=loop.engine.state() | name_members(loop.best, "best"),  # Every process takes part.
        base=plan.base,
        begun_in_format=begun_in_format,
    )
    try:
        if files:
            files.write_checkpoint(checkpoint.pack())
    except OutputError as error:
        if state.step == first_step:
            raise
        log.warning("%s Training goes on; the last checkpoint is intact.", error)


def _already_finished(
    files: RunFiles | None, given: OptionValues, fingerprints: dict[str, str], group: ProcessGroup
) -> Model | None:
    """Handle --resume with no checkpoint. Return the model if the run has ended, or else None."""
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
                "further, use --from. To replace it, leave out --resume."
            )
        # Refuses options that differ from those of the finished run.
        resuming.with_saved_options(
            recorded_options(given, JOBS[contents.job]), contents.record.settings
        )
    if model := _leaders_model(contents, group):
        log.info("This run has already finished, so there is nothing to resume.")
        _add_timings(model, 0.0, 0.0, model.contents.record.steps)
    return model


def _check_same_data(fingerprints: dict[str, str], group: ProcessGroup) -> None:
    for name, leaders_value in group.broadcast(fingerprints).items():
        if fingerprints.get(name) != leaders_value:
            raise DataError(
                f"Process {group.rank} has other {name} than process 0. Give each the same files."
            )


def _leaders_settings(settings: Settings, job: AnyJob, group: ProcessGroup) -> Settings:
    """Return the first process's settings, since unlike machines would choose unlike networks."""
    local = {"threads": settings.training.threads, "device": settings.training.device}
    return Settings.from_values(job, group.broadcast(settings.to_values()) | local)


def _leaders_model(contents: Contents | None, group: ProcessGroup) -> Model | None:
    packed = group.broadcast_arrays(pack_model(contents) if contents else None)
    return model_of(unpack_model(_SENT_BY_LEADER, packed, text_class_of)) if packed else None


def _add_timings(model: Model, seconds: float, tokens_per_second: float, first_step: int) -> None:
    model.training.update(
        seconds=seconds, tokens_per_second=tokens_per_second, resumed_from_step=first_step
    )
