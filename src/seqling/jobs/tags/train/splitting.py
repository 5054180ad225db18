"""Learns how the training data's text was split into tokens, and its contractions into words."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product

import numpy as np
import regex
from numpy.typing import NDArray

from seqling.ids import Bools, Ids
from seqling.jobs.base.data import sample
from seqling.jobs.tags import splitter
from seqling.jobs.tags.characters import SHAPE_PATTERNS, SHAPES, Alphabet
from seqling.jobs.tags.reading.sentence import Sentence
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph

_MAX_CHARACTERS = 400_000
_EPOCHS = 5
_PLACES_PER_STEP = 128
_MARGIN = 12  # By which the sum of a place's weights must be on the right side of zero.
_MIN_CONTRACTED_WORDS = 3  # The distinct ones that show an ending to be a word of its own.
_MIN_CONTRACTED_SHARE = 0.8

_UNSPACED = SHAPE_PATTERNS["unspaced letter"]
# These two match the space between two tokens, where a writer leaves it out.
_NEVER_SPACED = regex.compile(
    rf"(?i).* (?:[.,;:!?%\p{{Pe}}]+|n['’]t)|[\p{{Ps}}¿¡] .*|.*{_UNSPACED}\p{{M}}* {_UNSPACED}.*"
)
_SOMETIMES_SPACED = regex.compile(r"[\p{P}\p{S}]+ .*|.* [\p{P}\p{S}]+|.* ['’]\w{1,2}|\w+['’] .*")
# What the data does not show is cut beside a mark, except in tokens such as these.
_JOINING_SAMPLES = "A", "a", "\u0301", "א", "1", "-"  # One character of each such shape.
_PARTING_SAMPLES = ".", "$", "字"
_USUAL_REPEATS = 8  # Data that has more such tokens outvotes these.
_USUAL_TOKENS = (
    ["3.5 ", "ab ", "6,000 ", "cd ", "12:30 ", "ef", "... ", "gh ", "7.25", "."],
    ["https://ab.cd/ef?g=h ", "ij ", "kl@mn.op ", "qr", "."],
)


def learn_splitter(
    sentences: Sequence[Sentence], alphabet: Alphabet, earlier: NDArray[np.int8] | None
) -> NDArray[np.int8]:
    """Return the splitter's weights, starting from those of an `earlier` model if there is one.

    Where the data does not say how its words were spaced, they are spaced as is usual.
    """
    mean_length = sum(len(word) + 1 for sentence in sentences for word in sentence.words) / len(
        sentences
    )
    sentences = sample(sentences, int(_MAX_CHARACTERS / mean_length))
    lines = [line for sentence in sentences if (line := _written_tokens(sentence))]
    if not lines and earlier is not None:
        return earlier
    if 2 * len(lines) < len(sentences) and earlier is None:
        rng = random.Random(0)
        lines += [
            _spaced_as_usual(sentence.tokens or sentence.words, rng) for sentence in sentences
        ]
    if earlier is None:
        lines += _USUAL_TOKENS * _USUAL_REPEATS
    weights = _usual_weights(alphabet) if earlier is None else earlier.astype(np.float64)
    weights = _averaged_perceptron(*_places(lines, alphabet), weights)
    return np.round(weights * 127 / max(np.abs(weights).max(), 1)).astype(np.int8)


def _usual_weights(alphabet: Alphabet) -> NDArray[np.float64]:
    """Return weights that cut only beside punctuation, symbols and Chinese characters."""
    samples = [*_JOINING_SAMPLES, *_PARTING_SAMPLES]
    pairs = [
        [one + other] if {one, other}.issubset(_JOINING_SAMPLES) else [one, other]
        for one, other in product(samples, repeat=2)
    ]
    features, is_cut = _places(pairs, alphabet)
    weights = np.zeros(splitter.TABLE_SIZE)
    weights[features[:, 0]] = np.where(is_cut, _MARGIN, -_MARGIN)
    return weights


def _written_tokens(sentence: Sentence) -> list[str] | None:
    """Return each token with the spaces after it, if the sentence has a text that they fit."""
    if sentence.text is None or sentence.tokens is None:
        return None
    written = []
    rest = sentence.text.lstrip()
    for token in sentence.tokens:
        if not rest.startswith(token):
            return None
        after = rest[len(token) :].lstrip()
        written.append(rest[: len(rest) - len(after)])
        rest = after
    return written


def _spaced_as_usual(tokens: list[str], rng: random.Random) -> list[str]:
    """Return each token with the space, if any, that a writer might put after it."""

    def space(pair: str) -> str:
        is_left_out = _SOMETIMES_SPACED.fullmatch(pair) and rng.random() < 0.5
        return "" if is_left_out or _NEVER_SPACED.fullmatch(pair) else " "

    return [token + space(f"{token} {after}") for token, after in pairwise(tokens)] + tokens[-1:]


def _places(lines: list[list[str]], alphabet: Alphabet) -> tuple[Ids, Bools]:
    """Return the features of each place that the splitter must judge, and whether it is a cut."""
    parts = [part for line in lines for part in (*line, splitter.MARGIN)]
    text = "".join(parts)
    is_cut = np.zeros(len(text), dtype=bool)
    is_cut[list(accumulate(map(len, parts[:-1])))] = True

    graph = Graph()
    features, shape, previous_shape = splitter.add_features(graph, alphabet)
    graph.output("features", features, np.int64, ["M", "F"])
    graph.output("shape", shape, np.int64, ["M"])
    graph.output("previous_shape", previous_shape, np.int64, ["M"])
    session = open_session(graph.serialized())
    outputs = [session.run(None, piece) for piece in splitter.pieces(text)]
    rows, shapes, previous_shapes = map(np.concatenate, zip(*outputs, strict=True))
    is_judged = (shapes != SHAPES["space"]) & (previous_shapes != SHAPES["space"])
    return rows[is_judged], is_cut[is_judged]


def _averaged_perceptron(
    features: Ids, is_cut: Bools, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Train a perceptron with a margin, and return its mean weights (Collins 2002)."""
    rng = np.random.default_rng(0)
    signs = np.where(is_cut, 1, -1)
    late_changes = np.zeros_like(weights)  # Each change, times the step at which it came.
    step = 0
    for _ in range(_EPOCHS):
        order = rng.permutation(len(signs))
        for start in range(0, len(order), _PLACES_PER_STEP):
            rows = order[start : start + _PLACES_PER_STEP]
            wrong = rows[weights[features[rows]].sum(axis=1) * signs[rows] < _MARGIN]
            if len(wrong):
                # A feature that many wrong places share must not move by their number.
                changes = signs[wrong, None] / np.sqrt(len(wrong))
                np.add.at(weights, features[wrong], changes)
                np.add.at(late_changes, features[wrong], step * changes)
            step += 1
    return weights - late_changes / max(step, 1)


def learn_contractions(sentences: Sequence[Sentence]) -> tuple[dict[str, list[str]], list[str]]:
    """Return the words of each token that is usually contracted, and the endings that are words.

    Both are in lower case. A token such as `its` stands for itself, if an ending would cut it.
    """
    totals = Counter(token.lower() for sentence in sentences for token in sentence.tokens or ())
    readings: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for sentence in sentences:
        for token, words in sentence.contractions:
            if words:
                readings[token.lower()][tuple(word.lower() for word in words)] += 1
    contractions = {
        token: list(counts.most_common(1)[0][0])
        for token, counts in readings.items()
        if 2 * counts.total() > totals[token]
    }
    endings = sorted(_endings(contractions, list(totals)), key=lambda end: (-len(end), end))
    exceptions = [token for token in totals if token.endswith(tuple(endings))]
    return {token: [token] for token in exceptions} | contractions, endings


def _endings(contractions: dict[str, list[str]], tokens: list[str]) -> Iterator[str]:
    counts = Counter(words[-1] for token, words in contractions.items() if "".join(words) == token)
    for ending, count in counts.items():
        if count >= _MIN_CONTRACTED_WORDS:
            total = sum(token.endswith(ending) and token != ending for token in tokens)
            if count >= _MIN_CONTRACTED_SHARE * total:
                yield ending
