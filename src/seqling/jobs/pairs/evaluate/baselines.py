"""Answers a test file by trivial methods, to show how much better a model is."""

from statistics import mode

from seqling.jobs.base.seq2seq.text import References
from seqling.jobs.pairs.evaluate.metrics import error_rates
from seqling.jobs.pairs.predict.runtime import PairsRuntime
from seqling.results import Figures


def baseline_summary(runtime: PairsRuntime, references: References, figures: Figures) -> str:
    """Return two sentences that set the model's `figures` beside the best baseline's."""
    rates = {
        name: error_rates(runtime.text, answers, references)
        for name, answers in _baseline_answers(runtime, references).items()
    }
    if "chrf" in figures and not runtime.text.edits_only:
        best = max(rates, key=lambda name: rates[name]["chrf"])
        return (
            f"The model's answers match the file's to {figures['chrf']:.0f} points of 100, by "
            f"shared runs of letters (chrF). {best} would reach {rates[best]['chrf']:.0f}."
        )
    metric, counted = ("token_error_rate", "words") if "chrf" in figures else ("wer", "examples")
    best = min(rates, key=lambda name: (rates[name][metric], rates[name]["token_error_rate"]))
    accuracy = max(100 - figures[metric], 0)
    baseline_accuracy = max(100 - rates[best][metric], 0)
    return (
        f"The model gets {accuracy:.1f}% of the {counted} exactly right. "
        f"{best} would get {baseline_accuracy:.1f}%."
    )


def _baseline_answers(runtime: PairsRuntime, references: References) -> dict[str, list[str]]:
    commonest = mode(target for targets in references.values() for target in targets)
    baselines = {
        "Copying the input": [source.partition("\t")[0] for source in references],
        "Always giving the commonest answer": [commonest] * len(references),
    }
    if runtime.transducer and len(runtime.text.source_units) == 1:
        counterparts = runtime.transducer.usual_symbols()

        def symbol_by_symbol(source: str) -> str:
            ids = runtime.codec.encode_source(source).ids
            return runtime.text.join_target(
                [counterparts[token] for token in ids if counterparts.get(token)]
            )

        answers = [symbol_by_symbol(source) for source in references]
        baselines["Giving each symbol its commonest counterpart"] = answers
    return baselines
