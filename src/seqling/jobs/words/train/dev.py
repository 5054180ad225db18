"""Checks a run on held-out sentences, and fits the weights of the model's mixtures on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqling.ids import UNKNOWN, Doubles
from seqling.jobs.base.data import sample
from seqling.jobs.base.dev import DevCheck, DevSet
from seqling.jobs.base.language.runtime import UNSEEN_COST
from seqling.jobs.words.evaluate.baseline import PrefixBaseline, warn_if_beaten
from seqling.jobs.words.evaluate.evaluation import measure
from seqling.jobs.words.evaluate.typist import BAR_SIZE
from seqling.jobs.words.generation import sample_texts
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.open_vocabulary.mixture import OpenVocabulary
from seqling.jobs.words.privacy.memorisation import MemorisationTest
from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.tokenize.tokenizer import can_be_suggested, cut_long_sentence
from seqling.jobs.words.train.data import WordsData
from seqling.jobs.words.train.open_words import fit_open_weights
from seqling.modelfile.contents import Contents
from seqling.results import Figures
from seqling.text.ngram import NGram, fit_mix, mix
from seqling.text.vocabulary import Sequences, unknown_among

# The output layer is most of a check's cost, so a vocabulary past this size gets fewer tokens.
_USUAL_VOCABULARY_SIZE = 10_000
# Less may give a slightly lower loss, but it ranks the first few words worse.
_MIN_NGRAM_WEIGHT = 0.35
_TYPING_COST = 30  # Typing a sentence takes about this many times as long as checking one.


class WordsDev(DevSet[WordsRuntime]):
    """Samples of the dev sentences: one for the checks, and one for the final figures."""

    def __init__(self, data: WordsData, check_work: float, report_work: float) -> None:
        cost_per_token = max(len(data.target) / _USUAL_VOCABULARY_SIZE, 1)
        checked = _sample_dev(data, tokens=max(2000, 60 * check_work / cost_per_token))
        self.reported = _sample_dev(data, tokens=max(500, 25 * report_work / cost_per_token))
        self.closing_cost = 2 + _TYPING_COST * len(self.reported) / len(checked)
        tokenize = data.text.tokenizer.tokenize
        token_rows = [row for sentence in checked for row in cut_long_sentence(tokenize(sentence))]
        id_rows = [data.text.encode(tokens, data.target) for tokens in token_rows]
        self._rows = Sequences.of(id_rows)
        self._unknown_words = [
            data.text.casing.lower(token)
            for tokens, ids in zip(token_rows, id_rows, strict=True)
            for token in unknown_among(tokens, ids)
            if can_be_suggested(token) and not is_secret(token)
        ]
        self._open_tables = data.open_tables()
        self._held_out_tables = data.held_out_tables() if data.held_out_tables else None
        self._text_words = data.text_words
        memorisation_tokens = int(max(10_000, 60 * check_work) / cost_per_token)
        self._memorisation = None
        if not data.is_public:
            self._memorisation = MemorisationTest(data.targets, self._rows, memorisation_tokens)
        self._ngram_tables = data.ngram_tables
        self._ngram_probs = None
        if self._ngram_tables:
            self._ngram_probs = NGram(self._ngram_tables).probabilities(self._rows.ids)

    def _interpolate(self, network_log_probs: Doubles) -> tuple[float, Doubles]:
        """Return the n-gram's best weight, and the checked tokens' log-probabilities with it."""
        if self._ngram_probs is None:
            return 0.0, network_log_probs
        network_probs = np.exp(network_log_probs)
        weight = fit_mix(self._ngram_probs, network_probs)
        return weight, np.log(mix(weight, self._ngram_probs, network_probs))

    def check(self, runtime: WordsRuntime) -> DevCheck:
        """Return the loss with and without the n-gram, and whether sentences are memorised."""
        network_log_probs = runtime.network_log_probs(self._rows)
        _, log_probs = self._interpolate(network_log_probs)
        log_probs = np.where(self._rows.ids == UNKNOWN, log_probs - UNSEEN_COST, log_probs)
        return DevCheck(
            -float(log_probs.mean()),
            samples=sample_texts(runtime, count=2),
            network_loss=-float(network_log_probs.mean()),
            has_memorised=bool(self._memorisation and self._memorisation.has_memorised(runtime)),
        )

    def finish(self, runtime: WordsRuntime) -> Contents:
        """Return the model's contents, with the n-gram, the open vocabulary and their weights."""
        weight, log_probs = self._interpolate(runtime.network_log_probs(self._rows))
        if self._ngram_tables:
            weight = max(weight, _MIN_NGRAM_WEIGHT)
        lists_more = self._held_out_tables is not None
        fitted = self._open_tables if self._held_out_tables is None else self._held_out_tables
        open_vocabulary = OpenVocabulary(runtime.text, fitted, runtime.spellings)
        open_weights = fit_open_weights(
            open_vocabulary, self._rows.ids, np.exp(log_probs), self._unknown_words, lists_more
        )
        text = replace(runtime.text, ngram_weight=weight, open_weights=open_weights._asdict())
        tables = {f"ngram.{name}": table for name, table in self._ngram_tables.items()}
        tables |= self._open_tables
        return replace(runtime.contents, text=text, tables=runtime.contents.tables | tables)

    def measure(self, runtime: WordsRuntime, examples: Sequence[str]) -> Figures:
        """Return `evaluate`'s figures, but with a baseline that has all the text's words."""
        if self._held_out_tables is not None:
            contents = runtime.contents
            kept = contents.tables.keys() - self._open_tables.keys()
            tables = {name: contents.tables[name] for name in kept} | self._held_out_tables
            runtime = WordsRuntime(replace(contents, tables=tables))
        baseline = PrefixBaseline(runtime, BAR_SIZE, self._text_words)
        return warn_if_beaten(measure(Keyboard(runtime), examples, baseline=baseline), is_dev=True)


def _sample_dev(data: WordsData, tokens: float) -> list[str]:
    """Return dev sentences that have about this many tokens in all."""
    return sample(data.dev, int(tokens * len(data.targets) / data.tokens))
