"""The tagger as ONNX nodes, from the characters of its words to the labels that they get."""

import math
from collections.abc import Sequence

import numpy as np

from seqling.ids import FORBIDDEN, RESERVED, UNKNOWN, Floats
from seqling.jobs.tags import features
from seqling.jobs.tags.characters import Alphabet
from seqling.jobs.tags.labels import EDITS, Column, Conditions
from seqling.jobs.tags.spans import OUTSIDE, Scheme, may_follow
from seqling.modelfile.contents import Contents, arrays_under
from seqling.runtime.blocks import Blocks
from seqling.runtime.graph import Graph, ints
from seqling.runtime.ngram import binary_search

_EDITS_TRIED = (2, 4)  # For the start of a word, and for its end.
_PAIRS_PER_WORD = 5
_IMPOSSIBLE = -1e7  # Below the score of any valid path.


def alphabet_of(contents: Contents) -> Alphabet:
    """Return a model's tables of characters."""
    return Alphabet(**arrays_under(contents.tables, "alphabet"))


def add_tagger(g: Graph, contents: Contents, columns: Sequence[Column], scores: bool) -> None:
    """Add the graph that labels `sentences` [B, T], which has words' numbers from 1, and then 0.

    For the column at index i, the outputs are `classes.i` and `log_probs.i` [B, T, K], where K is 1
    except for edits. With `scores`, the input `targets` [B, T, groups] gets `target_log_probs`.
    Classes count from 0 in each group.
    """
    word_hashes = features.add_word_hashes(g, alphabet_of(contents))
    sentences = g.op("Transpose", g.input("sentences", np.int64, ["B", "T"]))
    is_word = g.op("Greater", sentences, 0)  # [T, B]
    words = g.op("Sub", sentences, 1)  # Padding reads the last word, to no effect.
    lengths = g.cast(g.squeeze(g.count(is_word, axis=0), 0), np.int32)
    heads = add_heads(g, contents, _feature_ids(g, contents, word_hashes), words, lengths)
    conditions = Conditions(**arrays_under(contents.tables, "conditions"))

    def log_probs_of(ids: slice) -> str:
        logits = add_logits(g, contents, heads, ids)
        places = conditions.places[:, ids].astype(np.float64)
        if places.any():
            found = g.op("MatMul", g.cast(word_hashes, np.float64), places)
            is_allowed = g.cast(g.op("Equal", found, conditions.hashes[ids]), np.float32)
            penalties = g.op("Mul", g.op("Sub", 1.0, is_allowed), FORBIDDEN)
            logits = g.op("Add", logits, g.gather(penalties, words))
        return g.op("LogSoftmax", logits, axis=-1)  # [T, B, V]

    all_groups = []
    for index, column in enumerate(columns):
        groups = [log_probs_of(ids) for ids in column.group_ids]
        all_groups += groups
        count = 1
        if column.scheme:
            best = best_valid_path(g, groups[0], is_word, column.labels, column.scheme)
            best_log_probs = g.op("GatherElements", groups[0], best, axis=2)
        elif column.kind == EDITS:
            best_log_probs, best, count = _best_pairs(g, groups, list(map(len, column.groups)))
        else:
            best_log_probs, best = g.ops("TopK", 2, groups[0], ints(1))
        g.output(f"classes.{index}", _swapped(g, best), np.int64, ("B", "T", count))
        g.output(f"log_probs.{index}", _swapped(g, best_log_probs), np.float32, ("B", "T", count))
    if scores:
        shape = ("B", "T", len(all_groups))
        targets = _swapped(g, g.input("targets", np.int64, shape))
        by_group = [
            g.op("GatherElements", log_probs, g.slice(targets, place, place + 1, axis=2), axis=2)
            for place, log_probs in enumerate(all_groups)
        ]
        g.output("target_log_probs", _swapped(g, g.concat(*by_group)), np.float32, shape)


def _best_pairs(g: Graph, groups: list[str], sizes: list[int]) -> tuple[str, str, int]:
    """Return the log-probabilities and numbers [T, B, K] of the best pairs of edits, and K."""
    counts = [min(size, most) for size, most in zip(sizes, _EDITS_TRIED, strict=True)]
    (start_log_probs, starts), (end_log_probs, ends) = (
        g.ops("TopK", 2, log_probs, ints(count))
        for log_probs, count in zip(groups, counts, strict=True)
    )

    def all_sums(one: str, other: str) -> str:
        return g.reshape(g.op("Add", g.unsqueeze(one, 3), g.unsqueeze(other, 2)), 0, 0, -1)

    count = min(math.prod(counts), _PAIRS_PER_WORD)
    log_probs, order = g.ops("TopK", 2, all_sums(start_log_probs, end_log_probs), ints(count))
    numbers = all_sums(g.op("Mul", starts, sizes[1]), ends)
    return log_probs, g.op("GatherElements", numbers, order, axis=2), count


def _swapped(g: Graph, tensor: str) -> str:
    return g.op("Transpose", tensor, perm=[1, 0, 2])


def _feature_ids(g: Graph, contents: Contents, word_hashes: str) -> str:
    """Return the source id of each hash, or UNKNOWN."""
    known = features.hashes_of(contents.source_symbols)
    before_first, last = np.array(-1, np.int32), np.array(len(known) - 1, np.int32)
    queries = g.cast(word_hashes, np.int32)
    index, is_known = binary_search(g, known, queries, before_first, last, len(known))
    return g.op("Where", is_known, g.op("Add", g.cast(index, np.int64), RESERVED), UNKNOWN)


def add_heads(g: Graph, contents: Contents, feature_ids: str, words: str, lengths: str) -> str:
    """Return the last hidden layers of all the members, side by side, for `words` [T, B].

    A word is a row of `feature_ids` [W, F].
    """
    heads = []
    for weights in contents.members:
        member = Blocks(g, contents.layout, weights)
        vectors = g.op(
            "ReduceSum", member.embed("source.embedding", feature_ids), ints(1), keepdims=0
        )
        states = inputs = g.gather(vectors, words)
        for layer in range(contents.network.layers):
            states, _, _ = member.bilstm(f"encoder.{layer}", states, lengths)
        head = member.linear("head.input", g.concat(states, inputs))
        heads.append(g.op("Relu", g.op("Add", head, weights["head.bias"])))
    return g.concat(*heads)


def add_logits(g: Graph, contents: Contents, heads: str, ids: slice) -> str:
    """Return the members' mean logits for these target ids."""
    members = contents.members
    matrix = np.hstack([weights["output.weight"][ids] for weights in members]) / len(members)
    bias = np.mean([weights["output.bias"][ids] for weights in members], axis=0)
    output = Blocks(g, contents.layout, {"output": matrix.astype(np.float32)})
    return g.op("Add", output.linear("output", heads), bias)


def best_valid_path(
    g: Graph, log_probs: str, is_word: str, labels: list[str], scheme: Scheme
) -> str:
    """Return the classes [T, B, 1] of each sentence's likeliest valid sequence (Viterbi 1967).

    One more state than there are labels stands for the padding, and for both ends of a sentence.
    """
    states = [*labels, OUTSIDE]
    is_valid = np.array([[may_follow(one, other, scheme) for other in states] for one in states])
    transitions: Floats = np.where(is_valid, 0, _IMPOSSIBLE).astype(np.float32)
    only_the_edge = np.array([_IMPOSSIBLE] * len(labels) + [0], dtype=np.float32)
    emissions = g.op("Pad", log_probs, ints(0, 0, 0, 0, 0, 1), 100 * _IMPOSSIBLE)
    emissions = g.op("Where", g.unsqueeze(is_word, 2), emissions, 100 * only_the_edge)
    rows = g.slice(g.op("Shape", is_word), 1, axis=0)
    shape = ("B", len(states))

    # From the last word back: the best score of the rest of the sentence, from each state.
    body = g.inner()
    later = body.unsqueeze(body.input("later", np.float32, shape), 1)
    best_later = body.op("ReduceMax", body.op("Add", later, transitions), axes=[2], keepdims=0)
    rest = body.op("Add", body.input("emitted", np.float32, shape), best_later)
    body.output("carried", rest, np.float32, shape)
    body.output("rest", rest, np.float32, shape)
    at_the_end = g.op("Expand", 100 * only_the_edge, g.concat(rows, ints(1)))
    backwards = {"scan_input_directions": [1], "scan_output_directions": [1]}
    _, rests = g.ops("Scan", 2, at_the_end, emissions, body=body, num_scan_inputs=1, **backwards)

    # From the first word on: the best state that may follow the one before.
    body = g.inner()
    options = body.gather(transitions, body.input("previous", np.int64, ["B"]))
    options = body.op("Add", options, body.input("rest_from_here", np.float32, shape))
    state = body.op("ArgMax", options, axis=1, keepdims=0)
    body.output("latest", state, np.int64, ["B"])
    body.output("state", state, np.int64, ["B"])
    at_the_start = g.op("Expand", len(labels), rows)
    _, path = g.ops("Scan", 2, at_the_start, rests, body=body, num_scan_inputs=1)
    return g.unsqueeze(g.op("Min", path, len(labels) - 1), 2)
