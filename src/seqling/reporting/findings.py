"""The results that a job collects from a model and a test file, for the report page to show."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from seqling.reporting.intervals import Estimate, Interval, estimates
from seqling.results import Figures, Score

MAX_SHOWN = 15  # The most rows in any list on the page.
_LENGTH_BANDS = 8
# Added to a line's length when ranking, so that one odd character does not lead the list.
_LENGTH_SMOOTHING = 3


@dataclass(frozen=True)
class Stretch:
    """One span of the alignment between a reference and the model's answer."""

    wanted: str  # From the reference.
    got: str  # From the answer.
    is_same: bool


@dataclass(frozen=True)
class Miss:
    """A test example that the model got wrong, aligned with its nearest reference."""

    source: str
    stretches: list[Stretch]
    edits: int  # The edit distance to that reference.
    length: int  # The length of that reference.
    log_prob_per_token: float  # The answer's log-probability per token.
    margin: float  # How far the answer's log-probability is above the likeliest reference's.


@dataclass(frozen=True)
class Band:
    """The mean of some figure over the examples in one range of lengths."""

    label: str
    count: int
    value: float
    interval: Interval | None = None


@dataclass(frozen=True)
class FigureTable:
    """A table of a job's own. Each row has its texts and figures by name."""

    heading: str
    rows: Sequence[Mapping[str, object]]

    @property
    def names(self) -> list[str]:
        """The names that any row has."""
        return list(dict.fromkeys(name for row in self.rows for name in row))


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Everything that a job gives the page to show.

    The page leaves out whatever is empty. With no `figures`, it shows those of the dev set.
    """

    figures: dict[str, Estimate] = field(default_factory=dict)
    summary: str = ""  # How good the model is, beside a trivial baseline.
    advice: str = ""  # In place of the general advice on more time or more data.
    bands: Sequence[Band] = ()
    bands_heading: str = ""  # The heading for the bands' values.
    unknown: Sequence[tuple[str, int]] = ()  # Tokens outside the vocabulary, with their counts.
    confusions: Sequence[tuple[tuple[str, str], int]] = ()  # (reference, answer), with counts.
    worst: Sequence[Miss] = ()
    doubted: Sequence[Miss] = ()  # Where the model is so sure that the file may be wrong.
    doubted_count: int = 0  # Including those not shown.
    samples: Sequence[str] = ()
    surprising: Sequence[Score] = ()
    tables: Sequence[FigureTable] = ()


def bands(lengths: Sequence[int], values: Sequence[float]) -> list[Band]:
    """Return the mean value in each of several ranges of length, with about as many examples."""
    values_by_length: dict[int, list[float]] = defaultdict(list)
    for length, value in zip(lengths, values, strict=True):
        values_by_length[length].append(value)

    def example_count(group: list[int]) -> int:
        return sum(len(values_by_length[length]) for length in group)

    full_size = len(lengths) / _LENGTH_BANDS
    groups: list[list[int]] = [[]]  # The lengths in each band.
    for length in sorted(values_by_length):
        if example_count(groups[-1]) >= full_size:
            groups.append([])
        groups[-1].append(length)
    if len(groups) > 1 and example_count(groups[-1]) < full_size / 2:
        small_last_group = groups.pop()
        groups[-1] += small_last_group
    return [
        Band(
            label=f"{group[0]}–{group[-1]}" if len(group) > 1 else str(group[0]),
            count=example_count(group),
            value=fmean(value for length in group for value in values_by_length[length]),
        )
        for group in groups
    ]


def unigram_comparison(token_name: str, symbols: Iterable[str], perplexity: float) -> str:
    """Return two sentences that compare a model's perplexity with that of a unigram baseline.

    The baseline is given the counts of the test file itself, which is the best that it can do.
    """
    counts = Counter(symbols).values()
    total = sum(counts)
    entropy = -sum(count * math.log(count / total) for count in counts) / total
    return (
        f"The model is as unsure of each {token_name} as if it chose among {perplexity:,.1f}. "
        f"Guessing from how common each {token_name} is would be like choosing among "
        f"{math.exp(entropy):,.1f}."
    )


def likelihood_findings(
    measure: Callable[[Any], Figures],
    examples: Sequence[Any],
    parts: list[list[Any]],
    scores: list[Score],
) -> Findings:
    """Return the findings for a job with no one right answer, with its least likely test lines.

    `parts` divides the examples, for the confidence intervals of what `measure` gives.
    """
    scores = [score for score in scores if score.tokens]
    distinct_scores = {score.input: score for score in scores}.values()
    least_likely = sorted(
        distinct_scores, key=lambda score: score.log_prob / (score.tokens + _LENGTH_SMOOTHING)
    )[:MAX_SHOWN]
    lengths = [score.tokens for score in scores]
    losses = [-score.log_prob / score.tokens for score in scores]
    unknown_counts = Counter(symbol for score in scores for symbol in score.unknown)
    return Findings(
        figures=estimates(measure(examples), parts, measure),
        bands=bands(lengths, losses),
        bands_heading="Loss, nats a token",
        unknown=unknown_counts.most_common(MAX_SHOWN),
        surprising=sorted(least_likely, key=lambda score: score.log_prob / score.tokens),
    )
