"""Counts the errors in a model's answers."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from seqling.jobs.base.seq2seq.text import References
from seqling.jobs.pairs.text import PairText
from seqling.results import Figures, percent


class Nearest(NamedTuple):
    """The right target that is nearest to an answer."""

    edits: int  # The Levenshtein distance, in the units of `PairText.error_tokens`.
    length: int
    target: str


def nearest_target(text: PairText, answer: str, targets: Sequence[str]) -> Nearest:
    """Return the target that differs least from the answer."""
    answer_tokens = text.error_tokens(answer)

    def compare(target: str) -> Nearest:
        tokens = text.error_tokens(target)
        return Nearest(Levenshtein.distance(answer_tokens, tokens), len(tokens), target)

    return min(map(compare, targets))


def is_right(text: PairText, answer: str, targets: Sequence[str]) -> bool:
    """Return whether the answer is one of the targets."""
    return nearest_target(text, answer, targets).edits == 0


def error_rates(text: PairText, answers: Sequence[str], references: References) -> Figures:
    """Return the word and token error rates of one answer for each source.

    For sentences, return BLEU and chrF too.
    """
    nearest = [
        nearest_target(text, answer, targets)
        for answer, targets in zip(answers, references.values(), strict=True)
    ]
    edits = sum(match.edits for match in nearest)
    rates = {
        "wer": percent(sum(match.edits > 0 for match in nearest), len(nearest)),
        "token_error_rate": percent(edits, sum(match.length for match in nearest)),
    }
    if text.has_sentences:
        from seqling.jobs.pairs.evaluate import bleu  # sacrebleu is slow to import.

        rates |= bleu.figures(answers, list(references.values()))
    return rates
