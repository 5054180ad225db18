"""The Kneser-Ney n-gram against a plain reference, and the weight that mixes it with an LSTM."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from seqling.ids import END
from seqling.text.ngram import NGram, count_ngrams, fit_mix
from seqling.text.vocabulary import Sequences

START = "start"
ORDER = 4


class PlainKneserNey:
    """Chen and Goodman's interpolated, modified Kneser-Ney, on dictionaries."""

    def __init__(self, sentences, vocab_size):
        raw_counts = Counter()
        tokens_before = defaultdict(set)
        for sentence in sentences:
            tokens = (START, *sentence, END)
            for stop in range(2, len(tokens) + 1):
                for start in range(max(stop - ORDER, 0), stop):
                    raw_counts[tokens[start:stop]] += 1
                    tokens_before[tokens[start + 1 : stop]].add(tokens[start])
        self.vocab_size = vocab_size
        self.counts = {}
        for ngram, raw_count in raw_counts.items():
            keeps_raw_count = len(ngram) == ORDER or ngram[0] == START
            self.counts[ngram] = raw_count if keeps_raw_count else len(tokens_before[ngram])
        self.discounts = {order: self.estimate_discounts(order) for order in range(1, ORDER + 1)}

    def estimate_discounts(self, order):
        """Return the discounts for counts of 0, 1, 2, and 3 or more."""
        n = Counter(count for ngram, count in self.counts.items() if len(ngram) == order)
        if not all(n[k] for k in (1, 2, 3, 4)):
            return [0, 0.5, 1, 1.5]
        y = n[1] / (n[1] + 2 * n[2])
        return [0, *(max(k - (k + 1) * y * n[k + 1] / n[k], 0.1) for k in (1, 2, 3))]

    def distribution(self, history):
        """Return the probability of each token after `history`."""
        uniform = np.full(self.vocab_size, 1 / self.vocab_size)
        backoff = self.distribution(history[1:]) if history else uniform
        tokens = range(self.vocab_size)
        counts = np.array([self.counts.get((*history, token), 0) for token in tokens])
        if not counts.any():
            return backoff
        discounts = np.array([self.discounts[len(history) + 1][min(count, 3)] for count in counts])
        return (counts - discounts + discounts.sum() * backoff) / counts.sum()


def zipf_sentences(rng, count, vocab_size, max_length):
    """Return random sentences of ids whose frequencies follow Zipf's law."""
    return [
        (1 + rng.zipf(1.5, rng.integers(1, max_length + 1)) % (vocab_size - 2)).tolist()
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("count", "vocab_size", "max_length"), [(1, 5, 1), (6, 5, 4), (400, 40, 8), (900, 300, 6)]
)
def test_the_ngram_matches_a_plain_reference_and_sums_to_one(count, vocab_size, max_length):
    rng = np.random.default_rng(count)
    train = zipf_sentences(rng, count, vocab_size, max_length)
    test = train[:5] + zipf_sentences(rng, 25, vocab_size, 7)
    ngram = NGram(count_ngrams(Sequences.of(train).ids, vocab_size, ORDER))
    reference = PlainKneserNey(train, vocab_size)
    token_probs = []
    for sentence in test:
        for position, token in enumerate([*sentence, END]):
            context = sentence[:position]
            expected = reference.distribution((START, *context)[1 - ORDER :])
            distribution = ngram.distribution(context)
            assert distribution == pytest.approx(expected, rel=1e-5)
            assert distribution.sum() == pytest.approx(1)
            token_probs.append(expected[token])
    assert ngram.probabilities(Sequences.of(test).ids) == pytest.approx(token_probs, rel=1e-5)


def test_the_fitted_weight_is_the_best_on_a_grid():
    rng = np.random.default_rng(0)
    ngram_probs = rng.random(500) ** 4
    lstm_probs = rng.random(500) ** 3

    def log_likelihood(weight):
        return np.log(weight * ngram_probs + (1 - weight) * lstm_probs).sum()

    best_weight = max(np.linspace(0, 1, 101), key=log_likelihood)
    assert fit_mix(ngram_probs, lstm_probs) == pytest.approx(best_weight, abs=0.01)
