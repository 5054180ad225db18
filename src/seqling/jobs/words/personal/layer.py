"""Defines the personal layer: a person's n-gram counts, interpolated with an unchanged model."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from seqling.errors import OptionError
from seqling.ids import RESERVED, UNKNOWN, Doubles
from seqling.jobs.base.model import require_strings
from seqling.jobs.words.blocking import BlockList
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.keyboard.suggester import Suggester
from seqling.jobs.words.keyboard.word_list import WordList
from seqling.jobs.words.options import OPTIONS
from seqling.jobs.words.personal.counts import SENTENCE_START, PersonalCounts
from seqling.jobs.words.privacy.announcements import without_secret_sentences
from seqling.jobs.words.tokenize.tokenizer import can_be_suggested, cut_long_sentence
from seqling.modelfile import storage
from seqling.modelfile.locks import SAVE_WAIT_SECONDS, locked
from seqling.reading.inputs import Inputs
from seqling.reading.lines import FilePath
from seqling.reading.texts import TextData
from seqling.results import Suggestion
from seqling.text import prose
from seqling.text.units import composed

log = logging.getLogger(__name__)
_FILE_KIND = "personal layer"
# The person's unigrams get at most this weight, and half of it once so many tokens are learnt.
MAX_UNIGRAM_WEIGHT = 0.15
TOKENS_FOR_HALF_WEIGHT = 300
# Words come in bursts, so the latest ones get this weight too, each by 1 / (its rank + the offset).
MAX_RECENT_WEIGHT = 0.17
RECENT_WORDS = 500
RECENT_RANK_OFFSET = 8
# Each word of the sentence so far gets at most this weight, though it has not been learnt yet.
MAX_SENTENCE_WORD_WEIGHT = 0.003
# The model's odds are scaled by how much more often the person writes each word (Kneser, Peters and
# Klakow 1997). The model's own frequencies count as this many tokens.
RESCALING_PRIOR_TOKENS = 30_000
# Counts would only blur a model that already suits the person. So unigrams and bigrams have their
# full weight if the model lacks one token in this many, and down to this share if it lacks fewer.
TOKENS_PER_NEW_WORD = 8
MIN_NOVELTY = 0.2
# As in Witten-Bell interpolation (Witten and Bell 1991), a context with many different followers is
# trusted less. One seen n times with k followers has the weight n / (n + this * (k + 1)).
BACKOFF_PER_FOLLOWER = 5.0


@dataclass
class _Index:
    """The person's words, numbered for one model. It lasts until the new words change."""

    # The words that the model lacks, in sorted order, so that ids do not depend on history.
    new_ids: dict[str, int]
    new_spellings: list[str]
    counts_by_id: Doubles
    base_suggester: Suggester | None = None
    suggester: Suggester | None = None  # It extends the base one.


class Personal:
    """One person's words and phrases, learnt on top of a words model that stays unchanged.

    The layer is a cache language model of unigrams, bigrams and trigrams.
    """

    def __init__(self, keyboard: Keyboard, path: FilePath | None) -> None:
        self._keyboard = keyboard
        self._vocabulary = keyboard.runtime.vocabulary
        self._text = keyboard.runtime.text
        self._path = Path(path) if path else None
        self._counts = PersonalCounts()
        self._index: _Index | None = None
        self._saved_checksum: int | None = None  # Of the file, when it was last read or written.
        self._unsaved: list[Callable[[], None]] = []  # Each change since then.
        if self._path:
            self._catch_up(self._path)

    def _catch_up(self, path: Path) -> None:
        """If the file has changed, read it, and make this layer's unsaved changes again."""
        if _is_missing_or_empty(path):
            return
        header, _ = storage.read(path, _FILE_KIND)
        if (checksum := storage.checksum(header, {})) != self._saved_checksum:
            self._counts = PersonalCounts.from_header(header)
            self._index = None
            self._saved_checksum = checksum
            for change in self._unsaved:
                change()

    def _make(self, change: Callable[[], None]) -> None:
        change()
        if self._path:
            self._unsaved.append(change)

    def learn(self, text: str) -> None:
        """Learn the words and phrases of a text, but none of its secrets."""
        [text] = require_strings([text])
        lines = composed(text).split("\n")
        paragraphs = prose.paragraphs(lines, prose.wrap_width(lines))
        split = (list(self._text.tokenizer.sentences([paragraph])) for paragraph in paragraphs)
        self._make(partial(self._add, without_secret_sentences(split)))

    def learn_from(self, data: TextData, **options: Any) -> int:
        """Learn from files or lines, read as `train` reads them. Return the number of sentences."""
        from seqling.jobs.words.writing.files import read_writings
        from seqling.jobs.words.writing.passages import describe_left_out
        from seqling.jobs.words.writing.sentences import sentences_to_learn

        call = OPTIONS.parse("learn", options)
        writings = read_writings(Inputs(data), call.files.encoding, call.text)
        sentences = sentences_to_learn(writings, self._text.tokenizer).learnt
        if left_out := describe_left_out(writings):
            log.info("left out: %s", left_out)
        self._make(partial(self._add, sentences))
        return len(sentences)

    def learn_sentences(self, sentences: Iterable[str]) -> None:
        """Learn from text that is already split into sentences."""
        kept = without_secret_sentences([sentence] for sentence in sentences)
        self._make(partial(self._add, kept))

    def _add(self, sentences: list[str]) -> None:
        for sentence in sentences:
            for tokens in cut_long_sentence(self._text.tokenizer.tokenize(sentence)):
                self._update_index(self._counts.add(tokens, self._text))
                if self._counts.is_full:
                    self._counts.prune()
                    self._index = None

    def _update_index(self, symbols: list[str]) -> None:
        """Count these symbols in the index, or drop it if one is new or has a new spelling."""
        index, size = self._index, len(self._vocabulary)
        if index is None:
            return
        for symbol in symbols:
            word_id = self._vocabulary.ids.get(symbol) or index.new_ids.get(symbol)
            if word_id is None or (
                word_id >= size
                and index.new_spellings[word_id - size] != self._counts.spellings[symbol]
            ):
                self._index = None
                return
            index.counts_by_id[word_id] += 1

    def _current_index(self) -> _Index:
        if self._index is None:
            known, words, size = self._vocabulary.ids, self._counts.words, len(self._vocabulary)
            new_words = sorted(symbol for symbol in words if symbol not in known)
            new_ids = {symbol: word_id for word_id, symbol in enumerate(new_words, size)}
            counts_by_id = np.zeros(size + len(new_ids))
            ids = [known.get(symbol) or new_ids[symbol] for symbol in words]
            counts_by_id[ids] = list(words.values())
            spellings = [self._counts.spellings[symbol] for symbol in new_words]
            self._index = _Index(new_ids, spellings, counts_by_id)
        return self._index

    def forget(self, word: str) -> None:
        """Stop suggesting a word, in any letter case and with its possessives.

        This also hides a word that the model itself knows. Learning the word again brings it back.
        """
        [word] = require_strings([word])
        self._make(partial(self._remove, self._text.tokenizer.tokenize(composed(word))))

    def _remove(self, tokens: list[str]) -> None:
        forgotten = BlockList.of_tokens(tokens, self._text)
        self._counts.remove({symbol for symbol in self._counts.words if symbol in forgotten})
        self._counts.hidden |= {symbol for symbol in self._vocabulary.ids if symbol in forgotten}
        offered = filter(self._keyboard.runtime.open_vocabulary.can_offer, tokens)
        self._counts.hidden.update(map(self._text.casing.lower, offered))
        self._index = None

    def suggest(self, text: str, n: int = 3, **options: Any) -> list[Suggestion]:
        """Return `n` suggestions as the model does, with this person's words mixed in."""
        block = OPTIONS.parse("suggest", options).answering.block
        [suggestions] = self._keyboard.suggest(require_strings([text]), n, block, self)
        return suggestions

    def extend_suggester(self, base: Suggester, blocked: BlockList) -> Suggester:
        """Return the model's suggester, extended by the person's words that the model lacks."""
        index = self._current_index()
        if index.suggester is None or index.base_suggester is not base:
            index.suggester = self._build_suggester(index, base, blocked)
            index.base_suggester = base
        if not self._counts.hidden:
            return index.suggester
        unigram_probs = index.suggester.unigram_probs.copy()
        self._zero_hidden(unigram_probs)

        def is_allowed(word: str) -> bool:
            symbol = self._text.casing.lower(word)
            return base.is_allowed(word) and self._counts.hidden.isdisjoint(
                [symbol, *symbol.split("'")]
            )

        return replace(index.suggester, unigram_probs=unigram_probs, is_allowed=is_allowed)

    def _build_suggester(self, index: _Index, base: Suggester, blocked: BlockList) -> Suggester:
        spellings = [*base.spellings, *index.new_spellings]
        ids = [
            word_id
            for word_id in index.new_ids.values()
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
        unigram_probs = np.append(base.unigram_probs, np.full(len(index.new_ids), rarest_prob))
        word_lists = [*base.word_lists, word_list]
        return replace(
            base, spellings=spellings, unigram_probs=unigram_probs, word_lists=word_lists
        )

    def interpolate(self, model_probs: Doubles, context: Sequence[str]) -> Doubles:
        """Return the model's probabilities after `context`, with the person's own mixed in.

        The model is rescaled. Then unigrams, recent words and the sentence's own words are mixed
        in, then bigrams, and then trigrams. The result covers the new words.
        """
        index = self._current_index()
        word_counts = index.counts_by_id
        token_count = word_counts.sum()
        new_token_count = word_counts[len(model_probs) :].sum()
        # The novelty starts at 1, and falls as the person's words prove to be the model's too.
        smoothed_count = token_count + TOKENS_FOR_HALF_WEIGHT
        novelty = (TOKENS_PER_NEW_WORD * new_token_count + TOKENS_FOR_HALF_WEIGHT) / smoothed_count
        novelty = min(max(novelty, MIN_NOVELTY), 1)
        trust = novelty * token_count / smoothed_count

        probs = word_counts * (MAX_UNIGRAM_WEIGHT * novelty / smoothed_count)
        if token_count:
            recent = list(islice(reversed(self._counts.words), RECENT_WORDS))
            shares = 1 / (np.arange(len(recent)) + RECENT_RANK_OFFSET)
            probs[self._ids_of(recent, index)] += MAX_RECENT_WEIGHT * trust * shares / shares.sum()
            model_probs = self._rescaled(model_probs, word_counts)
        probs[: len(model_probs)] += (1 - probs.sum()) * model_probs

        symbols = [self._text.symbol_of(token) for token in context]
        with_ids = {
            word for word in symbols if word in self._vocabulary.ids or word in index.new_ids
        }
        word_weight = MAX_SENTENCE_WORD_WEIGHT * trust
        probs[self._ids_of(with_ids, index)] += word_weight
        probs /= 1 + word_weight * len(with_ids)

        history = (SENTENCE_START, *symbols)[-2:]
        for length in range(1, len(history) + 1):
            if followers := self._counts.followers.get(history[-length:]):
                counts = np.fromiter(followers.values(), float)
                # A trigram is a phrase that has recurred, which is news to any model.
                backoff = BACKOFF_PER_FOLLOWER / novelty if length == 1 else BACKOFF_PER_FOLLOWER
                total = counts.sum() + backoff * (len(followers) + 1)
                backoff_weight = 1 - counts.sum() / total
                probs *= backoff_weight
                probs[self._ids_of(followers, index)] += counts / total
        self._zero_hidden(probs)
        return probs

    def _ids_of(self, symbols: Iterable[str], index: _Index) -> list[int]:
        known = self._vocabulary.ids
        return [known.get(symbol) or index.new_ids[symbol] for symbol in symbols]

    def _rescaled(self, model_probs: Doubles, word_counts: Doubles) -> Doubles:
        """Return the model's probabilities, with more for the words that this person favours."""
        counts = word_counts[: len(model_probs)].copy()
        # UNKNOWN now stands for words that the layer lacks too, as each new word once was.
        counts[UNKNOWN] = len(word_counts) - len(model_probs)
        ratios = 1 + counts / (RESCALING_PRIOR_TOKENS * self._keyboard.unigram_probs)
        scaled = model_probs * ratios
        return scaled / scaled.sum()

    def _zero_hidden(self, probs: Doubles) -> None:
        known = self._vocabulary.ids
        probs[[known[symbol] for symbol in self._counts.hidden if symbol in known]] = 0

    def save(self) -> None:
        """Write the layer to the file that was given to `personal`.

        Whatever another program has saved there in the meantime is kept, and joins this layer.
        """
        if not self._path:
            raise OptionError(
                "This layer has no file to be saved in. Make it with `model.personal(path)`.",
                "personal",
            )
        storage.check_kind_at(self._path, _FILE_KIND)
        with locked(self._path, SAVE_WAIT_SECONDS):
            self._catch_up(self._path)
            header = self._counts.to_header()
            self._saved_checksum = storage.write(
                self._path, _FILE_KIND, header, {}, is_private=True
            )
        self._unsaved.clear()


def _is_missing_or_empty(path: Path) -> bool:
    """Return whether there is no layer to read yet. A folder is left for `storage` to refuse."""
    return not path.exists() or (not path.is_dir() and path.stat().st_size == 0)
