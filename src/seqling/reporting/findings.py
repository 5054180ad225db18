"""What a job finds in a model and a test file, for the page to show."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean
from typing import Any

from seqling.reporting.intervals import Estimate, Span, estimates
from seqling.results import Figures, Score

SHOWN = 15
_LENGTH_BANDS = 8
# Added to a line's length when ranking, so that one odd character does not lead the list.
_BENEFIT_OF_DOUBT = 3


@dataclass(frozen=True)
class Stretch:
    """Part of an alignment: the same on both sides, or different."""

    wanted: str
    got: str
    is_same: bool


@dataclass(frozen=True)
class Miss:
    source: str
    stretches: list[Stretch]
    edits: int
    length: int
    certainty: float  # The answer's log-probability for each token.
    margin: float  # How far its log-probability is above the likeliest target's.


@dataclass(frozen=True)
class Band:
    label: str
    count: int
    value: float
    interval: Span | None = None


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The page leaves out whatever is empty. With no `figures`, it shows those of the dev set."""

    figures: dict[str, Estimate] = field(default_factory=dict)
    summary: str = ""  # How good the model is, beside a trivial baseline.
    bands: Sequence[Band] = ()
    bands_show: str = ""
    unknown: Sequence[tuple[str, int]] = ()
    confusions: Sequence[tuple[tuple[str, str], int]] = ()
    worst: Sequence[Miss] = ()
    doubted: Sequence[Miss] = ()
    doubted_count: int = 0
    samples: Sequence[str] = ()
    surprising: Sequence[Score] = ()


def bands(lengths: Sequence[int], values: Sequence[float]) -> list[Band]:
    """The mean value in bands of length that hold about as many examples each."""
    groups: list[list[tuple[int, float]]] = [[]]
    for _, same in groupby(sorted(zip(lengths, values, strict=True)), key=lambda both: both[0]):
        if len(groups[-1]) >= len(lengths) / _LENGTH_BANDS:
            groups.append([])
        groups[-1] += same
    if len(groups) > 1 and len(groups[-1]) < len(lengths) / _LENGTH_BANDS / 2:
        groups[-2:] = [groups[-2] + groups[-1]]
    return [
        Band(
            "–".join(map(str, sorted({group[0][0], group[-1][0]}))),
            len(group),
            fmean(value for _, value in group),
        )
        for group in groups
    ]


def beside_frequencies(what: str, symbols: Iterable[str], perplexity: float) -> str:
    """The baseline is given the test file's own counts, which is the best that it can do."""
    counts = Counter(symbols).values()
    total = sum(counts)
    blind = math.exp(-sum(count * math.log(count / total) for count in counts) / total)
    return (
        f"The model is as unsure of each {what} as if it chose among {perplexity:,.1f}. Guessing "
        f"from how common each {what} is would be like choosing among {blind:,.1f}."
    )


def surprises(
    measure: Callable[[Any], Figures],
    examples: Sequence[Any],
    parts: list[list[Any]],
    scores: list[Score],
) -> Findings:
    """For jobs with no one right answer: the test lines that a model least expects."""
    scores = [score for score in scores if score.tokens]
    distinct = {score.input: score for score in scores}.values()
    ranked = sorted(distinct, key=lambda own: own.log_prob / (own.tokens + _BENEFIT_OF_DOUBT))
    return Findings(
        figures=estimates(measure(examples), parts, measure),
        bands=bands([s.tokens for s in scores], [-s.log_prob / s.tokens for s in scores]),
        bands_show="Loss, nats a token",
        unknown=Counter(own for score in scores for own in score.unknown).most_common(SHOWN),
        surprising=sorted(ranked[:SHOWN], key=lambda own: own.log_prob / own.tokens),
    )
