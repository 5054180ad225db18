"""Beam search as an ONNX loop, steered by the rules of a job.

Each of B inputs has a beam of K slots. Only the R slots in all that hold a live hypothesis reach
the decoder. At each step:

1. The decoder gives each hypothesis the log-probabilities of its next token.
2. The rules turn those into scores, and each hypothesis proposes its C best tokens as candidates.
3. Each input keeps its K best candidates, and recombines those that end alike.
4. Those that end with END compete for the K finished places, and the rest are pruned by score.
5. The survivors are the next step's live hypotheses.

A hypothesis is ranked by its score, which includes whatever the rules add. Its log-probability is
kept apart, so that the figure reported is the network's alone. L is the length of a prefix, which
begins with END, and W the width of a state that the rules carry.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from seqling.ids import END
from seqling.modelfile.contents import Contents
from seqling.runtime.graph import Graph, Signature, Value, ints
from seqling.runtime.seq2seq import decode_ensemble, encode_ensemble, ensemble_state_signature

IMPOSSIBLE = -math.inf  # The score of a forbidden token, and of an empty slot.


@dataclass(frozen=True)
class SearchStep:
    """What the rules see of the live hypotheses at one step of the search."""

    g: Graph  # The loop's body.
    position: str  # A scalar: how many tokens each hypothesis has written.
    input_index: str  # [R]: the input that each hypothesis answers.
    prefixes: str  # [R, L]
    log_probs: str  # [R, V]: the network's, for the next token.
    state: dict[str, str]  # Includes what the rules carry, each [R, W].

    def per_hypothesis(self, per_input: str) -> str:
        """Give each hypothesis its input's row of `per_input`, turning [B, ...] into [R, ...]."""
        return self.g.gather(per_input, self.input_index)


class GraphRules(ABC):
    """What a job lets the search write, and how it scores each token.

    The search calls each method once, in the order below, as it builds the graph.
    """

    # Whether the model alone decides when to stop. An answer then wins only by ending in the lead,
    # since a short one would otherwise beat a long one by the small costs of its right tokens.
    is_open_ended = False
    # A hypothesis proposes this many candidates even in a narrower beam, for `rescore` to rank.
    min_candidates = 1
    # If not 0, a hypothesis gives way to a better one that has this many latest tokens in common.
    recombination_length = 0

    @abstractmethod
    def prepare(self, g: Graph, source: str) -> str:
        """Add the nodes that run once before the loop, and return the ids for the encoder.

        `source` [B, S] holds the caller's ids, closed by END.
        """

    def initial_state(self, g: Graph, source: str) -> dict[str, str]:
        """Return the first value of each state that `rescore` carries, as int64 [B, W]."""
        return {}

    @abstractmethod
    def score_tokens(self, step: SearchStep) -> str:
        """Return what each next token would add to each hypothesis's score, [R, V].

        The loop has no limit of its own, so the scores must make every hypothesis end in time.
        """

    def rescore(self, step: SearchStep, tokens: str, scores: str) -> tuple[str, dict[str, str]]:
        """Return revised `scores` for the candidate `tokens` [R, C], and their states [R, C, W]."""
        return scores, {}

    def finish(self, g: Graph, tokens: str) -> tuple[str, str]:
        """Return the symbol ids for `tokens` [B, K, T], and which answers are cut short, [B, K]."""
        never = g.op("Less", g.gather(tokens, 0, axis=2), END)  # No id is below END.
        return tokens, never


@dataclass(frozen=True)
class SearchNodes:
    """Each input's K best hypotheses, best first. Any that it lacks score IMPOSSIBLE."""

    ids: str  # [B, K, T]: the symbols of each answer.
    log_probs: str  # [B, K]: the network's alone.
    truncated: str  # [B, K]
    scores: str  # [B, K]: the scores, by which the hypotheses are ranked.
    tokens: str  # [B, K, T]: as the decoder wrote them, so actions in the case of a transducer.


# The name in the graph, the type and the shape of each field of `_Beam`, in the same order.
_BEAM_SIGNATURE: Signature = {
    "slots": (np.int64, ("R",)),
    "prefixes": (np.int64, ("R", "L")),
    "merits": (np.float32, ("R", 1)),
    "log_probs": (np.float32, ("R", 1)),
    "found_ids": (np.int64, ("B", "K", "L")),
    "found_merits": (np.float32, ("B", "K")),
    "found_log_probs": (np.float32, ("B", "K")),
}


class _Beam(NamedTuple):
    """The live and the finished hypotheses, as the loop carries them from step to step."""

    slots: str  # Which of the B * K slots each live hypothesis is in.
    prefixes: str
    scores: str
    log_probs: str
    finished_ids: str
    finished_scores: str
    finished_log_probs: str

    @classmethod
    def from_variables(cls, variables: dict[str, str]) -> Self:
        return cls(*(variables[name] for name in _BEAM_SIGNATURE))

    def as_variables(self) -> dict[str, str]:
        return dict(zip(_BEAM_SIGNATURE, self, strict=True))


class _Hypotheses(NamedTuple):
    """K hypotheses for each input, best first."""

    ids: str  # [B, K, L]
    scores: str  # [B, K]
    log_probs: str  # [B, K]


@dataclass(frozen=True)
class _Settings:
    """The search's sizes, in the forms that ONNX's operators take, and its pruning margin."""

    beam_size: Value  # K, as a scalar.
    k: str  # K, as a vector of one element.
    beam_shape: str  # The vector (B, K).
    candidate_count: str  # C, as a vector of one element.
    margin: Value


def add_search(
    g: Graph, contents: Contents, rules: GraphRules, beam_size: Value, margin: Value
) -> SearchNodes:
    """Add the input `source` [B, S] and a beam search over it, and return the best hypotheses.

    A hypothesis is pruned once its score is `margin` nats behind the best for the same input.
    """
    layout = contents.layout
    k = g.reshape(g.op("Identity", beam_size), 1)

    # Encode the source, closed by one more column of END.
    source = g.op("Pad", g.input("source", np.int64, ("B", "S")), ints(0, 0, 0, 1))
    encoder_ids = g.op("Transpose", rules.prepare(g, source))  # [S, B]
    encoded = encode_ensemble(g, layout, contents.members, encoder_ids)

    # Start each input with one empty hypothesis.
    rule_state = rules.initial_state(g, source)
    beam, beam_shape = _initial_beam(g, source, beam_size, k)
    initial = encoded | rule_state | beam.as_variables()

    # Extend the hypotheses, a token at a time, until none is live.
    candidate_count = g.op("Max", k, ints(rules.min_candidates))
    candidate_count = g.op("Min", candidate_count, ints(layout.target_size))
    settings = _Settings(beam_size, k, beam_shape, candidate_count, margin)
    variables = _loop_signature(contents, rule_state)
    body = g.inner()
    position = body.input("position", np.int64, ())
    body.input("went_on", np.bool_, ())
    old = {name: body.input(f"old_{name}", *declared) for name, declared in variables.items()}
    new = _search_step(body, contents, rules, settings, position, encoded | old)
    body.output("goes_on", body.op("Greater", body.op("Size", new["slots"]), 0), np.bool_, ())
    for name, declared in variables.items():
        body.output(f"new_{name}", new[name], *declared)
    no_step_limit = ""
    starts = [initial[name] for name in variables]
    results = g.ops("Loop", len(variables), no_step_limit, np.array(True), *starts, body=body)

    # Return the finished hypotheses, without the END that each begins with.
    beam = _Beam.from_variables(dict(zip(variables, results, strict=True)))
    tokens = g.slice(beam.finished_ids, 1, axis=2)
    ids, truncated = rules.finish(g, tokens)
    return SearchNodes(ids, beam.finished_log_probs, truncated, beam.finished_scores, tokens)


def _initial_beam(g: Graph, source: str, beam_size: Value, k: str) -> tuple[_Beam, str]:
    """Return a beam with an empty hypothesis in each input's first slot, and the vector (B, K)."""
    column = g.slice(source, 0, 1)  # [B, 1]
    beam_shape = g.concat(g.slice(g.op("Shape", source), 0, 1, axis=0), k)
    beam = _Beam(
        slots=g.op("Mul", g.op("Range", 0, g.size(source, 0), 1), beam_size),
        prefixes=g.filled(END, column),
        scores=g.filled(0.0, column),
        log_probs=g.filled(0.0, column),
        finished_ids=g.op("Expand", END, g.concat(beam_shape, ints(1))),
        finished_scores=g.op("Expand", IMPOSSIBLE, beam_shape),
        finished_log_probs=g.op("Expand", IMPOSSIBLE, beam_shape),
    )
    return beam, beam_shape


def _loop_signature(contents: Contents, rule_state: dict[str, str]) -> Signature:
    """Declare the loop's variables: the decoder's state, the rules' state and the beam."""
    rule_signature: Signature = dict.fromkeys(rule_state, (np.int64, ("R", "W")))
    signature = ensemble_state_signature(contents.layout) | rule_signature | _BEAM_SIGNATURE
    # Only an unnamed size may change from one step of the loop to the next.
    return {name: (dtype, [None] * len(shape)) for name, (dtype, shape) in signature.items()}


def _search_step(
    g: Graph,
    contents: Contents,
    rules: GraphRules,
    settings: _Settings,
    position: str,
    old: dict[str, str],
) -> dict[str, str]:
    """Extend the beam by one token, and return the loop's variables for the next step.

    `old` holds this step's variables and the encoder's values.
    """
    beam = _Beam.from_variables(old)

    # 1. Run the decoder on each live hypothesis's last token.
    input_index = g.op("Div", beam.slots, settings.beam_size)
    last_tokens = g.gather(beam.prefixes, -1, axis=1)
    log_probs, decoder_state = decode_ensemble(
        g, contents.layout, contents.members, last_tokens, input_index, old
    )

    # 2. Propose candidates, [R, C].
    step = SearchStep(g, position, input_index, beam.prefixes, log_probs, old)
    token_scores, tokens = g.ops("TopK", 2, rules.score_tokens(step), settings.candidate_count)
    token_scores, rule_state = rules.rescore(step, tokens, token_scores)
    candidate_scores = g.op("Add", beam.scores, token_scores)

    # 3. Keep each input's best candidates, [B, K].
    scores, chosen = _best_candidates(g, beam, candidate_scores, settings)
    if rules.is_open_ended:
        scores = _relative_to_leader(g, scores, beam.finished_scores)
    candidate_log_probs = g.op("Add", beam.log_probs, _take_along_rows(g, log_probs, tokens))
    chosen_log_probs = _take_flat(g, candidate_log_probs, chosen)
    chosen_tokens = _take_flat(g, tokens, chosen)
    parents = g.op("Div", chosen, settings.candidate_count)  # The hypothesis that each extends.
    prefixes = g.concat(g.gather(beam.prefixes, parents), g.unsqueeze(chosen_tokens, 2))
    if rules.recombination_length:
        scores = _recombine(g, scores, prefixes, rules.recombination_length)

    # 4. Set aside those that have ended, and prune the rest.
    extended = _Hypotheses(prefixes, scores, chosen_log_probs)
    finished, is_live = _finish_and_prune(g, beam, extended, settings)

    # 5. Pack the survivors into R rows again, each with the states that go with it.
    slots = g.reshape(g.op("NonZero", g.reshape(is_live, -1)), -1)
    parents = _take_flat(g, parents, slots)
    chosen = _take_flat(g, chosen, slots)
    decoder_names = ensemble_state_signature(contents.layout)
    new = {name: g.gather(decoder_state[name], parents) for name in decoder_names}
    new |= {name: _take_flat_rows(g, state, chosen) for name, state in rule_state.items()}
    next_beam = _Beam(
        slots=slots,
        prefixes=_take_flat_rows(g, extended.ids, slots),
        scores=_take_flat_rows(g, extended.scores, slots),
        log_probs=_take_flat_rows(g, extended.log_probs, slots),
        finished_ids=finished.ids,
        finished_scores=finished.scores,
        finished_log_probs=finished.log_probs,
    )
    return new | next_beam.as_variables()


def _best_candidates(g: Graph, beam: _Beam, scores: str, settings: _Settings) -> tuple[str, str]:
    """Return each input's best of `scores` [R, C], and their indices among R * C, both [B, K]."""
    beam_shape = settings.beam_shape
    slots = g.unsqueeze(beam.slots, 1)
    full_shape = g.concat(g.op("ReduceProd", beam_shape), settings.candidate_count)  # (B * K, C)
    indices = g.op("Reshape", g.op("Range", 0, g.op("Size", scores), 1), g.op("Shape", scores))

    def group_by_input(candidates: str, filler: Value) -> str:
        """Turn [R, C] into [B, K * C], with `filler` in the empty slots."""
        by_slot = g.op("ScatterND", g.op("Expand", filler, full_shape), slots, candidates)
        return g.op("Reshape", by_slot, g.concat(g.slice(beam_shape, 0, 1, axis=0), ints(-1)))

    grouped_scores = group_by_input(scores, IMPOSSIBLE)
    best_scores, columns = g.ops("TopK", 2, grouped_scores, g.slice(beam_shape, 1, axis=0))
    return best_scores, _take_along_rows(g, group_by_input(indices, 0), columns)


def _relative_to_leader(g: Graph, scores: str, finished_scores: str) -> str:
    """Shift `scores` [B, K] so that the best is 0, until a hypothesis has ended in the lead."""
    leader = g.slice(scores, 0, 1)
    # Only a hypothesis that ended in the lead has finished with a score of 0.
    has_no_winner = g.op("Less", g.slice(finished_scores, 0, 1), 0.0)
    has_leader = g.op("Greater", leader, IMPOSSIBLE)
    shift = g.op("Where", g.op("And", has_no_winner, has_leader), leader, 0.0)
    return g.op("Sub", scores, shift)


def _recombine(g: Graph, scores: str, prefixes: str, length: int) -> str:
    """Return `scores` [B, K], keeping only the best of those whose last `length` tokens agree.

    On a long line, the beam would otherwise fill with hypotheses that differ only long ago.
    """
    suffixes = g.slice(prefixes, -length, axis=2)
    is_same_token = g.op("Equal", g.unsqueeze(suffixes, 1), g.unsqueeze(suffixes, 2))
    differences = g.count(g.op("Not", is_same_token), 3)
    is_same_suffix = g.op("Equal", g.squeeze(differences, 3), 0)  # [B, K, K]
    # The hypotheses are in order, so the first with a suffix is the best with it.
    first_match = g.squeeze(g.op("ArgMax", g.cast(is_same_suffix, np.float32), axis=2), 2)
    is_best = g.op("Equal", first_match, g.op("Range", 0, g.size(scores, 1), 1))
    return g.op("Where", is_best, scores, IMPOSSIBLE)


def _finish_and_prune(
    g: Graph, beam: _Beam, extended: _Hypotheses, settings: _Settings
) -> tuple[_Hypotheses, str]:
    """Return the K best finished hypotheses so far, and which of `extended` stay live, [B, K]."""
    has_ended = g.op("Equal", g.gather(extended.ids, -1, axis=2), END)
    # TopK prefers the earlier of equals, so one that has not ended never displaces an empty slot.
    all_scores = g.concat(
        beam.finished_scores, g.op("Where", has_ended, extended.scores, IMPOSSIBLE)
    )
    finished_scores, kept = g.ops("TopK", 2, all_scores, settings.k)
    earlier_ids = g.op("Pad", beam.finished_ids, ints(0, 0, 0, 0, 0, 1))  # One END longer.
    all_ids = g.concat(earlier_ids, extended.ids, axis=1)  # [B, 2K, L]

    threshold = _pruning_threshold(g, extended.scores, finished_scores, settings.margin)
    is_live = g.op("And", g.op("Greater", extended.scores, threshold), g.op("Not", has_ended))

    finished_ids = g.op("GatherND", all_ids, g.unsqueeze(kept, 2), batch_dims=1)
    all_log_probs = g.concat(beam.finished_log_probs, extended.log_probs)
    finished_log_probs = _take_along_rows(g, all_log_probs, kept)
    return _Hypotheses(finished_ids, finished_scores, finished_log_probs), is_live


def _pruning_threshold(g: Graph, scores: str, finished_scores: str, margin: Value) -> str:
    """Return the score to beat [B, 1]: the K-th finished one, and the best less `margin`."""
    best = g.op("Max", g.slice(scores, 0, 1), g.slice(finished_scores, 0, 1))
    worst_finished = g.slice(finished_scores, -1)
    return g.op("Max", worst_finished, g.op("Sub", best, margin))


def _take_along_rows(g: Graph, matrix: str, columns: str) -> str:
    """Return `matrix[i, columns[i, j]]` for every i and j."""
    return g.op("GatherElements", matrix, columns, axis=1)


def _take_flat(g: Graph, tensor: str, indices: str) -> str:
    """Return `tensor.ravel()[indices]`."""
    return g.gather(g.reshape(tensor, -1), indices)


def _take_flat_rows(g: Graph, tensor: str, indices: str) -> str:
    """Merge the first two axes of `tensor`, and return the rows at `indices` as a matrix."""
    return g.gather(g.op("Flatten", tensor, axis=2), indices)
