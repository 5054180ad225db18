from collections import Counter, defaultdict

import numpy as np
import pytest

from seqling.ids import END
from seqling.text.ngram import NGram, count_ngrams, fit_mix
from seqling.text.vocabulary import Sequences

START = "start"


class PlainKneserNey:
    """Chen and Goodman's interpolated, modified Kneser-Ney, on dictionaries."""

    def __init__(self, sentences, size):
        raw, before = Counter(), defaultdict(set)
        for sentence in sentences:
            tokens = (START, *sentence, END)
            for stop in range(2, len(tokens) + 1):
                for start in range(max(stop - 4, 0), stop):
                    raw[tokens[start:stop]] += 1
                    before[tokens[start + 1 : stop]].add(tokens[start])
        self.size = size
        self.counts = {
            g: n if len(g) == 4 or g[0] == START else len(before[g]) for g, n in raw.items()
        }
        self.discounts = {order: self.estimate(order) for order in (1, 2, 3, 4)}

    def estimate(self, order):
        n = Counter(count for gram, count in self.counts.items() if len(gram) == order)
        if not all(n[k] for k in (1, 2, 3, 4)):
            return [0, 0.5, 1, 1.5]
        y = n[1] / (n[1] + 2 * n[2])
        return [0, *(max(k - (k + 1) * y * n[k + 1] / n[k], 0.1) for k in (1, 2, 3))]

    def distribution(self, history):
        shorter = self.distribution(history[1:]) if history else np.full(self.size, 1 / self.size)
        counts = np.array([self.counts.get((*history, token), 0) for token in range(self.size)])
        if not counts.any():
            return shorter
        taken = np.array([self.discounts[len(history) + 1][min(count, 3)] for count in counts])
        return (counts - taken + taken.sum() * shorter) / counts.sum()


def zipf_sentences(rng, count, size, longest):
    return [
        (1 + rng.zipf(1.5, rng.integers(1, longest + 1)) % (size - 2)).tolist()
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("count", "size", "longest"), [(1, 5, 1), (6, 5, 4), (400, 40, 8), (900, 300, 6)]
)
def test_the_ngram_matches_a_plain_reference_and_sums_to_one(count, size, longest):
    rng = np.random.default_rng(count)
    train = zipf_sentences(rng, count, size, longest)
    ngram, plain = (
        NGram(count_ngrams(Sequences.of(train).ids, size, 4)),
        PlainKneserNey(train, size),
    )
    test, expected = train[:5] + zipf_sentences(rng, 25, size, 7), []
    for sentence in test:
        for position, token in enumerate([*sentence, END]):
            wanted = plain.distribution((START, *sentence[:position])[-3:])
            found = ngram.distribution(sentence[:position])
            assert found == pytest.approx(wanted, rel=1e-5) and found.sum() == pytest.approx(1)
            expected.append(wanted[token])
    assert ngram.probabilities(Sequences.of(test).ids) == pytest.approx(expected, rel=1e-5)


def test_the_fitted_weight_is_the_best_on_a_grid():
    rng = np.random.default_rng(0)
    ngram, lstm, grid = rng.random(500) ** 4, rng.random(500) ** 3, np.linspace(0, 1, 101)
    best = max(grid, key=lambda weight: np.log(weight * ngram + (1 - weight) * lstm).sum())
    assert fit_mix(ngram, lstm) == pytest.approx(best, abs=0.01)
