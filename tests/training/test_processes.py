"""Two real processes on loopback, under torchrun."""

import json
import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import SEQLING, TINY, flags, random_model, random_strings, run

import seqling
from seqling.ids import IGNORED
from seqling.jobs.base.batches import Batch
from seqling.modelfile import storage
from seqling.training.backend.loss import logits
from seqling.training.backend.networks import ForwardPass

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
# This script saves the engine's last state. After one unclipped step, Adam's first moment is a
# tenth of the gradient.
GRADIENTS_SCRIPT = """
import sys
import numpy as np
import seqling
from seqling.machine import is_leader
from seqling.training.backend import Engine

close = Engine.close
def save_and_close(engine):
    state = engine.state()
    if is_leader():
        np.savez(f"{sys.argv[1]}/{job}.npz", **state)
    close(engine)
Engine.close = save_and_close

options = dict(clip=0.0, dropout=0.0, hidden=16, embedding=8, optimizer="adamw", threads=1)
job = "pairs"
seqling.train(job, sys.argv[2], steps=1, batch_size=33, ensemble=2, **options)
job = "chars"
seqling.train(job, sys.argv[2], steps=3, batch_size=5, read_as="text", **options)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        _, port = server.getsockname()
        return str(port)


def torchrun():
    return [*TORCHRUN, "--master-addr=127.0.0.1", f"--master-port={free_port()}"]


@pytest.fixture(autouse=True)
def loopback(monkeypatch):
    _, first_interface = socket.if_nameindex()[0]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", first_interface)


def start_ranks(*commands):
    """Start each command as torchrun would, so that a test can tell the processes apart."""
    shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    return [
        subprocess.Popen(
            [*SEQLING, *map(str, command)],
            env=os.environ | shared | {"RANK": str(rank)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank, command in enumerate(commands)
    ]


def wait_for_errors(ranks):
    """Wait for the processes to end, and return each one's standard error."""
    outputs = [rank.communicate(timeout=200) for rank in ranks]
    errors = [stderr for _, stderr in outputs]
    assert "Traceback" not in "".join(errors)
    return errors


def test_two_processes_get_the_gradient_of_one_on_the_joined_batch(lexicon, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")  # In fp32, rounding cannot hide a fault.
    script = tmp_path / "gradients.py"
    script.write_text(GRADIENTS_SCRIPT)
    for name, launcher in (("one", [sys.executable]), ("two", torchrun())):
        (tmp_path / name).mkdir()
        subprocess.run([*launcher, script, tmp_path / name, lexicon], check=True, timeout=200)
    for job in ("pairs", "chars"):
        one, two = (np.load(tmp_path / name / f"{job}.npz") for name in ("one", "two"))
        compared = [name for name in one if name.startswith(("first_moment", "carried"))]
        assert len(compared) > 5 and ("carried" in compared) == (job == "chars")
        for name in compared:
            assert np.abs(one[name] - two[name]).max() < 1e-3 * np.abs(one[name]).max(), name


def test_a_timed_run_under_torchrun_prints_and_writes_once(lexicon, tmp_path):
    command = ["-m", "seqling", "train", "pairs", lexicon, "-o", tmp_path / "m", "--time", "3s"]
    done = subprocess.run(
        [*torchrun(), *command, "--json", *flags(TINY)], capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["finished"]
    assert done.stderr.count("network:") == done.stderr.count("in each of 2 processes") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_signal_to_one_stops_both_and_the_run_resumes_to_the_same_file(lexicon, tmp_path):
    def commands(name, *more):
        # The second process never sees the first one's files, as on another machine.
        start = ["train", "chars", lexicon, "--read-as=text", "--steps=80", *flags(TINY), *more]
        return [*start, "-o", tmp_path / name], [*start, "-o", tmp_path / "nowhere" / name]

    def finish(ranks, status=0):
        errors = wait_for_errors(ranks)
        assert [rank.returncode for rank in ranks] == [status] * 2, errors

    finish(start_ranks(*commands("whole")))
    ranks = start_ranks(*commands("broken"))
    leader, follower = ranks
    next(line for line in leader.stderr if "dev loss" in line)
    follower.send_signal(signal.SIGTERM)
    finish(ranks, 143)
    header, _ = storage.read(tmp_path / "broken.checkpoint", "checkpoint")
    assert 0 < header["state"]["step"] < 80
    # Only the leader is told to resume.
    leaders_command, _ = commands("broken", "--resume")
    _, followers_command = commands("broken")
    finish(start_ranks(leaders_command, followers_command))
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()


def test_processes_with_different_data_stop_and_say_so(lexicon, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("\n".join(random_strings(50)))
    commands = [["train", "chars", data, "-o", tmp_path / "m"] for data in (lexicon, other)]
    ranks = start_ranks(*commands)
    leaders_error, followers_error = wait_for_errors(ranks)
    assert [rank.returncode for rank in ranks] == [1, 1]
    assert "Lost contact" in leaders_error
    assert "other training data than process 0" in followers_error


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_is_named_and_nothing_is_written(lexicon, tmp_path):
    done = run("train", "pairs", lexicon, "-o", tmp_path / "m", "--device", "cuda", status=1)
    assert "--device is cuda, but" in done.stderr and "--device cpu" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="this machine has no GPU")
@pytest.mark.parametrize(
    "attention", ["monotonic", "dot", "additive", "stepping", "aligned", "none"]
)
def test_a_model_from_a_gpu_answers_on_the_cpu(lexicon, attention):
    options = {"steps": 400, "device": "cuda", "attention": attention, "ensemble": 1}
    assert seqling.train("pairs", lexicon, **options).predict("cab") == "C A B"


@pytest.mark.parametrize("attention", ["monotonic", "dot", "additive", "stepping", "aligned"])
def test_a_pass_keeps_every_tensor_on_the_device_of_its_weights(attention):
    """torch's meta device computes nothing, but refuses a stray CPU tensor as a GPU would."""
    contents = random_model("pairs", 0, attention=attention, bridge="joined").contents
    weights = {
        name: torch.tensor(weight, device="meta") for name, weight in contents.members[0].items()
    }
    batch = Batch(np.array([[2, 3], [0, IGNORED]]), np.array([[2, 3], [0, 0]]))
    forward_pass = ForwardPass(contents.layout, weights)
    features, _ = forward_pass.features(batch)
    assert logits(forward_pass, features).is_meta
