"""The output layer and its loss, over the whole vocabulary or over a sampled shortlist."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqling.ids import IGNORED, Doubles, Floats, Ids, Weights
from seqling.jobs.base.batches import Batch
from seqling.modelfile.layout import Layout
from seqling.training.backend.networks import Pass, rows_of

# Ids in rising order, and the logarithm of the chance that each had of being listed.
Shortlist = tuple[Ids, Floats]


def draw_shortlist(targets: Ids, priors: Doubles, size: int, rng: np.random.Generator) -> Shortlist:
    """List every target, and others by priority sampling, which estimates a sum without bias."""
    priorities = priors / rng.random(len(priors))
    priorities[targets[targets != IGNORED]] = np.inf
    certain = np.isinf(priorities)
    # Sizes come in steps, because oneDNN prepares a kernel for each new shape.
    size = min(max(size, 256 * (int(certain.sum()) // 192 + 1)), len(priors) - 1)
    order = np.argpartition(-priorities, size)
    ids, threshold = np.sort(order[:size]), priorities[order[size]]
    if np.isinf(threshold):
        return np.arange(len(priors)), np.zeros(len(priors), dtype=np.float32)
    chances = np.where(certain[ids], 1, np.minimum(1, priors[ids] / threshold))
    return ids, np.log(chances).astype(np.float32)


def logits(run: Pass, features: Tensor, shortlist: Shortlist | None = None) -> Tensor:
    """Turn `features` [N, F] into [N, V], or into a column for each id of the shortlist."""
    bias = run.weights["output.bias"]
    if run.net.tied_output:
        features = run.linear("output.projection", features)
        table = run.weights[run.layout.target_embedding]
    else:
        table = run.weights["output.weight"]
    if shortlist is not None:
        ids, log_chances = run.tensor(shortlist[0]), run.tensor(shortlist[1])
        table, bias = rows_of(table, ids), bias.index_select(0, ids) - log_chances
    elif len(table) > len(bias):
        table = table[: len(bias)]
    return functional.linear(features, table.to(features.dtype), bias.to(features.dtype))


@torch.no_grad()
def loss_and_slope(
    run: Pass, scores: Tensor, targets: Ids, smoothing: float, scale: float
) -> tuple[float, Tensor]:
    """Return the summed negative log-likelihood, and the smoothed loss's gradient for `scores`.

    Written out, the gradient takes a third of the passes over [N, V] that autograd would make.
    """
    is_real = targets != IGNORED
    columns = run.tensor(np.where(is_real, targets, 0)[:, None])
    shares = scores.softmax(dim=1, dtype=torch.float32)
    right = shares.gather(1, columns)
    shares.scatter_(1, columns, right - (1 - smoothing))
    if smoothing:
        shares -= smoothing / shares.shape[1]
    shares *= run.tensor((is_real * np.float32(scale))[:, None])
    loss = -np.log(np.maximum(right.cpu().numpy()[is_real], 1e-37)).sum()
    return float(loss), shares.to(scores.dtype)


@torch.no_grad()
def exact_log_prob(layout: Layout, members: list[Weights], batch: Batch) -> float:
    """Score a batch in fp32 from a zero state, as the runtime should."""
    targets = torch.from_numpy(batch.targets.ravel())
    answers = []
    for weights in members:
        run = Pass(layout, {name: torch.tensor(weight) for name, weight in weights.items()})
        answers.append(logits(run, run.features(batch)[0]).log_softmax(dim=1))
    mean = torch.stack(answers).logsumexp(dim=0) - math.log(len(members))
    return -float(functional.nll_loss(mean, targets, ignore_index=IGNORED, reduction="sum"))
