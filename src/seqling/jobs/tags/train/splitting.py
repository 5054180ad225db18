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
_WEIGHTS_PER_CUT = 60  # With fewer, a new feature would often have the hash of a learnt one.
_TABLE_SIZES = 2**16, 2**21
_EPOCHS = 5
_KEPT_SHARE = 0.75
_PLACES_PER_STEP = 128
_UNITS_PER_NAT = 16  # The weights are rounded to whole numbers in the end.
_MIN_ERROR = 0.005  # A place that is likelier to be right than this teaches nothing.
_STEP_SIZE = 6.0
_USUAL_WEIGHT = 40
_MIN_CONTRACTED_WORDS = 3  # The distinct ones that show an ending to be a word of its own.
_MIN_CONTRACTED_SHARE = 0.8

_UNSPACED = SHAPE_PATTERNS["unspaced letter"]
# These two match the space between two tokens, where a writer leaves it out.
_NEVER_SPACED = regex.compile(
    rf"(?i).* (?:[.,;:!?%\p{{Pe}}]+|n['’]t|['’]\w{{1,2}})|[\p{{Ps}}¿¡] .*"
    rf"|.*{_UNSPACED}\p{{M}}* .*|.* {_UNSPACED}.*"
)
_SOMETIMES_SPACED = regex.compile(r"[\p{P}\p{S}]+ .*|.* [\p{P}\p{S}]+|\w+['’] .*")
# What the data does not show is cut beside punctuation.
_JOINING_SAMPLES = "A", "a", "\u0301", "א", "1", "-", "'"  # One character of each such shape.
_MARKED_TOKENS = "3.5", "a.b", "A.B", "A.b"  # A mark inside a number or a word is part of it.
_PARTING_MARKS = ",;!?()"  # Beside one of these, the writer has only forgotten a space.
_PARTING_SAMPLES = ".", "$", "字"


def learn_splitter(
    sentences: Sequence[Sentence], alphabet: Alphabet, earlier: NDArray[np.int8] | None
) -> NDArray[np.int8]:
    """Return the splitter's weights, starting from those of an `earlier` model if there is one.

    Where the data does not say how its words were spaced, they are spaced as is usual.
    """
    characters = sum(len(" ".join(sentence.words)) for sentence in sentences)
    sentences = sample(sentences, _MAX_CHARACTERS * len(sentences) // characters)
    lines = [line for sentence in sentences if (line := _written_tokens(sentence))]
    if not lines and earlier is not None:
        return earlier
    if 2 * len(lines) < len(sentences) and earlier is None:
        rng = random.Random(0)
        lines += [
            _spaced_as_usual(sentence.tokens or sentence.words, rng) for sentence in sentences
        ]
    if earlier is None:
        cut_count = sum(not token[-1].isspace() for line in lines for token in line)
        size = int(np.clip(_WEIGHTS_PER_CUT * cut_count, *_TABLE_SIZES)) | 1
        weights = _usual_weights(alphabet, size)
    else:
        weights = earlier.astype(np.float64)
    _fit(weights, *_places(_in_paragraphs(lines), alphabet, len(weights)))
    return weights.round().clip(-127, 127).astype(np.int8)


def _usual_weights(alphabet: Alphabet, size: int) -> NDArray[np.float64]:
    """Return weights that cut only beside punctuation, symbols and Chinese characters."""
    samples = [*_JOINING_SAMPLES, *_PARTING_SAMPLES]
    pairs = [
        [one + other] if {one, other}.issubset(_JOINING_SAMPLES) else [one, other]
        for one, other in product(samples, repeat=2)
    ]
    features, is_cut = _places(pairs, alphabet, size)
    weights = np.zeros(size)
    weights[features[:, 0]] = np.where(is_cut, _USUAL_WEIGHT, -_USUAL_WEIGHT)
    marked, _ = _places([[token] for token in _MARKED_TOKENS], alphabet, size)
    weights[marked[0::2, 1]] = weights[marked[1::2, 2]] = -3 * _USUAL_WEIGHT
    parted, _ = _places([[f"a{mark}b"] for mark in _PARTING_MARKS], alphabet, size)
    weights[parted[0::2, 3]] = weights[parted[1::2, 4]] = 3 * _USUAL_WEIGHT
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


def _in_paragraphs(lines: list[list[str]]) -> list[list[str]]:
    """Join sentences in threes, or a full stop would seem to be a token only at a line's end."""
    spaced = [
        line
        if regex.search(_UNSPACED, "".join(line[-2:]))
        else [*line[:-1], line[-1].rstrip() + " "]
        for line in lines
    ]
    return [
        [token for line in (*spaced[at : at + 2], *lines[at + 2 : at + 3]) for token in line]
        for at in range(0, len(lines), 3)
    ]


def _places(lines: list[list[str]], alphabet: Alphabet, size: int) -> tuple[Ids, Bools]:
    """Return the features of each place that the splitter must judge, and whether it is a cut."""
    parts = [part for line in lines for part in (*line, splitter.MARGIN)]
    text = "".join(parts)
    is_cut = np.zeros(len(text), dtype=bool)
    is_cut[list(accumulate(map(len, parts[:-1])))] = True

    graph = Graph()
    features, shape, previous_shape = splitter.add_features(graph, alphabet, size)
    graph.output("features", features, np.int64, ["M", "F"])
    graph.output("shape", shape, np.int64, ["M"])
    graph.output("previous_shape", previous_shape, np.int64, ["M"])
    session = open_session(graph.serialized())
    outputs = [session.run(None, piece) for piece in splitter.pieces(text)]
    rows, shapes, previous_shapes = map(np.concatenate, zip(*outputs, strict=True))
    is_judged = (shapes != SHAPES["space"]) & (previous_shapes != SHAPES["space"])
    return rows[is_judged], is_cut[is_judged]


def _fit(weights: NDArray[np.float64], features: Ids, is_cut: Bools) -> None:
    """Lower the logistic loss by AdaGrad (Duchi et al. 2011), in which rare features move most."""
    rng = np.random.default_rng(0)
    signs = np.where(is_cut, 1, -1)
    squared_gradients = np.full_like(weights, 0.1)
    for _ in range(_EPOCHS):
        order = rng.permutation(len(signs))
        for start in range(0, len(order), _PLACES_PER_STEP):
            rows = order[start : start + _PLACES_PER_STEP]
            # Dropout makes each feature count, or the letters before a cut would explain it away.
            is_kept = rng.random(features[rows].shape) < _KEPT_SHARE
            margins = (weights[features[rows]] * is_kept).sum(axis=1) * signs[rows] / _KEPT_SHARE
            errors = 0.5 - 0.5 * np.tanh(margins / _UNITS_PER_NAT / 2)
            places, columns = np.nonzero(is_kept & (errors > _MIN_ERROR)[:, None])
            used, errors = features[rows[places], columns], errors[places]
            np.add.at(squared_gradients, used, errors**2)
            steps = _STEP_SIZE * errors / np.sqrt(squared_gradients[used])
            np.add.at(weights, used, steps * signs[rows[places]])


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
