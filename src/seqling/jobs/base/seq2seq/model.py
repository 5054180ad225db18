"""What pairs and couplets share: batched scoring, and the frame of `predict`."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from seqling import limits
from seqling.errors import DataError
from seqling.ids import IGNORED
from seqling.jobs.base.bulk import in_batches
from seqling.jobs.base.model import Model, Predictor, strings
from seqling.jobs.base.seq2seq.codec import PairCodec, Source
from seqling.jobs.base.seq2seq.text import Seq2SeqText
from seqling.modelfile.contents import Contents
from seqling.options import Given, SearchOptions, TableOptions
from seqling.reading.columns import TrainedColumns
from seqling.reading.frames import column_names, frame_rows, is_frame, is_listed
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.pairs import Pair, PairCorpus, PairData
from seqling.results import Answer, Explanation, Figures, Output, Score, likelihood_figures, percent
from seqling.runtime.seq2seq import Scorer
from seqling.text.units import BLANKS, SEPARATORS
from seqling.text.vocabulary import Sequences, Vocabulary

if TYPE_CHECKING:
    from seqling.jobs.base.batches import Batch

_MOST_LOG_PROBS = 1 << 24
Lexicon = dict[str, list[str]]


Answered = tuple[list[Output], list[str]]  # A source's outputs, and its unknown symbols.
Search = TypeVar("Search", bound=SearchOptions)


class Seq2SeqModel(Model, Generic[Search]):
    commands: ClassVar[tuple[str, ...]] = ("predict", "score", "evaluate")
    text_class: ClassVar[type[Seq2SeqText]]
    search_class: type[Search]

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        source, target = Vocabulary(contents.source_symbols), Vocabulary(contents.target_symbols)
        self.codec = PairCodec(contents.text_as(self.text_class), source, target)
        # Source tokens in a batch, over all beams: enough for fast products, few enough for the
        # cache, and fewer where each row's probabilities take much memory.
        self.batch_tokens = min(6144, _MOST_LOG_PROBS // contents.layout.target_size)
        self.listed: Lexicon = {}  # Answers that come first, by `lexicon_key`.

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"listed": self.listed}

    def with_lexicon(self, lexicon: Any) -> Self:
        own = type(self)(self.contents)
        own.listed = self.listed | self.read_lexicon(lexicon)
        return own

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.contents.layout, self.contents.members)

    def description(self) -> dict[str, Any]:
        return {"source_units": self.codec.text.source_units}

    def predictor(self, options: Given) -> Predictor:
        search = self.search_options(self.kind.accept({**options, "lexicon": None}, "predict"))
        return self.predictor_for(search, self.listed | self.read_lexicon(options.get("lexicon")))

    def inputs_of(self, texts: Iterable[Any]) -> list[str]:
        """A frame's row has the source columns, and so has a list, unless it is one's symbols."""
        text = self.codec.text
        if is_frame(texts):
            names = [name for name in text.chosen_columns[:-1] if name in column_names(texts)]
            own: Any = texts[names] if len(names) == len(text.source_units) else texts  # type: ignore[index]
            return ["\t".join(cells) for cells in frame_rows(own)]
        joint = "\t" if text.source_units[1:] else SEPARATORS[text.source_units[0]]
        return strings(joint.join(strings(own)) if is_listed(own) else own for own in texts)

    def predictor_for(self, search: Search, lexicon: Lexicon) -> Predictor:
        answer_all = partial(self.answer_all, options=search, lexicon=lexicon)
        return Predictor(answer_all, max(search.beam, search.nbest))

    def search_options(self, given: Given) -> Search:
        return self.search_class.pick({**self.contents.search, **given})

    def read_lexicon(self, path: Any) -> Lexicon:
        if path is None:
            return {}
        # It may be what --with-input printed, or be laid out like the training file.
        text, readings, refusal = self.codec.text, [], None
        printed = TrainedColumns(tuple(range(len(text.columns))))
        for columns in {own.places: own for own in (printed, text.trained)}.values():
            try:
                readings.append(text.read(Inputs(path), TableOptions(), columns).pairs)
            except DataError as error:
                refusal = error
        if refusal and not readings:
            raise refusal

        def strangeness(pairs: list[Pair]) -> int:
            sources = (self.codec.tidy_source(source) for source, _ in pairs[:100])
            return sum(len(self.codec.encode_source(source).unknown) for source in sources)

        return self.references((self.lexicon_key(s), t) for s, t in min(readings, key=strangeness))

    def lexicon_key(self, source: str) -> str:
        source = self.codec.text.tidy(self.codec.tidy_source(source))
        source = source.replace("’", "'")
        return source.casefold() if self.codec.ignores_case else source

    def answer_all(self, texts: Sequence[str], options: Search, lexicon: Lexicon) -> list[Answer]:
        sources = [self.codec.tidy_source(text) for text in texts]
        rows = max(options.beam, options.nbest)
        if rows * min(max(map(len, sources), default=0), limits.PAIR_CHARACTERS) > limits.SEARCHED:
            raise DataError(
                f"Its length times the beam is past the limit of {limits.SEARCHED:,}. Lower --beam "
                "or --nbest."
            )
        found: dict[str, Answered] = {"": ([], [])}
        for source in dict.fromkeys(sources) if lexicon else ():
            if listed := lexicon.get(self.lexicon_key(source), [])[: options.nbest]:
                scores = self.score_pairs([(source, target) for target in listed])
                both = zip(listed, scores, strict=True)
                found[source] = [Output(t, s.log_prob, from_lexicon=True) for t, s in both], []
        rest = [source for source in dict.fromkeys(sources) if source not in found]
        found |= zip(rest, self.search(rest, options), strict=True)
        return [self.answer(text, *found[s]) for text, s in zip(texts, sources, strict=True)]

    def answer(self, text: str, outputs: list[Output], unknown: list[str]) -> Answer:
        return Answer.to(text, outputs, unknown)

    @abstractmethod
    def search(self, sources: Sequence[str], options: Search) -> list[Answered]:
        """Return each tidy source's outputs, and its unknown symbols."""

    def notices(self, answer: Answer) -> list[str]:
        notices = [*answer.remarks]
        if answer.unknown:
            symbols = ", ".join(map(repr, answer.unknown))
            notices.append(
                f"{answer.input!r:.80} has symbols seldom or never seen in training: {symbols}"
            )
        if any(output.truncated for output in answer.outputs):
            notices.append(f"An answer to {answer.input!r:.80} was cut short")
        return notices

    def score_all(self, texts: Sequence[str]) -> list[Score]:
        pairs = {}
        for text in texts:
            if text.strip(BLANKS):
                if "\t" not in text:
                    raise DataError("Found no tab. Write the source, a tab, then the target.")
                source, _, target = text.rpartition("\t")
                pairs[text] = (self.tidy_line(source), target.strip(BLANKS))
                if not pairs[text][0]:
                    raise DataError("The source is empty. Write it before the tab.")
        scores = dict(zip(pairs, self.score_pairs(list(pairs.values())), strict=True))
        blank = Score("", 0.0, 0, [])
        found = (scores.get(text, blank) for text in texts)
        return [
            Score(t, s.log_prob, s.tokens, s.unknown) for t, s in zip(texts, found, strict=True)
        ]

    def tidy_line(self, source: str) -> str:
        return self.codec.tidy_source(source)

    def score_pairs(self, pairs: Sequence[Pair]) -> list[Score]:
        sources = [self.codec.encode_source(source) for source, _ in pairs]
        targets = [self.codec.encode_target(p[1], s) for p, s in zip(pairs, sources, strict=True)]
        source_rows = Sequences.of(source.ids for source in sources)
        target_rows = self.decoder_tokens(sources, [ids for ids, _ in targets])

        def work(batch: list[int]) -> list[float]:
            rows = np.array(batch)
            log_probs = self.scorer.log_probs(
                source_rows.padded(rows), target_rows.padded(rows, IGNORED)
            )
            return log_probs.sum(axis=0, dtype=np.float64).tolist()

        lengths = [max(s.length, len(t[0])) + 1 for s, t in zip(sources, targets, strict=True)]
        log_probs = in_batches(work, lengths, self.batch_tokens // 2)
        return [
            Score("\t".join(pair), log_prob, len(ids) + 1, source.unknown + unknown)
            for pair, source, (ids, unknown), log_prob in zip(
                pairs, sources, targets, log_probs, strict=True
            )
        ]

    def decoder_tokens(
        self, sources: Sequence[Source], targets: Sequence[Sequence[int]]
    ) -> Sequences:
        """What the decoder must write to give these targets."""
        return Sequences.of(targets)

    def batch_log_prob(self, batch: "Batch") -> float:
        assert batch.source is not None
        return float(self.scorer.log_probs(batch.source, batch.targets).sum())

    def evaluate(
        self, data: PairData, *, targets: FilePath | None = None, **options: Any
    ) -> dict[str, Any]:
        if (lexicon := options.pop("lexicon", None)) is not None:
            self.kind.accept({"lexicon": "any"}, "evaluate")
            return self.with_lexicon(lexicon).evaluate(data, targets=targets, **options)
        if (other := options.pop("against", None)) is not None:
            self.kind.accept({"against": "any"}, "evaluate")
            from seqling.jobs.table import model_of, read_contents

            other = other if isinstance(other, Model) else model_of(read_contents(Path(str(other))))
        given = self.kind.accept(options, "evaluate")
        corpus, search = self._read_corpus(Inputs(data, targets), given), self.search_options(given)
        found = self.measure(corpus.pairs, search) | {"skipped": corpus.skipped}
        groups = {label: self.measure(own, search) for label, own in corpus.groups().items()}
        return found | ({"by": groups} if groups else {}) | self.remarks(corpus.pairs, given, other)

    def remarks(self, pairs: Sequence[Pair], given: Given, other: Model | None) -> dict[str, Any]:
        """What `evaluate` adds to its figures."""
        return {}

    def read_examples(self, inputs: Inputs, given: Given) -> tuple[list[Pair], int]:
        """Read pairs laid out as the training file was. Also count the rows skipped."""
        corpus = self._read_corpus(inputs, given)
        return corpus.pairs, corpus.skipped

    def _read_corpus(self, inputs: Inputs, given: Given) -> PairCorpus:
        text = self.codec.text
        corpus = text.read(inputs, TableOptions.pick(given), text.trained)
        for account in corpus.accounts:
            account.log_reading()
        corpus.pairs = [(self.codec.tidy_source(source), target) for source, target in corpus.pairs]
        return corpus

    def explain(self, source: str, target: str, options: Given, most_cells: int) -> Explanation:
        """`options` are those with which `predict` gave the target."""
        search = self.search_options(self.kind.accept(options, "predict"))
        if not (source := self.codec.tidy_source(source)):
            raise DataError("It is blank, so there is nothing to explain.")
        return self.relate(source, target, search, most_cells)

    @abstractmethod
    def relate(self, source: str, target: str, options: Search, most_cells: int) -> Explanation: ...

    @abstractmethod
    def measure(self, pairs: Sequence[Pair], options: Search) -> Figures: ...

    def likelihood(self, pairs: Sequence[Pair]) -> Figures:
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
