"""Holds the steps of `predict` and `evaluate` that pairs and couplets share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from seqling import limits
from seqling.errors import DataError
from seqling.jobs.base.seq2seq.codec import PairCodec
from seqling.jobs.base.seq2seq.lexicon import Lexicon
from seqling.jobs.base.seq2seq.runtime import Seq2SeqRuntime
from seqling.options import SearchOptions
from seqling.reading.pairs import Pair, PairCorpus
from seqling.results import Answer, Figures, Output


class SourceResult(NamedTuple):
    """What a model makes of one source."""

    outputs: list[Output]  # Best first.
    unknown: list[str]  # The source's symbols that the model does not know.


def check_search_size(sources: Iterable[str], options: SearchOptions) -> None:
    """Refuse a search that would take too much time and memory."""
    hypotheses = max(options.beam, options.answer_count)
    # A longer source is searched in chunks.
    longest = min(max(map(len, sources), default=0), limits.PAIR_CHARACTERS)
    if hypotheses * longest > limits.SEARCH_WORK:
        raise DataError(
            f"This input's length times the beam is past the limit of {limits.SEARCH_WORK:,}. "
            "Lower --beam or --nbest."
        )


def look_up(
    runtime: Seq2SeqRuntime, lexicon: Lexicon, sources: Iterable[str], nbest: int
) -> dict[str, SourceResult]:
    """Return the results of the sources that need no search: a blank one, and the lexicon's."""
    results = {"": SourceResult([], [])}
    if not lexicon:
        return results
    pairs = [
        (source, target)
        for source in dict.fromkeys(sources)
        for target in lexicon.targets(source)[:nbest]
    ]
    for (source, target), score in zip(pairs, runtime.score_pairs(pairs), strict=True):
        result = results.setdefault(source, SourceResult([], []))
        result.outputs.append(Output(target, score.log_prob, from_lexicon=True))
    return results


def common_notices(answer: Answer) -> list[str]:
    """Return an answer's remarks, and warnings of unknown symbols and of a truncated output."""
    notices = [*answer.remarks]
    if answer.unknown:
        symbols = ", ".join(map(repr, answer.unknown))
        notices.append(
            f"{answer.input!r:.80} has symbols rarely or never seen in training: {symbols}"
        )
    if any(output.truncated for output in answer.outputs):
        notices.append(f"An answer to {answer.input!r:.80} was cut short")
    return notices


def source_to_explain(codec: PairCodec, text: str) -> str:
    """Return the normalized source, and refuse a blank one."""
    source = codec.normalize_source(text)
    if not source:
        raise DataError("The input is blank, so there is nothing to explain.")
    return source


def corpus_figures(
    corpus: PairCorpus, measure: Callable[[Sequence[Pair]], Figures]
) -> dict[str, Any]:
    """Return the figures of a whole test file, and of each group of rows that --by asks for."""
    figures: dict[str, Any] = {**measure(corpus.pairs), "skipped": corpus.skipped}
    if groups := corpus.groups():
        figures["by"] = {label: measure(pairs) for label, pairs in groups.items()}
    return figures
