"""Runs the beam search graph of `runtime/beam.py` on a batch of sources.

The search's settings are inputs of the graph, so one session serves every call. An export carries
the same graph for JavaScript.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from seqling.ids import Ids
from seqling.jobs.pairs.predict.rules import PairRules
from seqling.modelfile.contents import Contents
from seqling.runtime.beam import add_search
from seqling.runtime.blocks import open_session
from seqling.runtime.graph import Graph, Value
from seqling.text.vocabulary import Sequences

RulesFor = Callable[[Value], PairRules]  # Takes the limit on an answer's length.


class Hypothesis(NamedTuple):
    """One finished answer of the beam search."""

    ids: list[int]  # The target symbols.
    log_prob: float  # The network's, for `tokens`.
    score: float  # What answers are ranked by: `log_prob` plus the n-gram's weighted part.
    truncated: bool
    tokens: list[int]  # As the decoder wrote them: the same as `ids`, or a transducer's actions.


class BeamSettings(NamedTuple):
    """How widely the search looks."""

    size: int
    margin: float  # A hypothesis is pruned when it falls this many nats behind the best.


def add_beam_search(g: Graph, contents: Contents, rules_for: RulesFor) -> None:
    """Add the search, with its settings as inputs and its hypotheses as outputs."""
    beam_size = g.input("beam", np.int64, ())
    max_length = g.input("max_length", np.int64, ())
    margin = g.input("margin", np.float32, ())
    rules = rules_for(max_length)
    rules.ngram_weight = g.input("ngram_weight", np.float32, ())
    result = add_search(g, contents, rules, beam_size, margin)
    g.output("ids", result.ids, np.int64, ("B", "K", "T"))
    g.output("tokens", result.tokens, np.int64, ("B", "K", "T"))
    g.output("log_probs", result.log_probs, np.float32, ("B", "K"))
    g.output("merits", result.scores, np.float32, ("B", "K"))  # Exports have this name for scores.
    g.output("truncated", result.truncated, np.bool_, ("B", "K"))


class BeamSession:
    """An ONNX Runtime session for one model's beam search."""

    def __init__(self, contents: Contents, rules_for: RulesFor) -> None:
        graph = Graph()
        add_beam_search(graph, contents, rules_for)
        self._session = open_session(graph.serialized())

    def run(
        self,
        sources: Sequence[Sequence[int]],
        beam: BeamSettings,
        max_length: int,
        ngram_weight: float,
    ) -> list[list[Hypothesis]]:
        """Return each source's hypotheses, best first. A `max_length` of 0 means the default."""
        padded = Sequences.of(sources).padded(np.arange(len(sources)))  # [S + 1, B]
        feed = {
            "source": padded[:-1].T,  # The graph adds the closing END itself.
            "beam": np.array(beam.size),
            "margin": np.array(beam.margin, np.float32),
            "max_length": np.array(max_length),
            "ngram_weight": np.array(ngram_weight, np.float32),
        }
        ids, tokens, log_probs, scores, truncated = self._session.run(None, feed)
        is_kept = scores > scores[:, :1] - beam.margin  # [B, K]
        hypotheses = map(
            Hypothesis,
            _without_padding(ids[is_kept]),
            log_probs[is_kept].tolist(),
            scores[is_kept].tolist(),
            truncated[is_kept].tolist(),
            _without_padding(tokens[is_kept]),
        )
        return [list(islice(hypotheses, count)) for count in is_kept.sum(axis=1).tolist()]


def _without_padding(rows: Ids) -> list[list[int]]:
    lengths = np.count_nonzero(rows, axis=1).tolist()
    return [row[:length] for row, length in zip(rows.tolist(), lengths, strict=True)]
