"""The optimisers against torch.optim, and how a step's work is planned and shared out."""

from contextlib import closing

import numpy as np
import pytest
import torch
from helpers import random_model

from seqling.ids import END
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.sizing import Budget, Speed
from seqling.machine import usable_cores
from seqling.options import TrainOptions
from seqling.training.backend import device
from seqling.training.backend.engine import Engine
from seqling.training.backend.learner import Learner
from seqling.training.group import ProcessGroup

RATE = 0.01
MATRIX = "a.input"  # Named as an LSTM's matrix is, so that Muon applies to it.
TORCH_OPTIMIZERS = {
    "adam": lambda weights: torch.optim.Adam(weights, RATE),
    "adamw": lambda weights: torch.optim.AdamW(weights, RATE, betas=(0.9, 0.98), weight_decay=0.1),
    "rmsprop": lambda weights: torch.optim.RMSprop(weights, RATE, alpha=0.9),
    "muon": lambda weights: torch.optim.Muon(
        weights, RATE, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"
    ),
}


def open_engine(contents, options, tokens_a_step):
    """Return an engine for one process, to use in a `with` statement."""
    target_counts = np.ones(contents.layout.target_size)
    engine = Engine(
        contents.layout, contents.members, options, target_counts, tokens_a_step, ProcessGroup()
    )
    return closing(engine)


@pytest.mark.parametrize("shape", [(24, 8), (8, 24)])
@pytest.mark.parametrize("name", TORCH_OPTIMIZERS)
def test_each_update_equals_its_torch_optim_twin(name, shape):
    torch.manual_seed(0)
    twin = torch.randn(shape, requires_grad=True)
    options = TrainOptions(optimizer=name, weight_decay=0.1, clip=10)
    learner = Learner({MATRIX: twin.detach().numpy()}, options, torch.empty(0))
    optimizer = TORCH_OPTIMIZERS[name]([twin])
    for update_number in range(1, 8):
        gradient = torch.randn(shape) * update_number / 4
        squared_norm = learner.sum_gradients([MATRIX], [{MATRIX: gradient / 2}] * 2)
        learner.update([MATRIX], squared_norm**0.5, RATE, update_number)
        twin.grad = gradient
        torch.nn.utils.clip_grad_norm_([twin], 10)
        optimizer.step()
    # torch's Muon rounds to bf16.
    assert torch.allclose(learner.master[MATRIX], twin, atol=1e-3 if name == "muon" else 1e-5)


def test_muon_reuses_its_whitener_and_still_steps_as_its_twin_does():
    torch.manual_seed(0)
    column_scales = torch.logspace(0, -1.5, 16)
    twin = torch.zeros(64, 16, requires_grad=True)
    options = TrainOptions(optimizer="muon", weight_decay=0.1, clip=0)
    learner = Learner({MATRIX: twin.detach().numpy()}, options, torch.empty(0))
    optimizer = TORCH_OPTIMIZERS["muon"]([twin])
    whiteners = set()
    for update_number in range(1, 41):
        twin.grad = torch.randn(64, 16) * column_scales
        learner.sum_gradients([MATRIX], [{MATRIX: twin.grad}])
        learner.update([MATRIX], 1.0, RATE, update_number)
        optimizer.step()
        whiteners.add(float(learner.second_moment[MATRIX].sum()))
    assert len(whiteners) == 16  # One for each of the first 8 updates, then one for every 4.
    assert (learner.master[MATRIX] - twin).norm() < 0.1 * twin.norm()


def test_a_busy_machine_gets_a_plan_with_less_in_it():
    idle = Budget.of_time(20, 2, Speed(300, 2))
    busy = Budget.of_time(20, 2, Speed(150, 1))
    assert (idle.work, idle.threads) == (40, 2)
    assert (busy.work, busy.threads) == (20, 1)


def test_threads_that_share_a_batch_learn_what_one_thread_does(monkeypatch):
    monkeypatch.setattr(device, "has_bf16", lambda _: False)
    contents = random_model("pairs", 0, scale=0.3).contents
    rng = np.random.default_rng(0)
    targets = rng.integers(2, 5, (4, 96))
    source = np.vstack([rng.integers(2, 5, (3, 96)), [END] * 96])

    def first_moments(threads):
        with open_engine(contents, TrainOptions(threads=threads), targets.size) as engine:
            engine.step(Batch(targets, source), 0, RATE, 0)
            state = engine.state()
        return {name: array for name, array in state.items() if name.startswith("first_moment")}

    alone = first_moments(threads=1)
    shared = first_moments(threads=3)
    for name, moment in alone.items():
        assert shared[name] == pytest.approx(moment, abs=1e-7)


def test_a_large_table_learns_from_its_listed_rows_as_from_a_dense_gradient(monkeypatch):
    monkeypatch.setattr(device, "has_bf16", lambda _: False)
    symbols = [chr(0x4E00 + i) for i in range(2000)]
    contents = random_model("chars", 0, target=symbols, scale=0.3, tied_output=True).contents
    batch = Batch(np.random.default_rng(0).integers(2, 60, (3, 64)))
    embedding = torch.nn.functional.embedding
    sparse_flags = set()

    def recording_lookup(ids, table, sparse):
        sparse_flags.add(sparse)
        return embedding(ids, table, sparse=sparse)

    def dense_lookup(ids, table, sparse):
        return embedding(ids, table)

    def first_moment(lookup):
        monkeypatch.setattr(torch.nn.functional, "embedding", lookup)
        with open_engine(contents, TrainOptions(threads=2, shortlist=256), batch.tokens) as engine:
            for step in range(2):  # The second must not see the first's gradient.
                engine.step(batch, step, 1e-6, step)
            return engine.state()["first_moment.0.target.embedding"]

    sparse_moment = first_moment(recording_lookup)
    dense_moment = first_moment(dense_lookup)
    assert sparse_flags == {True}
    assert sparse_moment == pytest.approx(dense_moment, abs=1e-7)
    assert sparse_moment.any()


def test_an_epoch_has_each_row_once_among_rows_of_like_length():
    lengths = np.random.default_rng(0).integers(2, 40, 640)
    batches = bucketed(lengths, 32, seed=0, first_step=0)
    epoch = [next(batches) for _ in range(20)]
    assert sorted(np.concatenate(epoch)) == list(range(640))
    assert max(np.ptp(lengths[rows]) for rows in epoch) <= 6


@pytest.mark.parametrize(
    ("quota", "limit"), [("100000 100000", 1), ("50000 100000", 1), ("max 100000", None)]
)
def test_a_container_quota_limits_the_cores(tmp_path, quota, limit):
    unlimited = usable_cores(tmp_path)
    (tmp_path / "cpu.max").write_text(quota + "\n")
    assert usable_cores(tmp_path) == (limit or unlimited)
