"""Two models on the same examples."""

import math
from collections.abc import Sequence
from typing import Any

from seqling.errors import OptionError
from seqling.jobs.base.model import Model
from seqling.jobs.pairs.model import PairsModel
from seqling.options import Given
from seqling.reading.pairs import Pair
from seqling.results import percent


def compare(own: PairsModel, other: Model, pairs: Sequence[Pair], given: Given) -> dict[str, Any]:
    if not isinstance(other, PairsModel) or len(other.text.columns) != len(own.text.columns):
        raise OptionError(
            "--against names a model of another job, or with other source columns. Give one that "
            "can answer the same file.",
            "against",
        )
    references = own.references(pairs)
    ours, theirs = (m.answers_to(list(references), m.search_options(given)) for m in (own, other))
    rows, other_errors = [], 0
    for (source, targets), answer, second in zip(references.items(), ours, theirs, strict=True):
        verdicts = own.is_right(answer, targets), own.is_right(second, targets)
        other_errors += not verdicts[1]
        if answer != second:
            right = "this" if verdicts[0] else "other" if verdicts[1] else "neither"
            texts = {"target": targets[0], "answer": str(answer), "other": str(second)}
            rows.append({"source": source, **texts, "right": "both" if all(verdicts) else right})
    better, worse = (sum(row["right"] == name for row in rows) for name in ("this", "other"))
    figures = {
        "other_wer": percent(other_errors, len(references)),
        "difference": percent(worse - better, len(references)),
        "interval": paired_interval(better, worse, len(references)),
        "better": better,
        "worse": worse,
    }
    if seen := sum(map(other.has_seen, references)):
        figures["other_seen_in_training"] = seen
    return {"against": figures, "differences": rows}


def paired_interval(better: int, worse: int, count: int) -> list[float]:
    """95%, in points of error. Agresti and Min's half in each cell keeps it sound for few rows."""
    size, gap = count + 2, worse - better
    half = 1.96 * math.sqrt(better + worse + 1 - gap**2 / size)
    return [max(percent(gap - half, size), -100.0), min(percent(gap + half, size), 100.0)]
