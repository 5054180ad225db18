"""Findings -> the page. The template escapes every value."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined

from seqling.modelfile import storage
from seqling.modelfile.record import Record
from seqling.reporting import learning
from seqling.reporting.findings import Findings
from seqling.reporting.intervals import Estimate
from seqling.results import PERCENTAGES, Figures

_MARK = b'<meta name="generator" content="seqling">'
_MEANINGS = {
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
    "rules_obeyed": "Answers in form",
    "level_endings": "Answers that end on a level tone",
}


def write_report(
    path: Path, name: str, info: Mapping[str, Any], training: Record, find: Callable[[], Findings]
) -> dict[str, Any]:
    storage.check_destination(path, "a report", lambda start: _MARK in start)
    found = find()
    figures = found.figures or {key: Estimate(value) for key, value in training.dev.items()}
    templates = Environment(
        loader=PackageLoader("seqling.reporting", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": _figure, "visible": _visible}
    advice = learning.advice(training)
    summary = found.summary or _dev_summary(training.dev, info["vocabulary"]["target"])
    page = templates.get_template("page.html").render(
        name=name or "Your model",
        info=info,
        is_tested=bool(found.figures),
        advice=advice,
        charts=learning.charts(training),
        frame=learning,
        meanings=_MEANINGS,
        **vars(found) | {"figures": figures, "summary": summary},
    )
    storage.write_atomically(path, page.encode(errors="replace"))
    measured = {name: asdict(own) for name, own in figures.items()}
    return {"summary": summary, "advice": advice, "figures": measured}


def _dev_summary(dev: Figures, symbols: int) -> str:
    """Without the examples, only a blind guess can be compared."""
    right = f"gets {100 - dev.get('wer', 0):.1f}% exactly right, and " * ("wer" in dev)
    return (
        f"On held-out examples the model {right}is as unsure of each token as if it chose among "
        f"{dev['perplexity']:,.1f}. A blind guess would choose among {symbols:,}."
    )


def _figure(value: Any, name: str = "") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name in PERCENTAGES:
        return f"{value:.1f}%"
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _visible(text: str) -> str:
    """Show a difference that would otherwise be nothing, a blank or a floating accent."""
    if not text.strip():
        return "".join({"\n": "↵", "\t": "⇥"}.get(blank, "␣") for blank in text) or "—"
    return "◌" + text if regex.match(r"\p{M}", text) else text
