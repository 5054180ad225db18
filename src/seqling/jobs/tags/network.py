"""The tagger as ONNX nodes, from the characters of its words to the labels that they get."""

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

_EDITS_PER_WORD = 4
_IMPOSSIBLE = -1e7  # Below the score of any valid path.


def alphabet_of(contents: Contents) -> Alphabet:
    """Return a model's tables of characters."""
    return Alphabet(**arrays_under(contents.tables, "alphabet"))


def add_tagger(g: Graph, contents: Contents, columns: Sequence[Column], scores: bool) -> None:
    """Add the graph that labels `sentences` [B, T], which has words' numbers from 1, and then 0.

    For the column at index i, the outputs are `ids.i` and `log_probs.i` [B, T, K]. K is 1, except
    for edits. With `scores`, the input `targets` [B, T, columns] gets `target_log_probs`.
    """
    word_hashes = features.add_word_hashes(g, alphabet_of(contents))
    sentences = g.op("Transpose", g.input("sentences", np.int64, ["B", "T"]))
    is_word = g.op("Greater", sentences, 0)  # [T, B]
    words = g.op("Sub", sentences, 1)  # Padding reads the last word, to no effect.
    lengths = g.cast(g.squeeze(g.count(is_word, axis=0), 0), np.int32)
    heads = add_heads(g, contents, _feature_ids(g, contents, word_hashes), words, lengths)
    conditions = Conditions(**arrays_under(contents.tables, "conditions"))
    targets = g.input("targets", np.int64, ["B", "T", len(columns)]) if scores else ""

    target_log_probs = []
    for index, column in enumerate(columns):
        logits = add_logits(g, contents, heads, column.ids)
        places = conditions.places[:, column.ids].astype(np.float64)
        if places.any():
            sums = g.op("MatMul", g.cast(word_hashes, np.float64), places)
            is_allowed = g.cast(g.op("Equal", sums, conditions.sums[column.ids]), np.float32)
            penalties = g.op("Mul", g.op("Sub", 1.0, is_allowed), FORBIDDEN)
            logits = g.op("Add", logits, g.gather(penalties, words))
        log_probs = g.op("LogSoftmax", logits, axis=-1)  # [T, B, V]
        count = min(_EDITS_PER_WORD, len(column.classes)) if column.kind == EDITS else 1
        if column.scheme:
            best = _best_valid_path(g, log_probs, is_word, column.labels, column.scheme)
            best_log_probs = g.op("GatherElements", log_probs, best, axis=2)
        else:
            best_log_probs, best = g.ops("TopK", 2, log_probs, ints(count))
        shape = ("B", "T", count)
        g.output(f"ids.{index}", _swapped(g, g.op("Add", best, column.ids.start)), np.int64, shape)
        g.output(f"log_probs.{index}", _swapped(g, best_log_probs), np.float32, shape)
        if scores:
            ids = _swapped(g, g.slice(targets, index, index + 1, axis=2))
            classes = g.op("Max", g.op("Sub", ids, column.ids.start), 0)
            target_log_probs.append(g.op("GatherElements", log_probs, classes, axis=2))
    if scores:
        all_columns = _swapped(g, g.concat(*target_log_probs))
        g.output("target_log_probs", all_columns, np.float32, ("B", "T", len(columns)))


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


def _best_valid_path(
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
