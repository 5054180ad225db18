"""torch, ONNX Runtime and the NumPy reference compute the same thing."""

import numpy as np
import onnx
import pytest
import reference
import torch
from helpers import LANGUAGE, SEQ2SEQ, random_model, runtime

from seqling.ids import END, IGNORED, UNKNOWN
from seqling.jobs.base.batches import Batch
from seqling.runtime import language, seq2seq
from seqling.runtime.graph import Graph
from seqling.text.vocabulary import Sequences
from seqling.training.backend.loss import draw_shortlist, exact_log_prob, logits, loss_and_slope
from seqling.training.backend.networks import Pass


def mixed_rows(seed, lengths):
    rng = np.random.default_rng(seed)
    return [rng.integers(UNKNOWN, 5, length).tolist() for length in lengths]


def padded(rows, fill):
    return Sequences.of(rows).padded(np.arange(len(rows)), fill)


def torch_pass(contents):
    return Pass(contents.layout, {n: torch.tensor(w) for n, w in contents.members[0].items()})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("network", SEQ2SEQ, ids=str)
def test_the_three_encoder_decoders_agree(network, seed):
    model = random_model("pairs", seed, source="xyzab", **network)
    sources, targets = mixed_rows(seed, [1, 7, 3, 5]), mixed_rows(seed + 9, [4, 2, 6, 0])
    check_agreement(model, sources, targets)


def test_they_agree_on_a_stepping_decoders_tags():
    model = random_model("pairs", 0, [*"abc\t", "\tN", "\tV"], attention="stepping")
    check_agreement(model, [[2, 3, 4, 5, 6], [3, 5, 7, 6], [1, 2]], mixed_rows(0, [5, 2, 4]))


def check_agreement(model, sources, targets):
    contents = model.contents
    batch = Batch(padded(targets, IGNORED), padded(sources, END))
    expected = [
        reference.token_log_probs(contents, *pair) for pair in zip(sources, targets, strict=True)
    ]
    found = runtime(model).scorer.log_probs(batch.source, batch.targets)
    for column, wanted in zip(found.T, expected, strict=True):
        assert column[: len(wanted)] == pytest.approx(wanted, abs=2e-3)
    total = exact_log_prob(contents.layout, contents.members, batch)
    assert total == pytest.approx(np.concatenate(expected).sum(), abs=5e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("network", LANGUAGE, ids=str)
def test_the_three_language_models_agree_and_stepping_equals_reading(network, seed):
    model = random_model("chars", seed, scale=1.2, **network)
    contents, rows = model.contents, mixed_rows(seed, [0, 36, 3, 6])
    batch = Batch(padded(rows, IGNORED))
    expected = np.concatenate([reference.token_log_probs(contents, None, row) for row in rows])
    assert runtime(model).network_log_probs(Sequences.of(rows)) == pytest.approx(expected, abs=2e-3)
    state, stepped = runtime(model).stepper.start(len(rows)), np.zeros(batch.targets.shape)
    for at, (read, wanted) in enumerate(zip(batch.inputs, batch.targets, strict=True)):
        following, state = runtime(model).stepper.step(state, read)
        stepped[at] = following[np.arange(len(rows)), np.maximum(wanted, END)]
    assert stepped.T[batch.targets.T != IGNORED] == pytest.approx(expected, abs=2e-3)
    total = exact_log_prob(contents.layout, contents.members, batch)
    assert total == pytest.approx(expected.sum(), abs=5e-3)


def test_a_bilstm_language_model_never_sees_the_word_it_predicts():
    run = torch_pass(random_model("words", 0, bidirectional=True).contents)
    one, other = (
        logits(run, run.features(Batch(padded([row], IGNORED)))[0])
        for row in ([2, 3, 4, 2, 3], [2, 3, 2, 4, 4])
    )
    # The rows first differ in their third word, so only what is predicted after it may change.
    assert torch.equal(one[:3], other[:3])
    assert not torch.allclose(one[3], other[3], atol=1e-2)


def test_carrying_the_state_equals_one_long_window():
    run = torch_pass(random_model("chars", 0, scale=1.0).contents)
    targets = np.array(mixed_rows(0, [10, 10])).T
    whole, _ = run.features(Batch(targets))
    _, state = run.features(Batch(targets[:4], carried=np.zeros(2, dtype=bool)))
    rest, _ = run.features(Batch(targets[4:], None, targets[3], np.array([True, False])), state)
    assert torch.allclose(rest[::2], whole[8::2], atol=1e-5)
    assert not torch.allclose(rest[1::2], whole[9::2], atol=1e-2)


def test_every_default_lstm_is_one_fused_call():
    run = torch_pass(random_model("pairs", 0).contents)
    batch = Batch(padded(mixed_rows(0, [5, 2]), IGNORED), padded(mixed_rows(1, [3, 6]), END))
    if not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    with torch.profiler.profile() as profile:
        run.features(batch)
    calls = {event.key: event.count for event in profile.key_averages()}
    assert calls["aten::mkldnn_rnn_layer"] == 4  # Two directions, and two decoder layers.


def test_a_shortlist_holds_the_targets_and_estimates_the_normaliser_without_bias():
    rng = np.random.default_rng(0)
    priors, values, targets = (
        1 / np.arange(1.0, 2001),
        rng.random(2000),
        np.array([1999, IGNORED, 7]),
    )
    lists = [draw_shortlist(targets, priors, 256, rng) for _ in range(500)]
    assert all({7, 1999} <= set(ids) and len(ids) == 256 for ids, _ in lists)
    estimates = [(values[ids] / np.exp(log_chances)).sum() for ids, log_chances in lists]
    assert np.mean(estimates) == pytest.approx(values.sum(), rel=0.02)


def test_every_graph_is_valid_onnx():
    graphs = []
    for network in SEQ2SEQ:
        contents = random_model("pairs", 0, **network).contents
        graphs.append(Graph())
        seq2seq.add_scoring(graphs[-1], contents.layout, contents.members)
    for network in LANGUAGE:
        contents = random_model("chars", 0, **network).contents
        build = (
            language.bidirectional_graph if "bidirectional" in network else language.forward_graph
        )
        graphs.append(build(contents.layout, contents.members[0]))
    for graph in graphs:
        onnx.checker.check_model(onnx.load_from_string(graph.serialized()), full_check=True)


def test_the_written_out_gradient_equals_autograd():
    torch.manual_seed(0)
    scores, targets = (torch.randn(5, 7) * 3).requires_grad_(), np.array([3, IGNORED, 0, 6, 3])
    run = torch_pass(random_model("chars", 0).contents)
    loss, slope = loss_and_slope(run, scores, targets, smoothing=0.1, scale=0.25)
    entropy = torch.nn.functional.cross_entropy
    assert loss == pytest.approx(4 * entropy(scores, torch.tensor(targets)).item())
    entropy(scores, torch.tensor(targets), label_smoothing=0.1).backward()
    assert torch.allclose(slope, scores.grad, atol=1e-6)
