"""torch, ONNX Runtime and the NumPy reference compute the same thing."""

from dataclasses import replace
from itertools import chain

import numpy as np
import onnx
import pytest
import reference
import torch
import treebank
from helpers import LANGUAGE, SEQ2SEQ, random_model

import seqling
from seqling.ids import END, IGNORED, UNKNOWN
from seqling.jobs.base.batches import Batch
from seqling.jobs.base.model import runtime_of
from seqling.jobs.table import model_of
from seqling.jobs.tags import features as word_features
from seqling.jobs.tags.characters import new_alphabet
from seqling.runtime import language, seq2seq
from seqling.runtime.graph import Graph
from seqling.text.vocabulary import Sequences
from seqling.training.backend.loss import draw_shortlist, exact_log_prob, logits, loss_and_gradient
from seqling.training.backend.networks import ForwardPass


def random_rows(seed, lengths):
    """Return a row of random ids for each of `lengths`."""
    rng = np.random.default_rng(seed)
    return [rng.integers(UNKNOWN, 5, length).tolist() for length in lengths]


def padded(rows, fill):
    """Return `rows` as a batch [T, B], closed by END and padded with `fill`."""
    return Sequences.of(rows).padded(np.arange(len(rows)), fill)


def forward_pass(contents):
    """Return a torch forward pass of a model's first member."""
    weights = {name: torch.tensor(weight) for name, weight in contents.members[0].items()}
    return ForwardPass(contents.layout, weights)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("network", SEQ2SEQ, ids=str)
def test_the_three_encoder_decoders_agree(network, seed):
    model = random_model("pairs", seed, source="xyzab", **network)
    sources = random_rows(seed, [1, 7, 3, 5])
    targets = random_rows(seed + 9, [4, 2, 6, 0])
    check_agreement(model, sources, targets)


def test_they_agree_on_a_stepping_decoders_tags():
    model = random_model("pairs", 0, [*"abc\t", "\tN", "\tV"], attention="stepping")
    check_agreement(model, [[2, 3, 4, 5, 6], [3, 5, 7, 6], [1, 2]], random_rows(0, [5, 2, 4]))


def check_agreement(model, sources, targets):
    """Assert that ONNX Runtime and torch score these pairs as the reference does."""
    contents = model.contents
    batch = Batch(padded(targets, IGNORED), padded(sources, END))
    expected = [
        reference.token_log_probs(contents, *pair) for pair in zip(sources, targets, strict=True)
    ]
    onnx_log_probs = runtime_of(model).scorer.log_probs(batch.source, batch.targets)
    for row, expected_row in zip(onnx_log_probs.T, expected, strict=True):
        assert row[: len(expected_row)] == pytest.approx(expected_row, abs=2e-3)
    torch_total = exact_log_prob(contents.layout, contents.members, batch)
    assert torch_total == pytest.approx(np.concatenate(expected).sum(), abs=5e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("network", LANGUAGE, ids=str)
def test_the_three_language_models_agree_and_stepping_equals_reading(network, seed):
    model = random_model("chars", seed, scale=1.2, **network)
    contents = model.contents
    rows = random_rows(seed, [0, 36, 3, 6])
    batch = Batch(padded(rows, IGNORED))
    expected = np.concatenate([reference.token_log_probs(contents, None, row) for row in rows])
    assert runtime_of(model).network_log_probs(Sequences.of(rows)) == pytest.approx(
        expected, abs=2e-3
    )

    state = runtime_of(model).stepper.start(len(rows))
    stepped = np.zeros(batch.targets.shape)
    for position, (inputs, targets) in enumerate(zip(batch.inputs, batch.targets, strict=True)):
        log_probs, state = runtime_of(model).stepper.step(state, inputs)
        stepped[position] = log_probs[np.arange(len(rows)), np.maximum(targets, END)]
    assert stepped.T[batch.targets.T != IGNORED] == pytest.approx(expected, abs=2e-3)

    torch_total = exact_log_prob(contents.layout, contents.members, batch)
    assert torch_total == pytest.approx(expected.sum(), abs=5e-3)


def test_a_bilstm_language_model_never_sees_the_word_it_predicts():
    forward = forward_pass(random_model("words", 0, bidirectional=True).contents)

    def logits_of(row):
        features, _ = forward.features(Batch(padded([row], IGNORED)))
        return logits(forward, features)

    first = logits_of([2, 3, 4, 2, 3])
    second = logits_of([2, 3, 2, 4, 4])
    # The rows first differ in their third word, so only what is predicted after it may change.
    assert torch.equal(first[:3], second[:3])
    assert not torch.allclose(first[3], second[3], atol=1e-2)


def test_carrying_the_state_equals_one_long_window():
    forward = forward_pass(random_model("chars", 0, scale=1.0).contents)
    targets = np.array(random_rows(0, [10, 10])).T
    whole, _ = forward.features(Batch(targets))
    _, state = forward.features(Batch(targets[:4], carried=np.zeros(2, dtype=bool)))
    # Only the first row carries its state on. In the features, the two rows alternate.
    second_window = Batch(targets[4:], previous=targets[3], carried=np.array([True, False]))
    rest, _ = forward.features(second_window, state)
    assert torch.allclose(rest[::2], whole[8::2], atol=1e-5)
    assert not torch.allclose(rest[1::2], whole[9::2], atol=1e-2)


def test_every_default_lstm_is_one_fused_call():
    forward = forward_pass(random_model("pairs", 0).contents)
    batch = Batch(padded(random_rows(0, [5, 2]), IGNORED), padded(random_rows(1, [3, 6]), END))
    if not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    with torch.profiler.profile() as profile:
        forward.features(batch)
    calls = {event.key: event.count for event in profile.key_averages()}
    assert calls["aten::mkldnn_rnn_layer"] == 4  # Two directions, and two decoder layers.


def test_a_shortlist_holds_the_targets_and_estimates_the_normaliser_without_bias():
    rng = np.random.default_rng(0)
    proposal = 1 / np.arange(1.0, 2001)
    values = rng.random(2000)
    targets = np.array([1999, IGNORED, 7])
    shortlists = [draw_shortlist(targets, proposal, 256, rng) for _ in range(500)]
    assert all({7, 1999} <= set(ids) and len(ids) == 256 for ids, _ in shortlists)
    estimates = [(values[ids] / np.exp(log_probs)).sum() for ids, log_probs in shortlists]
    assert np.mean(estimates) == pytest.approx(values.sum(), rel=0.02)


def test_every_graph_is_valid_onnx():
    graphs = []
    for network in SEQ2SEQ:
        contents = random_model("pairs", 0, **network).contents
        graph = Graph()
        seq2seq.add_scoring(graph, contents.layout, contents.members)
        graphs.append(graph)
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
    scores = (torch.randn(5, 7) * 3).requires_grad_()
    targets = np.array([3, IGNORED, 0, 6, 3])
    forward = forward_pass(random_model("chars", 0).contents)
    loss, gradient = loss_and_gradient(forward, scores, targets, smoothing=0.1, scale=0.25)
    cross_entropy = torch.nn.functional.cross_entropy  # The mean over the 4 real targets.
    assert loss == pytest.approx(4 * cross_entropy(scores, torch.tensor(targets)).item())
    cross_entropy(scores, torch.tensor(targets), label_smoothing=0.1).backward()
    assert torch.allclose(gradient, scores.grad, atol=1e-6)


def test_the_three_taggers_agree_on_padded_sentences():
    data = treebank.as_lists(treebank.sentences(30))
    options = {"embedding": 5, "hidden": 6, "layers": 2, "ensemble": 2, "threads": 1}
    contents = seqling.train("tags", data, steps=1, **options).contents
    rng = np.random.default_rng(0)
    members = [
        {
            name: rng.uniform(-1, 1, shape).astype(np.float32)
            for name, shape in contents.layout.shapes().items()
        }
        for _ in contents.members
    ]
    runtime = runtime_of(model_of(replace(contents, members=members)))
    known = {symbol: id for id, symbol in enumerate(contents.source_symbols, 2)}
    sentences = [*data[:4], (["Unseen"], ["NOUN"])]
    longest = max(len(words) for words, _ in sentences)
    source = np.zeros((longest, len(sentences), word_features.FEATURE_COUNT), dtype=np.int64)
    batch = Batch(np.full((longest, len(sentences), 1), IGNORED), source)
    expected = []
    for row, (words, tags) in enumerate(sentences):
        hashes = word_features.hash_words(words, new_alphabet())
        ids = [
            [known.get(symbol, 1) for symbol in word_features.symbols_of(word)] for word in hashes
        ]
        scores = np.mean(
            [reference.tagger_logits(contents.layout, w, ids) for w in members], axis=0
        )
        targets = runtime.targets(words, {"label": tags})
        expected += [
            np.log(reference.softmax(word[2:])[id - 2])
            for word, [id] in zip(scores, targets, strict=True)
        ]
        source[: len(words), row], batch.targets[: len(words), row] = ids, targets

    words, tags = (list(chain(*side)) for side in zip(*sentences, strict=True))
    lengths = [len(words) for words, _ in sentences]
    outputs = runtime.run(words, lengths, runtime.targets(words, {"label": tags}))
    assert outputs.target_log_probs[:, 0] == pytest.approx(expected, abs=2e-3)
    assert exact_log_prob(contents.layout, members, batch) == pytest.approx(sum(expected), abs=5e-3)
