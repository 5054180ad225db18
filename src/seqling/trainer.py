"""One run from start to end: read, plan, train, confirm and save."""

import logging
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from seqling import jobs, modelfile, planning
from seqling.errors import DataError, Interrupted, OptionError, OutputError, TrainingError
from seqling.layout import Layout
from seqling.machine import launched
from seqling.modelfile import Contents, name_members, with_prefix
from seqling.models.base import Model
from seqling.options import (
    BeamOptions,
    FileOptions,
    Given,
    NetworkOptions,
    TrainOptions,
)
from seqling.runs.output import Checkpoint, Output
from seqling.runs.state import Clock, Progress, RunState, stop_requests
from seqling.step import Weights
from seqling.tasks.base import Inputs, Task, sample

if TYPE_CHECKING:
    from seqling.training.group import Group
    from seqling.training.loop import Loop

log = logging.getLogger(__name__)
_REPORTED_WHEN_STOPPED = 300
_SHARED = Path("The file that process 0 sent")


@dataclass(frozen=True)
class Request:
    job: str
    inputs: Inputs
    given: Given
    output: Output | None  # None too in every process but the leader.
    base: Contents | None
    resume: bool
    show: Callable[[Progress], None]


@dataclass(frozen=True)
class _Plan:
    task: Task
    settings: dict[str, Any]
    fingerprints: dict[str, str]
    base: Contents | None
    saved: Checkpoint | None


def run(request: Request) -> Model:
    # Alone, bad input is refused before torch is loaded. A group needs torch to meet at all.
    group = _joined_group()
    clock, output, job = Clock(), request.output, request.job
    resume = group.leaders(request.resume) if group else request.resume
    saved = output.read_checkpoint() if output and resume else None
    if group and (packed := group.leaders_arrays(saved.pack() if saved else None)):
        saved = Checkpoint.unpack(_SHARED, *packed)
    if saved and saved.job != job:
        raise OptionError(f"Cannot resume: the unfinished run trains {saved.job}, not {job}.")
    given, base = request.given, request.base
    # The run's own early save may stand where the --from model did.
    if saved and (base is None or base.training["fingerprints"] == saved.fingerprints):
        base = saved.base
    given = planning.resumed(given, saved.settings) if saved else given
    given = planning.inherit(given, base, job)
    task = jobs.task_of(job, request.inputs, given, base)
    fingerprints = planning.fingerprints(task, base)
    if saved:
        planning.check_unchanged(fingerprints, saved.fingerprints)
    elif resume and (finished := _finished_model(output, given, fingerprints, group)):
        return finished
    _log_data(task)

    reading_seconds = clock.elapsed
    from seqling.training import device
    from seqling.training.group import Group

    group = group or Group()
    has_bf16 = device.has_bf16(given.get("device", "cpu"))
    clock.set(reading_seconds)  # Loading torch is start-up, and is off the clock.
    settings = _agreed(planning.settle(task, given, has_bf16), fingerprints, group)
    plan = _Plan(task, settings, fingerprints, base, saved)
    planning.check_size(_weight_count(plan))
    _log_plan(plan, has_bf16, group.size)
    return _train(plan, request, group, clock)


def _joined_group() -> "Group | None":
    if launched("WORLD_SIZE", 1) == 1:
        return None
    from seqling.training.processes import joined

    return joined()


def _agreed(
    settings: dict[str, Any], fingerprints: dict[str, str], group: "Group"
) -> dict[str, Any]:
    """Unlike machines would choose unlike networks, so all take the leader's."""
    for name, value in group.leaders(fingerprints).items():
        if fingerprints.get(name) != value:
            raise DataError(
                f"Process {group.rank} has other {name} than process 0. Give each the same files."
            )
    return group.leaders(settings) | {name: settings[name] for name in ("threads", "device")}


def _first_weights(plan: _Plan, layout: Layout) -> list[Weights]:
    from seqling.training import initial

    task, base, numbers = plan.task, plan.base, range(layout.network.ensemble)
    if plan.saved:
        return [with_prefix(plan.saved.arrays, f"best.{n}") for n in numbers]
    seed = plan.settings["seed"]
    members = [initial.random_weights(layout, task.target_counts, seed, n) for n in numbers]
    if base is None:
        return members
    symbols = task.source_symbols, task.target_symbols
    both = zip(members, base.members, strict=True)
    return [initial.continued_weights(new, old, base, *symbols) for new, old in both]


def _train(plan: _Plan, request: Request, group: "Group", clock: Clock) -> Model:
    from seqling.training.loop import Loop
    from seqling.training.team import Team

    task, saved, output = plan.task, plan.saved, request.output
    network, options = NetworkOptions.pick(plan.settings), TrainOptions.pick(plan.settings)
    layout = task.model(network, []).contents.layout
    members = _first_weights(plan, layout)
    team = Team(layout, members, options, task.target_counts, task.tokens_a_step(options), group)
    with closing(team), stop_requests() as stop:
        state = saved.state if saved else RunState(setup_seconds=clock.elapsed)
        resumed_from = state.step
        if options.seconds and state.setup_seconds > options.seconds / 2:
            log.warning("Reading the data took most of the budget. Give a longer --time.")
        if saved:
            team.restore(saved.arrays)
            clock.set(state.seconds)
            log.info("Resuming from step %d.", state.step)
        elif output:
            output.set_checkpoint_aside()

        def save_checkpoint(current: Loop) -> None:
            state.seconds = clock.elapsed
            arrays = team.state() | name_members(current.best, "best")
            saved = Checkpoint(task.job, plan.settings, plan.fingerprints, state, arrays, plan.base)
            try:
                if output:
                    output.write_checkpoint(saved)
            except OutputError as error:
                if state.step == resumed_from:
                    raise
                log.warning("%s Training goes on; the last checkpoint is intact.", error)

        loop = Loop(
            task, network, options, team, group, state, members, clock, stop, save_checkpoint,
            request.show,
        )  # fmt: skip
        try:
            is_finished = loop.run()
        finally:
            if output and not state.updates and state.best_rank is None:
                output.checkpoint.unlink(missing_ok=True)  # Nothing was learnt: nothing to resume.
        if state.best_rank is None:
            raise KeyboardInterrupt  # Stopped before the first step: there is no model yet.
        contents = None if group.rank else _finished_contents(plan, loop, is_finished)
        if output and contents:
            output.write_model(contents)
            contents = modelfile.read(output.model)
            if is_finished:
                output.checkpoint.unlink(missing_ok=True)
        # This also makes the others wait for the save: torchrun ends all when one has failed.
        contents = _leaders_model(contents, group)
        assert contents

    model = jobs.model_of(contents)
    model.training |= {
        "seconds": clock.elapsed,
        "tokens_per_second": state.tokens / (clock.elapsed - state.setup_seconds),
        "resumed_from_step": resumed_from,
    }
    if not is_finished:
        raise Interrupted(model, stop.signal)
    return model


def _finished_contents(plan: _Plan, loop: "Loop", is_finished: bool) -> Contents:
    from seqling.training.loss import exact_log_prob

    task = plan.task
    if not is_finished:
        task.reported = sample(task.reported, _REPORTED_WHEN_STOPPED)  # Someone is waiting.
    model = task.model(loop.network, loop.best)
    batch = next(task.batches(loop.options, 0)).part(slice(0, 4))
    trained = exact_log_prob(model.contents.layout, loop.best, batch)
    _confirm(task.runtime_log_prob(model, batch), trained)
    search = (plan.base.search if plan.base else {}) | BeamOptions.among(plan.settings)
    contents = replace(task.finish(model), search=search)
    record = _record(task, loop.state, plan.settings) | {"fingerprints": plan.fingerprints}
    record |= {"finished": is_finished, "dev": task.report(jobs.model_of(contents))}
    return replace(contents, training=record)


def _leaders_model(contents: Contents | None, group: "Group | None") -> Contents | None:
    if group is None or group.size == 1:
        return contents
    packed = group.leaders_arrays(modelfile.pack(contents) if contents else None)
    return modelfile.unpack(_SHARED, *packed) if packed else None


def _finished_model(
    output: Output | None, given: Given, fingerprints: dict[str, str], group: "Group | None"
) -> Model | None:
    """With no checkpoint to resume, the run either ended or never began."""
    contents = None
    if output and not output.model.exists():
        log.warning("There is no checkpoint %s, so the run starts afresh.", output.checkpoint)
    elif output:
        contents = modelfile.read(output.model)
        if not contents.training["finished"] or contents.training["fingerprints"] != fingerprints:
            raise OptionError(
                f"Cannot resume: there is no checkpoint {output.checkpoint}. To train that model "
                "further use --from; to replace it leave out --resume."
            )
        planning.resumed(_recorded(given), contents.training["settings"])
    if (contents := _leaders_model(contents, group)) is None:
        return None
    log.info("This run has already finished, so there is nothing to resume.")
    model = jobs.model_of(contents)
    steps = model.training["steps"]
    model.training |= {"seconds": 0.0, "tokens_per_second": 0.0, "resumed_from_step": steps}
    return model


def _weight_count(plan: _Plan) -> int:
    network = NetworkOptions.pick(plan.settings)
    return plan.task.model(network, []).contents.layout.weight_count() * network.ensemble


def _log_plan(plan: _Plan, has_bf16: bool, processes: int) -> None:
    job, weights = plan.task.job, _weight_count(plan)
    shape, recipe = (
        planning.describe(plan.settings, kind, job) for kind in (NetworkOptions, TrainOptions)
    )
    log.info("network: %s (%s weights)", shape, f"{weights:,}")
    workers = f", in each of {processes} processes" * (processes > 1)
    log.info("training: %s (%s%s)", recipe, "bf16" if has_bf16 else "fp32", workers)


def _log_data(task: Task) -> None:
    for account in task.accounts[:3]:
        facts = "".join(f"; {name} {value}" for name, value in account.facts.items())
        log.info("read: %s: %s examples%s", account.name, f"{account.examples:,}", facts)
    if len(task.accounts) > 3:
        log.info("read: %d more files", len(task.accounts) - 3)
    for name, value in task.facts.items():
        log.info("%s: %s", name, value)
    log.info("example: %s", max(task.examples, key=len))


def _confirm(runtime: float, trained: float) -> None:
    if not math.isclose(runtime, trained, rel_tol=0.01, abs_tol=0.05):
        raise TrainingError(
            f"The runtime scores a batch {runtime:.4f} where PyTorch scores it {trained:.4f}, so "
            "no model is saved. If --learning-rate is very high, lower it; else report this fault."
        )


def _recorded(settings: Given) -> dict[str, Any]:
    """Leave out where and how the data was saved."""
    private = {"block", *FileOptions.among(settings)}
    return {name: value for name, value in settings.items() if name not in private}


def _record(task: Task, state: RunState, settings: Given) -> dict[str, Any]:
    """What the model file keeps of its run. It names no file, and under --steps no time, so that
    the same run always writes the same bytes."""
    is_timed = "time" in settings
    return {
        "steps": state.step,
        "best_step": state.best_step,
        "epochs": round(state.tokens / int(task.target_counts.sum()), 1),
        **task.counts(),
        "train_loss": fmean(state.recent_losses),
        "settings": _recorded(settings),
        "history": [
            {name: value for name, value in entry.items() if is_timed or name != "seconds"}
            for entry in state.history
        ],
    }
