"""Alignments, the stepping decoder's search, and the n-grams beside it, each against an oracle."""

from itertools import pairwise, product

import numpy as np
import pytest
import reference
from helpers import TINY, hypotheses, random_model, random_strings, runtime, spelled

import seqling
from seqling.ids import COPY, END, SKIP
from seqling.jobs.pairs.transducer import alignment
from seqling.modelfile.contents import with_prefix
from seqling.text.ngram import NGram
from seqling.text.vocabulary import Sequences


def paths(source, target, copies, i=0, j=0):
    """Every way through, as lists of (source id, action)."""
    here = [*source, END][i]
    if (i, j) == (len(source), len(target)):
        yield []
    moves = [(SKIP, 1, 0)] * (i < len(source))
    if j < len(target):
        moves.append((2 * target[j], 0, 1))
        if i < len(source):
            moves.append((COPY if copies[here] == target[j] else 2 * target[j] + 1, 1, 1))
    for action, across, down in moves:
        for rest in paths(source, target, copies, i + across, j + down):
            yield [(here, action), *rest]


def random_rows(seed):
    rng = np.random.default_rng(seed)
    sources = [rng.integers(1, 5, rng.integers(1, 5)).tolist() for _ in range(12)]
    targets = [rng.integers(1, 5, rng.integers(0, 5)).tolist() for _ in range(12)]
    copies = np.array([-1, 1, 2, 4, -1])
    rows = alignment.Alignable(Sequences.of(sources), Sequences.of(targets), copies, False)
    return rng, rows, [list(paths(*pair, copies)) for pair in zip(sources, targets, strict=True)]


@pytest.mark.parametrize("seed", range(10))
def test_an_alignment_is_the_cheapest_of_all_paths(seed):
    rng, rows, every = random_rows(seed)
    costs = rng.integers(0, 900, (5, 10)).astype(np.int16)
    for actions, own in zip(alignment.viterbi_actions(rows, costs).lists(), every, strict=True):
        prices = {tuple(a for _, a in path): sum(int(costs[s]) for s in path) for path in own}
        assert prices[tuple(actions)] == min(prices.values())


@pytest.mark.parametrize("seed", range(5))
def test_expected_counts_weigh_every_path_by_its_chance(seed):
    rng, rows, every = random_rows(seed)
    log_odds, wanted = -3 * rng.random((5, 10)), np.zeros((5, 10))
    for own in every:
        chances = np.exp([sum(log_odds[step] for step in path) for path in own])
        for path, chance in zip(own, chances / chances.sum(), strict=True):
            for step in path:
                wanted[step] += chance
    found = sum(own.expected_counts(log_odds) for own in rows.batches(np.arange(12)))
    assert found == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(6))
def test_a_wide_beam_finds_every_path_in_order_and_reports_what_score_does(seed):
    model = random_model("pairs", seed, target="xy", text={"longest_run": 1}, attention="stepping")
    expected = {}
    for length in range(1, 6):
        for target in product((2, 3), repeat=length):
            for path in paths([2, 3], target, [-1] * 5):
                actions = [action for _, action in path]
                has_run = any(a % 2 == b % 2 == 0 for a, b in pairwise(actions))
                if not has_run and actions[:2] != [SKIP, SKIP]:
                    expected[*actions] = reference.token_log_probs(model.contents, [2, 3], actions)
    found = hypotheses(model, "ab", 500)
    totals = {path: own.sum() for path, own in expected.items()}
    assert {tuple(own.tokens): own.log_prob for own in found} == pytest.approx(totals, abs=2e-3)
    assert [own.score for own in found] == pytest.approx(sorted(totals.values())[::-1], abs=2e-3)
    assert all(own.ids == [a // 2 for a in own.tokens if a != SKIP] for own in found)
    outputs = model.predict("ab", nbest=30).outputs
    scores = model.score([("ab", own.text) for own in outputs])
    assert [o.log_prob for o in outputs] == pytest.approx([s.log_prob for s in scores], abs=1e-3)


def test_the_search_mixes_in_the_ngram_and_an_export_does_too(tmp_path):
    pairs = [(w, spelled(w.replace("ab", "q").replace("c", "ks"))) for w in random_strings(500)]
    model = seqling.train("pairs", pairs, steps=3, **TINY)
    assert runtime(model).text.ngram_weight > 0 and model.training["dev"]["wer"] < 15
    assert seqling.train("pairs", pairs, steps=3, ngram=False, **TINY).training["dev"]["wer"] > 60
    ngram, source = NGram(with_prefix(model.contents.tables, "ngram")), "hcabgfab"
    encoded = runtime(model).codec.encode_source(source)
    for found in hypotheses(model, source, 30):
        joints = runtime(model).transducer.joints_of(
            Sequences.of([encoded.ids]), Sequences.of([found.tokens])
        )
        counted = np.log(ngram.probabilities(runtime(model).transducer.ngram_ids(joints))).sum()
        wanted = found.log_prob + runtime(model).text.ngram_weight * counted
        assert found.score == pytest.approx(wanted, abs=1e-2)
    assert seqling.export(model, tmp_path / "m.onnx", check=pairs)["wer"] < 15


@pytest.mark.parametrize(
    ("answer", "attention"),
    [
        (spelled, "stepping"),
        (lambda word: word + "s", "stepping"),
        (lambda word: word[::-1], "monotonic"),
        (lambda word: word + "-" + word, "monotonic"),
    ],
)
def test_only_data_that_keeps_its_order_is_stepped_through(answer, attention):
    pairs = [(word, answer(word)) for word in random_strings(300, lengths=(4, 8))]
    assert seqling.train("pairs", pairs, steps=1, **TINY).contents.network.attention == attention
