"""Scores pairs with an encoder-decoder, and reads pairs to test it on."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from seqling.errors import DataError
from seqling.ids import IGNORED
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.runtime import Runtime
from seqling.jobs.base.seq2seq.codec import PairCodec, Source
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.modelfile.contents import Contents
from seqling.options import TableOptions
from seqling.reading.inputs import Inputs
from seqling.reading.pairs import Pair, PairCorpus
from seqling.results import Figures, Score, likelihood_figures, percent
from seqling.runtime.seq2seq import Scorer
from seqling.text.units import BLANKS
from seqling.text.vocabulary import Sequences, Vocabulary

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch

_BATCH_TOKENS = 6144  # Enough for fast matrix products, and few enough for the CPU's cache.
_MAX_LOG_PROBS = 1 << 24  # In one batch, which bounds its memory when the vocabulary is large.


class Seq2SeqRuntime(Runtime):
    """The working parts that a pairs model and a couplets model share."""

    text_class: ClassVar[type[Seq2SeqText]]

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        source, target = Vocabulary(contents.source_symbols), Vocabulary(contents.target_symbols)
        self.codec = PairCodec(contents.text_as(self.text_class), source, target)
        # The source tokens of one batch, counted once for each hypothesis.
        self.batch_tokens = min(_BATCH_TOKENS, _MAX_LOG_PROBS // contents.layout.target_size)

    @cached_property
    def lexicon(self) -> Lexicon:
        """The fixed answers that the model file holds."""
        return Lexicon(self.codec, self.codec.text.corrections)

    @cached_property
    def scorer(self) -> Scorer:
        """The session that scores given targets."""
        return Scorer(self.contents.layout, self.contents.members)

    def description(self) -> dict[str, Any]:
        """Return the token unit of each source column, for the playground."""
        return {"source_units": self.codec.text.source_units}

    def score(self, texts: Sequence[str]) -> list[Score]:
        """Score lines that each hold a source, a tab and a target. A blank line scores 0."""
        pairs = {text: self._parse_pair(text) for text in texts if text.strip(BLANKS)}
        scores = dict(zip(pairs, self.score_pairs(list(pairs.values())), strict=True))
        blank = Score("", 0.0, 0, [])
        results = []
        for text in texts:
            score = scores.get(text, blank)
            results.append(Score(text, score.log_prob, score.tokens, score.unknown))
        return results

    def _parse_pair(self, line: str) -> Pair:
        if "\t" not in line:
            raise DataError("Found no tab. Write the source, a tab, then the target.")
        source, _, target = line.rpartition("\t")
        source = self._normalize_scored_source(source)
        if not source:
            raise DataError("The source is empty. Write it before the tab.")
        return source, target.strip(BLANKS)

    def _normalize_scored_source(self, source: str) -> str:
        return self.codec.normalize_source(source)

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        """Return the log-probability of each target, given its normalized source."""
        if not pairs:
            return []  # Without opening the session.
        sources, target_ids, unknown, lengths = [], [], [], []
        for source_text, target_text in pairs:
            source = self.codec.encode_source(source_text)
            ids, unknown_in_target = self.codec.encode_target(target_text, source)
            sources.append(source)
            target_ids.append(ids)
            unknown.append(source.unknown + unknown_in_target)
            lengths.append(max(len(source.ids), len(ids)) + 1)
        source_rows = Sequences.of(source.ids for source in sources)
        target_rows = self.decoder_tokens(sources, target_ids)
        scorer = self.scorer

        def score_batch(batch: list[int]) -> list[float]:
            rows = np.array(batch)
            log_probs = scorer.log_probs(
                source_rows.padded(rows), target_rows.padded(rows, IGNORED)
            )
            return log_probs.sum(axis=0, dtype=np.float64).tolist()

        log_probs = in_batches(score_batch, lengths, self.batch_tokens // 2)
        return [
            Score("\t".join(pair), log_probs[index], len(target_ids[index]) + 1, unknown[index])
            for index, pair in enumerate(pairs)
        ]

    def decoder_tokens(
        self, sources: Sequence[Source], targets: Sequence[Sequence[int]]
    ) -> Sequences:
        """Return the tokens that the decoder must write to give these targets."""
        return Sequences.of(targets)

    def batch_log_prob(self, batch: "Batch") -> float:
        """Return the log-probability of a training batch."""
        assert batch.source is not None
        return float(self.scorer.log_probs(batch.source, batch.targets).sum())

    def likelihood(self, pairs: Sequence[Pair]) -> Figures:
        """Return the loss and perplexity of the targets, and the unknown rate of both sides."""
        scores = self.score_pairs(pairs)
        tokens = sum(score.tokens for score in scores)
        target_symbols = tokens - len(pairs)  # Without the end marks.
        source_symbols = sum(len(self.codec.text.split_source(source)) for source, _ in pairs)
        unknown = sum(len(score.unknown) for score in scores)
        unknown_rate = percent(unknown, source_symbols + target_symbols)
        return likelihood_figures(sum(score.log_prob for score in scores), tokens, unknown_rate)

    def read_examples(self, inputs: Inputs, files: TableOptions) -> PairCorpus:
        """Read test pairs that are laid out as the training file was, and normalize them."""
        text = self.codec.text
        corpus = text.read(inputs, files, text.trained_columns)
        for account in corpus.accounts:
            account.log_reading()
        normalize = self.codec.normalize_source
        corpus.pairs = [(normalize(source), target) for source, target in corpus.pairs]
        return corpus
