"""A trained words model: suggesting, generating and scoring."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from seqling.errors import ModelError, OptionError
from seqling.ids import END, RESERVED, UNKNOWN, Doubles, Floats, floats
from seqling.jobs.base.language.model import LanguageModel
from seqling.jobs.base.language.sampling import draw
from seqling.jobs.words import JOB
from seqling.jobs.words.blocking import Blocked
from seqling.jobs.words.evaluate.typist import BAR_SIZE, Typist
from seqling.jobs.words.keyboard.suggestions import Distribution, Suggester
from seqling.jobs.words.keyboard.typos import WordList
from seqling.jobs.words.options import WordSampling
from seqling.jobs.words.text import Context, WordText
from seqling.jobs.words.tokenize.bounds import (
    LONGEST_SENTENCE,
    can_be_offered,
    pieces,
    starts_sentence,
)
from seqling.modelfile.contents import Contents, with_prefix
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Figures, Score, Suggestion, likelihood_figures, percent
from seqling.runtime.language import TextState
from seqling.text import prose
from seqling.text.ngram import NGram, mix
from seqling.text.units import composed
from seqling.text.vocabulary import Sequences, by_id, unknown_among

if TYPE_CHECKING:
    from seqling.jobs.words.keyboard.personal import Personal

log = logging.getLogger(__name__)
REMEMBERED_CONTEXTS = 8
_DRAWN_AT_ONCE = 250
LONGEST_GENERATED_SENTENCE = 60


class WordsModel(LanguageModel[WordSampling]):
    kind, text_class, sampling_class = JOB, WordText, WordSampling
    commands = ("suggest", "learn", "generate", "score", "evaluate")

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(WordText)
        tables = with_prefix(contents.tables, "ngram")
        self.ngram = NGram(tables) if tables else None
        self.spellings = [self.text.spellings.get(s, s) for s in contents.target_symbols]
        self._suggesters: dict[Blocked, Suggester] = {}
        # Replaced whole and never changed, so that threads can share the model.
        self._recent: dict[Context, tuple[Doubles, TextState]] = {}

    def encode(self, tokens: Sequence[str]) -> Context:
        return self.text.encode(tokens, self.vocabulary)

    def distribution(self, tokens: Sequence[str]) -> Doubles:
        """What may follow a sentence's first tokens, [V]. Only the new ones are read."""
        context, recent = self.encode(tokens), self._recent
        if context not in recent:
            known = max((c for c in recent if c == context[: len(c)]), key=len, default=None)
            if known is None:
                log_probs, state = self.read(self.stepper.start(1), (END, *context))
            else:
                log_probs, state = self.read(recent[known][1], context[len(known) :])
            recent = dict(list(recent.items())[1 - REMEMBERED_CONTEXTS :])
            recent[context] = self.mixed(log_probs, context), state
            self._recent = recent
        return recent[context][0]

    def mixed(self, log_probs: Floats, context: Context) -> Doubles:
        network = np.exp(log_probs).astype(np.float64)
        if self.ngram is None:
            return network + 1e-45  # Keeps a logarithm or a share of the rarest words finite.
        return mix(self.text.ngram_weight, self.ngram.distribution(context), network)

    def blocked(self, path: str | None) -> Blocked:
        return Blocked.of(path, self.text, self.contents)

    def suggester(self, blocked: Blocked) -> Suggester:
        if (found := self._suggesters.get(blocked)) is None:
            spellings, size = by_id(self.spellings), len(self.vocabulary)
            # Without an n-gram, the ids' order still tells common words from rare ones.
            usual = self.ngram.unigram if self.ngram else 0.1 / np.arange(1, size + 1)
            ids = [
                n
                for n in range(RESERVED, size)
                if can_be_offered(own := spellings[n]) and own not in blocked
            ]
            offered = np.array(ids, dtype=np.int64)
            words = WordList(
                [spellings[n] for n in ids], offered, np.log(usual[ids]), self.text.casing
            )
            found = Suggester(self.text, spellings, usual, [words])
            self._suggesters = {blocked: found}
        return found

    def personal(self, path: FilePath | None = None) -> "Personal":
        from seqling.jobs.words.keyboard.personal import Personal

        return Personal(self, path)

    def suggest_all(self, texts: Sequence[str], n: int, options: Given) -> list[list[Suggestion]]:
        if path := self.kind.accept(options, "suggest").get("personal"):
            return self.suggest_over(self.personal(path), texts, n, options)
        return self.suggest_over(None, texts, n, options)

    def suggest_over(
        self, layer: "Personal | None", texts: Sequence[str], n: int, options: Given
    ) -> list[list[Suggestion]]:
        if type(n) is not int or n < 1:
            raise OptionError(f"-n is {n!r}. Give a whole number, at least 1.", "n")
        blocked = self.blocked(self.kind.accept(options, "suggest").get("block"))
        return list(
            map(self._bar(layer, self._suggester_over(layer, blocked), n, self.distribution), texts)
        )

    def _suggester_over(self, layer: "Personal | None", blocked: Blocked) -> Suggester:
        plain = self.suggester(blocked)
        return layer.suggester(plain, blocked) if layer else plain

    def _bar(
        self, layer: "Personal | None", suggester: Suggester, n: int, plain: Distribution
    ) -> Callable[[str], list[Suggestion]]:
        @lru_cache(maxsize=2)
        def after(*context: str) -> Doubles:
            return layer.mixed(plain(context), context) if layer else plain(context)

        def bar(text: str) -> list[Suggestion]:
            typed = self.text.splitter.read_typed(text, self.text.wrapped)
            return suggester.suggest(typed, n, lambda context: after(*context))

        return bar

    def score_all(self, texts: Sequence[str]) -> list[Score]:
        lines = (composed(text).split("\n") for text in texts)
        paragraphs = (prose.paragraphs(own, prose.wrap_width(own)) for own in lines)
        return self._score_sentences(
            texts, [[*self.text.splitter.sentences(p)] for p in paragraphs]
        )

    def _score_sentences(
        self, inputs: Sequence[str], texts: Sequence[Sequence[str]]
    ) -> list[Score]:
        split = [
            [piece for s in text for piece in pieces(self.text.splitter.tokenize(s))]
            for text in texts
        ]
        encoded = [[self.encode(piece) for piece in text] for text in split]
        rows = Sequences.of(ids for text in encoded for ids in text)
        log_probs = self.network_log_probs(rows)
        if self.ngram is not None:
            counted = self.ngram.probabilities(rows.ids)
            log_probs = np.log(mix(self.text.ngram_weight, counted, np.exp(log_probs)))
        totals = iter(self.row_totals(log_probs, rows))
        return [
            Score(
                given,
                sum((next(totals) for _ in text), 0.0),
                sum(len(piece) + 1 for piece in text),
                [word for both in zip(text, ids, strict=True) for word in unknown_among(*both)],
            )
            for given, text, ids in zip(inputs, split, encoded, strict=True)
        ]

    def read_examples(self, inputs: Inputs, given: Given) -> list[str]:
        from seqling.jobs.words.writing.files import read_writings
        from seqling.jobs.words.writing.repeats import all_sentences

        return all_sentences(read_writings(inputs, given), self.text.splitter)

    def evaluate(
        self, data: TextData, *, targets: FilePath | None = None, **options: Any
    ) -> Figures:
        given = self.kind.accept(options, "evaluate")
        layer = self.personal() if given.get("as_you_go") else None
        return self.measure(self.read_examples(Inputs(data, targets), given), layer)

    def measure(
        self,
        sentences: Sequence[str],
        layer: "Personal | None" = None,
        typed: dict[str, tuple[Typist, int]] | None = None,
    ) -> Figures:
        """A `layer` learns each sentence once it is typed. The loss stays the model's own.

        `typed` keeps what each sentence took, for a caller who measures it more than once.
        """
        typed = {} if typed is None else typed
        [score] = self._score_sentences([""], [sentences])
        typist, tokens = Typist(self.text), 0
        for sentence in sentences:
            if layer or sentence not in typed:
                typed[sentence] = self._type(sentence, layer)
            typist.add(typed[sentence][0])
            tokens += typed[sentence][1]
            if layer:
                layer.learn_sentences([sentence])
        figures = likelihood_figures(
            score.log_prob, score.tokens, percent(len(score.unknown), tokens)
        )
        return {"examples": len(sentences), **figures, **typist.figures()}

    def _type(self, sentence: str, layer: "Personal | None") -> tuple[Typist, int]:
        tokens = self.text.splitter.tokenize(sentence)
        # Reading the sentence in one call gives the distributions that typing it would, sooner.
        ids = self.encode(tokens[: LONGEST_SENTENCE - 1])
        log_probs, _ = self.stepper.read(self.stepper.start(1), np.array([END, *ids])[:, None])
        ready = {
            tuple(tokens[:at]): self.mixed(log_probs[at, 0], ids[:at]) for at in range(len(ids) + 1)
        }

        def after(context: Sequence[str]) -> Doubles:
            return ready[key] if (key := tuple(context)) in ready else self.distribution(context)

        typist, suggester = Typist(self.text), self._suggester_over(layer, self.blocked(None))
        bar = self._bar(layer, suggester, BAR_SIZE, after)
        typist.type(sentence, tokens, bar, suggester.has_start)
        return typist, len(tokens)

    def recalled(self, count: int) -> Sequences:
        """Sentences drawn from the network, many at a time. Always the same ones."""
        rng, sentences = np.random.default_rng(0), []
        for _ in range(0, count, _DRAWN_AT_ONCE):
            rows: list[list[int]] = [[] for _ in range(_DRAWN_AT_ONCE)]
            live, state = np.arange(len(rows)), self.stepper.start(len(rows))
            tokens = np.full(len(rows), END)
            while len(live) and len(rows[live[0]]) < LONGEST_GENERATED_SENTENCE:
                log_probs, state = self.stepper.step(state, tokens)
                totals = np.exp(log_probs).cumsum(axis=1)
                tokens = (
                    totals > rng.random((len(live), 1)).astype(np.float32) * totals[:, -1:]
                ).argmax(axis=1)
                going_on = np.flatnonzero(tokens != END)
                live, tokens, state = (
                    live[going_on],
                    tokens[going_on],
                    self.stepper.select(state, going_on),
                )
                for row, token in zip(live.tolist(), tokens.tolist(), strict=True):
                    rows[row].append(token)
            sentences += rows
        return Sequences.of(sentences)

    def continuations(
        self, prompt: str, options: WordSampling, rng: np.random.Generator
    ) -> Iterator[Iterator[str]]:
        blocked = self.blocked(options.block)
        is_banned = [False, True, *(word in blocked for word in self.spellings)]
        penalties = floats(-np.inf if banned else 0 for banned in is_banned)
        if np.isinf(penalties[RESERVED:]).all():
            raise ModelError(
                "Every word that the model knows is blocked. Shorten the --block list."
            )
        context = self.text.splitter.read_typed(prompt + " ", self.text.wrapped).context
        if unknown := unknown_among(context, self.encode(context)):
            log.warning("The prompt has words that the model does not know: %s", ", ".join(unknown))
        return (
            self._sample(context, prompt[-1:], penalties, options, rng)
            for _ in range(options.count)
        )

    def _sample(
        self,
        sentence: list[str],
        last: str,
        penalties: Floats,
        options: WordSampling,
        rng: np.random.Generator,
    ) -> Iterator[str]:
        """Finish `sentence` or, given a length, write on. `last` is the text's last character."""
        written = 0
        while written < (options.length or LONGEST_GENERATED_SENTENCE):
            log_probs = np.log(self.distribution(sentence)).astype(np.float32) + penalties
            if not sentence:
                log_probs[END] = -np.inf
            token = draw(log_probs, options, rng)
            assert token != UNKNOWN
            if token == END:
                if written and options.length is None:
                    return
                sentence = []
                continue
            is_first = starts_sentence(sentence)
            word = self.text.casing.as_typed(self.spellings[token - RESERVED], "", is_first)
            before = sentence or ["。" if prose.is_unspaced(last) else "."]
            yield (self.text.splitter.space_between(before, word) if last.strip() else "") + word
            sentence = [*sentence, word] if len(sentence) + 1 < LONGEST_SENTENCE else []
            last, written = word[-1], written + 1
