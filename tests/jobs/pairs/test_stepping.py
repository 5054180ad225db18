"""Tests the neural transducer's alignments, search and joint n-gram against brute force."""

from itertools import pairwise, product

import numpy as np
import pytest
import reference
from helpers import TINY, hypotheses, random_model, random_strings, spelled

import seqling
from seqling.ids import COPY, END, SKIP
from seqling.jobs.base.model import runtime_of
from seqling.jobs.pairs.transducer import alignment
from seqling.modelfile.contents import arrays_under
from seqling.text.ngram import NGram
from seqling.text.vocabulary import Sequences


def all_paths(source, target, copies, i=0, j=0):
    """Yield every alignment of source[i:] with target[j:], as a list of (source id, action).

    `copies` has the target id that copying each source id writes, or -1.
    """
    has_source, has_target = i < len(source), j < len(target)
    if not has_source and not has_target:
        yield []
    source_id = source[i] if has_source else END
    moves = []  # Each is an action, and the positions that it leads to.
    if has_source:
        moves.append((SKIP, i + 1, j))
    if has_target:
        write_and_stay = 2 * target[j]
        moves.append((write_and_stay, i, j + 1))
    if has_source and has_target:
        write_and_advance = COPY if copies[source_id] == target[j] else 2 * target[j] + 1
        moves.append((write_and_advance, i + 1, j + 1))
    for action, next_i, next_j in moves:
        for rest in all_paths(source, target, copies, next_i, next_j):
            yield [(source_id, action), *rest]


def actions_of(path):
    return tuple(action for _, action in path)


def stays(action):
    return action % 2 == 0


def random_pairs_and_paths(rng):
    """Return 12 random pairs to align, and every path of each pair."""
    sources = [rng.integers(1, 5, rng.integers(1, 5)).tolist() for _ in range(12)]
    targets = [rng.integers(1, 5, rng.integers(0, 5)).tolist() for _ in range(12)]
    copies = np.array([-1, 1, 2, 4, -1])
    pairs = alignment.Alignable(
        Sequences.of(sources), Sequences.of(targets), copies, copies_stems=False
    )
    return pairs, [list(all_paths(*pair, copies)) for pair in zip(sources, targets, strict=True)]


@pytest.mark.parametrize("seed", range(10))
def test_an_alignment_is_the_cheapest_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    pairs, paths_by_pair = random_pairs_and_paths(rng)
    costs = rng.integers(0, 900, (5, 10)).astype(np.int16)  # [source ids, actions]
    alignments = alignment.viterbi_actions(pairs, costs).lists()
    for actions, paths in zip(alignments, paths_by_pair, strict=True):
        cost_of = {actions_of(path): sum(int(costs[joint]) for joint in path) for path in paths}
        assert cost_of[tuple(actions)] == min(cost_of.values())


@pytest.mark.parametrize("seed", range(5))
def test_expected_counts_weigh_every_path_by_its_chance(seed):
    rng = np.random.default_rng(seed)
    pairs, paths_by_pair = random_pairs_and_paths(rng)
    log_weights = -3 * rng.random((5, 10))  # [source ids, actions]
    expected = np.zeros((5, 10))
    for paths in paths_by_pair:
        weights = np.exp([sum(log_weights[joint] for joint in path) for path in paths])
        for path, posterior in zip(paths, weights / weights.sum(), strict=True):
            for joint in path:
                expected[joint] += posterior
    counts = sum(lattice.expected_counts(log_weights) for lattice in pairs.batches(np.arange(12)))
    assert counts == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_a_wide_beam_finds_every_path_in_order_and_reports_what_score_does(seed):
    model = random_model("pairs", seed, target="xy", text={"longest_run": 1}, attention="stepping")
    source = [2, 3]  # The ids of "ab".
    expected = {}
    for length in range(1, 6):
        for target in product((2, 3), repeat=length):
            for actions in map(actions_of, all_paths(source, target, copies=[-1] * 5)):
                stays_twice = any(stays(one) and stays(other) for one, other in pairwise(actions))
                if not stays_twice and actions[:2] != (SKIP, SKIP):
                    log_probs = reference.token_log_probs(model.contents, source, list(actions))
                    expected[actions] = log_probs.sum()

    beam = hypotheses(model, "ab", 500)
    log_prob_of = {tuple(hypothesis.tokens): hypothesis.log_prob for hypothesis in beam}
    assert log_prob_of == pytest.approx(expected, abs=2e-3)
    best_first = sorted(expected.values(), reverse=True)
    assert [hypothesis.score for hypothesis in beam] == pytest.approx(best_first, abs=2e-3)
    for hypothesis in beam:
        assert hypothesis.ids == [action // 2 for action in hypothesis.tokens if action != SKIP]

    outputs = model.predict("ab", nbest=30).outputs
    scores = model.score([("ab", output.text) for output in outputs])
    rescored = [score.log_prob for score in scores]
    assert [output.log_prob for output in outputs] == pytest.approx(rescored, abs=1e-3)


def test_the_search_mixes_in_the_ngram_and_an_export_does_too(tmp_path):
    pairs = [
        (word, spelled(word.replace("ab", "q").replace("c", "ks"))) for word in random_strings(500)
    ]
    model = seqling.train("pairs", pairs, steps=3, **TINY)
    assert runtime_of(model).text.ngram_weight > 0 and model.training["dev"]["wer"] < 15
    assert seqling.train("pairs", pairs, steps=3, ngram=False, **TINY).training["dev"]["wer"] > 60
    ngram = NGram(arrays_under(model.contents.tables, "ngram"))
    transducer = runtime_of(model).transducer
    source = "hcabgfab"
    source_ids = Sequences.of([runtime_of(model).codec.encode_source(source).ids])
    for hypothesis in hypotheses(model, source, 30):
        joints = transducer.joints_of(source_ids, Sequences.of([hypothesis.tokens]))
        ngram_log_prob = np.log(ngram.probabilities(transducer.ngram_ids(joints))).sum()
        expected = hypothesis.log_prob + runtime_of(model).text.ngram_weight * ngram_log_prob
        assert hypothesis.score == pytest.approx(expected, abs=1e-2)
    assert seqling.export(model, tmp_path / "m.onnx", check=pairs)["wer"] < 15


@pytest.mark.parametrize(
    ("target_of", "attention"),
    [
        (spelled, "stepping"),
        (lambda word: word + "s", "stepping"),
        (lambda word: word[::-1], "monotonic"),
        (lambda word: word + "-" + word, "monotonic"),
    ],
)
def test_only_data_that_keeps_its_order_is_stepped_through(target_of, attention):
    pairs = [(word, target_of(word)) for word in random_strings(300, lengths=(4, 8))]
    assert seqling.train("pairs", pairs, steps=1, **TINY).contents.network.attention == attention
