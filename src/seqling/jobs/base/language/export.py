"""A language model as a step graph: tokens and a state in, what may come next and a state out."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from seqling.errors import OptionError
from seqling.exporting.check import Best, differences
from seqling.exporting.exporter import Exporter
from seqling.ids import END, RESERVED, Floats
from seqling.jobs.base.language import sampling
from seqling.jobs.base.language.model import UNSEEN_COST, LanguageModel
from seqling.jobs.base.language.sampling import draw
from seqling.modelfile.layout import BIDIRECTIONAL_CONTEXT
from seqling.options import Given, SampleOptions
from seqling.reading.inputs import Inputs
from seqling.results import Figures
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph, Shape
from seqling.runtime.language import read_both_ways, read_forward, state_names

_TEXTS, _TEXT_LENGTH, _PROMPT = 8, 30, 5


class StateInput(TypedDict):
    """An input that is state: its type, and its width when a text starts, all zeros."""

    type: str
    width: int


class LanguageExporter(Exporter):
    def __init__(self, model: LanguageModel[Any], check: Inputs | None, given: Given) -> None:
        if check is not None:
            raise OptionError(f"--check does not apply to {model.job}. Leave it out.", "check")
        self.contents, self._model = model.contents, model

    def states(self) -> dict[str, StateInput]:
        if self.contents.network.bidirectional:
            return {"prefix": StateInput(type="int64", width=0)}
        vector = StateInput(type="float32", width=self.contents.network.hidden)
        return dict.fromkeys(state_names(self.contents.layout), vector)

    def add_nodes(self, g: Graph) -> None:
        g = Blocks(g, self.contents.layout, self.contents.members[0])
        tokens = g.input("tokens", np.int64, ("B", "T"))
        if self.contents.network.bidirectional:
            prefix = latest_tokens(g, "prefix", tokens, BIDIRECTIONAL_CONTEXT, ("P", "next_P"))
            features = read_both_ways(g, g.op("Transpose", prefix))
        else:
            features = g.row(read_forward(g, g.op("Transpose", tokens)), -1)
        log_probs = self.add_mix(g, tokens, g.log_probs(features))
        g.output("log_probs", log_probs, np.float32, ("B", g.layout.target_size))

    def add_mix(self, g: Graph, tokens: str, log_probs: str) -> str:
        """The nodes of `mixed`."""
        return log_probs

    def mixed(self, log_probs: Floats, context: Sequence[int]) -> Floats:
        """What the job makes of the network's log-probabilities after these tokens."""
        return log_probs

    def facts(self) -> Mapping[str, object]:
        return {"state": self.states()}

    def library(self) -> Mapping[str, object]:
        return {
            "description": self._model.description(),
            "unseen_cost": UNSEEN_COST,
            "sampling": {"GREEDY_BELOW": sampling.GREEDY_BELOW},
        }

    def compare(self, graph: bytes) -> Figures:
        """Read a prompt of the model's own sampling, then go on one step at a time."""
        rng, session = np.random.default_rng(0), open_session(graph)
        states = self.states()
        rows, expected = zip(*(self._sampled(rng) for _ in range(_TEXTS)), strict=True)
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

    def _sampled(self, rng: np.random.Generator) -> tuple[list[int], list[np.ndarray]]:
        """A text's ids from its opening END, and the log-probabilities after each."""
        ids, state = [END], self._model.stepper.start(1)
        expected: list[np.ndarray] = []
        while len(expected) < _TEXT_LENGTH:
            log_probs, state = self._model.read(state, ids[-1:])
            log_probs = self.mixed(log_probs, ids[1:])
            expected.append(log_probs)
            ids.append(RESERVED + draw(log_probs[RESERVED:], SampleOptions(), rng))
        return ids, expected


def _likeliest(log_probs: np.ndarray) -> Best:
    return (int(log_probs.argmax()),), float(log_probs.max())


def latest_tokens(g: Graph, name: str, tokens: str, most: int, widths: Shape) -> str:
    """A state that holds the latest tokens."""
    latest = g.slice(g.join(g.input(name, np.int64, ("B", widths[0])), tokens), -most)
    g.output(f"next_{name}", latest, np.int64, ("B", widths[1]))
    return latest
