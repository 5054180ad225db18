"""Learns what one person writes, as n-gram counts that are interpolated with an unchanged model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seqling.errors import OptionError
from seqling.ids import RESERVED, Doubles
from seqling.jobs.base.model import require_strings
from seqling.jobs.words.blocking import BlockList
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.keyboard.suggester import Suggester
from seqling.jobs.words.keyboard.word_list import WordList
from seqling.jobs.words.options import OPTIONS
from seqling.jobs.words.privacy.secrets import announced_secrets, is_secret
from seqling.jobs.words.tokenize.casing import plain_spelling
from seqling.jobs.words.tokenize.tokenizer import (
    MAX_SENTENCE_TOKENS,
    can_be_suggested,
    cut_long_sentence,
    is_word,
)
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.repeats import sentences_without_repeats
from seqling.modelfile import storage
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Suggestion
from seqling.text import prose
from seqling.text.units import composed

# For each context of one or two symbols, how often each symbol has followed it.
_NGramCounts = dict[tuple[str, ...], dict[str, int]]

_FILE_KIND = "personal layer"
SENTENCE_START = "\n"  # Stands before a sentence. No token is a blank.
MAX_WORD_LENGTH = 40
MAX_WORDS = 20_000
MAX_NGRAMS = 150_000
_KEPT_SHARE = 3 / 4  # A layer that is full is pruned to this share of its limits.
_RECENCY_WEIGHT = 3  # In pruning, being the latest word is worth this much of a log count.
# The person's unigrams get at most this weight, and half of it once so many tokens are learnt.
MAX_UNIGRAM_WEIGHT = 0.3
TOKENS_FOR_HALF_WEIGHT = 300
# As in Witten-Bell interpolation (Witten and Bell 1991), a context with many different followers is
# trusted less. One seen n times with k followers has the weight n / (n + this * (k + 1)).
BACKOFF_PER_FOLLOWER = 3.0


class Personal:
    """One person's words and phrases, learnt on top of a words model that stays unchanged.

    The layer is a cache language model of unigrams, bigrams and trigrams.
    """

    def __init__(self, keyboard: Keyboard, path: FilePath | None) -> None:
        self._keyboard = keyboard
        self._vocabulary = keyboard.runtime.vocabulary
        self._vocabulary_size = len(self._vocabulary)
        self._text = keyboard.runtime.text
        self._path = Path(path) if path else None
        self._word_counts: dict[str, int] = {}  # The least recently used symbol comes first.
        self._ngrams: _NGramCounts = {}
        self._spellings: dict[str, str] = {}  # How the person writes each word the model lacks.
        self._hidden: set[str] = set()  # Forgotten words that the model itself knows.
        self._base_suggester: Suggester | None = None  # The one that `_suggester` extends.
        if self._path and not _is_missing_or_empty(self._path):
            self._read(self._path)
        self._reindex()

    def _read(self, path: Path) -> None:
        header, _ = storage.read(path, _FILE_KIND)
        self._word_counts = header["counts"]
        self._ngrams = {tuple(context): followers for context, followers in header["runs"]}
        self._spellings = header["spellings"]
        self._hidden = self._vocabulary.ids.keys() & header["hidden"]

    def _reindex(self) -> None:
        """Number the new words afresh, and rebuild everything that is derived from the counts."""
        self._new_word_ids: dict[str, int] = {}  # The words that the model lacks, after its own.
        self._suggester: Suggester | None = None  # None whenever the new words have changed.
        self._ngram_count = sum(map(len, self._ngrams.values()))
        # Pruning waits for the end of a sentence, so there is room for one beyond the limit.
        self._counts_by_id = np.zeros(self._vocabulary_size + MAX_WORDS + MAX_SENTENCE_TOKENS + 1)
        for symbol, count in self._word_counts.items():
            self._counts_by_id[self._id_of(symbol)] = count

    def _id_of(self, symbol: str) -> int:
        """Return a symbol's id, after giving it one if it is new."""
        word_id = self._vocabulary.ids.get(symbol) or self._new_word_ids.get(symbol)
        if word_id is None:
            word_id = self._vocabulary_size + len(self._new_word_ids)
            self._new_word_ids[symbol] = word_id
            self._suggester = None
        return word_id

    def learn(self, text: str) -> None:
        """Learn the words and phrases of a text, but none of its secrets."""
        [text] = require_strings([text])
        lines = composed(text).split("\n")
        paragraphs = prose.paragraphs(lines, prose.wrap_width(lines))
        self.learn_sentences(self._text.tokenizer.sentences(paragraphs))

    def learn_from(self, data: TextData, **options: Any) -> int:
        """Learn from files or lines, read as `train` reads them. Return the number of sentences."""
        call = OPTIONS.parse("learn", options)
        writings = read_writings(Inputs(data), call.files.encoding, call.text.author)
        sentences = sentences_without_repeats(writings, self._text.tokenizer)
        self.learn_sentences(sentences)
        return len(sentences)

    def learn_sentences(self, sentences: Iterable[str]) -> None:
        """Learn from text that is already split into sentences."""
        for sentence in sentences:
            for tokens in cut_long_sentence(self._text.tokenizer.tokenize(sentence)):
                self._learn_tokens(tokens)
                if len(self._word_counts) > MAX_WORDS or self._ngram_count > MAX_NGRAMS:
                    self._prune()

    def _learn_tokens(self, tokens: list[str]) -> None:
        """Count the words and n-grams of one sentence."""
        announced = announced_secrets(tokens)
        context: tuple[str, ...] = (SENTENCE_START,)
        is_first_word = True
        for position, token in enumerate(tokens):
            if position in announced or len(token) > MAX_WORD_LENGTH or is_secret(token):
                context = ()  # No n-gram reaches across the gap.
                continue
            symbol = self._text.symbol_of(token)
            self._count_word(symbol)
            self._count_ngrams(context, symbol)
            if symbol in self._new_word_ids:
                self._note_spelling(symbol, token, is_first_word)
            context = (*context[-1:], symbol)
            if is_first_word and is_word(token):
                is_first_word = False

    def _count_word(self, symbol: str) -> None:
        # Popping the symbol first moves it to the end, as the most recent.
        self._word_counts[symbol] = self._word_counts.pop(symbol, 0) + 1
        self._counts_by_id[self._id_of(symbol)] += 1
        self._hidden.discard(symbol)

    def _count_ngrams(self, context: tuple[str, ...], symbol: str) -> None:
        """Count a symbol after each suffix of its context."""
        for start in range(len(context)):
            followers = self._ngrams.setdefault(context[start:], {})
            if symbol not in followers:
                self._ngram_count += 1
            followers[symbol] = followers.get(symbol, 0) + 1

    def _note_spelling(self, symbol: str, token: str, is_first_word: bool) -> None:
        """Remember how the person last wrote a word that the model lacks."""
        # A sentence's first capital says nothing, unless nothing else is known.
        if is_first_word and symbol in self._spellings:
            return
        spelling = plain_spelling(token)
        if self._spellings.get(symbol) != spelling:
            self._spellings[symbol] = spelling
            self._suggester = None

    def _prune(self) -> None:
        """Make room: keep the best words, by use and recency, and the n-grams that recur."""
        worth = {
            symbol: math.log(count) + _RECENCY_WEIGHT * (position / len(self._word_counts))
            for position, (symbol, count) in enumerate(self._word_counts.items())
        }
        best_first = sorted(worth, key=worth.__getitem__, reverse=True)
        words = set(best_first[: int(_KEPT_SHARE * MAX_WORDS)])
        min_ngram_count = 2
        self._keep_only(words, min_ngram_count)
        while self._ngram_count > _KEPT_SHARE * MAX_NGRAMS:
            min_ngram_count *= 2
            self._keep_only(words, min_ngram_count)

    def _keep_only(self, words: set[str], min_ngram_count: int) -> None:
        """Drop all other words, and all rarer n-grams."""
        self._word_counts = {
            symbol: count for symbol, count in self._word_counts.items() if symbol in words
        }
        self._spellings = {
            symbol: spelling for symbol, spelling in self._spellings.items() if symbol in words
        }
        self._ngrams = self._ngrams_among(words, min_ngram_count)
        self._reindex()

    def _ngrams_among(self, words: Iterable[str], min_count: int) -> _NGramCounts:
        """Return the n-grams that have only these words, and were written `min_count` times."""
        symbols = {SENTENCE_START, *words}
        ngrams = {}
        for context, followers in self._ngrams.items():
            if not symbols.issuperset(context):
                continue
            kept = {
                symbol: count
                for symbol, count in followers.items()
                if count >= min_count and symbol in symbols
            }
            if kept:
                ngrams[context] = kept
        return ngrams

    def forget(self, word: str) -> None:
        """Stop suggesting a word, in any letter case and with its possessives.

        This also hides a word that the model itself knows. Learning the word again brings it back.
        """
        [word] = require_strings([word])
        forgotten = BlockList.of_tokens(self._text.tokenizer.tokenize(composed(word)), self._text)
        remaining = {symbol for symbol in self._word_counts if symbol not in forgotten}
        self._keep_only(remaining, min_ngram_count=1)
        self._hidden |= {symbol for symbol in self._vocabulary.symbols if symbol in forgotten}

    def suggest(self, text: str, n: int = 3, **options: Any) -> list[Suggestion]:
        """Return `n` suggestions as the model does, with this person's words mixed in."""
        block = OPTIONS.parse("suggest", options).answering.block
        [suggestions] = self._keyboard.suggest(require_strings([text]), n, block, self)
        return suggestions

    def extend_suggester(self, base: Suggester, blocked: BlockList) -> Suggester:
        """Return the model's suggester, extended by the person's words that the model lacks."""
        if self._suggester is None or self._base_suggester is not base:
            self._suggester = self._build_suggester(base, blocked)
            self._base_suggester = base
        if not self._hidden:
            return self._suggester
        unigram_probs = self._suggester.unigram_probs.copy()
        self._zero_hidden(unigram_probs)
        return replace(self._suggester, unigram_probs=unigram_probs)

    def _build_suggester(self, base: Suggester, blocked: BlockList) -> Suggester:
        new_spellings = [self._spellings.get(symbol, symbol) for symbol in self._new_word_ids]
        spellings = [*base.spellings, *new_spellings]
        ids = [
            word_id
            for word_id in self._new_word_ids.values()
            if can_be_suggested(spellings[word_id]) and spellings[word_id] not in blocked
        ]
        word_list = WordList(
            [spellings[word_id] for word_id in ids],
            np.array(ids, dtype=np.int64),
            log_priors=np.zeros(len(ids)),
            casing=self._text.casing,
        )
        # Out of context, a new word is taken to be as likely as the model's rarest.
        rarest_prob = base.unigram_probs[RESERVED:].min()
        unigram_probs = np.append(base.unigram_probs, np.full(len(new_spellings), rarest_prob))
        return Suggester(self._text, spellings, unigram_probs, [*base.word_lists, word_list])

    def interpolate(self, model_probs: Doubles, context: Sequence[str]) -> Doubles:
        """Return the model's probabilities after `context`, with the person's own mixed in.

        Unigrams are mixed in first, then bigrams, then trigrams. The result covers the new words.
        """
        word_counts = self._counts_by_id[: self._vocabulary_size + len(self._new_word_ids)]
        probs = word_counts * (MAX_UNIGRAM_WEIGHT / (word_counts.sum() + TOKENS_FOR_HALF_WEIGHT))
        probs[: self._vocabulary_size] += (1 - probs.sum()) * model_probs

        history = (SENTENCE_START, *map(self._text.symbol_of, context[-2:]))[-2:]
        for length in range(1, len(history) + 1):
            if followers := self._ngrams.get(history[-length:]):
                counts = np.fromiter(followers.values(), float)
                total = counts.sum() + BACKOFF_PER_FOLLOWER * (len(followers) + 1)
                backoff_weight = 1 - counts.sum() / total
                probs *= backoff_weight
                probs[[self._id_of(symbol) for symbol in followers]] += counts / total
        self._zero_hidden(probs)
        return probs

    def _zero_hidden(self, probs: Doubles) -> None:
        probs[self._vocabulary.encode(self._hidden)] = 0

    def save(self) -> None:
        """Write the layer to the file that was given to `personal`.

        N-grams that were written only once stay out, so that no sentence can be rebuilt.
        """
        if not self._path:
            raise OptionError(
                "This layer has no file to be saved in. Make it with `model.personal(path)`.",
                "personal",
            )
        storage.check_destination(self._path, f"a {_FILE_KIND}")
        recurring = self._ngrams_among(self._word_counts, min_count=2)
        spellings = {
            symbol: spelling for symbol, spelling in self._spellings.items() if spelling != symbol
        }
        header = {
            "counts": self._word_counts,
            "runs": sorted(recurring.items()),
            "spellings": spellings,
            "hidden": sorted(self._hidden),
        }
        storage.write(self._path, _FILE_KIND, header, {}, is_private=True)


def _is_missing_or_empty(path: Path) -> bool:
    """Return whether there is no layer to read yet. A folder is left for `storage` to refuse."""
    return not path.exists() or (not path.is_dir() and path.stat().st_size == 0)
