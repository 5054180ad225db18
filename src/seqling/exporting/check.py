"""Running an export in a bare session, beside the model that it came from."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from seqling.couplet_text import is_punctuation, unspaced
from seqling.errors import DataError
from seqling.exporting.rules import UNKNOWN_PUNCTUATION, usual_tone
from seqling.models.couplets import CoupletsModel
from seqling.models.language import LanguageModel
from seqling.models.pairs import PairsModel
from seqling.models.seq2seq import Seq2SeqModel
from seqling.models.words import WordsModel
from seqling.options import SampleOptions, SearchOptions
from seqling.pair_text import Source
from seqling.results import percent
from seqling.runtime.blocks import open_session
from seqling.sampling import draw
from seqling.step import END, RESERVED, UNKNOWN
from seqling.tones import tones_in
from seqling.vocabulary import Rows

_MADE_UP, _BATCH = 100, 16
_TEXTS, _TEXT_LENGTH, _PROMPT = 8, 30, 5
# An answer's ids and its log-probability.
Best = tuple[tuple[int, ...], float]


def best_answers(graph: bytes, sources: Sequence[Sequence[int]]) -> list[Best]:
    session, found = open_session(graph), []
    for start in range(0, len(sources), _BATCH):
        rows = Rows.of(sources[start : start + _BATCH])
        ids, log_probs, _ = session.run(None, {"source": rows.padded(np.arange(len(rows))).T})
        best = zip(ids[:, 0].tolist(), log_probs[:, 0].tolist(), strict=True)
        found += [(tuple(row[: row.index(END)]), log_prob) for row, log_prob in best]
    return found


def differences(ours: Sequence[Best], theirs: Sequence[Best]) -> dict[str, Any]:
    gaps = [abs(a[1] - b[1]) for a, b in zip(ours, theirs, strict=True) if a[0] == b[0]]
    return {
        "checked": len(ours),
        "answers_changed": percent(len(ours) - len(gaps), len(ours)),
        "largest_score_change": max(gaps, default=0.0),
    }


def _made_up_ids(size: int) -> list[list[int]]:
    """A model file has no example inputs. Its symbols run from common to rare, as these do."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(3, size - RESERVED + 3)
    return [
        (RESERVED + rng.choice(len(shares), length, p=shares / shares.sum())).tolist()
        for length in rng.integers(2, 10, _MADE_UP)
    ]


def compare_pairs(
    model: PairsModel, graph: bytes, options: SearchOptions, texts: list[str] | None
) -> tuple[dict[str, Any], list[str]]:
    """Also return the export's answers as text."""
    codec = model.codec
    if texts is None:
        sources = [Source(ids, [], []) for ids in _made_up_ids(len(codec.source))]
    else:
        sources = [codec.encode_source(text) for text in texts]
    ours = [(found[0].tokens, found[0].log_prob) for found in model.search_ids(sources, options)]
    theirs = best_answers(graph, [source.ids for source in sources])
    answers = [codec.decode(ids, s) for (ids, _), s in zip(theirs, sources, strict=True)]
    return differences(ours, theirs), answers


def couplet_ids(model: Seq2SeqModel, line: str) -> list[int]:
    """An unknown character gets an id of its own past the vocabulary, so that repeats show."""
    ids, size = model.codec.encode_source(line).ids, len(model.codec.source)
    return [
        token
        if token != UNKNOWN
        else UNKNOWN_PUNCTUATION
        if is_punctuation(c)
        else size + line.index(c)
        for c, token in zip(line, ids, strict=True)
    ]


def compare_couplets(
    model: CoupletsModel, graph: bytes, options: SearchOptions, texts: list[str] | None
) -> dict[str, Any]:
    """Lines whose tones the export must misread are counted apart."""
    source = model.codec.source
    if texts is None:
        texts = ["".join(map(source.__getitem__, ids)) for ids in _made_up_ids(len(source))]
    lines, ours = [], []
    for line in map(unspaced, texts):
        if tones_in(line) == [usual_tone(c) if c in source.ids else "" for c in line]:
            try:
                best = model.search([line], options)[0][0][0]
            except DataError:  # The model knows too few characters to answer it.
                continue
            lines.append(line)
            ids = model.codec.target.encode(model.codec.text.split_target(best.text))
            ours.append((tuple(ids), best.log_prob))
    theirs = best_answers(graph, [couplet_ids(model, line) for line in lines])
    return differences(ours, theirs) | {"not_comparable": len(texts) - len(lines)}


def compare_language(model: LanguageModel, graph: bytes) -> dict[str, Any]:
    """Read a prompt of the model's own sampling, then go on one step at a time."""
    rng, session = np.random.default_rng(0), open_session(graph)
    states = json.loads(session.get_modelmeta().custom_metadata_map["seqling"])["state"]
    rows, expected = zip(*(_sampled(model, rng) for _ in range(_TEXTS)), strict=True)
    state = {n: np.zeros((_TEXTS, own["width"]), own["type"]) for n, own in states.items()}
    outputs, read = ["log_probs", *(f"next_{name}" for name in states)], 0
    ours: list[Best] = []
    theirs: list[Best] = []
    for stop in range(_PROMPT, _TEXT_LENGTH + 1):
        found, *after = session.run(outputs, {"tokens": np.array(rows)[:, read:stop], **state})
        state, read = dict(zip(states, after, strict=True)), stop
        ours += [_likeliest(own[stop - 1]) for own in expected]
        theirs += map(_likeliest, found)
    return differences(ours, theirs)


def _likeliest(log_probs: np.ndarray) -> Best:
    return (int(log_probs.argmax()),), float(log_probs.max())


def _sampled(model: LanguageModel, rng: np.random.Generator) -> tuple[list[int], list[np.ndarray]]:
    """A text's ids from its opening END, and the log-probabilities after each."""
    ids, state = [END], model.stepper.start(1)
    expected: list[np.ndarray] = []
    while len(expected) < _TEXT_LENGTH:
        log_probs, state = model.read(state, ids[-1:])
        if isinstance(model, WordsModel):
            log_probs = np.log(model.mixed(log_probs, tuple(ids[1:]))).astype(np.float32)
        expected.append(log_probs)
        ids.append(RESERVED + draw(log_probs[RESERVED:], SampleOptions(), rng))
    return ids, expected
