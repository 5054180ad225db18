"""The pairs job: a source -> its likeliest targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqling.modelfile import Contents
from seqling.models.base import in_batches
from seqling.models.seq2seq import Seq2SeqModel
from seqling.options import SearchOptions
from seqling.pair_text import PairCodec, PairText
from seqling.reading.pairs import Pair
from seqling.results import Output, percent
from seqling.search import Hypothesis, beam_search
from seqling.step import END, UNKNOWN, Floats, Ids
from seqling.vocabulary import Vocabulary


@dataclass(frozen=True)
class WholeAnswers:
    """No answer is empty, and each has one UNKNOWN for every symbol that it must copy."""

    copies: Ids  # For each input.

    def apply(self, gains: Floats, owners: Ids, prefixes: Ids) -> None:
        owed = self.copies[owners] > (prefixes == UNKNOWN).sum(axis=1)
        gains[~owed, UNKNOWN] = -np.inf
        gains[owed | (prefixes.shape[1] == 0), END] = -np.inf


class PairsModel(Seq2SeqModel):
    def __init__(self, contents: Contents) -> None:
        source, target = Vocabulary(contents.source_symbols), Vocabulary(contents.target_symbols)
        super().__init__(contents, PairCodec(PairText(**contents.text), source, target))

    def search(
        self, sources: Sequence[str], options: SearchOptions
    ) -> list[tuple[list[Output], list[str]]]:
        codec = self.codec
        encoded = [codec.encode_source(source) for source in sources]

        def work(batch: list[int]) -> list[list[Hypothesis]]:
            own = [encoded[index] for index in batch]
            longest = np.array([options.max_length or codec.text.max_length(s.length) for s in own])
            rules = WholeAnswers(np.array([len(source.copied) for source in own]))
            state = self.start(source.ids for source in own)
            return beam_search(self.stepper, state, longest, rules, options.beam, options.nbest)

        width = max(options.beam, options.nbest)
        lengths = [(source.length + 1) * width for source in encoded]
        answers = []
        for text, source, hypotheses in zip(
            sources, encoded, in_batches(work, lengths, self.batch_tokens), strict=True
        ):
            outputs: dict[str, Output] = {}
            for found in hypotheses:
                target, log_prob = codec.decode(found.tokens, source), found.log_prob
                # Some token strings, such as marks out of order, are not how their text splits.
                if codec.encode_target(target, source)[0] != list(found.tokens):
                    log_prob = self.score_pairs([(text, target)])[0].log_prob
                outputs.setdefault(target, Output(target, log_prob, found.truncated))
            answers.append((sorted(outputs.values(), key=lambda o: -o.log_prob), source.unknown))
        return answers

    def measure(self, pairs: Sequence[Pair], options: SearchOptions) -> dict[str, Any]:
        """Each distinct source counts once, against the nearest of its targets."""
        from rapidfuzz.distance import Levenshtein

        references = self.references(pairs)
        wrong = edits = length = 0
        for (outputs, _), targets in zip(
            self.search(list(references), options), references.values(), strict=True
        ):
            answer = self._comparable(outputs[0].text)
            distance, size = min(
                (Levenshtein.distance(answer, target), len(target))
                for target in map(self._comparable, targets)
            )
            wrong, edits, length = wrong + bool(distance), edits + distance, length + size
        return {
            "examples": len(references),
            "wer": percent(wrong, len(references)),
            "token_error_rate": percent(edits, length),
            **self.likelihood(pairs),
        }

    def _comparable(self, target: str) -> Sequence[str]:
        text = self.codec.text
        return target if text.target_unit == "characters" else text.split_target(target)
