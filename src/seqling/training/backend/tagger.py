"""The tagger in torch: summed feature embeddings, a BiLSTM, and a softmax for each column.

Each direction of the BiLSTM also learns to predict the word that it will read next (Rei 2017). That
teaches it from words that have no label, and keeps it from memorising those that have one.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqling.ids import FORBIDDEN, IGNORED, Bools
from seqling.jobs.base.batches import Batch
from seqling.training.backend.networks import ForwardPass

_NEIGHBOUR_WEIGHT = 0.1


def tagging_loss(forward: ForwardPass, batch: Batch, smoothing: float) -> tuple[Tensor, float]:
    """Return the sum to minimise, and the labels' negative log-likelihood."""
    assert batch.word_classes is not None
    logits, first_layer = _logits(forward, batch)
    loss, log_prob = _cross_entropy(forward, logits, batch, smoothing)

    classes = forward.tensor(batch.word_classes)
    forwards, backwards = forward.drop(first_layer).chunk(2, dim=2)
    previous_classes = torch.where(classes[1:] == IGNORED, IGNORED, classes[:-1])
    neighbour_loss = sum(
        functional.cross_entropy(
            forward.linear(f"neighbours.{side}", states.flatten(0, 1)).float(),
            targets.flatten(),
            reduction="sum",
        )
        for side, states, targets in (
            ("forward", forwards[:-1], classes[1:]),
            ("backward", backwards[1:], previous_classes),
        )
    )
    return loss + _NEIGHBOUR_WEIGHT * neighbour_loss, -log_prob


def tagging_log_prob(members: list[ForwardPass], batch: Batch) -> float:
    """Return the log-probability of a batch's labels, under the mean of the members' logits."""
    logits = torch.stack([_logits(forward, batch)[0] for forward in members]).mean(dim=0)
    return _cross_entropy(members[0], logits, batch, smoothing=0.0)[1]


def _is_labelled(batch: Batch) -> Bools:
    return (batch.targets != IGNORED).any(axis=2)


def _logits(forward: ForwardPass, batch: Batch) -> tuple[Tensor, Tensor]:
    """Return the logits [N, V] of the words that have a label, and the first layer's outputs."""
    assert batch.source is not None
    length, rows, _ = batch.source.shape
    weights = forward.weights
    features = forward.tensor(batch.source).flatten(0, 1)
    words = functional.embedding_bag(features, weights["source.embedding"], mode="sum")
    words = words.view(length, rows, -1).to(weights["output.bias"].dtype)
    is_padding = forward.tensor(batch.source[:, :, 0] == 0)
    outputs = [words]
    for layer in range(forward.network.layers):
        outputs.append(forward.bilstm(f"encoder.{layer}", outputs[-1], is_padding)[0])
    labelled = forward.tensor(_is_labelled(batch).ravel().nonzero()[0])
    states = torch.cat([outputs[-1], words], dim=2).flatten(0, 1).index_select(0, labelled)
    head = functional.linear(forward.drop(states), weights["head.input"], weights["head.bias"])
    logits = functional.linear(head.relu(), weights["output.weight"], weights["output.bias"])
    return logits.float(), outputs[1]


def _cross_entropy(
    forward: ForwardPass, logits: Tensor, batch: Batch, smoothing: float
) -> tuple[Tensor, float]:
    """Return the smoothed loss and the log-probability, each summed over all the labels."""
    is_labelled = _is_labelled(batch)
    targets = batch.targets[is_labelled]  # [N, groups]
    allowed = None if batch.allowed is None else batch.allowed[is_labelled]
    groups = forward.layout.group_ids
    _, *group_logits = logits.split([groups[0].start, *forward.layout.groups], dim=1)
    loss = logits.new_zeros(())
    log_prob = 0.0
    for group, scores, ids in zip(groups, group_logits, targets.T, strict=True):
        is_restricted = allowed is not None and not allowed[:, group].all()
        if allowed is not None and is_restricted:
            scores = scores + forward.tensor(~allowed[:, group] * np.float32(FORBIDDEN))
        log_probs = scores.log_softmax(dim=1)
        has_label = ids != IGNORED
        classes = forward.tensor(np.where(has_label, ids - group.start, IGNORED))
        group_loss = functional.nll_loss(log_probs, classes, reduction="sum")
        log_prob -= group_loss.item()
        if smoothing and not is_restricted:  # It would give probability to forbidden classes.
            uniform_loss = -(log_probs.mean(dim=1) * forward.tensor(has_label)).sum()
            group_loss = torch.lerp(group_loss, uniform_loss, smoothing)
        loss = loss + group_loss
    return loss, log_prob
