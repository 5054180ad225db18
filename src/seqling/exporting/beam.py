"""search.beam_search as an ONNX loop. It keeps K rows an input, and a dropped row has no merit."""

import math
from typing import Any, Protocol

import numpy as np

from seqling.ids import END
from seqling.modelfile.contents import Contents
from seqling.runtime.graph import Graph, ints
from seqling.runtime.seq2seq import decode_all, encode_all, of_members, source_forms, state_forms

NEVER = -math.inf
# What the loop carries besides the decoder's state. R is B * K, and ids begin with END.
_CARRIED: dict[str, tuple[type, tuple[str, ...]]] = {
    "prefixes": (np.int64, ("R", "L")),
    "merits": (np.float32, ("B", "K")),
    "log_probs": (np.float32, ("B", "K")),
    "found_ids": (np.int64, ("B", "N", "L")),
    "found_merits": (np.float32, ("B", "N")),
    "found_log_probs": (np.float32, ("B", "N")),
    "found_truncated": (np.int64, ("B", "N")),
}


class GraphRules(Protocol):
    def prepare(self, g: Graph, given: str, owners: str) -> tuple[str, str]:
        """From the caller's ids [B, S], give the encoder's [B, S] and each row's limit [R, 1]."""

    def apply(self, g: Graph, following: str, prefixes: str, position: str) -> str:
        """Give the gains [R, V] for writing each token at `position`."""


def add_search(g: Graph, contents: Contents, rules: GraphRules, beam: int, nbest: int) -> None:
    layout, beam = contents.layout, max(beam, nbest)
    given = g.op("Pad", g.input("source", np.int64, ("B", "S")), ints(0, 0, 0, 1))
    inputs = g.unsqueeze(g.size(given, 0), 0)
    owners = g.op("Div", g.op("Range", 0, g.op("Mul", g.size(given, 0), beam), 1), beam)
    source, limits = rules.prepare(g, given, owners)
    encoded = encode_all(g, layout, contents.members, g.op("Transpose", source))
    fixed = {n: g.row(encoded[n], owners) for n in of_members(source_forms(layout), layout)}
    moving = of_members(state_forms(layout), layout)

    def each(value: Any, *sizes: int) -> str:
        return g.op("Expand", value, g.join(inputs, ints(*sizes)))

    first = {name: g.row(encoded[name], owners) for name in moving} | {
        "prefixes": g.filled(END, limits),
        "merits": each(np.array([0, *[NEVER] * (beam - 1)], dtype=np.float32), beam),
        "log_probs": each(0.0, beam),
        "found_ids": each(END, nbest, 1),
        "found_merits": each(NEVER, nbest),
        "found_log_probs": each(NEVER, nbest),
        "found_truncated": each(0, nbest),
    }
    # An unnamed size may change from one turn of the loop to the next.
    forms = {n: (kind, [None] * len(shape)) for n, (kind, shape) in (moving | _CARRIED).items()}
    body = g.inner()
    position = body.input("position", np.int64, ())
    body.input("went_on", np.bool_, ())
    old = {name: body.input(f"old_{name}", *form) for name, form in forms.items()}
    tokens = body.row(old["prefixes"], -1, axis=1)
    following, state = decode_all(body, layout, contents.members, tokens, fixed | old)
    at_limit = body.op("Equal", limits, position)  # [R, 1]
    only_end = np.where(np.arange(layout.target_size) == END, 0, NEVER).astype(np.float32)
    gains = rules.apply(body, following, old["prefixes"], position)
    gains = body.op("Where", at_limit, body.op("Add", following, only_end), gains)
    rows, new = _extend(body, old, following, gains, at_limit, layout.target_size, beam, nbest)
    new |= {name: body.row(state[name], rows) for name in moving}
    best_left = body.op("ReduceMax", new["merits"], keepdims=0)
    body.output("goes_on", body.op("Greater", best_left, NEVER), np.bool_, ())
    for name, form in forms.items():
        body.output(f"new_{name}", new[name], *form)

    finals = g.ops("Loop", len(forms), "", np.array(True), *map(first.get, forms), body=body)  # type: ignore[arg-type]
    last = dict(zip(forms, finals, strict=True))
    g.output("ids", g.slice(last["found_ids"], 1, axis=2), np.int64, ("B", nbest, "T"))
    g.output("log_probs", last["found_log_probs"], np.float32, ("B", nbest))
    g.output("truncated", g.cast(last["found_truncated"], np.bool_), np.bool_, ("B", nbest))


def _extend(
    g: Graph,
    old: dict[str, str],
    following: str,
    gains: str,
    at_limit: str,
    size: int,
    beam: int,
    nbest: int,
) -> tuple[str, dict[str, str]]:
    """Keep each input's best extensions. Return the rows [R] that they extend, and the rest."""

    def by_input(x: str) -> str:
        return g.reshape(x, -1, beam * size)

    def picked(x: str, places: str) -> str:
        return g.op("GatherElements", x, places, axis=1)

    extended = by_input(g.op("Add", g.reshape(old["merits"], -1, 1), gains))
    merits, chosen = g.ops("TopK", 2, extended, ints(beam))  # [B, K]
    parents = g.op("Div", chosen, size)
    tokens = g.op("Sub", chosen, g.op("Mul", parents, size))
    firsts = g.unsqueeze(g.op("Range", 0, g.size(gains, 0), beam), 1)
    rows = g.reshape(g.op("Add", parents, firsts), -1)
    prefixes = g.join(g.row(old["prefixes"], rows), g.reshape(tokens, -1, 1))
    log_probs = g.op("Add", picked(old["log_probs"], parents), picked(by_input(following), chosen))

    # TopK prefers the earlier of equals, so a row that has not ended never displaces a blank.
    has_ended = g.op("Equal", tokens, END)
    offered = g.join(old["found_merits"], g.op("Where", has_ended, merits, NEVER))
    found_merits, kept = g.ops("TopK", 2, offered, ints(nbest))
    shape = g.join(g.op("Shape", tokens), ints(-1))
    ids = g.op("Pad", old["found_ids"], ints(0, 0, 0, 0, 0, 1))
    ids = g.join(ids, g.op("Reshape", prefixes, shape), axis=1)
    truncated = picked(g.reshape(g.cast(at_limit, np.int64), -1, beam), parents)
    can_win = g.op("Greater", merits, g.slice(found_merits, nbest - 1))
    return rows, {
        "prefixes": prefixes,
        "merits": g.op("Where", g.op("And", can_win, g.op("Not", has_ended)), merits, NEVER),
        "log_probs": log_probs,
        "found_ids": g.op("GatherND", ids, g.unsqueeze(kept, 2), batch_dims=1),
        "found_merits": found_merits,
        "found_log_probs": picked(g.join(old["found_log_probs"], log_probs), kept),
        "found_truncated": picked(g.join(old["found_truncated"], truncated), kept),
    }
