"""Where a pairs model goes wrong on a test file."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import mode

from rapidfuzz.distance import Levenshtein

from seqling.jobs.base.seq2seq.model import Lexicon
from seqling.jobs.pairs.model import PairsModel
from seqling.options import Given
from seqling.reading.inputs import Inputs
from seqling.reporting.findings import SHOWN, Band, Findings, Miss, Stretch, bands
from seqling.reporting.intervals import Estimate, estimates, random_parts, wilson
from seqling.results import Figures

# In nats: the model finds its own answer about 20 times as likely as any target in the file.
_CONFIDENT = 3.0
_LEAST_DOUBT = 0.05


def align(wanted: Sequence[str], got: Sequence[str], separator: str) -> list[Stretch]:
    found = []
    for is_same, run in groupby(Levenshtein.opcodes(wanted, got), key=lambda op: op.tag == "equal"):
        steps = list(run)
        own = wanted[steps[0].src_start : steps[-1].src_end]
        other = got[steps[0].dest_start : steps[-1].dest_end]
        found.append(Stretch(separator.join(own), separator.join(other), is_same))
    return found


def _summary(model: PairsModel, references: Lexicon, figures: Figures) -> str:
    commonest = mode(target for targets in references.values() for target in targets)
    baselines = {
        "Copying the input": [source.partition("\t")[0] for source in references],
        "Always giving the commonest answer": [commonest] * len(references),
    }
    if model.steps and len(model.text.source_units) == 1:
        usual = model.steps.usual_symbols()
        baselines["Giving each symbol its commonest counterpart"] = [
            model.text.join_target(
                [usual[n] for n in model.codec.encode_source(own).ids if usual.get(n)]
            )
            for own in references
        ]
    rates = {name: model.error_rates(own, references) for name, own in baselines.items()}
    if "chrf" in figures and not model.text.edits_only:
        name = max(rates, key=lambda own: rates[own]["chrf"])
        return (
            f"The model's answers match the file's to {figures['chrf']:.0f} points of 100, by "
            f"shared runs of letters (chrF). {name} would reach {rates[name]['chrf']:.0f}."
        )
    key, what = ("token_error_rate", "words") if "chrf" in figures else ("wer", "examples")
    name = min(rates, key=lambda own: (rates[own][key], rates[own]["token_error_rate"]))
    own, trivial = (max(100 - each[key], 0) for each in (figures, rates[name]))
    return (
        f"The model gets {own:.1f}% of the {what} exactly right. {name} would get {trivial:.1f}%."
    )


def findings(model: PairsModel, test: Inputs | None, given: Given) -> Findings:
    if test is None:
        return Findings()
    (pairs, skipped), options = model.read_examples(test, given), model.search_options(given)
    references = model.references(pairs)
    searched = dict(zip(references, model.search(list(references), options), strict=True))
    best = {source: outputs[0] for source, (outputs, _) in searched.items()}
    scores = dict(zip(pairs, model.score_pairs(pairs), strict=True))
    separator = "" if isinstance(model.comparable(""), str) else " "
    misses = {}
    for source, targets in references.items():
        answer = best[source]
        edits, length, target = model.nearest(answer.text, targets)
        if edits:
            stretches = align(model.comparable(target), model.comparable(answer.text), separator)
            certainty = answer.log_prob / (len(model.text.split_target(answer.text)) + 1)
            margin = answer.log_prob - max(scores[source, own].log_prob for own in targets)
            misses[source] = Miss(source, stretches, edits, length, certainty, margin)

    def measure(sources: Sequence[str]) -> Figures:
        own = {source: references[source] for source in sources}
        rates = model.error_rates([best[source].text for source in own], own)
        listed = [pair for pair in pairs if pair[0] in own]
        return {"examples": len(own), **rates, **model.likelihood(listed)}

    lengths = [len(model.text.split_source(source)) for source in references]
    if is_sentences := model.text.has_sentences:  # Nearly every sentence has some error.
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
    figures = measure(list(references))
    return Findings(
        summary=_summary(model, references, figures),
        figures=estimates(figures, random_parts(list(references)), measure)
        | {"skipped": Estimate(skipped)},
        bands=by_length,
        bands_show="Token error rate, %" if is_sentences else "Examples wrong, %",
        unknown=Counter(s for _, unknown in searched.values() for s in unknown).most_common(SHOWN),
        confusions=changes.most_common(SHOWN),
        worst=sorted(wrong, key=lambda m: (-m.edits / (m.length + 2), m.source))[:SHOWN],
        # A hard input makes every answer unlikely. A slip in the file leaves the model sure.
        doubted=sorted(doubted, key=lambda m: m.margin / (m.certainty - _LEAST_DOUBT))[:SHOWN],
        doubted_count=len(doubted),
    )
