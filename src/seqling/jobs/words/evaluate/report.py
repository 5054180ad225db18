"""Gathers a report's findings: samples, figures, and the test sentences that are least expected."""

from dataclasses import replace
from functools import partial

from seqling.jobs.words.evaluate.baseline import PrefixBaseline, comparison
from seqling.jobs.words.evaluate.coverage import HIGH_UNKNOWN_RATE, ways_to_more_words
from seqling.jobs.words.evaluate.evaluation import WordsCall, measure, read_sentences
from seqling.jobs.words.evaluate.typist import BAR_SIZE
from seqling.jobs.words.generation import sample_texts
from seqling.jobs.words.keyboard.bar import Keyboard
from seqling.jobs.words.privacy.announcements import mark_secret_sentences
from seqling.jobs.words.privacy.secrets import is_secret
from seqling.jobs.words.runtime import WordsRuntime
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import Findings, likelihood_findings
from seqling.reporting.intervals import random_parts
from seqling.results import Score

_MASK = "[left out]"


def findings(runtime: WordsRuntime, test: Inputs | None, options: WordsCall) -> Findings:
    """Return samples of the model's writing and, given `test`, its results on that text."""
    results, figures = Findings(), runtime.contents.record.dev
    if test is not None:
        sentences = read_sentences(runtime, test, options)
        baseline = PrefixBaseline(runtime, BAR_SIZE)
        measure_part = partial(measure, Keyboard(runtime), cache={}, baseline=baseline)
        scores = _without_secrets(runtime, sentences)
        results = likelihood_findings(measure_part, sentences, random_parts(sentences), scores)
        figures = {name: estimate.value for name, estimate in results.figures.items()}
    summary = ""
    if "baseline_keystroke_savings" in figures:  # An older model's dev figures lack it.
        summary = (
            f"{comparison(figures, is_dev=test is None)} The next word is among the model's three "
            f"suggestions {figures['top3']:.0f}% of the time."
        )
    advice = _advice(runtime, figures["unknown_rate"])
    return replace(results, samples=sample_texts(runtime, count=8), summary=summary, advice=advice)


def _advice(runtime: WordsRuntime, unknown_rate: float) -> str:
    """Return advice for a model that lacks too many words, or else ""."""
    record = runtime.contents.record
    if unknown_rate < HIGH_UNKNOWN_RATE or not record.finished:
        return ""
    has_list = runtime.open_vocabulary.list_probs_by_id is not None
    remedies = ways_to_more_words(record.settings.get("public", False), has_list)
    return (
        f"More words are likely to help most, and more time is not: {unknown_rate:.0f}% of the "
        f"tokens are unknown to the model. {remedies}"
    )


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
