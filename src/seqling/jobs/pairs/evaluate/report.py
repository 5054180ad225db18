"""Finds where a pairs model goes wrong on a test file, for `report`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from seqling.jobs.base.options import CallOptions
from seqling.jobs.base.seq2seq.text import group_targets
from seqling.jobs.pairs.evaluate.baselines import baseline_summary
from seqling.jobs.pairs.evaluate.metrics import error_rates, nearest_target
from seqling.jobs.pairs.options import PairOptions, PairSearch
from seqling.jobs.pairs.predict.pipeline import search_sources
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.jobs.pairs.predict.search import Search
from seqling.jobs.pairs.text import PairText
from seqling.options import TableOptions
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import MAX_SHOWN, Band, Findings, Miss, Stretch, bands
from seqling.reporting.intervals import Estimate, estimates, random_parts, wilson
from seqling.results import Figures, Output

# In nats: the model finds its own answer about 20 times as likely as any target in the file.
_DOUBTED_MARGIN = 3.0
_MIN_COST_PER_TOKEN = 0.05  # Keeps a ranking from dividing by 0.


def findings(
    runtime: PairsRuntime,
    test: Inputs | None,
    options: CallOptions[TableOptions, PairOptions, PairSearch],
) -> Findings:
    """Return the figures of the test file, its errors by length and kind, and the worst rows."""
    if test is None:
        return Findings()
    text = runtime.text
    corpus = runtime.read_examples(test, options.files)
    references = group_targets(corpus.pairs)
    sources = list(references)
    results = search_sources(Search(runtime, options.answering), sources)
    scores = dict(zip(corpus.pairs, runtime.score_pairs(corpus.pairs), strict=True))

    misses = {}
    for source, targets in references.items():
        target_log_probs = {target: scores[source, target].log_prob for target in targets}
        if miss := _miss(text, source, results[source].outputs[0], target_log_probs):
            misses[source] = miss

    def measure(part: Sequence[str]) -> Figures:
        part_references = {source: references[source] for source in part}
        answers = [results[source].outputs[0].text for source in part_references]
        pairs = [(source, target) for source, target in corpus.pairs if source in part_references]
        rates = error_rates(text, answers, part_references)
        return {"examples": len(part_references), **rates, **runtime.likelihood(pairs)}

    figures = measure(sources)
    unknown = Counter(symbol for result in results.values() for symbol in result.unknown)
    confusions = Counter(
        (stretch.wanted, stretch.got)
        for miss in misses.values()
        for stretch in miss.stretches
        if not stretch.is_same
    )
    worst = sorted(misses.values(), key=lambda miss: (-miss.edits / (miss.length + 2), miss.source))
    # A sentence has many right translations, so preferring another casts no doubt on the file's.
    doubted = [] if text.has_sentences else _doubted(misses)
    return Findings(
        summary=baseline_summary(runtime, references, figures),
        figures=estimates(figures, random_parts(sources), measure)
        | {"skipped": Estimate(corpus.skipped)},
        bands=_errors_by_length(text, sources, misses),
        bands_heading="Token error rate, %" if text.has_sentences else "Examples wrong, %",
        unknown=unknown.most_common(MAX_SHOWN),
        confusions=confusions.most_common(MAX_SHOWN),
        worst=worst[:MAX_SHOWN],
        doubted=doubted[:MAX_SHOWN],
        doubted_count=len(doubted),
    )


def _miss(
    text: PairText, source: str, answer: Output, target_log_probs: Mapping[str, float]
) -> Miss | None:
    """Describe how the answer differs from its nearest target, or return None if it is right."""
    edits, length, target = nearest_target(text, answer.text, list(target_log_probs))
    if not edits:
        return None
    wanted, got = text.error_tokens(target), text.error_tokens(answer.text)
    stretches = align(wanted, got, separator="" if isinstance(wanted, str) else " ")
    log_prob_per_token = answer.log_prob / (len(text.split_target(answer.text)) + 1)
    margin = answer.log_prob - max(target_log_probs.values())
    return Miss(source, stretches, edits, length, log_prob_per_token, margin)


def align(wanted: Sequence[str], got: Sequence[str], separator: str) -> list[Stretch]:
    """Split two sequences into stretches that are in turn the same and different."""
    stretches = []
    for is_same, group in groupby(Levenshtein.opcodes(wanted, got), lambda op: op.tag == "equal"):
        opcodes = list(group)
        wanted_part = wanted[opcodes[0].src_start : opcodes[-1].src_end]
        got_part = got[opcodes[0].dest_start : opcodes[-1].dest_end]
        stretches.append(Stretch(separator.join(wanted_part), separator.join(got_part), is_same))
    return stretches


def _doubted(misses: Mapping[str, Miss]) -> list[Miss]:
    """Return the misses where the file is more likely wrong than the model, likeliest first."""

    def suspicion(miss: Miss) -> float:
        # A hard input makes every answer unlikely, but a slip in the file leaves the model sure.
        return miss.margin / (_MIN_COST_PER_TOKEN - miss.log_prob_per_token)

    doubted = [miss for miss in misses.values() if miss.margin >= _DOUBTED_MARGIN]
    return sorted(doubted, key=suspicion, reverse=True)


def _errors_by_length(text: PairText, sources: list[str], misses: Mapping[str, Miss]) -> list[Band]:
    lengths = [len(text.split_source(source)) for source in sources]
    if text.has_sentences:  # Nearly every sentence has some error, so tokens are counted.
        shares = {source: miss.edits / miss.length for source, miss in misses.items()}
        return bands(lengths, [100 * shares.get(source, 0) for source in sources])
    return [
        Band(band.label, band.count, band.value, wilson(band.value, band.count))
        for band in bands(lengths, [100 if source in misses else 0 for source in sources])
    ]
