"""Gives a words model's probabilities, which are the network's interpolated with the n-gram's."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from seqling.ids import END, Doubles, Floats
from seqling.jobs.base.language.runtime import UNSEEN_COST, LanguageRuntime, row_totals
from seqling.jobs.words.blocking import BlockList
from seqling.jobs.words.open_vocabulary.mixture import OpenVocabulary
from seqling.jobs.words.text import Context, WordText
from seqling.jobs.words.tokenize.tokenizer import cut_long_sentence
from seqling.modelfile.contents import Contents, arrays_under
from seqling.results import Score
from seqling.runtime.language import TextState
from seqling.text import prose
from seqling.text.ngram import NGram, mix
from seqling.text.units import composed
from seqling.text.vocabulary import Sequences, unknown_among

MAX_CACHED_CONTEXTS = 8


class _Prediction(NamedTuple):
    """The next token's probabilities after a context, and the network's state there."""

    distribution: Doubles
    state: TextState


class WordsRuntime(LanguageRuntime):
    """A words model's vocabulary, n-gram and session."""

    text_class = WordText

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents)
        self.text = contents.text_as(WordText)
        tables = arrays_under(contents.tables, "ngram")
        self.ngram = NGram(tables) if tables else None
        # Each symbol as it is usually written, such as London for london.
        self.spellings = [self.text.spellings.get(word, word) for word in contents.target_symbols]
        self.open_vocabulary = OpenVocabulary(self.text, contents.tables, self.spellings)
        # Replaced whole and never changed, so that threads can share the model.
        self._cache: dict[Context, _Prediction] = {}

    def description(self) -> dict[str, Any]:
        """Return what the playground needs to put a suggestion into a text."""
        return {"separator": self.text.tokenizer.word_separator}

    def encode(self, tokens: Sequence[str]) -> Context:
        """Return the ids of these tokens."""
        return self.text.encode(tokens, self.vocabulary)

    def block_list(self, path: str | None) -> BlockList:
        """Return the words never to suggest: those in this file, and any that the model blocks."""
        return BlockList.read(path, self.text, self.contents)

    def distribution(self, tokens: Sequence[str]) -> Doubles:
        """Return the probabilities [V] of the token that follows this start of a sentence.

        Recent states are cached, so while someone types, the network reads only the new words.
        """
        context = self.encode(tokens)
        cache = self._cache
        if context in cache:
            return cache[context].distribution
        prefixes = (cached for cached in cache if cached == context[: len(cached)])
        prefix = max(prefixes, key=len, default=None)
        if prefix is None:
            log_probs, state = self.read(self.stepper.start(1), (END, *context))
        else:
            log_probs, state = self.read(cache[prefix].state, context[len(prefix) :])
        prediction = _Prediction(self.interpolate(log_probs, context), state)
        self._cache = dict([*cache.items(), (context, prediction)][-MAX_CACHED_CONTEXTS:])
        return prediction.distribution

    def interpolate(self, log_probs: Floats, context: Context) -> Doubles:
        """Return the probabilities [V] of the network, n-gram and open vocabulary, mixed."""
        probs = np.exp(log_probs).astype(np.float64)
        if self.ngram is None:
            probs += 1e-45  # Keeps the logarithm of the rarest word finite.
        else:
            probs = mix(self.text.ngram_weight, self.ngram.distribution(context), probs)
        return self.open_vocabulary.model_weight * probs + self.open_vocabulary.added_probs

    def score(self, texts: Sequence[str]) -> list[Score]:
        """Return each text's log-probability, as the sum of its sentences'."""
        sentences = []
        for text in texts:
            lines = composed(text).split("\n")
            paragraphs = prose.paragraphs(lines, prose.wrap_width(lines))
            sentences.append(list(self.text.tokenizer.sentences(paragraphs)))
        return self.score_sentences(texts, sentences)

    def score_sentences(
        self, texts: Sequence[str], sentences: Sequence[Sequence[str]]
    ) -> list[Score]:
        """Return a score for each of `texts`, given each one's sentences."""
        token_rows = [self._token_rows(text_sentences) for text_sentences in sentences]
        id_rows = [[self.encode(tokens) for tokens in text_rows] for text_rows in token_rows]
        rows = Sequences.of(ids for text_rows in id_rows for ids in text_rows)
        log_probs = self.network_log_probs(rows)
        if self.ngram is not None:
            ngram_probs = self.ngram.probabilities(rows.ids)
            log_probs = np.log(mix(self.text.ngram_weight, ngram_probs, np.exp(log_probs)))
        with np.errstate(divide="ignore"):
            added = np.log(self.open_vocabulary.added_probs[rows.ids])
        log_probs = np.logaddexp(log_probs + math.log(self.open_vocabulary.model_weight), added)

        totals = iter(row_totals(log_probs, rows))
        scores = []
        for text, text_tokens, text_ids in zip(texts, token_rows, id_rows, strict=True):
            unknown = []
            for tokens, ids in zip(text_tokens, text_ids, strict=True):
                unknown += unknown_among(tokens, ids)
            log_prob = sum(islice(totals, len(text_ids)), 0.0)
            # A listed word has its share of UNKNOWN's probability, on top of an unseen word's.
            shares = [self.open_vocabulary.listed_share(token) for token in unknown]
            log_prob += sum(math.log1p(share * math.exp(UNSEEN_COST)) for share in shares)
            unknown = [token for token, share in zip(unknown, shares, strict=True) if not share]
            token_count = sum(len(ids) + 1 for ids in text_ids)  # Each row ends in END.
            scores.append(Score(text, log_prob, token_count, unknown))
        return scores

    def _token_rows(self, sentences: Sequence[str]) -> list[list[str]]:
        """Return a row of tokens for each sentence, or for each part of a very long one."""
        tokenize = self.text.tokenizer.tokenize
        return [row for sentence in sentences for row in cut_long_sentence(tokenize(sentence))]
