"""Holds the working parts of a pairs model, each made when it is first needed."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from seqling import limits
from seqling.jobs.base.seq2seq.codec import Source
from seqling.jobs.base.seq2seq.runtime import Seq2SeqRuntime
from seqling.jobs.pairs.predict.beam import BeamSession
from seqling.jobs.pairs.predict.chunks import Chunker, split_edited_text
from seqling.jobs.pairs.predict.confidence import Calibration
from seqling.jobs.pairs.predict.rules import OpenEndedRules, PairRules, TransducerRules
from seqling.jobs.pairs.predict.running_text import RunningText
from seqling.jobs.pairs.text import LENGTH_ALLOWANCE, PairText
from seqling.jobs.pairs.transducer.actions import Transducer
from seqling.modelfile.contents import Contents
from seqling.reading.lines import check_length
from seqling.reading.pairs import Pair
from seqling.results import Score
from seqling.runtime.graph import Value
from seqling.text.hashed import contains
from seqling.text.units import BLANKS, composed
from seqling.text.vocabulary import Sequences

_LONGEST_OVER_MEAN = 2.5  # A guess at the longest source, for a file that does not record it.


class PairsRuntime(Seq2SeqRuntime):
    """A pairs model's vocabularies, tables and sessions."""

    text_class = PairText

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(PairText)  # Settings, such as the token units.
        self.calibration = Calibration(*self.text.calibration)

    @cached_property
    def transducer(self) -> Transducer | None:
        """The transducer's tables, or None if the decoder has soft attention."""
        if not self.contents.network.is_stepping:
            return None
        return Transducer.of(self.codec, self.contents.tables)

    @cached_property
    def running_text(self) -> RunningText | None:
        """What splits a line into words, or None unless the model was trained on single words."""
        takes_phrases = self.text.takes_phrases and " " in self.codec.source.ids
        if takes_phrases or self.text.source_units != ["characters"]:
            return None
        return RunningText(self.codec)

    @cached_property
    def chunker(self) -> Chunker:
        """What splits a long input into chunks."""
        return Chunker(self.text, self.longest_source, self.contents.network.is_stepping)

    @cached_property
    def beam_session(self) -> BeamSession:
        """The session that runs the beam search."""
        return BeamSession(self.contents, self.decoding_rules)

    @cached_property
    def longest_source(self) -> int:
        """The length, in tokens, of the longest sources in training."""
        if self.text.longest_source or not self.contents.training:
            return self.text.longest_source or limits.PAIR_CHARACTERS
        # Format 1 does not record it, so it is estimated from the dev set's targets.
        dev = self.contents.record.dev
        longest_target = _LONGEST_OVER_MEAN * (dev["tokens"] / dev["examples"] - 1)
        return math.ceil(longest_target * LENGTH_ALLOWANCE / max(self.text.length_ratio, 0.01))

    def decoding_rules(self, max_length: Value) -> PairRules:
        """Return the rules for what the decoder may write. A `max_length` of 0 is the default."""
        if self.transducer is None:
            return OpenEndedRules(self.codec, self.text, max_length, self.longest_source)
        tables = self.contents.tables
        return TransducerRules(self.codec, self.text, max_length, self.transducer, tables)

    def has_seen(self, source: str) -> bool:
        """Return whether the model was trained on this source. A format 1 model always says no."""
        seen = self.contents.tables.get("seen")
        return seen is not None and contains(seen, source.replace("’", "'"))

    def description(self) -> dict[str, Any]:
        """Return the source columns and the known tags, for the playground."""
        return super().description() | {
            "names": self.text.chosen_columns[:-1],
            "tags": [*self.codec.tags],
            "example": self.text.example,
        }

    def decoder_tokens(
        self, sources: Sequence[Source], targets: Sequence[Sequence[int]]
    ) -> Sequences:
        """Return the targets' ids or, for a transducer, the actions of their Viterbi alignments."""
        target_rows = Sequences.of(targets)
        if self.transducer is None:
            return target_rows
        return self.transducer.align(Sequences.of(source.ids for source in sources), target_rows)

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        """Score each pair as the sum of the words or chunks in which `predict` would answer it."""
        split_pairs = [self._split_pair(source, target) for source, target in pairs]
        part_scores = iter(super().score_pairs([part for parts in split_pairs for part in parts]))
        totals = []
        for pair, parts in zip(pairs, split_pairs, strict=True):
            scores = list(islice(part_scores, len(parts)))
            log_prob = sum(score.log_prob for score in scores)
            tokens = sum(score.tokens for score in scores)
            unknown = [symbol for score in scores for symbol in score.unknown]
            totals.append(Score("\t".join(pair), log_prob, tokens, unknown))
        return totals

    def _split_pair(self, source: str, target: str) -> Sequence[Pair]:
        if self.running_text and not self.running_text.is_one_input(source):
            word_pairs = self.running_text.word_pairs(source, target)
            if word_pairs is None:
                word_pairs = [(source, target)]
            return [(self.codec.normalize_source(word), answer) for word, answer in word_pairs]
        if not self.text.edits_only:
            return [(source, target)]
        chunks = self.chunker.split(source)
        edited_chunks = split_edited_text(chunks, target)
        return [
            (chunk.strip(" "), edited) for chunk, edited in zip(chunks, edited_chunks, strict=True)
        ]

    def _normalize_scored_source(self, source: str) -> str:
        if self.running_text and not self.running_text.is_one_input(source):
            check_length(source)  # Its words are normalized, and held to their limit, one by one.
            return composed(source).strip(BLANKS)
        return super()._normalize_scored_source(source)
