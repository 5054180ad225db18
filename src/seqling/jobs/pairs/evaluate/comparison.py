"""Compares two models on the same examples, for `evaluate --against`."""

import math
from pathlib import Path
from typing import Any

from seqling.errors import OptionError
from seqling.jobs.base.model import Model
from seqling.jobs.base.seq2seq.text import References
from seqling.jobs.pairs.evaluate.metrics import is_right
from seqling.jobs.pairs.predict.pipeline import answer_inputs
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.jobs.pairs.text import PairText
from seqling.modelfile import storage
from seqling.modelfile.contents import unpack_model
from seqling.reading.lines import FilePath
from seqling.results import percent

# By whether this model is right, and whether the other is.
_WHO_IS_RIGHT = {
    (True, True): "both",
    (True, False): "this",
    (False, True): "other",
    (False, False): "neither",
}


def open_rival(rival: Model | FilePath, runtime: PairsRuntime) -> PairsRuntime:
    """Open the model to compare with. Refuse one that cannot answer the same inputs."""
    mismatch = OptionError(
        "--against names a model of another job, or with other source columns. Give one that "
        "can answer the same file.",
        "against",
    )
    if isinstance(rival, Model):
        contents = rival.contents
    else:
        path = Path(str(rival))
        header, arrays = storage.read(path, "model")
        if header.get("job") != runtime.contents.job:
            raise mismatch
        contents = unpack_model(path, (header, arrays), lambda _: PairText)
    text = contents.text
    if not isinstance(text, PairText) or len(text.columns) != len(runtime.text.columns):
        raise mismatch
    return PairsRuntime(contents)


def compare(search: Search, rival: Search, references: References) -> dict[str, Any]:
    """Return the difference in error rate with its interval, and the rows where answers differ."""
    text, sources = search.runtime.text, list(references)
    answers = answer_inputs(search, sources, search.runtime.lexicon)
    rival_answers = answer_inputs(rival, sources, rival.runtime.lexicon)
    rows, rival_errors = [], 0
    for source, answer, rival_answer in zip(sources, answers, rival_answers, strict=True):
        targets = references[source]
        is_rival_right = is_right(text, rival_answer, targets)
        rival_errors += not is_rival_right
        if answer != rival_answer:
            rows.append(
                {
                    "source": source,
                    "target": targets[0],
                    "answer": str(answer),
                    "other": str(rival_answer),
                    "right": _WHO_IS_RIGHT[is_right(text, answer, targets), is_rival_right],
                }
            )
    better = sum(row["right"] == "this" for row in rows)
    worse = sum(row["right"] == "other" for row in rows)
    figures = {
        "other_wer": percent(rival_errors, len(sources)),
        "difference": percent(worse - better, len(sources)),
        "interval": paired_interval(better, worse, len(sources)),
        "better": better,
        "worse": worse,
    }
    if seen := sum(map(rival.runtime.has_seen, sources)):
        figures["other_seen_in_training"] = seen
    return {"against": figures, "differences": rows}


def paired_interval(better: int, worse: int, count: int) -> list[float]:
    """Return the 95% interval for a difference in error rate, in percentage points.

    Agresti and Min (2005) add a half to each cell of the table, which keeps it sound for few rows.
    """
    adjusted_count = count + 2
    gap = worse - better
    half_width = 1.96 * math.sqrt(better + worse + 1 - gap**2 / adjusted_count)
    return [
        max(percent(gap - half_width, adjusted_count), -100.0),
        min(percent(gap + half_width, adjusted_count), 100.0),
    ]
