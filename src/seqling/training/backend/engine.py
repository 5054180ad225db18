"""One training step, shared among threads and processes.

OpenMP gains little on products this small, and its threads spin while they wait, which is ruinous
beside another busy process. So each thread here runs single-threaded kernels on work of its own:
one member of an ensemble, or one shard of the batch.
"""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from seqling.ids import IGNORED, Ids, Weights
from seqling.jobs.base.batches import Batch
from seqling.machine import keep_freed_memory
from seqling.modelfile import storage
from seqling.modelfile.contents import arrays_under, name_members
from seqling.modelfile.layout import Layout
from seqling.options import TrainOptions
from seqling.training.backend import device
from seqling.training.backend.learner import Learner, as_arrays
from seqling.training.backend.loss import draw_shortlist, logits, loss_and_gradient
from seqling.training.backend.networks import Dropout, ForwardPass, Tensors
from seqling.training.backend.processes import sum_over_processes
from seqling.training.backend.tagger import tagging_loss
from seqling.training.group import ProcessGroup

Result = TypeVar("Result")
_FEWEST_ROWS_A_SHARD = 16
_PROPOSAL_POWER = 0.75  # The sampled softmax draws ids by their counts to this power.


class _ShardResult(NamedTuple):
    """What one member's forward and backward pass over one shard of the batch gives."""

    gradients: Tensors
    loss: float  # Summed over the shard's tokens, without label smoothing.
    final_state: Tensor | None  # Of running text.


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    # Gradients that fade into denormal numbers would slow late steps down.
    torch.set_flush_denormal(True)


class Engine:
    """Trains the members of an ensemble, one batch at a time. Call `close` when it is done."""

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
        self._layout = layout
        self._options = options
        self._tokens_a_step = tokens_a_step
        self._group = group
        # Muon's update depends on the precision, and all processes must make the same update.
        [any_lacks_bf16] = group.all_reduce_max(not device.has_bf16(options.device))
        self._template = device.template_tensor(options.device, in_bf16=not any_lacks_bf16)
        self._callers_threads = torch.get_num_threads()
        torch.set_num_threads(1)
        keep_freed_memory()

        self._learners = [
            # Processes match their gradients by position, so the order must not be a file's.
            Learner({name: weights[name] for name in layout.shapes()}, options, self._template)
            for weights in members
        ]
        self._dropout = Dropout(options.dropout, options.seed, self._template)
        self._proposal = (target_counts.astype(np.float64) + 1) ** _PROPOSAL_POWER
        self._carried_state: Tensor | None = None  # Running text's, [2 * layers, B, H].

        threads = 1 if self._template.is_cuda else options.threads
        self._threads_a_member = max(1, threads // len(members))
        # Each is one thread's share of an update: a learner, and the names of some of its weights.
        self._weight_groups = list(
            product(self._learners, self._learners[0].partition(self._threads_a_member))
        )
        self._pool = ThreadPoolExecutor(threads, initializer=_prepare_thread)

    def close(self) -> None:
        """Stop the threads, and give torch back the caller's number of threads."""
        self._pool.shutdown()
        torch.set_num_threads(self._callers_threads)

    def step(self, batch: Batch, step: int, rate: float, updates: int) -> float:
        """Learn from one batch, and return its mean loss. `updates` counts those made so far.

        If the loss or the gradient is not finite, return NaN and change no weight.
        """
        shards = self._shards(batch.rows)
        member_count = len(self._learners)
        results = self._in_parallel(
            lambda member, rows: self._gradient(member, batch, rows, step),
            product(range(member_count), shards),
        )
        loss = sum(result.loss for result in results) / (batch.tokens * member_count)
        squared_norms = self._sum_gradients(results)
        if self._group.size > 1:
            loss = self._sum_with_other_processes(loss)
            squared_norms = self._in_parallel(Learner.squared_norm, self._weight_groups)
        if not math.isfinite(loss + sum(squared_norms)):
            return math.nan
        self._update(squared_norms, rate, updates + 1)
        if batch.carried is not None:
            self._carry_state(batch.rows, shards, results)
        return loss

    def _local_rows(self, row_count: int) -> slice:
        """Return this process's share of a batch's rows."""
        return _split(slice(0, row_count), self._group.size)[self._group.rank]

    def _shards(self, row_count: int) -> list[slice]:
        """Split this process's rows among the threads of one member."""
        rows = self._local_rows(row_count)
        local_count = rows.stop - rows.start
        if local_count == 0:
            return []
        shard_count = min(self._threads_a_member, local_count // _FEWEST_ROWS_A_SHARD)
        return _split(rows, max(shard_count, 1))

    def _in_parallel(
        self, function: Callable[..., Result], calls: Iterable[tuple[Any, ...]]
    ) -> list[Result]:
        """Call `function` on the threads with each tuple of arguments, and return the results."""
        try:
            futures = [self._pool.submit(function, *arguments) for arguments in calls]
            return [future.result() for future in futures]
        except torch.OutOfMemoryError:  # A GPU's.
            raise MemoryError from None

    def _gradient(self, member: int, batch: Batch, rows: slice, step: int) -> _ShardResult:
        """Run one member forward and backward over these rows of the batch."""
        options = self._options
        weights = self._learners[member].working
        shard = batch.part(rows)
        seed = [options.seed, step, member, rows.start]
        forward = ForwardPass(self._layout, weights, self._dropout, str(seed))
        # A fixed divisor: dividing by the batch's own tokens would favour those of short rows.
        scale = 1 / self._tokens_a_step
        if self._layout.groups:
            objective, loss = tagging_loss(forward, shard, options.label_smoothing)
            scaled = torch.full_like(objective, scale)
            gradients = device.backpropagate(objective, list(weights.values()), scaled)
            return _ShardResult(dict(zip(weights, gradients, strict=True)), loss, None)

        state = None if self._carried_state is None else self._carried_state[:, rows]
        features, state = forward.features(shard, state)

        targets = shard.targets.ravel()
        shortlist = None
        if 0 < options.shortlist < len(self._proposal):
            rng = np.random.default_rng(seed)
            shortlist = draw_shortlist(targets, self._proposal, options.shortlist, rng)
            targets = np.where(targets == IGNORED, IGNORED, shortlist.ids.searchsorted(targets))
        scores = logits(forward, features, shortlist)
        loss, gradient = loss_and_gradient(forward, scores, targets, options.label_smoothing, scale)
        gradients = device.backpropagate(scores, list(weights.values()), gradient)
        return _ShardResult(dict(zip(weights, gradients, strict=True)), loss, state)

    def _sum_gradients(self, results: list[_ShardResult]) -> list[float]:
        """Add up each member's shards, and return the squared norm of each group of weights."""
        shard_count = len(results) // len(self._learners)
        gradients = [result.gradients for result in results]
        by_learner = {
            learner: gradients[member * shard_count : (member + 1) * shard_count]
            for member, learner in enumerate(self._learners)
        }
        return self._in_parallel(
            lambda learner, names: learner.sum_gradients(names, by_learner[learner]),
            self._weight_groups,
        )

    def _sum_with_other_processes(self, loss: float) -> float:
        """Add the other processes' gradients to this one's, and return the sum of their losses."""
        total_loss = torch.tensor(loss, device=self._template.device)
        gradients = [tensor for learner in self._learners for tensor in learner.gradient.values()]
        sum_over_processes([total_loss, *gradients])
        return float(total_loss)

    def _update(self, squared_norms: list[float], rate: float, update_number: int) -> None:
        """Update every weight. Each member is clipped by the norm of its own whole gradient."""
        totals = dict.fromkeys(self._learners, 0.0)
        for (learner, _), squared_norm in zip(self._weight_groups, squared_norms, strict=True):
            totals[learner] += squared_norm

        def update(learner: Learner, names: list[str]) -> None:
            learner.update(names, math.sqrt(totals[learner]), rate, update_number)

        self._in_parallel(update, self._weight_groups)

    def _carry_state(
        self, row_count: int, shards: list[slice], results: list[_ShardResult]
    ) -> None:
        """Keep the LSTM's final state, from which the next batch of running text starts."""
        network = self._layout.network
        state = self._template.new_zeros(2 * network.layers, row_count, network.hidden).float()
        for rows, result in zip(shards, results, strict=True):
            assert result.final_state is not None
            state[:, rows] = result.final_state
        self._carried_state = state

    def follow_leader(self) -> None:
        """Give every process the first one's weights.

        This undoes the drift that comes of unlike CPUs rounding the same update differently.
        """
        if self._group.size == 1:
            return
        for learner in self._learners:
            weights = list(learner.master.values())
            if self._group.rank > 0:  # The sum is then the first process's weights alone.
                for weight in weights:
                    weight.zero_()
            sum_over_processes(weights)
            learner.refresh_working_copies(list(learner.master))

    def members(self) -> list[Weights]:
        """Return a copy of each member's weights."""
        return [learner.weights() for learner in self._learners]

    def go_back_to(self, members: list[Weights]) -> None:
        """Load these weights, and forget the optimiser's moments and any carried state."""
        for learner, weights in zip(self._learners, members, strict=True):
            learner.restore({"weights": weights})
        self._carried_state = None

    def state(self) -> storage.Arrays:
        """Return the arrays for a checkpoint. Every process must call this at the same step."""
        arrays = {}
        if self._carried_state is not None:
            # Each process knows the state of its own rows only.
            rows = self._local_rows(self._carried_state.shape[1])
            carried = torch.zeros_like(self._carried_state)
            carried[:, rows] = self._carried_state[:, rows]
            if self._group.size > 1:
                sum_over_processes([carried])
            arrays = as_arrays({"carried": carried})
        for part in self._learners[0].state():
            by_member = [as_arrays(learner.state()[part]) for learner in self._learners]
            arrays |= name_members(by_member, part)
        return arrays

    def restore(self, arrays: storage.Arrays) -> None:
        """Load the arrays that `state` returned."""
        for member, learner in enumerate(self._learners):
            parts = {part: arrays_under(arrays, f"{part}.{member}") for part in learner.state()}
            learner.restore(parts)
        if "carried" in arrays:
            self._carried_state = torch.tensor(arrays["carried"], device=self._template.device)


def _split(rows: slice, count: int) -> list[slice]:
    """Split `rows` into `count` slices of about equal length."""
    length = rows.stop - rows.start
    edges = [rows.start + length * i // count for i in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
