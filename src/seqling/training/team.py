"""One training step, shared among threads.

OpenMP gains little on products this small, and its threads spin while they wait, which is ruinous
beside another busy process. So each thread here runs single-threaded kernels on work of its own:
one member of an ensemble, or one shard of the batch.
"""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from seqling import storage
from seqling.layout import Layout
from seqling.machine import keep_freed_memory
from seqling.modelfile import name_members, with_prefix
from seqling.options import TrainOptions
from seqling.step import IGNORED, Ids, Weights
from seqling.tasks.batches import Batch
from seqling.training.learner import Learner, as_arrays
from seqling.training.loss import draw_shortlist, logits, loss_and_slope
from seqling.training.networks import Dropout, Pass, Tensors

Result = TypeVar("Result")
_FEWEST_ROWS_A_SHARD = 16


def has_bf16() -> bool:
    """oneDNN also accepts bf16 where it must emulate it slowly, so the CPU is asked too."""
    return bool(
        torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        and torch.cpu._is_avx512_bf16_supported()
    )


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    # Gradients that fade into denormal numbers would slow late steps down.
    torch.set_flush_denormal(True)


class Team:
    def __init__(
        self,
        layout: Layout,
        members: list[Weights],
        options: TrainOptions,
        target_counts: Ids,
        tokens_a_step: float,
    ) -> None:
        assert options.threads
        self._layout, self._options, self._tokens_a_step = layout, options, tokens_a_step
        like = torch.empty(0, dtype=torch.bfloat16 if has_bf16() else torch.float32)
        self._callers_threads = torch.get_num_threads()
        torch.set_num_threads(1)
        keep_freed_memory()
        self._learners = [Learner(weights, options, like) for weights in members]
        self._dropout = Dropout(options.dropout, options.seed, like)
        self._priors = (target_counts.astype(np.float64) + 1) ** 0.75
        self._shards = max(1, options.threads // len(members))
        self._parts = list(product(self._learners, self._learners[0].parts(self._shards)))
        self._pool = ThreadPoolExecutor(options.threads, initializer=_prepare_thread)
        self._carried: Tensor | None = None  # Running text's state, [2 * layers, B, H].

    def close(self) -> None:
        self._pool.shutdown()
        torch.set_num_threads(self._callers_threads)

    def step(self, batch: Batch, step: int, rate: float, updates: int) -> float:
        """Learn from one batch. Return its mean loss, or NaN if it could not be learnt from."""
        shards = max(1, min(self._shards, batch.rows // _FEWEST_ROWS_A_SHARD))
        rows = [
            slice(*span) for span in pairwise(batch.rows * n // shards for n in range(shards + 1))
        ]
        found = self._each(
            lambda member, own: self._gradient(member, batch, own, step),
            product(range(len(self._learners)), rows),
        )
        gradients = {
            learner: [gradient for gradient, _, _ in found[member * shards : (member + 1) * shards]]
            for member, learner in enumerate(self._learners)
        }
        squares = dict.fromkeys(self._learners, 0.0)
        gathered = self._each(lambda own, names: own.gather(names, gradients[own]), self._parts)
        for (learner, _), square in zip(self._parts, gathered, strict=True):
            squares[learner] += square
        loss = sum(plain for _, plain, _ in found) / (batch.tokens * len(self._learners))
        if not math.isfinite(loss + sum(squares.values())):
            return math.nan
        self._each(
            lambda own, names: own.update(names, math.sqrt(squares[own]), rate, updates + 1),
            self._parts,
        )
        if carried := [state for _, _, state in found if state is not None]:
            self._carried = torch.cat(carried, dim=1)
        return loss

    def _each(self, work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]]) -> list[Result]:
        return [future.result() for future in [self._pool.submit(work, *job) for job in jobs]]

    def _gradient(
        self, member: int, batch: Batch, rows: slice, step: int
    ) -> tuple[Tensors, float, Tensor | None]:
        options, live = self._options, self._learners[member].live
        batch, seed = batch.part(rows), [options.seed, step, member, rows.start]
        run = Pass(self._layout, live, self._dropout, str(seed))
        features, state = run.features(
            batch, None if self._carried is None else self._carried[:, rows]
        )
        targets, shortlist = batch.targets.ravel(), None
        if 0 < options.shortlist < len(self._priors):
            rng = np.random.default_rng(seed)
            shortlist = draw_shortlist(targets, self._priors, options.shortlist, rng)
            targets = np.where(targets == IGNORED, IGNORED, shortlist[0].searchsorted(targets))
        scores = logits(run, features, shortlist)
        # A fixed divisor: dividing by the batch's own tokens would favour those of short rows.
        scale = 1 / self._tokens_a_step
        loss, slope = loss_and_slope(run, scores, targets, options.label_smoothing, scale)
        gradients = torch.autograd.grad(scores, list(live.values()), slope)
        return dict(zip(live, gradients, strict=True)), loss, state

    def members(self) -> list[Weights]:
        return [learner.weights() for learner in self._learners]

    def go_back_to(self, members: list[Weights]) -> None:
        for learner, weights in zip(self._learners, members, strict=True):
            learner.restore({"weights": weights})
        self._carried = None

    def state(self) -> storage.Arrays:
        arrays = {} if self._carried is None else as_arrays({"carried": self._carried})
        for part in self._learners[0].state():
            arrays |= name_members([as_arrays(own.state()[part]) for own in self._learners], part)
        return arrays

    def restore(self, arrays: storage.Arrays) -> None:
        for member, learner in enumerate(self._learners):
            learner.restore({p: with_prefix(arrays, f"{p}.{member}") for p in learner.state()})
        if "carried" in arrays:
            self._carried = torch.tensor(arrays["carried"])
