"""Training on words: the vocabulary and what it keeps out, the n-gram, and the mix."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

from seqling import word_text
from seqling.modelfile import Contents
from seqling.models.blocking import block_list, is_blocked
from seqling.models.language import UNSEEN_COST
from seqling.models.words import WordsModel, WordText
from seqling.ngram import NGram, count_ngrams, fit_mix, mix
from seqling.options import Given, NetworkOptions
from seqling.reading.texts import Text, read_texts
from seqling.results import percent
from seqling.step import UNKNOWN, Doubles, Weights
from seqling.tasks import sizing
from seqling.tasks.base import (
    Check,
    Inputs,
    fingerprint,
    held_out,
    sample,
    shown,
    warn_of_overlap,
)
from seqling.tasks.language import LanguageTask
from seqling.tasks.sizing import Effort
from seqling.vocabulary import Rows, Tally, commonest
from seqling.word_text import folded, pieces, tokenize

log = logging.getLogger(__name__)
_MOST_WORDS = 50_000
# Marks a sentence's first word while counting: its capital says nothing about the word.
_FIRST = "\n"


class WordsTask(LanguageTask):
    job = "words"

    def __init__(self, inputs: Inputs, given: Given, base: Contents | None) -> None:
        texts = read_texts(inputs.data, given.get("encoding"))
        texts = _said_once(texts)
        self.accounts = [text.account for text in texts]
        wrapped = sum(len(text.lines) for text in texts if word_text.wrap_width(text.lines))
        lines = sum(len(text.lines) for text in texts)
        train = _sentences(texts)
        del texts
        if inputs.dev is not None:
            self.dev = _sentences(read_texts(inputs.dev, given.get("encoding")))
            warn_of_overlap(self.dev, train, "sentences")
        else:
            # By place, not by wording: a phrase that someone often writes must stay in training.
            held = held_out(range(len(train)), "sentences", 2000)
            self.dev = [train[index] for index in sorted(held)]
            train = [sentence for index, sentence in enumerate(train) if index not in held]
        self.checked = self.reported = self.dev
        self._uses_ngram = given.get("ngram", True)

        tally = Tally(piece for sentence in train for piece in _marked_pieces(sentence))
        blocked = block_list(given.get("block"), base)
        self._tables = {"blocked": blocked}
        self.text = WordText(given.get("lowercase", True), wrapped > lines / 2, {})
        counts: Counter[str] = Counter()
        for token, total in tally.counts.items():
            counts[self._symbol(token)] += total
        allowed = {
            s: n
            for s, n in counts.items()
            if not is_blocked(s, blocked) and not word_text.is_secret(s)
        }
        self.set_symbols(commonest(allowed, given.get("min_count", 2))[:_MOST_WORDS], base)
        self.set_rows(tally.rows(self.vocabulary, self._symbol))
        self.text = replace(
            self.text,
            spellings=self._spellings(tally) | (base.text["spellings"] if base else {}),
        )
        self.fingerprints = {
            "training data": fingerprint(train),
            "dev data": fingerprint(self.dev),
            "--block list": fingerprint(map(str, blocked)),
        }
        self.examples = [shown(tokenize(sentence[:400])) for sentence in train[:5]]
        self.facts = {
            "read as": f"sentences; {percent(wrapped, lines):.0f}% of the text is hard-wrapped",
            "split": f"{len(train):,} sentences to train on, {len(self.dev):,} for dev",
            "tokens": f"words ({len(self.target_symbols):,} kinds; "
            f"{len(counts.keys() - self.vocabulary.ids.keys()):,} rare or private ones left out)",
        }

    def _symbol(self, token: str) -> str:
        return self.text.symbol(token.removeprefix(_FIRST))

    def _spellings(self, tally: Tally) -> dict[str, str]:
        """Each word's commonest spelling inside a sentence."""
        usual = {}
        for token in sorted(
            tally.counts, key=lambda t: (not t.startswith(_FIRST), tally.counts[t])
        ):
            word = token.removeprefix(_FIRST)
            is_i = folded(word).partition("'")[0] == "i" and len(word) > 1
            if self.text.lowercase and word != token and word[1:] == word[1:].lower() and not is_i:
                word = word.lower()
            usual[self._symbol(token)] = word
        return {s: word for s, word in usual.items() if s != word and s in self.vocabulary.ids}

    def choose(self, effort: Effort, given: Given) -> dict[str, Any]:
        by_work, by_data = 256 * (effort.work / 80) ** 0.25, 384 * (self.tokens / 7e5) ** 0.3
        hidden = given.get("hidden", sizing.width(min(by_work, by_data)))
        row = self.tokens / len(self.rows)
        wanted = min(2200, 150 * effort.work**0.5, self.tokens / 20)
        # A BiLSTM reads every prefix of a row, in two directions.
        rereading = 1 + row / 2 if given.get("bidirectional") else 1
        if given.get("bidirectional"):
            hidden = given.get("hidden", sizing.width(hidden / 2))
        batch_size = given.get("batch_size", 32 * max(round(wanted / rereading / row / 32), 1))
        token_work = (25e-6 + 3.5e-10 * hidden**2) * rereading
        epochs = effort.epochs(self.tokens, batch_size * row, token_work)
        return {
            **sizing.output_layer(len(self.vocabulary)),
            "hidden": hidden,
            "layers": 1,
            "batch_size": batch_size,
            "optimizer": "muon",
            "learning_rate": 0.02,
            "dropout": sizing.dropout(2 * epochs, 0.07),
            "weight_decay": 0.1,
        }

    def size_checks(self, check_work: float, report_work: float) -> None:
        def about(tokens: float) -> list[str]:
            return sample(self.dev, int(tokens * len(self.rows) / self.tokens))

        # The output layer is most of a check's cost.
        slowness = max(len(self.vocabulary) / 10_000, 1)
        self.checked = about(max(2000, 60 * check_work / slowness))
        self.reported = about(max(500, 25 * report_work / slowness))
        self.closing_cost = 2 + 22 * len(self.reported) / len(self.checked)
        if self._uses_ngram:
            self._ngram_tables = count_ngrams(self.rows.ids, len(self.vocabulary))
            self._ngram_found = NGram(self._ngram_tables).probabilities(self._checked_rows.ids)

    @cached_property
    def _checked_rows(self) -> Rows:
        return Rows.of(
            self.text.encode(piece, self.vocabulary)
            for sentence in self.checked
            for piece in pieces(tokenize(sentence))
        )

    def model(self, network: NetworkOptions, members: list[Weights]) -> WordsModel:
        return WordsModel(
            Contents(
                self.job, network, [], self.target_symbols, asdict(self.text), members, self._tables
            )
        )

    def _mix(self, network: Doubles) -> tuple[float, Doubles]:
        """Return the n-gram's best weight, and the checked tokens' log-probabilities with it."""
        if not self._uses_ngram:
            return 0.0, network
        weight = fit_mix(self._ngram_found, np.exp(network))
        return weight, np.log(mix(weight, self._ngram_found, np.exp(network)))

    def check(self, model: WordsModel) -> Check:
        network = model.network_log_probs(self._checked_rows)
        log_probs = self._mix(network)[1] - UNSEEN_COST * (self._checked_rows.ids == UNKNOWN)
        samples = model.generate(count=2, seed=0, temperature=0.8)
        return Check(-float(log_probs.mean()), samples=samples, network_loss=-float(network.mean()))

    def finish(self, model: WordsModel) -> Contents:
        if not self._uses_ngram:
            return model.contents
        weight, _ = self._mix(model.network_log_probs(self._checked_rows))
        return replace(
            model.contents,
            text=asdict(replace(self.text, ngram_weight=weight)),
            tables=self._tables
            | {f"ngram.{name}": table for name, table in self._ngram_tables.items()},
        )

    def report(self, model: WordsModel) -> dict[str, Any]:
        return model.measure(self.reported)


def _said_once(texts: list[Text]) -> list[Text]:
    """Drop quoted replies and copies of a file, which would make a secret look like a habit."""
    kept: dict[str, Text] = {}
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


def _sentences(texts: list[Text]) -> list[str]:
    found: list[str] = []
    for text in texts:
        before = len(found)
        found += word_text.sentences(text.lines)
        text.account.examples = len(found) - before
    return found


def _marked_pieces(sentence: str) -> Iterator[list[str]]:
    tokens = tokenize(sentence)
    first = next((index for index, token in enumerate(tokens) if word_text.is_word(token)), None)
    if first is not None:
        tokens[first] = _FIRST + tokens[first]
    return pieces(tokens)


make_task = WordsTask
