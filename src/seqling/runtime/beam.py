"""Beam search as an ONNX loop.

B inputs have K slots each, of which R in all are live; only those reach the decoder. Each live row
offers C extensions, and an input keeps its K best answers. Ids begin with END.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from seqling.ids import END
from seqling.modelfile.contents import Contents
from seqling.runtime.graph import Graph, Signature, Value, ints
from seqling.runtime.seq2seq import decode_all, encode_all, of_members, source_forms, state_forms

NEVER = -math.inf
# What the loop carries besides the state of the decoder and of the rules.
_CARRIED: Signature = {
    "slots": (np.int64, ("R",)),
    "prefixes": (np.int64, ("R", "L")),
    "merits": (np.float32, ("R", 1)),
    "log_probs": (np.float32, ("R", 1)),
    "found_ids": (np.int64, ("B", "K", "L")),
    "found_merits": (np.float32, ("B", "K")),
    "found_log_probs": (np.float32, ("B", "K")),
}


@dataclass(frozen=True)
class Turn:
    """What the rules see at one turn of the loop."""

    g: Graph
    position: str  # How many tokens each row has written.
    owners: str  # [R]
    prefixes: str  # [R, L]
    following: str  # The model's log-probabilities, [R, V].
    state: dict[str, str]

    def own(self, by_input: str) -> str:
        return self.g.row(by_input, self.owners)


class GraphRules(ABC):
    # Whether the model alone decides when to stop. An answer then wins only by ending in the lead,
    # since a short one would otherwise beat a long one by the small costs of its right tokens.
    is_open_ended = False
    fewest_offers = 1
    # If not 0, a row gives way to a better one that agrees on this many of its latest tokens.
    memory = 0

    @abstractmethod
    def prepare(self, g: Graph, given: str) -> str:
        """Turn the caller's ids [B, S], closed by END, into the encoder's."""

    def first_state(self, g: Graph, given: str) -> dict[str, str]:
        """Whatever `rescore` carries from turn to turn, each int64 [B, W]."""
        return {}

    @abstractmethod
    def apply(self, turn: Turn) -> str:
        """Give the gains [R, V] for writing each token. In time, every row must end."""

    def rescore(self, turn: Turn, tokens: str, gains: str) -> tuple[str, dict[str, str]]:
        """Revise the gains of the best `tokens` [R, C], and give the next states [R, C, W]."""
        return gains, {}

    def finish(self, g: Graph, ids: str) -> tuple[str, str]:
        """Turn the tokens [B, K, T] into symbols. Also say which answers are cut short, [B, K]."""
        return ids, g.op("Less", g.row(ids, 0, axis=2), END)


@dataclass(frozen=True)
class Searched:
    """Each input's K best answers, best first. Where there are fewer, merits are NEVER."""

    ids: str
    log_probs: str
    truncated: str
    merits: str  # What the rules made of `log_probs`.
    tokens: str  # As the decoder wrote them.


def add_search(
    g: Graph, contents: Contents, rules: GraphRules, beam: Value, margin: Value
) -> Searched:
    """A row is dropped once it is `margin` nats behind its input's best."""
    layout, width = contents.layout, g.reshape(g.op("Identity", beam), 1)
    given = g.op("Pad", g.input("source", np.int64, ("B", "S")), ints(0, 0, 0, 1))
    source = g.op("Transpose", rules.prepare(g, given))
    encoded = encode_all(g, layout, contents.members, source)
    fixed = {name: encoded[name] for name in of_members(source_forms(layout), layout)}
    moving, ruled = of_members(state_forms(layout), layout), rules.first_state(g, given)
    column = g.slice(given, 0, 1)
    grid = g.join(g.slice(g.op("Shape", given), 0, 1, axis=0), width)  # The shape [B, K].
    first = {
        **{name: encoded[name] for name in moving},
        **ruled,
        "slots": g.op("Mul", g.op("Range", 0, g.size(given, 0), 1), beam),
        "prefixes": g.filled(END, column),
        "merits": g.filled(0.0, column),
        "log_probs": g.filled(0.0, column),
        "found_ids": g.op("Expand", END, g.join(grid, ints(1))),
        "found_merits": g.op("Expand", NEVER, grid),
        "found_log_probs": g.op("Expand", NEVER, grid),
    }
    carried = moving | dict.fromkeys(ruled, (np.int64, ("R", "W"))) | _CARRIED
    # An unnamed size may change from one turn of the loop to the next.
    forms = {name: (kind, [None] * len(shape)) for name, (kind, shape) in carried.items()}
    offers = g.op("Min", g.op("Max", width, ints(rules.fewest_offers)), ints(layout.target_size))

    body = g.inner()
    position = body.input("position", np.int64, ())
    body.input("went_on", np.bool_, ())
    old = {name: body.input(f"old_{name}", *form) for name, form in forms.items()}
    owners, latest = body.op("Div", old["slots"], beam), body.row(old["prefixes"], -1, axis=1)
    following, state = decode_all(body, layout, contents.members, latest, owners, fixed | old)
    turn = Turn(body, position, owners, old["prefixes"], following, old)
    gains, tokens = body.ops("TopK", 2, rules.apply(turn), offers)  # [R, C]
    gains, after = rules.rescore(turn, tokens, gains)
    merits, chosen = _best_offers(body, old, body.op("Add", old["merits"], gains), grid, offers)
    if rules.is_open_ended:
        merits = _from_the_leader(body, merits, old["found_merits"])
    offered = body.op("Add", old["log_probs"], _picked(body, following, tokens))
    log_probs, tokens = (body.row(body.reshape(x, -1), chosen) for x in (offered, tokens))
    rows = body.op("Div", chosen, offers)
    prefixes = body.join(body.row(old["prefixes"], rows), body.unsqueeze(tokens, 2))
    if rules.memory:
        merits = _recombined(body, merits, prefixes, rules.memory)
    is_live, new = _keep_ended(body, old, prefixes, merits, log_probs, width, margin)

    slots = body.reshape(body.op("NonZero", body.reshape(is_live, -1)), -1)
    rows, chosen = (body.row(body.reshape(x, -1), slots) for x in (rows, chosen))
    new |= {name: body.row(state[name], rows) for name in moving} | {"slots": slots}
    new |= {name: body.row(body.op("Flatten", x, axis=2), chosen) for name, x in after.items()}
    for name, x in (("prefixes", prefixes), ("merits", merits), ("log_probs", log_probs)):
        new[name] = body.row(body.op("Flatten", x, axis=2), slots)
    body.output("goes_on", body.op("Greater", body.op("Size", slots), 0), np.bool_, ())
    for name, form in forms.items():
        body.output(f"new_{name}", new[name], *form)

    finals = g.ops("Loop", len(forms), "", np.array(True), *(first[n] for n in forms), body=body)
    last = dict(zip(forms, finals, strict=True))
    tokens = g.slice(last["found_ids"], 1, axis=2)
    ids, truncated = rules.finish(g, tokens)
    return Searched(ids, last["found_log_probs"], truncated, last["found_merits"], tokens)


def _picked(g: Graph, x: str, places: str) -> str:
    return g.op("GatherElements", x, places, axis=1)


def _best_offers(
    g: Graph, old: dict[str, str], merits: str, grid: str, offers: str
) -> tuple[str, str]:
    """Of `merits` [R, C], give each input's best [B, K], and their places among all R * C."""
    slots = g.unsqueeze(old["slots"], 1)
    shape = g.join(g.op("ReduceProd", grid), offers)
    places = g.op("Reshape", g.op("Range", 0, g.op("Size", merits), 1), g.op("Shape", merits))

    def by_input(x: str, blank: Value) -> str:
        spread = g.op("ScatterND", g.op("Expand", blank, shape), slots, x)
        return g.op("Reshape", spread, g.join(g.slice(grid, 0, 1, axis=0), ints(-1)))

    best, chosen = g.ops("TopK", 2, by_input(merits, NEVER), g.slice(grid, 1, axis=0))
    return best, _picked(g, by_input(places, 0), chosen)


def _from_the_leader(g: Graph, merits: str, found_merits: str) -> str:
    """Count merit from the leading row, until an answer has ended in the lead."""
    leader = g.slice(merits, 0, 1)
    is_open = g.op(
        "And", g.op("Less", g.slice(found_merits, 0, 1), 0.0), g.op("Greater", leader, NEVER)
    )
    return g.op("Sub", merits, g.op("Where", is_open, leader, 0.0))


def _recombined(g: Graph, merits: str, ids: str, memory: int) -> str:
    """Or else on a long line the beam fills with rows that differ only in choices long past."""
    latest = g.slice(ids, -memory, axis=2)
    differences = g.count(
        g.op("Not", g.op("Equal", g.unsqueeze(latest, 1), g.unsqueeze(latest, 2))), 3
    )
    is_twin = g.op("Equal", g.squeeze(differences, 3), 0)  # [B, K, K]
    rank = g.squeeze(g.op("ArgMax", g.cast(is_twin, np.float32), axis=2), 2)
    is_first = g.op("Equal", rank, g.op("Range", 0, g.size(merits, 1), 1))
    return g.op("Where", is_first, merits, NEVER)


def _keep_ended(
    g: Graph, old: dict[str, str], ids: str, merits: str, log_probs: str, width: str, margin: Value
) -> tuple[str, dict[str, str]]:
    """Merge the answers that end here with the earlier ones. Also say which slots go on."""
    has_ended = g.op("Equal", g.row(ids, -1, axis=2), END)
    # TopK prefers the earlier of equals, so a row that has not ended never displaces a blank.
    offered = g.join(old["found_merits"], g.op("Where", has_ended, merits, NEVER))
    found_merits, kept = g.ops("TopK", 2, offered, width)
    ids = g.join(g.op("Pad", old["found_ids"], ints(0, 0, 0, 0, 0, 1)), ids, axis=1)
    best = g.op("Max", g.slice(merits, 0, 1), g.slice(found_merits, 0, 1))
    floor = g.op("Max", g.slice(found_merits, -1), g.op("Sub", best, margin))
    return g.op("And", g.op("Greater", merits, floor), g.op("Not", has_ended)), {
        "found_ids": g.op("GatherND", ids, g.unsqueeze(kept, 2), batch_dims=1),
        "found_merits": found_merits,
        "found_log_probs": _picked(g, g.join(old["found_log_probs"], log_probs), kept),
    }
