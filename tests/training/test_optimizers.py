from contextlib import closing

import numpy as np
import pytest
import torch
from helpers import random_model

from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.sizing import Budget, Speed
from seqling.machine import usable_cores
from seqling.options import TrainOptions
from seqling.training.backend import device
from seqling.training.backend.engine import Engine
from seqling.training.backend.learner import Learner
from seqling.training.group import ProcessGroup

TWINS = {
    "adam": lambda p: torch.optim.Adam(p, 0.01),
    "adamw": lambda p: torch.optim.AdamW(p, 0.01, betas=(0.9, 0.98), weight_decay=0.1),
    "rmsprop": lambda p: torch.optim.RMSprop(p, 0.01, alpha=0.9),
    "muon": lambda p: torch.optim.Muon(p, 0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
}


@pytest.mark.parametrize("shape", [(24, 8), (8, 24)])
@pytest.mark.parametrize("name", TWINS)
def test_each_update_equals_its_torch_optim_twin(name, shape):
    torch.manual_seed(0)
    twin = torch.randn(shape, requires_grad=True)
    options = TrainOptions(optimizer=name, weight_decay=0.1, clip=10)
    learner = Learner({"a.input": twin.detach().numpy()}, options, torch.empty(0))
    optimizer = TWINS[name]([twin])
    for count in range(1, 8):
        gradient = torch.randn(shape) * count / 4
        square = learner.gather(["a.input"], [{"a.input": gradient / 2}] * 2)
        learner.update(["a.input"], square**0.5, 0.01, count)
        twin.grad = gradient
        torch.nn.utils.clip_grad_norm_([twin], 10)
        optimizer.step()
    # torch's Muon rounds to bf16.
    assert torch.allclose(learner.master["a.input"], twin, atol=1e-3 if name == "muon" else 1e-5)


def test_muon_reuses_its_whitener_and_still_steps_as_its_twin_does():
    torch.manual_seed(0)
    scales, twin = torch.logspace(0, -1.5, 16), torch.zeros(64, 16, requires_grad=True)
    options = TrainOptions(optimizer="muon", weight_decay=0.1, clip=0)
    learner = Learner({"a.input": twin.detach().numpy()}, options, torch.empty(0))
    optimizer, whiteners = TWINS["muon"]([twin]), set()
    for count in range(1, 41):
        twin.grad = torch.randn(64, 16) * scales
        learner.gather(["a.input"], [{"a.input": twin.grad}])
        learner.update(["a.input"], 1.0, 0.01, count)
        optimizer.step()
        whiteners.add(float(learner.second["a.input"].sum()))
    assert len(whiteners) == 16
    assert (learner.master["a.input"] - twin).norm() < 0.1 * twin.norm()


def test_a_busy_machine_gets_a_plan_with_less_in_it():
    idle, busy = (Budget.of_time(20, 2, own) for own in (Speed(300, 2), Speed(150, 1)))
    assert (idle.work, idle.threads, busy.work, busy.threads) == (40, 2, 20, 1)


def test_threads_that_share_a_batch_learn_what_one_thread_does(monkeypatch):
    monkeypatch.setattr(device, "has_bf16", lambda _: False)
    contents, rng = random_model("pairs", 0, scale=0.3).contents, np.random.default_rng(0)
    batch = Batch(rng.integers(2, 5, (4, 96)), np.vstack([rng.integers(2, 5, (3, 96)), [0] * 96]))
    moments = []
    for threads in (1, 3):
        network, options = (contents.layout, contents.members), TrainOptions(threads=threads)
        with closing(Engine(*network, options, np.ones(5), 384, ProcessGroup())) as own:
            own.step(batch, 0, 0.01, 0)
            moments.append({n: a for n, a in own.state().items() if n.startswith("first_moment")})
    for name, moment in moments[0].items():
        assert moments[1][name] == pytest.approx(moment, abs=1e-7)


def test_a_large_table_learns_from_its_listed_rows_as_from_a_dense_gradient(monkeypatch):
    monkeypatch.setattr(device, "has_bf16", lambda _: False)
    symbols = [chr(0x4E00 + n) for n in range(2000)]
    contents = random_model("chars", 0, target=symbols, scale=0.3, tied_output=True).contents
    batch, kinds, moments = Batch(np.random.default_rng(0).integers(2, 60, (3, 64))), set(), []
    embedding, options = torch.nn.functional.embedding, TrainOptions(threads=2, shortlist=256)

    def noted(ids, table, sparse):
        kinds.add(sparse)
        return embedding(ids, table, sparse=sparse)

    for lookup in (noted, lambda ids, table, sparse: embedding(ids, table)):
        monkeypatch.setattr(torch.nn.functional, "embedding", lookup)
        network = contents.layout, contents.members
        with closing(Engine(*network, options, np.ones(2002), 192, ProcessGroup())) as own:
            for step in range(2):  # The second must not see the first's gradient.
                own.step(batch, step, 1e-6, step)
            moments.append(own.state()["first_moment.0.target.embedding"])
    assert kinds == {True}
    assert moments[0] == pytest.approx(moments[1], abs=1e-7) and moments[0].any()


def test_an_epoch_has_each_row_once_among_rows_of_like_length():
    lengths = np.random.default_rng(0).integers(2, 40, 640)
    stream = bucketed(lengths, 32, seed=0, first_step=0)
    epoch = [next(stream) for _ in range(20)]
    assert sorted(np.concatenate(epoch)) == list(range(640))
    assert max(np.ptp(lengths[rows]) for rows in epoch) <= 6


@pytest.mark.parametrize(
    ("quota", "most"), [("100000 100000", 1), ("50000 100000", 1), ("max 100000", None)]
)
def test_a_container_quota_limits_the_cores(tmp_path, quota, most):
    unlimited = usable_cores(tmp_path)
    (tmp_path / "cpu.max").write_text(quota + "\n")
    assert usable_cores(tmp_path) == (most or unlimited)
