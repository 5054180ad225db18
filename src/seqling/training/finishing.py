"""Turns the best weights of a run into the contents of a model file."""

import math
from dataclasses import replace
from statistics import fmean

from seqling.errors import TrainingError
from seqling.ids import Weights
from seqling.jobs.base.job import AnyJob
from seqling.jobs.table import new_runtime
from seqling.modelfile.contents import Contents
from seqling.modelfile.record import Record
from seqling.options import OptionValues
from seqling.training.loading import backend
from seqling.training.plan import Plan
from seqling.training.state import RunState

_ROWS_TO_CONFIRM = 4


def finished_contents(
    plan: Plan, best: list[Weights], state: RunState, is_finished: bool
) -> Contents:
    """Fit whatever the job fits after training, measure the model, and record the run."""
    contents = plan.contents(best)
    _confirm_runtime(plan, contents)
    search = {**(plan.base.search if plan.base else {}), **plan.settings.search}
    contents = plan.dev.finish(new_runtime(replace(contents, search=search)))

    history = state.history
    if plan.settings.training.time is None:  # Then the same run must give the same file.
        history = [replace(check, seconds=None) for check in history]
    is_interrupted = not is_finished
    record = Record(
        steps=state.step,
        best_step=state.best_step,
        epochs=round(state.tokens / int(plan.data.target_counts.sum()), 1),
        examples=plan.data.examples_read,
        skipped=plan.data.rows_skipped,
        train_loss=fmean(state.recent_losses),
        settings=recorded_options(plan.settings.to_values(), plan.job),
        history=history,
        fingerprints=plan.fingerprints,
        finished=is_finished,
        dev=plan.dev.report(new_runtime(contents), is_interrupted),
        dev_before=plan.dev.report(new_runtime(plan.base), is_interrupted) if plan.base else None,
        earlier_examples=plan.base.record.all_examples if plan.base else None,
    )
    return replace(contents, training=record)


def _confirm_runtime(plan: Plan, contents: Contents) -> None:
    """Refuse to go on unless ONNX Runtime scores a batch as torch does."""
    batch = next(plan.data.batches(plan.settings.training, 0)).part(slice(0, _ROWS_TO_CONFIRM))
    in_runtime = new_runtime(contents).batch_log_prob(batch)
    in_torch = backend.exact_log_prob(plan.layout, contents.members, batch)
    if not math.isclose(in_runtime, in_torch, rel_tol=0.01, abs_tol=0.05):
        raise TrainingError(
            f"The runtime scores a batch {in_runtime:.4f} where PyTorch scores it {in_torch:.4f}, "
            "so no model is saved. If --learning-rate is very high, lower it. Otherwise, please "
            "report this fault."
        )


def recorded_options(values: OptionValues, job: AnyJob) -> OptionValues:
    """Return the options that a model file keeps, which say nothing of the user's files."""
    declarations = job.options.declared("train")
    private = {*job.options.files.select(values)}
    for name, declaration in declarations.items():
        if declaration.metadata.get("local") or declaration.metadata.get("private"):
            private.add(name)
    return {name: value for name, value in values.items() if name not in private}
