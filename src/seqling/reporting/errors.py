"""Where a pairs model goes wrong on a test file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import Any

from rapidfuzz.distance import Levenshtein

from seqling.models.pairs import PairsModel
from seqling.options import SearchOptions
from seqling.reading.pairs import Pair
from seqling.reporting.intervals import Span, estimates, random_parts, wilson

SHOWN = 15
_LENGTH_BANDS = 8
# In nats: the model finds its own answer about 20 times as likely as any target in the file.
_CONFIDENT = 3.0
_LEAST_DOUBT = 0.05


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


def align(wanted: Sequence[str], got: Sequence[str], separator: str) -> list[Stretch]:
    found = []
    for is_same, run in groupby(Levenshtein.opcodes(wanted, got), key=lambda op: op.tag == "equal"):
        steps = list(run)
        own = wanted[steps[0].src_start : steps[-1].src_end]
        other = got[steps[0].dest_start : steps[-1].dest_end]
        found.append(Stretch(separator.join(own), separator.join(other), is_same))
    return found


def findings(model: PairsModel, pairs: list[Pair], options: SearchOptions) -> dict[str, Any]:
    references = model.references(pairs)
    searched = dict(zip(references, model.search(list(references), options), strict=True))
    best = {source: outputs[0] for source, (outputs, _) in searched.items()}
    scores = dict(zip(pairs, model.score_pairs(pairs), strict=True))
    separator = "" if model.codec.text.target_unit == "characters" else " "
    misses = {}
    for source, targets in references.items():
        answer = best[source]
        edits, length, target = model.nearest(answer.text, targets)
        if edits:
            stretches = align(model.comparable(target), model.comparable(answer.text), separator)
            certainty = answer.log_prob / (len(model.codec.text.split_target(answer.text)) + 1)
            margin = answer.log_prob - max(scores[source, own].log_prob for own in targets)
            misses[source] = Miss(source, stretches, edits, length, certainty, margin)

    def measure(sources: Sequence[str]) -> dict[str, Any]:
        own = {source: references[source] for source in sources}
        rates = model.error_rates([best[source].text for source in own], own)
        listed = [pair for pair in pairs if pair[0] in own]
        return {"examples": len(own), **rates, **model.likelihood(listed)}

    lengths = [len(model.codec.text.split_source(source)) for source in references]
    if is_sentences := model.codec.text.has_sentences:  # Nearly every sentence has some error.
        shares = [misses[s].edits / misses[s].length if s in misses else 0 for s in references]
        by_length = bands(lengths, [100 * share for share in shares])
    else:
        by_length = [
            Band(band.label, band.count, band.value, wilson(band.value, band.count))
            for band in bands(lengths, [100 * (source in misses) for source in references])
        ]
    wrong = list(misses.values())
    changes = Counter((s.wanted, s.got) for m in wrong for s in m.stretches if not s.is_same)
    # A sentence has many right translations, so preferring another casts no doubt on the file's.
    doubted = [] if is_sentences else [miss for miss in wrong if miss.margin >= _CONFIDENT]
    return {
        "figures": estimates(measure(list(references)), random_parts(list(references)), measure),
        "bands": by_length,
        "bands_show": "Token error rate, %" if is_sentences else "Examples wrong, %",
        "unknown": Counter(s for _, unknown in searched.values() for s in unknown).most_common(
            SHOWN
        ),
        "confusions": changes.most_common(SHOWN),
        "worst": sorted(wrong, key=lambda m: (-m.edits / (m.length + 2), m.source))[:SHOWN],
        # A hard input makes every answer unlikely. A slip in the file leaves the model sure.
        "doubted": sorted(doubted, key=lambda m: m.margin / (m.certainty - _LEAST_DOUBT))[:SHOWN],
        "doubted_count": len(doubted),
    }
