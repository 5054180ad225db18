"""A trained words model: suggesting, generating and scoring."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from seqling.errors import ModelError, OptionError
from seqling.ids import END, RESERVED, UNKNOWN, Doubles, Floats, floats
from seqling.jobs.common.language.model import LanguageModel
from seqling.jobs.words import JOB
from seqling.jobs.words.blocking import block_list, is_blocked
from seqling.jobs.words.options import WordSampling
from seqling.jobs.words.suggestions import Suggester
from seqling.jobs.words.text import (
    LONGEST_SENTENCE,
    Context,
    WordText,
    as_typed,
    pieces,
    read_typed,
    space_between,
    starts_sentence,
    tokenize,
)
from seqling.jobs.words.typist import BAR_SIZE, Typist
from seqling.modelfile.contents import Contents, with_prefix
from seqling.options import Given
from seqling.reading.lines import FilePath
from seqling.reading.texts import Document
from seqling.results import Figures, Score, Suggestion, likelihood_figures, percent
from seqling.runtime.language import TextState
from seqling.search.sampling import draw
from seqling.text import prose
from seqling.text.ngram import NGram, mix
from seqling.text.prose import is_unspaced
from seqling.text.units import composed
from seqling.text.vocabulary import Sequences, unknown_among

log = logging.getLogger(__name__)
_REMEMBERED_CONTEXTS = 8
_LONGEST_GENERATED_SENTENCE = 60


class WordsModel(LanguageModel[WordSampling]):
    kind, text_class, sampling_class = JOB, WordText, WordSampling
    commands = ("suggest", "generate", "score", "evaluate")

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(WordText)
        tables = with_prefix(contents.tables, "ngram")
        self.ngram = NGram(tables) if tables else None
        self.spellings = [self.text.spellings.get(s, s) for s in contents.target_symbols]
        self._suggesters: dict[bytes, Suggester] = {}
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
            recent = dict(list(recent.items())[1 - _REMEMBERED_CONTEXTS :])
            recent[context] = self.mixed(log_probs, context), state
            self._recent = recent
        return recent[context][0]

    def mixed(self, log_probs: Floats, context: Context) -> Doubles:
        network = np.exp(log_probs).astype(np.float64)
        if self.ngram is None:
            return network + 1e-45  # Keeps a logarithm or a share of the rarest words finite.
        return mix(self.text.ngram_weight, self.ngram.distribution(context), network)

    def suggester(self, block: FilePath | None) -> Suggester:
        blocked = block_list(block, self.contents)
        if (found := self._suggesters.get(blocked.tobytes())) is None:
            found = Suggester(self.spellings, blocked)
            self._suggesters = {blocked.tobytes(): found}
        return found

    def suggest_all(self, texts: Sequence[str], n: int, options: Given) -> list[list[Suggestion]]:
        if type(n) is not int or n < 1:
            raise OptionError(f"-n is {n!r}. Give a whole number, at least 1.", "n")
        suggester = self.suggester(self.kind.accept(options, "suggest").get("block"))
        return [
            suggester.suggest(read_typed(text, self.text.wrapped), n, self.distribution)
            for text in texts
        ]

    def score_all(self, texts: Sequence[str]) -> list[Score]:
        split = [prose.sentences(composed(text).split("\n")) for text in texts]
        return self._score_sentences(texts, [[*sentences] for sentences in split])

    def _score_sentences(
        self, inputs: Sequence[str], texts: Sequence[Sequence[str]]
    ) -> list[Score]:
        split = [[piece for s in text for piece in pieces(tokenize(s))] for text in texts]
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

    def examples_in(self, document: Document) -> Iterator[str]:
        return prose.sentences(document.lines)

    def measure(self, sentences: Sequence[str]) -> Figures:
        [score] = self._score_sentences([""], [sentences])
        typist, tokens = Typist(), 0
        for sentence in sentences:
            tokens += self._type(sentence, typist)
        figures = likelihood_figures(
            score.log_prob, score.tokens, percent(len(score.unknown), tokens)
        )
        return {"examples": len(sentences), **figures, **typist.figures()}

    def _type(self, sentence: str, typist: Typist) -> int:
        tokens, suggester = tokenize(sentence), self.suggester(None)
        # Reading the sentence in one call gives the distributions that typing it would, sooner.
        ids = self.encode(tokens[: LONGEST_SENTENCE - 1])
        log_probs, _ = self.stepper.read(self.stepper.start(1), np.array([END, *ids])[:, None])
        ready = {
            tuple(tokens[:at]): self.mixed(log_probs[at, 0], ids[:at]) for at in range(len(ids) + 1)
        }

        def after(context: Sequence[str]) -> Doubles:
            return ready[key] if (key := tuple(context)) in ready else self.distribution(context)

        def bar(text: str) -> list[Suggestion]:
            return suggester.suggest(read_typed(text, self.text.wrapped), BAR_SIZE, after)

        typist.type(sentence, tokens, bar)
        return len(tokens)

    def continuations(
        self, prompt: str, options: WordSampling, rng: np.random.Generator
    ) -> Iterator[Iterator[str]]:
        blocked = block_list(options.block, self.contents)
        is_banned = [False, True, *(is_blocked(word, blocked) for word in self.spellings)]
        penalties = floats(-np.inf if banned else 0 for banned in is_banned)
        if np.isinf(penalties[RESERVED:]).all():
            raise ModelError(
                "Every word that the model knows is blocked. Shorten the --block list."
            )
        context = read_typed(prompt + " ", self.text.wrapped).context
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
        while written < (options.length or _LONGEST_GENERATED_SENTENCE):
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
            word = as_typed(self.spellings[token - RESERVED], "", is_first)
            before = sentence or ["。" if is_unspaced(last) else "."]
            yield (space_between(before, word) if last.strip() else "") + word
            sentence = [*sentence, word] if len(sentence) + 1 < LONGEST_SENTENCE else []
            last, written = word[-1], written + 1
