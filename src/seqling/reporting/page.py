"""Fill the report's template, page.html, with a job's findings. Every value is escaped."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from seqling.modelfile import storage
from seqling.modelfile.record import Record
from seqling.reporting import learning
from seqling.reporting.findings import Findings
from seqling.reporting.intervals import Estimate
from seqling.results import PERCENTAGES, Figures

# Marks a file as an earlier report, which may be overwritten.
_GENERATOR_TAG = b'<meta name="generator" content="seqling">'
_VISIBLE_BLANKS = {"\n": "↵", "\t": "⇥"}
_FIGURE_LABELS = {
    "examples": "Examples",
    "tokens": "Tokens",
    "words": "Words",
    "skipped": "Rows skipped",
    "wer": "Examples wrong (WER)",
    "token_error_rate": "Token error rate",
    "bleu": "BLEU",
    "bleu_lowercased": "BLEU, lower-cased",
    "chrf": "chrF",
    "loss": "Loss, nats a token",
    "perplexity": "Perplexity",
    "unigram_perplexity": "Perplexity of guessing by frequency",
    "bits_per_char": "Bits a character",
    "unknown_rate": "Tokens outside the vocabulary",
    "top1": "First suggestion right",
    "top3": "One of three suggestions right",
    "keystroke_savings": "Keystrokes saved",
    "baseline_keystroke_savings": "Keystrokes saved by the commonest words",
    "accuracy": "Labels right",
    "baseline_accuracy": "Labels right by a lookup",
    "seen_accuracy": "Right, of seen words",
    "unseen_accuracy": "Right, of unseen words",
    "unseen_words": "Unseen words",
    "f1": "F1",
    "baseline_f1": "F1 of a lookup",
    "support": "In the file",
    "rules_obeyed": "Answers in form",
    "level_endings": "Answers that end on a level tone",
}


def write_report(
    path: Path,
    model_name: str,
    info: Mapping[str, Any],
    training: Record,
    collect_findings: Callable[[], Findings],
) -> dict[str, Any]:
    """Write the report page, and return its summary, advice and figures.

    The findings may be slow to collect, so the path is checked first.
    """
    storage.check_destination(path, "a report", lambda first_bytes: _GENERATOR_TAG in first_bytes)
    findings = collect_findings()
    figures = findings.figures or {name: Estimate(value) for name, value in training.dev.items()}
    summary = findings.summary or _dev_summary(training.dev, info["vocabulary"]["target"])
    advice = findings.advice or learning.advice(training)
    page = _template().render(
        vars(findings),
        figures=figures,
        summary=summary,
        model_name=model_name or "Your model",
        info=info,
        is_tested=bool(findings.figures),
        advice=advice,
        charts=learning.charts(training),
        geometry=learning,  # The template reads the charts' size and edges from the module.
        figure_labels=_FIGURE_LABELS,
    )
    storage.write_atomically(path, page.encode(errors="replace"))
    plain_figures = {name: asdict(estimate) for name, estimate in figures.items()}
    return {"summary": summary, "advice": advice, "figures": plain_figures}


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("seqling.reporting", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _format_figure, "visible": _make_visible}
    return environment.get_template("page.html")


def _dev_summary(dev: Figures, vocab_size: int) -> str:
    """Return a summary of the dev figures.

    The dev examples are not at hand, so the only baseline is a uniform guess.
    """
    accuracy = f"gets {100 - dev['wer']:.1f}% exactly right, and " if "wer" in dev else ""
    return (
        f"On held-out examples the model {accuracy}is as unsure of each token as if it chose among "
        f"{dev['perplexity']:,.1f}. A blind guess would choose among {vocab_size:,}."
    )


def _format_figure(value: Any, name: str = "") -> str:
    """Return a figure or setting as the page shows it. `name` says if it is a percentage."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name in PERCENTAGES:
        return f"{value:.1f}%"
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _make_visible(text: str) -> str:
    """Return a form that can be seen of a text that is empty, blank or a floating accent."""
    if not text:
        return "—"
    if not text.strip():
        return "".join(_VISIBLE_BLANKS.get(blank, "␣") for blank in text)
    starts_with_mark = regex.match(r"\p{M}", text)
    return "◌" + text if starts_with_mark else text
