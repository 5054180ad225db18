"""Training on words: the vocabulary and what it keeps out, and the n-gram's counts."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from seqling.jobs.common.data import Data, fingerprint, held_out, shown, warn_of_overlap
from seqling.jobs.common.language.model import read_documents
from seqling.jobs.words import JOB
from seqling.jobs.words.blocking import block_list, is_blocked
from seqling.jobs.words.options import WordOptions
from seqling.jobs.words.text import WordText, folded, is_secret, is_word, pieces, tokenize
from seqling.modelfile.contents import Contents
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reading.texts import Document
from seqling.results import percent
from seqling.text import prose
from seqling.text.ngram import Tables, count_ngrams
from seqling.text.vocabulary import Tally, Vocabulary, commonest

log = logging.getLogger(__name__)
_ORDER = 4
_MOST_WORDS = 50_000
# Marks a sentence's first word while counting: its capital says nothing about the word.
_FIRST = "\n"


@dataclass(frozen=True, kw_only=True)
class WordsData(Data):
    text: WordText
    dev: list[str]
    uses_ngram: bool

    @cached_property
    def ngram_tables(self) -> Tables:
        return count_ngrams(self.targets.ids, len(self.target), _ORDER) if self.uses_ngram else {}


def prepare(inputs: Inputs, given: Given, base: Contents | None) -> WordsData:
    own = WordOptions.pick(given)
    texts = _said_once(read_documents(inputs, given, JOB.name))
    accounts = [text.account for text in texts]
    wrapped = sum(len(text.lines) for text in texts if prose.wrap_width(text.lines))
    lines = sum(len(text.lines) for text in texts)
    train = _sentences(texts)
    del texts
    if inputs.dev is not None:
        dev = _sentences(read_documents(inputs.dev, given, JOB.name))
        warn_of_overlap(dev, train, "sentences")
    else:
        # By place, not by wording: a phrase that someone often writes must stay in training.
        held = held_out(range(len(train)), "sentences", 2000)
        dev = [train[index] for index in sorted(held)]
        train = [sentence for index, sentence in enumerate(train) if index not in held]

    tally = Tally(piece for sentence in train for piece in _marked_pieces(sentence))
    blocked = block_list(own.block, base)
    text = WordText(own.lowercase is not False, wrapped > lines / 2, {})
    counts: Counter[str] = Counter()
    for token, total in tally.counts.items():
        counts[_symbol(text, token)] += total
    allowed = {s: n for s, n in counts.items() if not is_blocked(s, blocked) and not is_secret(s)}
    symbols = commonest(allowed, own.min_count or 2)[:_MOST_WORDS]
    target = Vocabulary([*(base.target_symbols if base else ()), *symbols])
    spellings = _spellings(text, tally, target) | (base.text_as(WordText).spellings if base else {})
    return WordsData(
        accounts=accounts,
        facts={
            "read as": f"sentences; {percent(wrapped, lines):.0f}% of the text is hard-wrapped",
            "split": f"{len(train):,} sentences to train on, {len(dev):,} for dev",
            "tokens": f"words ({len(target.symbols):,} kinds; "
            f"{len(counts.keys() - target.ids.keys()):,} rare or private ones left out)",
        },
        examples=[shown(tokenize(sentence[:400])) for sentence in train[:5]],
        fingerprints={
            "training data": fingerprint(train),
            "dev data": fingerprint(dev),
            "--block list": fingerprint(map(str, blocked)),
        },
        text=replace(text, spellings=spellings),
        target=target,
        targets=tally.rows(target, partial(_symbol, text)),
        tables={"blocked": blocked},
        dev=dev,
        uses_ngram=own.ngram,
    )


def _symbol(text: WordText, token: str) -> str:
    return text.symbol(token.removeprefix(_FIRST))


def _spellings(text: WordText, tally: Tally, target: Vocabulary) -> dict[str, str]:
    """Each word's commonest spelling inside a sentence."""
    usual = {}
    for token in sorted(tally.counts, key=lambda t: (not t.startswith(_FIRST), tally.counts[t])):
        word = token.removeprefix(_FIRST)
        is_i = folded(word).partition("'")[0] == "i" and len(word) > 1
        if text.lowercase and word != token and word[1:] == word[1:].lower() and not is_i:
            word = word.lower()
        usual[_symbol(text, token)] = word
    return {s: word for s, word in usual.items() if s != word and s in target.ids}


def _said_once(texts: list[Document]) -> list[Document]:
    """Drop quoted replies and copies of a file, which would make a secret look like a habit."""
    kept: dict[str, Document] = {}
    for text in texts:
        first = kept.setdefault(fingerprint(text.lines), text)
        if first is not text:
            log.warning("Skipped %s, a copy of %s.", text.account.name, first.account.name)
            continue
        for index, line in enumerate(text.lines):
            if line.startswith(">"):
                text.lines[index] = ""
                text.account.skipped["quoted with >"].append(index + 1)
        text.account.warn_of_skips()
    return list(kept.values())


def _sentences(texts: list[Document]) -> list[str]:
    found: list[str] = []
    for text in texts:
        before = len(found)
        found += prose.sentences(text.lines)
        text.account.examples = len(found) - before
    return found


def _marked_pieces(sentence: str) -> Iterator[list[str]]:
    tokens = tokenize(sentence)
    first = next((index for index, token in enumerate(tokens) if is_word(token)), None)
    if first is not None:
        tokens[first] = _FIRST + tokens[first]
    return pieces(tokens)
