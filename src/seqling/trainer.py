"""One run from start to end: read, plan, train, confirm and save."""

import logging
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from seqling import jobs, modelfile, planning
from seqling.errors import Interrupted, OptionError, OutputError, TrainingError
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
from seqling.tasks.base import Inputs, Task, sample

if TYPE_CHECKING:
    from seqling.training.loop import Loop

log = logging.getLogger(__name__)
_REPORTED_WHEN_STOPPED = 300


def run(
    job: str,
    inputs: Inputs,
    given: Given,
    output: Output | None,
    base: Contents | None,
    resume: bool,
    show: Callable[[Progress], None],
) -> Model:
    clock = Clock()
    saved = output.read_checkpoint() if output and resume else None
    if saved and saved.job != job:
        raise OptionError(f"Cannot resume: the unfinished run trains {saved.job}, not {job}.")
    # The run's own early save may stand where the --from model did.
    if saved and (base is None or base.training["fingerprints"] == saved.fingerprints):
        base = saved.base
    given = planning.inherit(planning.resumed(given, saved.settings) if saved else given, base, job)
    task = jobs.task_of(job, inputs, given, base)
    fingerprints = planning.fingerprints(task, base)
    if saved:
        planning.check_unchanged(fingerprints, saved.fingerprints)
    elif output and resume and (finished := _finished_model(output, given, fingerprints)):
        return finished
    _log_data(task)

    # Bad input has been refused by now. Loading torch is start-up, and is off the clock.
    reading_seconds = clock.elapsed
    from seqling.training import initial, loop, loss, team

    clock.set(reading_seconds)
    settings = planning.settle(task, given, team.has_bf16())
    network, options = NetworkOptions.pick(settings), TrainOptions.pick(settings)
    layout = task.model(network, []).contents.layout
    planning.check_size(weights := layout.weight_count() * network.ensemble)
    log.info(
        "network: %s (%s weights)", planning.describe(settings, NetworkOptions, job), f"{weights:,}"
    )
    precision = "bf16" if team.has_bf16() else "fp32"
    log.info("training: %s (%s)", planning.describe(settings, TrainOptions, job), precision)

    numbers = range(network.ensemble)
    members = [initial.random_weights(layout, task.target_counts, options.seed, n) for n in numbers]
    if base:
        symbols = task.source_symbols, task.target_symbols
        both = zip(members, base.members, strict=True)
        members = [initial.continued_weights(new, old, base, *symbols) for new, old in both]
    workers = team.Team(layout, members, options, task.target_counts, task.tokens_a_step(options))
    with closing(workers), stop_requests() as stop:
        state = saved.state if saved else RunState(setup_seconds=clock.elapsed)
        resumed_from = state.step
        if options.seconds and state.setup_seconds > options.seconds / 2:
            log.warning("Reading the data took most of the budget. Give a longer --time.")
        if saved:
            workers.restore(saved.arrays)
            members = [with_prefix(saved.arrays, f"best.{n}") for n in numbers]
            clock.set(state.seconds)
            log.info("Resuming from step %d.", state.step)
        elif output:
            output.set_checkpoint_aside()

        def save_checkpoint(current: "Loop") -> None:
            if output:
                state.seconds = clock.elapsed
                arrays = workers.state() | name_members(current.best, "best")
                try:
                    output.write_checkpoint(
                        Checkpoint(job, settings, fingerprints, state, arrays, base)
                    )
                except OutputError as error:
                    if state.step == resumed_from:
                        raise
                    log.warning("%s Training goes on; the last checkpoint is intact.", error)

        training = loop.Loop(
            task, network, options, workers, state, members, clock, stop, save_checkpoint, show
        )
        try:
            is_finished = training.run()
        finally:
            if output and not state.updates and state.best_rank is None:
                output.checkpoint.unlink(missing_ok=True)  # Nothing was learnt: nothing to resume.
        if state.best_rank is None:
            raise KeyboardInterrupt  # Stopped before the first step: there is no model yet.
        if not is_finished:
            task.reported = sample(task.reported, _REPORTED_WHEN_STOPPED)  # Someone is waiting.
        model = task.model(network, training.best)
        batch = next(task.batches(options, 0)).part(slice(0, 4))
        _confirm(
            task.runtime_log_prob(model, batch), loss.exact_log_prob(layout, training.best, batch)
        )
        search = (base.search if base else {}) | BeamOptions.among(settings)
        contents = replace(task.finish(model), search=search)
        record = _record(task, state, settings) | {"fingerprints": fingerprints}
        record |= {"finished": is_finished, "dev": task.report(jobs.model_of(contents))}
        contents = replace(contents, training=record)
        if output:
            output.write_model(contents)
            contents = modelfile.read(output.model)
            if is_finished:
                output.checkpoint.unlink(missing_ok=True)

    model = jobs.model_of(contents)
    model.training |= {
        "seconds": clock.elapsed,
        "tokens_per_second": state.tokens / (clock.elapsed - state.setup_seconds),
        "resumed_from_step": resumed_from,
    }
    if not is_finished:
        raise Interrupted(model, stop.signal)
    return model


def _finished_model(output: Output, given: Given, fingerprints: dict[str, str]) -> Model | None:
    """With no checkpoint to resume, the run either ended or never began."""
    if not output.model.exists():
        log.warning("There is no checkpoint %s, so the run starts afresh.", output.checkpoint)
        return None
    model = jobs.model_of(modelfile.read(output.model))
    if not model.training["finished"] or model.training["fingerprints"] != fingerprints:
        raise OptionError(
            f"Cannot resume: there is no checkpoint {output.checkpoint}. To train that model "
            "further use --from; to replace it leave out --resume."
        )
    planning.resumed(_recorded(given), model.training["settings"])
    log.info("This run has already finished, so there is nothing to resume.")
    steps = model.training["steps"]
    model.training |= {"seconds": 0.0, "tokens_per_second": 0.0, "resumed_from_step": steps}
    return model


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
        **task.counts(),
        "train_loss": fmean(state.recent_losses),
        "settings": _recorded(settings),
        "history": [
            {name: value for name, value in entry.items() if is_timed or name != "seconds"}
            for entry in state.history
        ],
    }
