"""The output layer and its cross-entropy loss, with a full softmax or a sampled one.

The `shortlist` option is a sampled softmax (Jean et al. 2015): a step scores only its batch's
targets and a sample of the other ids.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqling.ids import IGNORED, Doubles, Floats, Ids, Weights
from seqling.jobs.base.batches import Batch
from seqling.modelfile.layout import Layout
from seqling.training.backend.networks import ForwardPass, rows_of
from seqling.training.backend.tagger import tagging_log_prob

# A shortlist grows in steps, because oneDNN prepares a kernel for each new shape. At least a
# quarter of it is left for the sample.
_SIZE_STEP = 256
_TARGETS_PER_SIZE_STEP = 192
_SMALLEST_PROBABILITY = 1e-37  # Keeps the loss finite where fp32 underflows.


class Shortlist(NamedTuple):
    """The ids over which a sampled softmax is taken."""

    ids: Ids  # In rising order.
    log_inclusion_probs: Floats  # The log of the chance that each id had of being listed.


def draw_shortlist(
    targets: Ids, proposal: Doubles, size: int, rng: np.random.Generator
) -> Shortlist:
    """Return a shortlist of every target, and of other ids drawn by their `proposal` weights.

    The draw is priority sampling (Duffield et al. 2007), which estimates a sum without bias.
    """
    vocabulary_size = len(proposal)
    priorities = proposal / rng.random(vocabulary_size)
    priorities[targets[targets != IGNORED]] = np.inf
    is_target = np.isinf(priorities)
    needed_size = _SIZE_STEP * (int(is_target.sum()) // _TARGETS_PER_SIZE_STEP + 1)
    size = min(max(size, needed_size), vocabulary_size - 1)
    order = np.argpartition(-priorities, size)
    ids = np.sort(order[:size])
    threshold = priorities[order[size]]  # The highest priority that is left out.
    if np.isinf(threshold):  # Every id is a target.
        return Shortlist(np.arange(vocabulary_size), np.zeros(vocabulary_size, dtype=np.float32))
    inclusion_probs = np.where(is_target[ids], 1, np.minimum(1, proposal[ids] / threshold))
    return Shortlist(ids, np.log(inclusion_probs).astype(np.float32))


def logits(forward: ForwardPass, features: Tensor, shortlist: Shortlist | None = None) -> Tensor:
    """Return the logits [N, V] for `features` [N, F], or only a shortlist's columns."""
    bias = forward.weights["output.bias"]
    if forward.network.tied_output:
        features = forward.linear("output.projection", features)
        table = forward.weights[forward.layout.target_embedding]
    else:
        table = forward.weights["output.weight"]
    if shortlist is not None:
        ids = forward.tensor(shortlist.ids)
        table = rows_of(table, ids)
        # A sampled id also stands for those that were not drawn.
        bias = bias.index_select(0, ids) - forward.tensor(shortlist.log_inclusion_probs)
    elif len(table) > len(bias):  # A shared embedding also holds the source's symbols.
        table = table[: len(bias)]
    return functional.linear(features, table.to(features.dtype), bias.to(features.dtype))


@torch.no_grad()
def loss_and_gradient(
    forward: ForwardPass, scores: Tensor, targets: Ids, smoothing: float, scale: float
) -> tuple[float, Tensor]:
    """Return the summed negative log-likelihood, and a gradient for the logits `scores` [N, V].

    The gradient is that of the label-smoothed loss, times `scale`. Written out, it takes a third of
    the passes over [N, V] that autograd would make.
    """
    is_token = targets != IGNORED
    target_columns = forward.tensor(np.where(is_token, targets, 0)[:, None])
    probs = scores.softmax(dim=1, dtype=torch.float32)
    target_probs = probs.gather(1, target_columns)
    # The gradient is the probabilities less the smoothed labels. It overwrites `probs`.
    gradient = probs.scatter_(1, target_columns, target_probs - (1 - smoothing))
    if smoothing:
        gradient -= smoothing / gradient.shape[1]
    row_scales = np.where(is_token, np.float32(scale), np.float32(0))
    gradient *= forward.tensor(row_scales[:, None])
    loss = -np.log(np.maximum(target_probs.cpu().numpy()[is_token], _SMALLEST_PROBABILITY)).sum()
    return float(loss), gradient.to(scores.dtype)


@torch.no_grad()
def exact_log_prob(layout: Layout, members: list[Weights], batch: Batch) -> float:
    """Return a batch's log-probability in fp32 from a zero state, which the runtime must match."""
    passes = [
        ForwardPass(layout, {name: torch.tensor(array) for name, array in weights.items()})
        for weights in members
    ]
    if layout.groups:
        return tagging_log_prob(passes, batch)
    targets = torch.from_numpy(batch.targets.ravel())
    member_log_probs = []
    for forward in passes:
        features, _ = forward.features(batch)
        member_log_probs.append(logits(forward, features).log_softmax(dim=1))
    log_probs = torch.stack(member_log_probs).logsumexp(dim=0) - math.log(len(members))
    return -float(functional.nll_loss(log_probs, targets, ignore_index=IGNORED, reduction="sum"))
