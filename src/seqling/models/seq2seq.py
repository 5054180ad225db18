"""What pairs and couplets share: batched scoring, and the frame of `predict`."""

import logging
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from seqling.errors import DataError
from seqling.modelfile import Contents
from seqling.models.base import Model, in_batches, strings
from seqling.options import BeamOptions, FileOptions, SearchOptions, accept
from seqling.pair_text import PairCodec
from seqling.reading.lines import FilePath
from seqling.reading.pairs import Pair, PairData, read_pairs
from seqling.results import Answer, Output, Score, likelihood_figures, percent
from seqling.runtime.seq2seq import DecoderState, Seq2SeqStepper, source_forms
from seqling.search import force
from seqling.step import END, IGNORED, Floats
from seqling.units import BLANKS
from seqling.vocabulary import Rows

log = logging.getLogger(__name__)
Lexicon = dict[str, list[str]]


class Seq2SeqModel(Model):
    commands = "predict, score or evaluate"
    # Source tokens in a batch, over all beams: enough for fast products, few enough for the cache.
    batch_tokens = 4096

    def __init__(self, contents: Contents, codec: PairCodec) -> None:
        super().__init__(contents)
        self.codec = codec

    @cached_property
    def stepper(self) -> Seq2SeqStepper:
        return Seq2SeqStepper(self.contents.layout, self.contents.members)

    def start(self, sources: Iterable[Sequence[int]]) -> DecoderState:
        rows = Rows.of(sources)
        return self.stepper.start(rows.padded(np.arange(len(rows))))

    @overload
    def predict(self, text: str, **options: Any) -> Answer: ...
    @overload
    def predict(self, text: Iterable[str], **options: Any) -> list[Answer]: ...
    def predict(self, text: Any, *, lexicon: FilePath | None = None, **options: Any) -> Any:
        """Answer one string, or each of a list. `lexicon` is a file of answers that come first."""
        texts = strings([text] if not isinstance(text, Iterable) or isinstance(text, str) else text)
        search = self.search_options(options)
        answers = self.answer_all(texts, search, self.read_lexicon(lexicon))
        for notice in dict.fromkeys(n for answer in answers for n in self.notices(answer)):
            log.warning("%s", notice)
        return answers[0] if isinstance(text, str) else answers

    def search_options(self, options: dict[str, Any]) -> SearchOptions:
        return SearchOptions(**self.contents.search | accept(options, self.job, SearchOptions))

    def read_lexicon(self, path: FilePath | None) -> Lexicon:
        if path is None:
            return {}
        # It may be what --with-input printed, or be laid out like the training file.
        text, readings, refusal = self.codec.text, [], None
        trained = text.columns
        for columns in dict.fromkeys([tuple(range(len(trained))), tuple(trained)]):
            try:
                names = text.chosen_columns if list(columns) == trained else []
                corpus = read_pairs(
                    path, FileOptions(), trained_columns=columns, trained_names=names
                )
                readings.append([(source, text.tidy(target)) for source, target in corpus.pairs])
            except DataError as error:
                refusal = error
        if refusal and not readings:
            raise refusal

        def strangeness(pairs: list[Pair]) -> int:
            sources = (self.codec.tidy_source(source) for source, _ in pairs[:100])
            return sum(len(self.codec.encode_source(source).unknown) for source in sources)

        return self.references((self._lexicon_key(s), t) for s, t in min(readings, key=strangeness))

    def _lexicon_key(self, source: str) -> str:
        source = self.codec.text.tidy(self.codec.tidy_source(source))
        return source.casefold() if self.codec.ignores_case else source

    def answer_all(
        self, texts: Sequence[str], options: SearchOptions, lexicon: Lexicon
    ) -> list[Answer]:
        sources = [self.codec.tidy_source(text) for text in texts]
        found: dict[str, tuple[list[Output], list[str]]] = {"": ([], [])}
        for source in dict.fromkeys(sources) if lexicon else ():
            if listed := lexicon.get(self._lexicon_key(source), [])[: options.nbest]:
                scores = self.score_pairs([(source, target) for target in listed])
                both = zip(listed, scores, strict=True)
                found[source] = [Output(t, s.log_prob, from_lexicon=True) for t, s in both], []
        rest = [source for source in dict.fromkeys(sources) if source not in found]
        found |= zip(rest, self.search(rest, options), strict=True)
        return [Answer.to(text, *found[s]) for text, s in zip(texts, sources, strict=True)]

    @abstractmethod
    def search(
        self, sources: Sequence[str], options: SearchOptions
    ) -> list[tuple[list[Output], list[str]]]:
        """Return each tidy source's outputs, and its unknown symbols."""

    def notices(self, answer: Answer) -> list[str]:
        """What a person should know about this answer."""
        notices = []
        if answer.unknown:
            symbols = ", ".join(map(repr, answer.unknown))
            notices.append(f"{answer.input!r} has symbols never seen in training: {symbols}")
        if any(output.truncated for output in answer.outputs):
            notices.append(f"An answer to {answer.input!r} was cut at the length limit")
        return notices

    def score_all(self, texts: Sequence[str]) -> list[Score]:
        pairs = {}
        for text in texts:
            if text.strip(BLANKS):
                if "\t" not in text:
                    raise DataError("Found no tab. Write the source, a tab, then the target.")
                source, _, target = text.rpartition("\t")
                pairs[text] = (self.codec.tidy_source(source), target.strip(BLANKS))
                if not pairs[text][0]:
                    raise DataError("The source is empty. Write it before the tab.")
        scores = dict(zip(pairs, self.score_pairs(list(pairs.values())), strict=True))
        blank = Score("", 0.0, 0, [])
        found = (scores.get(text, blank) for text in texts)
        return [
            Score(t, s.log_prob, s.tokens, s.unknown) for t, s in zip(texts, found, strict=True)
        ]

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        sources = [self.codec.encode_source(source) for source, _ in pairs]
        targets = [self.codec.encode_target(p[1], s) for p, s in zip(pairs, sources, strict=True)]
        target_rows = Rows.of(ids for ids, _ in targets)

        def work(batch: list[int]) -> list[float]:
            state = self.start(sources[index].ids for index in batch)
            log_probs = force(self.stepper, state, target_rows.padded(np.array(batch), IGNORED))
            return log_probs.sum(axis=0, dtype=np.float64).tolist()

        lengths = [max(s.length, len(t[0])) + 1 for s, t in zip(sources, targets, strict=True)]
        log_probs = in_batches(work, lengths, self.batch_tokens // 2)
        return [
            Score("\t".join(pair), log_prob, len(ids) + 1, source.unknown + unknown)
            for pair, source, (ids, unknown), log_prob in zip(
                pairs, sources, targets, log_probs, strict=True
            )
        ]

    def evaluate(
        self, data: PairData, *, targets: FilePath | None = None, **options: Any
    ) -> dict[str, Any]:
        given = accept(options, self.job, FileOptions, BeamOptions)
        search = self.search_options(BeamOptions.among(given))
        pairs, skipped = self.read_examples(data, targets, FileOptions.pick(given))
        return self.measure(pairs, search) | {"skipped": skipped}

    def read_examples(
        self, data: PairData, targets: FilePath | None, files: FileOptions
    ) -> tuple[list[Pair], int]:
        """Read pairs laid out as the training file was. Also count the rows skipped."""
        text = self.codec.text
        corpus = read_pairs(
            data,
            files,
            targets,
            trained_columns=text.columns,
            trained_names=text.chosen_columns,
            objection=text.objection,
        )
        pairs = [(self.codec.tidy_source(source), target) for source, target in corpus.pairs]
        return pairs, sum(account.skipped_count for account in corpus.accounts)

    def attention(self, source: str, target: str) -> Floats | None:
        """How much each target symbol reads of each source symbol, end marks included, [T, S]."""
        if "padding" not in source_forms(self.contents.layout):
            return None
        encoded = self.codec.encode_source(source)
        state, rows = self.start([encoded.ids]), []
        for token in np.array([END, *self.codec.encode_target(target, encoded)[0]])[:, None]:
            rows.append(self.stepper.attention(state, token)[0])
            _, state = self.stepper.step(state, token)
        return np.stack(rows)

    @abstractmethod
    def measure(self, pairs: Sequence[Pair], options: SearchOptions) -> dict[str, Any]: ...

    def likelihood(self, pairs: Sequence[Pair]) -> dict[str, Any]:
        """The unknown rate is over the symbols of both sides."""
        scores = self.score_pairs(pairs)
        tokens = sum(score.tokens for score in scores)
        symbols = tokens - len(pairs) + sum(len(self.codec.text.split_source(s)) for s, _ in pairs)
        unknown_rate = percent(sum(len(score.unknown) for score in scores), symbols)
        return likelihood_figures(sum(score.log_prob for score in scores), tokens, unknown_rate)

    @staticmethod
    def references(pairs: Iterable[Pair]) -> Lexicon:
        targets: Lexicon = {}
        for source, target in dict.fromkeys(pairs):
            targets.setdefault(source, []).append(target)
        return targets
