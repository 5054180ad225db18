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

from seqling.ids import IGNORED, Ids, Weights
from seqling.jobs.base.batches import Batch
from seqling.machine import keep_freed_memory
from seqling.modelfile import storage
from seqling.modelfile.contents import name_members, with_prefix
from seqling.modelfile.layout import Layout
from seqling.options import TrainOptions
from seqling.training.backend import device
from seqling.training.backend.learner import Learner, as_arrays
from seqling.training.backend.loss import draw_shortlist, logits, loss_and_slope
from seqling.training.backend.networks import Dropout, Pass, Tensors
from seqling.training.backend.processes import add_up
from seqling.training.group import ProcessGroup

Result = TypeVar("Result")
_FEWEST_ROWS_A_SHARD = 16


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    # Gradients that fade into denormal numbers would slow late steps down.
    torch.set_flush_denormal(True)


class Engine:
    def __init__(
        self,
        layout: Layout,
        members: list[Weights],
        options: TrainOptions,
        target_counts: Ids,
        tokens_a_step: float,
        group: ProcessGroup,
    ) -> None:
        assert options.threads
        self._layout, self._options, self._tokens_a_step = layout, options, tokens_a_step
        self._group = group
        # Muon's update depends on the precision, and all processes must make the same update.
        [lacks_bf16] = group.highest(not device.has_bf16(options.device))
        self._like = like = device.number_type(options.device, not lacks_bf16)
        self._callers_threads = torch.get_num_threads()
        torch.set_num_threads(1)
        keep_freed_memory()
        self._learners = [
            # Processes match their gradients by position, so the order must not be a file's.
            Learner({name: weights[name] for name in layout.shapes()}, options, like)
            for weights in members
        ]
        self._dropout = Dropout(options.dropout, options.seed, like)
        self._priors = (target_counts.astype(np.float64) + 1) ** 0.75
        self._shards = 1 if like.is_cuda else max(1, options.threads // len(members))
        self._parts = list(product(self._learners, self._learners[0].parts(self._shards)))
        self._pool = ThreadPoolExecutor(
            1 if like.is_cuda else options.threads, initializer=_prepare_thread
        )
        self._carried: Tensor | None = None  # Running text's state, [2 * layers, B, H].

    def close(self) -> None:
        self._pool.shutdown()
        torch.set_num_threads(self._callers_threads)

    def step(self, batch: Batch, step: int, rate: float, updates: int) -> float:
        """Learn from one batch. Return its mean loss, or NaN if it could not be learnt from."""
        own = _split(slice(0, batch.rows), self._group.size)[self._group.rank]
        count = own.stop - own.start
        shards = _split(own, max(min(self._shards, count // _FEWEST_ROWS_A_SHARD), min(count, 1)))
        found = self._each(
            lambda member, rows: self._gradient(member, batch, rows, step),
            product(range(len(self._learners)), shards),
        )
        each = iter(found)
        gradients = {learner: [next(each)[0] for _ in shards] for learner in self._learners}
        squares = self._each(lambda own, names: own.gather(names, gradients[own]), self._parts)
        loss = sum(plain for _, plain, _ in found) / (batch.tokens * len(self._learners))
        if self._group.size > 1:
            total = torch.tensor(loss, device=self._like.device)
            add_up([total, *(g for own in self._learners for g in own.gradient.values())])
            loss = float(total)
            squares = self._each(Learner.squared_norm, self._parts)
        if not math.isfinite(loss + sum(squares)):
            return math.nan
        totals = dict.fromkeys(self._learners, 0.0)
        for (learner, _), square in zip(self._parts, squares, strict=True):
            totals[learner] += square
        self._each(
            lambda own, names: own.update(names, math.sqrt(totals[own]), rate, updates + 1),
            self._parts,
        )
        if batch.carried is not None:
            net = self._layout.network
            self._carried = self._like.new_zeros(2 * net.layers, batch.rows, net.hidden).float()
            for rows, (_, _, state) in zip(shards, found, strict=True):
                assert state is not None
                self._carried[:, rows] = state
        return loss

    def _each(self, work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]]) -> list[Result]:
        try:
            return [future.result() for future in [self._pool.submit(work, *job) for job in jobs]]
        except torch.OutOfMemoryError:  # A GPU's.
            raise MemoryError from None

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
        gradients = device.gradients_of(scores, list(live.values()), slope)
        return dict(zip(live, gradients, strict=True)), loss, state

    def follow_leader(self) -> None:
        """Undo the drift that comes of unlike CPUs rounding the same update differently."""
        if self._group.size > 1:
            for learner in self._learners:
                add_up([w.zero_() if self._group.rank else w for w in learner.master.values()])
                learner.refresh(list(learner.master))

    def members(self) -> list[Weights]:
        return [learner.weights() for learner in self._learners]

    def go_back_to(self, members: list[Weights]) -> None:
        for learner, weights in zip(self._learners, members, strict=True):
            learner.restore({"weights": weights})
        self._carried = None

    def state(self) -> storage.Arrays:
        """Every process of the group must call this at the same step."""
        arrays = {}
        if self._carried is not None:
            own = _split(slice(0, self._carried.shape[1]), self._group.size)[self._group.rank]
            carried = torch.zeros_like(self._carried)
            carried[:, own] = self._carried[:, own]
            if self._group.size > 1:
                add_up([carried])
            arrays = as_arrays({"carried": carried})
        for part in self._learners[0].state():
            arrays |= name_members([as_arrays(own.state()[part]) for own in self._learners], part)
        return arrays

    def restore(self, arrays: storage.Arrays) -> None:
        for member, learner in enumerate(self._learners):
            learner.restore({p: with_prefix(arrays, f"{p}.{member}") for p in learner.state()})
        if "carried" in arrays:
            self._carried = torch.tensor(arrays["carried"], device=self._like.device)


def _split(rows: slice, parts: int) -> list[slice]:
    edges = (rows.start + (rows.stop - rows.start) * n // max(parts, 1) for n in range(parts + 1))
    return [slice(*span) for span in pairwise(edges)]
