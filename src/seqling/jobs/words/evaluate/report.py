"""Gathers a report's findings: samples, figures, and the test sentences that are least expected."""

from collections import Counter
from dataclasses import replace
from functools import partial

from seqling.jobs.words.evaluate.evaluation import WordsCall, measure, read_sentences
from seqling.jobs.words.evaluate.typist import BAR_SIZE
from seqling.jobs.words.generation import sample_texts
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.privacy.announcements import mark_secret_sentences
from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.runtime import WordsRuntime
from seqling.jobs.words.text import WordText
from seqling.jobs.words.tokenize.tokenizer import is_word
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, likelihood_findings
from seqling.reporting.intervals import random_parts
from seqling.results import Score, percent

_MASK = "[left out]"


def findings(runtime: WordsRuntime, test: Inputs | None, options: WordsCall) -> Findings:
    """Return samples of the model's writing and, given `test`, its results on that text."""
    samples = sample_texts(runtime, count=8)
    if test is None:
        return Findings(samples=samples)
    sentences = read_sentences(runtime, test, options)
    measure_part = partial(measure, Keyboard(runtime), cache={})
    results = likelihood_findings(
        measure_part, sentences, random_parts(sentences), _without_secrets(runtime, sentences)
    )
    top3 = results.figures["top3"].value
    baseline = _unigram_top3(runtime.text, sentences)
    summary = (
        f"The next word is among the model's three suggestions {top3:.0f}% of the time. "
        f"Always offering the three commonest words would be right {baseline:.0f}% of the time."
    )
    return replace(results, samples=samples, summary=summary)


def _without_secrets(runtime: WordsRuntime, sentences: list[str]) -> list[Score]:
    """Return each sentence's score, with no text in it that a model would have to leave out."""
    text = runtime.text
    [marks] = mark_secret_sentences([sentences])
    marked = list(zip(sentences, marks, strict=True))
    near_passwords = {
        text.symbol_of(token)
        for sentence, is_withheld in marked
        if is_withheld
        for token in text.tokenizer.tokenize(sentence)
    }

    def is_private(token: str) -> bool:
        # The --block list is not saved, so any unknown word may be in it.
        return text.has_block_list or is_secret(token) or text.symbol_of(token) in near_passwords

    scores = []
    for score, (sentence, is_withheld) in zip(runtime.score(sentences), marked, strict=True):
        private = {token for token in score.unknown if is_private(token)}
        for token in sorted(private, key=len, reverse=True):
            sentence = sentence.replace(token, _MASK)
        unknown = [token for token in score.unknown if token not in private]
        scores.append(replace(score, input=_MASK if is_withheld else sentence, unknown=unknown))
    return scores


def _unigram_top3(text: WordText, sentences: list[str]) -> float:
    """Return the percentage of the words in these sentences that their three commonest make up."""
    tokens = (token for sentence in sentences for token in text.tokenizer.tokenize(sentence))
    word_counts = Counter(text.casing.lower(token) for token in tokens if is_word(token))
    hits = sum(count for _, count in word_counts.most_common(BAR_SIZE))
    return percent(hits, word_counts.total())
