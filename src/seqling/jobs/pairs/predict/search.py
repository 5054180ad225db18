"""Sets up a beam search from the caller's options, and ranks the distinct answers that it finds."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.pairs.options import PairSearch
from seqling.jobs.pairs.predict.beam import BeamSettings, Hypothesis
from seqling.jobs.pairs.predict.runtime import PairsRuntime

ResultT = TypeVar("ResultT")
PRUNING_MARGIN = 5.0  # In nats. At 3, pruning changes one answer in 300.


class Search:
    """A model's beam search, with one set of options."""

    def __init__(self, runtime: PairsRuntime, options: PairSearch) -> None:
        self.runtime, self.options = runtime, options
        self.beam = _choose_beam(runtime, options)
        self._preferences = None
        if options.prefer is not None:
            from seqling.jobs.pairs.predict.preferences import read_preferences

            self._preferences = read_preferences(options.prefer)

    def in_batches(
        self, sources: Sequence[Source], work: Callable[[list[Source]], list[ResultT]]
    ) -> list[ResultT]:
        """Call `work` on batches of the sources, and return its result for each source.

        Batches run in several threads, so one can turn ids into text while another is searching.
        """
        if not sources:
            return []
        _ = self.runtime.beam_session  # Opened here, or else each thread would open one.
        live_hypotheses: float = self.beam.size
        if math.isfinite(self.beam.margin):
            live_hypotheses /= 3  # Few stay within the margin.
        if self.runtime.transducer:
            live_hypotheses /= 2  # Each reads only one symbol of its source, and so costs less.
        costs = [(len(source.ids) + 1) * math.ceil(live_hypotheses) for source in sources]
        return in_batches(
            lambda batch: work([sources[index] for index in batch]),
            costs,
            self.runtime.batch_tokens // 2,
        )

    def hypotheses(self, batch: Sequence[Source]) -> list[list[Hypothesis]]:
        """Search one batch, and return each source's hypotheses, best first."""
        return self.runtime.beam_session.run(
            [source.ids for source in batch],
            self.beam,
            self.options.max_length or 0,
            self.runtime.text.ngram_weight,
        )

    def candidates(self, batch: Sequence[Source]) -> list[dict[str, Hypothesis]]:
        """Search one batch, and return each source's distinct answers by their text, best first."""
        candidates = []
        for source, hypotheses in zip(batch, self.hypotheses(batch), strict=True):
            by_text: dict[str, Hypothesis] = {}
            for hypothesis in hypotheses:
                by_text.setdefault(self.runtime.codec.decode(hypothesis.ids, source), hypothesis)
            candidates.append(self._preferences.rerank(by_text) if self._preferences else by_text)
        return candidates


def _choose_beam(runtime: PairsRuntime, options: PairSearch) -> BeamSettings:
    size = options.beam
    margin = PRUNING_MARGIN * (1 + runtime.text.ngram_weight)
    if options.prefer or (runtime.text.edits_sentences and size > 1):
        # A preferred word, or the next word of a sentence, may lift a hypothesis from far behind.
        size *= 4
        margin *= 2.5
    if options.answer_count > 1:  # A caller who asks for alternatives gets them, however unlikely.
        margin = math.inf
    return BeamSettings(max(size, options.answer_count), margin)
