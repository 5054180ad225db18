"""Training on words: the vocabulary and what it keeps out, and what a continued model rehearses."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np

from seqling.errors import OptionError
from seqling.ids import END, IGNORED, UNKNOWN, Doubles
from seqling.jobs.base.batches import Batch, bucketed
from seqling.jobs.base.data import (
    Data,
    DataRequest,
    choose_dev,
    fingerprint,
    show_tokens,
    warn_of_overlap,
)
from seqling.jobs.words.blocking import Blocked
from seqling.jobs.words.generation import sample_sentences
from seqling.jobs.words.options import WordOptions
from seqling.jobs.words.privacy.counts import private_counts
from seqling.jobs.words.privacy.secrets import HIDDEN, announced, is_secret
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.bounds import is_segmented, is_word, pieces
from seqling.jobs.words.tokenize.casing import is_turkic
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.repeats import all_sentences, said_once
from seqling.modelfile.contents import Contents
from seqling.options import FileOptions, TrainOptions
from seqling.reading.account import Account
from seqling.results import percent
from seqling.text.ngram import Tables
from seqling.text.vocabulary import Sequences, Tally, Vocabulary, commonest

_MOST_EPOCHS, _FEWEST_STEPS = 5.0, 10
WordsRequest = DataRequest[FileOptions, WordOptions]
MAX_WORDS = 50_000
MIN_COUNT = 2
# Marks a sentence's first word while counting: its capital says nothing about the word.
_FIRST = "\n"
# Marks a word that its sentence calls a password or a code.
_ANNOUNCED = "\t"
_FEWEST_OF_A_CASE, _LEAST_SHARE_OF_A_CASE = 5, 0.2
_MOST_REHEARSED, _REHEARSED_SENTENCES = 0.8, 6000


@dataclass(frozen=True, kw_only=True)
class WordsData(Data):
    text: WordText
    dev: list[str]
    uses_ngram: bool
    base: Contents | None

    @cached_property
    def ngram_tables(self) -> Tables:
        return private_counts(self.targets, self.target, self.base) if self.uses_ngram else {}

    @cached_property
    def rehearsed_share(self) -> float:
        """Of each batch, what is the old model's own writing, so that it keeps what it knew."""
        if self.base is None:
            return 0.0
        old = self.base.record.all_examples
        return min(old / (old + len(self.targets)), _MOST_REHEARSED)

    @cached_property
    def _rehearsal(self) -> tuple[Sequences, Doubles]:
        """The rows to train on, and how much of an epoch each should be."""
        assert self.base
        old = WordsRuntime(self.base)
        renumber = np.array([END, UNKNOWN, *self.target.encode(old.vocabulary.symbols)], np.int32)
        recalled = Sequences(renumber[sample_sentences(old, _REHEARSED_SENTENCES).ids])
        sizes, share = [len(self.targets), len(recalled)], self.rehearsed_share
        weights = (np.array([1 - share, share]) / sizes).repeat(sizes)
        return Sequences(np.append(self.targets.ids, recalled.ids)), weights

    def max_steps(self, batch_size: int) -> float:
        """The less text there is, the fewer readings it takes to learn it by heart."""
        epochs = _MOST_EPOCHS * max(self.tokens / 30_000, 1) ** 0.25
        own_rows = batch_size * (1 - self.rehearsed_share)
        return max(epochs * len(self.targets) / own_rows, _FEWEST_STEPS)

    def batches(self, options: TrainOptions, first_step: int) -> Iterator[Batch]:
        if not self.rehearsed_share:
            yield from super().batches(options, first_step)
            return
        rows, weights = self._rehearsal
        for chosen in bucketed(rows.lengths, options.batch_size, options.seed, first_step, weights):
            yield Batch(rows.padded(chosen, IGNORED))


@dataclass(frozen=True)
class _Read:
    text: WordText
    train: list[str]
    dev: list[str] | None
    accounts: list[Account]
    facts: dict[str, str]


def prepare(request: WordsRequest) -> WordsData:
    """Read the author's sentences, build a vocabulary without secrets, and turn them into ids."""
    options, base = request.options, request.base
    base_text = base.text_as(WordText) if base else None
    if base_text and base_text.has_block_list and not options.block:
        raise OptionError(
            "The --from model was trained with a --block list, of which it keeps no trace. Give "
            "--block again; an empty file blocks nothing.",
            "block",
        )
    read = _read(request)
    text, train, dev = read.text, read.train, read.dev
    if dev is None:
        train, dev = hold_out(train)
    else:
        warn_of_overlap(dev, train, "sentences")

    tally = Tally(tokens for sentence in train for tokens in _marked(sentence, text))
    if not base and text.lowercase and text.bounds != "patterns":  # Those have no cased words.
        text = replace(text, cased=_cased(text, tally))
    blocked = Blocked.of(options.block, text, base)
    counts: Counter[str] = Counter()
    for token, total in tally.counts.items():
        counts[_symbol(text, token)] += total
    if request.resumed:
        target = Vocabulary(request.resumed.target_symbols)
    else:
        target = _vocabulary(request, counts, blocked, _secrets(text, tally, counts))
    spellings = _spellings(text, tally) | (base_text.spellings if base_text else {})
    spellings = {s: word for s, word in spellings.items() if s != word and s in target.ids}
    fingerprints = {
        "training data": fingerprint(train),
        "dev data": fingerprint(dev),
        # A hash of the list itself would let anyone test a guess at what is in it.
        "vocabulary or --block list": fingerprint(
            symbol for symbol in target.symbols if symbol not in blocked
        ),
    }
    left_out = len(counts.keys() - target.ids.keys() - {HIDDEN})
    return WordsData(
        accounts=read.accounts,
        facts={
            **read.facts,
            "split": f"{len(train):,} sentences to train on, {len(dev):,} for dev",
            "tokens": f"words ({len(target.symbols):,} kinds; {left_out:,} "
            "rare or private ones left out)",
        },
        examples=[show_tokens(text.splitter.tokenize(sentence[:400])) for sentence in train[:5]],
        fingerprints=fingerprints,
        text=replace(
            text,
            cased=[s for s in text.cased if s in target.ids],
            spellings=spellings,
            ngram_weight=0.0,
            has_block_list=bool(blocked.words or blocked.hashes),
        ),
        target=target,
        targets=tally.rows(target, partial(_symbol, text)),
        dev=dev,
        uses_ngram=options.ngram,
        base=base,
    )


def hold_out(sentences: list[str]) -> tuple[list[str], list[str]]:
    """Return the sentences to train on, and those for the dev set."""
    # They are chosen by position, so that a phrase that someone often writes stays in training.
    dev_indices = choose_dev(range(len(sentences)), "sentences", 2000)
    train = [sentence for index, sentence in enumerate(sentences) if index not in dev_indices]
    return train, [sentences[index] for index in sorted(dev_indices)]


def _vocabulary(
    request: WordsRequest, counts: Counter[str], blocked: Blocked, secrets: set[str]
) -> Vocabulary:
    """Return the --from model's words and the commonest new ones, less any that are private."""

    def is_allowed(symbol: str) -> bool:
        return symbol not in blocked and symbol not in secrets

    base_symbols = request.base.target_symbols if request.base else []
    kept = [symbol for symbol in base_symbols if is_allowed(symbol) and not is_secret(symbol)]
    allowed = {
        symbol: count for symbol, count in counts.items() if is_allowed(symbol) and symbol != HIDDEN
    }
    new = commonest(allowed, request.options.min_count or MIN_COUNT)[:MAX_WORDS]
    return Vocabulary([*kept, *new])


def _read(request: WordsRequest) -> _Read:
    inputs, options, encoding = request.inputs, request.options, request.files.encoding
    writings = read_writings(inputs, encoding, options.author)
    blocks = (block for own in writings for passage in own.passages for block in passage.blocks)
    sample = list(islice(chain.from_iterable(blocks), 2000))
    wrapped = sum(own.wrapped_lines for own in writings)
    unwrapped = sum(
        len(b) for w in writings if not w.wrapped_lines for p in w.passages for b in p.blocks
    )
    text = request.inherited_text(WordText) or WordText(
        lowercase=options.lowercase is not False,
        wrapped=wrapped > unwrapped,
        spellings={},
        bounds="segmented" if is_segmented(sample) else "unicode",
        is_turkic=is_turkic("".join(sample)[:200_000]),
    )
    train = said_once(writings, text.splitter)
    dev = inputs.dev and read_writings(inputs.dev, encoding, author=None)
    share = percent(wrapped, wrapped + unwrapped)
    facts = {"read as": f"sentences; {share:.0f}% of the text is hard-wrapped"}
    if text.bounds == "segmented":
        facts["read as"] += "; it is already cut into words"
    if left_out := sum((own.left_out for own in writings), Counter[str]()):
        facts["left out"] = ", ".join(f"{kind} ({count:,})" for kind, count in left_out.items())
    accounts = [own.account for own in writings]
    return _Read(text, train, all_sentences(dev, text.splitter) if dev else None, accounts, facts)


def _marked(sentence: str, text: WordText) -> Iterator[list[str]]:
    tokens = text.splitter.tokenize(sentence)
    first = next((index for index, token in enumerate(tokens) if is_word(token)), None)
    for index in set(announced(tokens)):
        tokens[index] = _ANNOUNCED + tokens[index]
    if first is not None and tokens[first][0] != _ANNOUNCED:
        tokens[first] = _FIRST + tokens[first]
    return pieces(tokens)


def _symbol(text: WordText, token: str) -> str:
    return HIDDEN if token[0] == _ANNOUNCED else text.symbol(token.removeprefix(_FIRST))


def _secrets(text: WordText, tally: Tally, counts: Counter[str]) -> set[str]:
    """A word that is often called a password is one wherever it stands."""
    named: Counter[str] = Counter()
    found = set()
    for token, total in tally.counts.items():
        if token[0] == _ANNOUNCED:
            named[text.symbol(token[1:])] += total
        elif is_secret(token.removeprefix(_FIRST)) and 2 * total >= counts[_symbol(text, token)]:
            found.add(_symbol(text, token))
    return found | {symbol for symbol, total in named.items() if 3 * total >= counts[symbol]}


def _cased(text: WordText, tally: Tally) -> list[str]:
    """Words that are often written both with and without a capital, inside a sentence."""
    return sorted(
        word
        for word, total in tally.counts.items()
        if word.istitle()
        and word.isalpha()
        and min(total, twin := tally.counts.get(text.casing.lower(word), 0))
        >= max(_FEWEST_OF_A_CASE, _LEAST_SHARE_OF_A_CASE * (total + twin))
    )


def _spellings(text: WordText, tally: Tally) -> dict[str, str]:
    """Each word's commonest spelling inside a sentence."""
    usual = {}
    for token in sorted(tally.counts, key=lambda t: (not t.startswith(_FIRST), tally.counts[t])):
        word = token.removeprefix(_FIRST).replace("\xad", "")
        is_i = word.startswith(("I'", "I’"))
        is_plain = token[0] == _FIRST and word[1:] == word[1:].lower() and not is_i
        if text.lowercase and is_plain and word:
            word = text.casing.lower(word[0]) + word[1:]
        if not is_secret(word):
            usual[_symbol(text, token)] = word
    return usual
