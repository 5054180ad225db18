"""Exports a language model as a graph that reads tokens and a state, and predicts what follows."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypedDict, TypeVar

import numpy as np

from seqling.errors import OptionError
from seqling.exporting.check import BestAnswer, differences
from seqling.exporting.exporter import Exporter
from seqling.ids import END, RESERVED, Floats
from seqling.jobs.base.language.runtime import UNSEEN_COST, LanguageRuntime
from seqling.jobs.base.language.sampling import GREEDY_BELOW, draw
from seqling.modelfile.layout import BIDIRECTIONAL_CONTEXT
from seqling.options import SampleOptions
from seqling.reading.inputs import Inputs
from seqling.results import Figures
from seqling.runtime.blocks import Blocks, open_session
from seqling.runtime.graph import Graph, Shape
from seqling.runtime.language import read_both_ways, read_forward, state_names

RuntimeT = TypeVar("RuntimeT", bound=LanguageRuntime)
# An export is checked on this many sampled texts, of this many tokens.
_CHECKED_TEXTS, _CHECKED_LENGTH = 8, 30
_PROMPT_LENGTH = 5


class StateInput(TypedDict):
    """An input of the graph that holds state. At the start of a text it is `width` zeros."""

    type: str
    width: int


class LanguageExporter(Exporter, Generic[RuntimeT]):
    """The parts of an export that words and chars share."""

    def __init__(self, runtime: RuntimeT, check: Inputs | None) -> None:
        self.runtime, self.contents = runtime, runtime.contents
        if check is not None:
            job = self.contents.job
            raise OptionError(f"--check does not apply to {job}. Leave it out.", "check")

    def states(self) -> dict[str, StateInput]:
        """Return the graph's state inputs, by name."""
        if self.contents.network.bidirectional:
            return {"prefix": StateInput(type="int64", width=0)}
        vector = StateInput(type="float32", width=self.contents.network.hidden)
        return dict.fromkeys(state_names(self.contents.layout), vector)

    def add_nodes(self, g: Graph) -> None:
        """Add the network, and an output for the log-probabilities after the last token."""
        g = Blocks(g, self.contents.layout, self.contents.members[0])
        tokens = g.input("tokens", np.int64, ("B", "T"))
        if self.contents.network.bidirectional:
            prefix = latest_tokens(g, "prefix", tokens, BIDIRECTIONAL_CONTEXT, ("P", "next_P"))
            features = read_both_ways(g, g.op("Transpose", prefix))
        else:
            features = g.gather(read_forward(g, g.op("Transpose", tokens)), -1)
        log_probs = self.add_interpolation(g, tokens, g.log_probs(features))
        g.output("log_probs", log_probs, np.float32, ("B", g.layout.target_size))

    def add_interpolation(self, g: Graph, tokens: str, log_probs: str) -> str:
        """Add the nodes that compute `interpolate`."""
        return log_probs

    def interpolate(self, log_probs: Floats, context: Sequence[int]) -> Floats:
        """Return the network's log-probabilities with the job's n-gram, if any, mixed in."""
        return log_probs

    def public_metadata(self) -> Mapping[str, object]:
        """Return the state inputs."""
        return {"state": self.states()}

    def javascript_metadata(self) -> Mapping[str, object]:
        """Return the constants of scoring and sampling."""
        return {
            "description": self.runtime.description(),
            "unseen_cost": UNSEEN_COST,
            "sampling": {"GREEDY_BELOW": GREEDY_BELOW},
        }

    def compare(self, graph: bytes) -> Figures:
        """Feed the graph texts that the model sampled: a prompt, and then one token at a time."""
        rng, session = np.random.default_rng(0), open_session(graph)
        texts, expected = zip(*(self._sample(rng) for _ in range(_CHECKED_TEXTS)), strict=True)
        tokens = np.array(texts)  # [B, T]
        state = {
            name: np.zeros((_CHECKED_TEXTS, form["width"]), form["type"])
            for name, form in self.states().items()
        }
        output_names = ["log_probs", *(f"next_{name}" for name in state)]
        from_model: list[BestAnswer] = []
        from_export: list[BestAnswer] = []
        start = 0
        for stop in range(_PROMPT_LENGTH, _CHECKED_LENGTH + 1):
            feed = {"tokens": tokens[:, start:stop], **state}
            log_probs, *next_state = session.run(output_names, feed)
            state = dict(zip(state, next_state, strict=True))
            start = stop
            from_model += [_likeliest(by_step[stop - 1]) for by_step in expected]
            from_export += map(_likeliest, log_probs)
        return differences(from_model, from_export)

    def _sample(self, rng: np.random.Generator) -> tuple[list[int], list[Floats]]:
        """Return a text's ids, from its opening END, and the log-probabilities after each."""
        ids, state = [END], self.runtime.stepper.start(1)
        by_step: list[Floats] = []
        while len(by_step) < _CHECKED_LENGTH:
            log_probs, state = self.runtime.read(state, ids[-1:])
            log_probs = self.interpolate(log_probs, ids[1:])
            by_step.append(log_probs)
            ids.append(RESERVED + draw(log_probs[RESERVED:], SampleOptions(), rng))
        return ids, by_step


def _likeliest(log_probs: Floats) -> BestAnswer:
    return BestAnswer((int(log_probs.argmax()),), float(log_probs.max()))


def latest_tokens(g: Graph, name: str, tokens: str, count: int, widths: Shape) -> str:
    """Add a state that holds the latest `count` tokens. `widths` are its input's and output's."""
    input_width, output_width = widths
    latest = g.slice(g.concat(g.input(name, np.int64, ("B", input_width)), tokens), -count)
    g.output(f"next_{name}", latest, np.int64, ("B", output_width))
    return latest
