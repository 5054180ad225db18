"""The pairs job: a source -> its likeliest targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqling import units
from seqling.modelfile import Contents
from seqling.models.base import in_batches
from seqling.models.seq2seq import Lexicon, Seq2SeqModel
from seqling.options import SearchOptions
from seqling.pair_text import PairCodec, PairText, Source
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

    def search_ids(
        self, sources: Sequence[Source], options: SearchOptions
    ) -> list[list[Hypothesis]]:
        def work(batch: list[int]) -> list[list[Hypothesis]]:
            own, limit = [sources[index] for index in batch], self.codec.text.max_length
            longest = np.array([options.max_length or limit(source.length) for source in own])
            rules = WholeAnswers(np.array([len(source.copied) for source in own]))
            state = self.start(source.ids for source in own)
            return beam_search(self.stepper, state, longest, rules, options.beam, options.nbest)

        width = max(options.beam, options.nbest)
        return in_batches(work, [(s.length + 1) * width for s in sources], self.batch_tokens)

    def search(
        self, sources: Sequence[str], options: SearchOptions
    ) -> list[tuple[list[Output], list[str]]]:
        codec, answers = self.codec, []
        encoded = [codec.encode_source(source) for source in sources]
        for text, source, hypotheses in zip(
            sources, encoded, self.search_ids(encoded, options), strict=True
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
        references = self.references(pairs)
        answers = [outputs[0].text for outputs, _ in self.search(list(references), options)]
        rates = self.error_rates(answers, references)
        return {"examples": len(references), **rates, **self.likelihood(pairs)}

    def error_rates(self, answers: Sequence[str], references: Lexicon) -> dict[str, float]:
        misses = [self.nearest(*both) for both in zip(answers, references.values(), strict=True)]
        edits, lengths, _ = zip(*misses, strict=True)
        rates = {
            "wer": percent(sum(map(bool, edits)), len(edits)),
            "token_error_rate": percent(sum(edits), sum(lengths)),
        }
        if self.codec.text.has_sentences:
            from seqling import translation

            rates |= translation.figures(answers, list(references.values()))
        return rates

    def nearest(self, answer: str, targets: Sequence[str]) -> tuple[int, int, str]:
        """The edit distance to the nearest target, its length in tokens, and that target."""
        from rapidfuzz.distance import Levenshtein

        tokens = self.comparable(answer)
        return min(
            (Levenshtein.distance(tokens, own := self.comparable(target)), len(own), target)
            for target in targets
        )

    def comparable(self, target: str) -> Sequence[str]:
        """What errors are counted in: composed characters, symbols, or a sentence's words."""
        unit = self.codec.text.target_unit
        return target if unit == "characters" else units.split(target, unit)
