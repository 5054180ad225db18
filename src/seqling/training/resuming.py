"""Checks that a resumed run is the run that was stopped, and prepares its data as it was then."""

from dataclasses import replace
from typing import Any

from seqling.errors import OptionError
from seqling.ids import Weights
from seqling.jobs.base.data import Data, DataRequest
from seqling.jobs.base.job import AnyJob
from seqling.machine import torchrun_variable
from seqling.modelfile.contents import arrays_under
from seqling.options import OptionValues, flag, parse_duration
from seqling.training.checkpoint import Checkpoint
from seqling.training.plan import Plan

# These say how the data is saved, or what does the work, so they may differ on resuming.
_MAY_CHANGE = ("threads", "device", "block", "word_list", "encoding", "format", "sheet", "header")
_REMEDY = "Restore it, or leave out --resume to start afresh."


def with_saved_options(given: OptionValues, saved: OptionValues) -> OptionValues:
    """Fill in the options that were left out. Refuse any that differ from the saved ones."""
    for name, value in given.items():
        if name not in _MAY_CHANGE and not _is_same(name, value, saved.get(name)):
            earlier = "was not given" if saved.get(name) is None else f"was {saved[name]}"
            raise OptionError(
                f"Cannot resume: {flag(name)} {earlier} and is now {value}. {_REMEDY}", name
            )
    if saved.get("processes", 1) != torchrun_variable("WORLD_SIZE", 1):
        # The cores are divided afresh.
        saved = {name: value for name, value in saved.items() if name != "threads"}
    return {**saved, **given}


def _is_same(name: str, value: Any, saved: Any) -> bool:
    if name == "time" and saved is not None:
        return parse_duration(value) == parse_duration(saved)
    return bool(value == saved)


def resumed_data(job: AnyJob, request: DataRequest[Any, Any], checkpoint: Checkpoint) -> Data:
    """Prepare the data with the checkpoint's vocabularies.

    A checkpoint before format 3 has no vocabularies, so they are built again from the data. A run
    that began in such a format also keeps its examples and dev set, because today's rules
    would put sentences that it has trained on into the dev set.
    """
    training = job.training()
    if prepare_earlier := training.prepare_earlier.get(checkpoint.begun_in_format):
        return prepare_earlier(request)
    return training.prepare(replace(request, resumed=checkpoint.tokenization))


def check_unchanged(fingerprints: dict[str, str], checkpoint: Checkpoint) -> None:
    """Refuse data, or a --from model, that has changed since the run began."""
    for name in {**fingerprints, **checkpoint.fingerprints}:
        if fingerprints.get(name) != checkpoint.fingerprints.get(name):
            raise OptionError(
                f"Cannot resume: the {name} has changed since the run began. {_REMEDY}"
            )


def best_weights(plan: Plan, checkpoint: Checkpoint) -> list[Weights]:
    """Return the best weights of the run so far. Refuse any that do not fit the vocabulary."""
    ensemble = plan.settings.network.ensemble
    members = [arrays_under(checkpoint.arrays, f"best.{member}") for member in range(ensemble)]
    if {name: weight.shape for name, weight in members[0].items()} != plan.layout.shapes():
        raise OptionError(
            f"Cannot resume: the vocabulary has changed since the run began. {_REMEDY}"
        )
    return members
