"""Prepares a words model's training data: chooses the vocabulary, and turns text into ids."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from seqling.errors import OptionError
from seqling.ids import END, IGNORED, UNKNOWN, Doubles
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.data import (
    Data,
    fingerprint,
    sample,
    show_tokens,
)
from seqling.jobs.words.blocking import BlockList
from seqling.jobs.words.evaluate.coverage import warn_of_unknown_words, ways_to_more_words
from seqling.jobs.words.generation import sample_sentences
from seqling.jobs.words.lists.files import read_word_list
from seqling.jobs.words.options import WordOptions
from seqling.jobs.words.privacy.counts import ngram_counts
from seqling.jobs.words.privacy.secrets import HIDDEN, is_secret
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.text import WordText
from seqling.jobs.words.train.corpus import MAX_DEV_SENTENCES, Corpus, WordsRequest, read_corpus
from seqling.jobs.words.train.open_words import (
    form_tables,
    is_made_from_dev,
    list_tables,
    listed_words,
)
from seqling.jobs.words.train.word_counts import WordCounts
from seqling.modelfile.contents import Contents
from seqling.modelfile.storage import Arrays
from seqling.options import TrainOptions
from seqling.text.ngram import Tables
from seqling.text.vocabulary import Sequences, Vocabulary, commonest

log = logging.getLogger(__name__)
MAX_WORDS = 50_000
DEFAULT_MIN_COUNT = 2
# A timed run reads a small text at most this many times, and a larger one more often.
_SMALL_TEXT_TOKENS = 30_000
_SMALL_TEXT_EPOCHS = 5.0
_MIN_STEPS = 10
# A word with this share of the tokens is no secret, even if it is often near the word password.
_COMMON_WORD_SHARE = 1e-3
MAX_REHEARSAL_SHARE = 0.8
_REHEARSAL_SENTENCES = 6000


@dataclass(frozen=True, kw_only=True)
class WordsData(Data):
    """The training sentences as ids, and the dev sentences as text.

    A run with --from also trains on sentences that the old model writes, so that the network keeps
    what it knew. This is pseudo-rehearsal (Robins 1995).
    """

    text: WordText
    dev: list[str]
    uses_ngram: bool
    is_public: bool
    base: Contents | None  # The --from model.
    # Makes the tables of the open vocabulary, which a dry run has no use for.
    open_tables: Callable[[], Arrays] = dict
    # Makes them without the dev set's own words, if the list gives those away.
    held_out_tables: Callable[[], Arrays] | None = None
    # Commonest first, for the baseline. These include the rare ones, so they are never saved.
    text_words: Sequence[str] = ()

    @cached_property
    def ngram_tables(self) -> Tables:
        """The n-gram's counts, which are empty with --no-ngram."""
        if not self.uses_ngram:
            return {}
        return ngram_counts(self.targets, self.target, self.base, keeps_all=self.is_public)

    @cached_property
    def rehearsal_share(self) -> float:
        """The share of the training rows that the --from model writes."""
        old_count = self.earlier_examples
        return min(old_count / (old_count + len(self.targets)), MAX_REHEARSAL_SHARE)

    @cached_property
    def _rows_with_rehearsal(self) -> tuple[Sequences, Doubles]:
        """The new rows followed by the --from model's, and each row's share of an epoch."""
        assert self.base
        base = WordsRuntime(self.base)
        new_ids = np.array([END, UNKNOWN, *self.target.encode(base.vocabulary.symbols)], np.int32)
        rehearsed = Sequences(new_ids[sample_sentences(base, _REHEARSAL_SENTENCES).ids])
        row_counts = [len(self.targets), len(rehearsed)]
        shares = np.array([1 - self.rehearsal_share, self.rehearsal_share])
        weights = (shares / row_counts).repeat(row_counts)
        return Sequences(np.append(self.targets.ids, rehearsed.ids)), weights

    def max_steps(self, batch_size: int) -> float:
        """Return the step at which a timed run ends, before the network memorises its text."""
        if self.is_public:
            return super().max_steps(batch_size)
        # The less text there is, the fewer epochs that takes.
        max_epochs = _SMALL_TEXT_EPOCHS * max(self.tokens / _SMALL_TEXT_TOKENS, 1) ** 0.25
        new_rows_per_step = batch_size * (1 - self.rehearsal_share)
        return max(max_epochs * len(self.targets) / new_rows_per_step, _MIN_STEPS)

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        """Yield the batch of each step, with the rows for rehearsal mixed in."""
        if not self.rehearsal_share:
            yield from super().batches(options, first_step)
            return
        rows, weights = self._rows_with_rehearsal
        for batch in bucketed(rows.lengths, options.batch_size, options.seed, first_step, weights):
            yield Batch(rows.padded(batch, IGNORED))


def prepare(request: WordsRequest) -> WordsData:
    """Read the author's sentences, build a vocabulary without secrets, and turn them into ids."""
    options, base = request.options, request.base
    base_text = base.text_as(WordText) if base else None
    if base_text and base_text.has_block_list and not options.block:
        raise OptionError(
            "The --from model was trained with a --block list, which is not saved in the model. "
            "Give --block again. To block nothing, give an empty file.",
            "block",
        )
    corpus = read_corpus(request)
    counts = WordCounts(map(corpus.text.tokenizer.tokenize, corpus.train))
    return build_vocabulary_and_encode(corpus, counts, request, partial(_likely_passwords, corpus))


def _likely_passwords(corpus: Corpus, text: WordText, symbol_counts: Counter[str]) -> set[str]:
    """Return the uncommon words that have a quarter or more of their uses in withheld sentences."""
    withheld_counts = Counter(
        text.symbol_of(token)
        for sentence in corpus.withheld
        for token in text.tokenizer.tokenize(sentence)
    )
    common_count = _COMMON_WORD_SHARE * symbol_counts.total()
    return {
        symbol
        for symbol, count in withheld_counts.items()
        if symbol_counts[symbol] <= min(3 * count, common_count)
    }


def build_vocabulary_and_encode(
    corpus: Corpus,
    counts: WordCounts,
    request: WordsRequest,
    find_passwords: Callable[[WordText, Counter[str]], set[str]],
) -> WordsData:
    """Choose the vocabulary, unless the run is resumed, and turn the sentences into its ids."""
    text = corpus.text
    if not request.base and text.lowercase:
        text = replace(text, cased=counts.cased_words(text))
    symbol_counts = counts.by_symbol(text)
    blocked = BlockList.read(request.options.block, text, request.base)
    secrets = counts.secret_symbols(text, symbol_counts) | find_passwords(text, symbol_counts)
    if request.resumed:
        vocabulary = Vocabulary(request.resumed.target_symbols)
    else:
        vocabulary = _choose_vocabulary(request, symbol_counts, blocked, secrets)

    corpus = replace(corpus, text=text)
    data = encode_corpus(corpus, counts, symbol_counts, vocabulary, blocked, request)
    # A hash of the list itself would let anyone test a guess at what is in it.
    allowed = fingerprint(symbol for symbol in vocabulary.symbols if symbol not in blocked)
    fingerprints = data.fingerprints | {"vocabulary or --block list": allowed}
    return _with_open_vocabulary(
        replace(data, fingerprints=fingerprints), symbol_counts, blocked, secrets, request
    )


def _with_open_vocabulary(
    data: WordsData,
    symbol_counts: Counter[str],
    blocked: BlockList,
    secrets: set[str],
    request: WordsRequest,
) -> WordsData:
    """Read any --word-list, and warn if many words are unknown even so."""
    options, text = request.options, data.text
    list_notes: list[str] = []
    if options.word_list:
        new_words = read_word_list(options.word_list, request.files.encoding, list_notes)
        fingerprints = {
            "--word-list": fingerprint(word for word in new_words if word not in blocked)
        }
    else:
        new_words, fingerprints = {}, {}
    listed = listed_words(new_words, request.base)
    facts = {"word list": "; ".join([f"{len(listed):,} words", *list_notes])} if listed else {}
    private = blocked.with_words(secrets)
    word_counts = Counter(
        {symbol: count for symbol, count in symbol_counts.items() if symbol not in private}
    )

    sentences = sample(data.dev, MAX_DEV_SENTENCES)
    tokens = (token for sentence in sentences for token in text.tokenizer.tokenize(sentence))
    dev_words = [text.casing.lower(token) for token in tokens if token[0].isalpha()]
    held_out = _without_dev_words(listed, dev_words, data, symbol_counts)
    known = _lowered([*data.target.symbols, *held_out], text)
    rare = () if options.public else word_counts
    warn_of_unknown_words(dev_words, known, rare, ways_to_more_words(options.public, bool(listed)))

    def open_tables(words: dict[str, float]) -> Arrays:
        forms = form_tables(word_counts, words, _min_count(options), text, private, request.base)
        return forms | list_tables(words, text, data.target, blocked)

    return replace(
        data,
        facts=data.facts | facts,
        fingerprints=data.fingerprints | fingerprints,
        open_tables=partial(open_tables, listed),
        held_out_tables=partial(open_tables, held_out) if len(held_out) < len(listed) else None,
        text_words=[word for word, _ in word_counts.most_common()],
    )


def _without_dev_words(
    listed: dict[str, float], dev_words: list[str], data: WordsData, symbol_counts: Counter[str]
) -> dict[str, float]:
    """Return the list as it is or, if it was made from the dev text, without that text's own words.

    With them, the dev set would show no word that is unlisted, though new text has many.
    """
    if not listed:
        return listed
    text = data.text
    trained = _lowered([*data.target.symbols, *symbol_counts], text)
    if not is_made_from_dev(_lowered(listed, text), set(dev_words) - trained, trained):
        return listed
    log.warning(
        "The word list has nearly all the words that only the dev sentences have, so it seems to "
        "be made from this text. Autocorrect is fitted, and the dev figures are measured, as if "
        "those words were not listed. A list from other text would help more."
    )
    tokens = (token for sentence in data.dev for token in text.tokenizer.tokenize(sentence))
    dev_only = _lowered(tokens, text) - trained
    return {
        word: weight for word, weight in listed.items() if text.casing.lower(word) not in dev_only
    }


def _lowered(words: Iterable[str], text: WordText) -> set[str]:
    return set(text.casing.lower("\n".join(words)).split("\n"))


def _min_count(options: WordOptions) -> int:
    return options.min_count or (1 if options.public else DEFAULT_MIN_COUNT)


def encode_corpus(
    corpus: Corpus,
    counts: WordCounts,
    symbol_counts: Counter[str],
    vocabulary: Vocabulary,
    blocked: BlockList,
    request: WordsRequest,
) -> WordsData:
    """Turn the training sentences into ids of this vocabulary."""
    text, base = corpus.text, request.base
    spellings = counts.usual_spellings(text)
    if base:  # Its own words keep their spellings, which it learnt from more text.
        earlier = base.text_as(WordText).spellings
        spellings |= {symbol: earlier.get(symbol, symbol) for symbol in base.target_symbols}
    left_out = len(symbol_counts.keys() - vocabulary.ids.keys() - {HIDDEN})
    facts = corpus.facts | {
        "split": f"{len(corpus.train):,} sentences to train on, {len(corpus.dev):,} for dev",
        "tokens": f"words ({len(vocabulary.symbols):,} kinds; "
        f"{left_out:,} rare or private ones left out)",
    }
    first_sentences = [text.tokenizer.tokenize(sentence[:400]) for sentence in corpus.train[:5]]
    return WordsData(
        accounts=corpus.accounts,
        facts=facts,
        examples=[show_tokens(tokens) for tokens in first_sentences],
        fingerprints={
            "training data": fingerprint(corpus.train),
            "dev data": fingerprint(corpus.dev),
        },
        text=_settings_to_save(text, spellings, vocabulary, blocked),
        target=vocabulary,
        targets=counts.encode(text, vocabulary),
        dev=corpus.dev,
        uses_ngram=request.options.ngram,
        is_public=request.options.public,
        base=base,
        earlier_examples=request.earlier_examples,
    )


def _choose_vocabulary(
    request: WordsRequest, symbol_counts: Counter[str], blocked: BlockList, secrets: set[str]
) -> Vocabulary:
    """Return the --from model's words and the commonest new ones, less any that are private."""

    def is_allowed(symbol: str) -> bool:
        return symbol not in blocked and symbol not in secrets

    base_symbols = request.base.target_symbols if request.base else []
    kept = [symbol for symbol in base_symbols if is_allowed(symbol) and not is_secret(symbol)]
    allowed_counts = {
        symbol: count
        for symbol, count in symbol_counts.items()
        if is_allowed(symbol) and symbol != HIDDEN
    }
    new = commonest(allowed_counts, _min_count(request.options))[:MAX_WORDS]
    return Vocabulary([*kept, *new])


def _settings_to_save(
    text: WordText, spellings: dict[str, str], vocabulary: Vocabulary, blocked: BlockList
) -> WordText:
    """Return the text settings for the model file, which name no word outside the vocabulary."""
    return replace(
        text,
        cased=[word for word in text.cased if word in vocabulary.ids],
        spellings={
            symbol: spelling
            for symbol, spelling in spellings.items()
            if spelling != symbol and symbol in vocabulary.ids
        },
        ngram_weight=0.0,  # The dev set fits this and the next after training.
        open_weights={},
        has_block_list=bool(blocked.words or blocked.hashes),
    )
