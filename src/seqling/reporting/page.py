"""Gathering the findings and writing the page. The template escapes every value."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined

from seqling import storage
from seqling.errors import OptionError
from seqling.models.base import Model
from seqling.models.couplets import CoupletsModel
from seqling.models.language import LanguageModel
from seqling.models.pairs import PairsModel
from seqling.options import BeamOptions, FileOptions, accept
from seqling.reading.lines import FilePath
from seqling.reading.texts import read_texts
from seqling.reporting import errors, learning, surprises
from seqling.reporting.intervals import Estimate
from seqling.results import PERCENTAGES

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
    "unigram_perplexity": "Perplexity of a unigram",
    "bits_per_char": "Bits a character",
    "unknown_rate": "Tokens never seen in training",
    "top1": "First suggestion right",
    "top3": "One of three suggestions right",
    "keystroke_savings": "Keystrokes saved",
    "rules_obeyed": "Answers in form",
    "level_endings": "Answers that end on a level tone",
}


def write(
    model: Model, name: str, path: Path, data: Any, targets: FilePath | None, given: dict[str, Any]
) -> dict[str, Any]:
    storage.check_destination(path, "a report", lambda start: _MARK in start)
    given = accept(given, model.job, FileOptions, BeamOptions)
    training = model.contents.training
    if data is None and targets is not None:
        raise OptionError("--targets needs FILE, the file of sources.")
    found: dict[str, Any]
    if data is None:
        found = {"figures": {name: Estimate(value) for name, value in training["dev"].items()}}
    else:
        found = _findings(model, data, targets, given)
    if isinstance(model, LanguageModel):
        found["samples"] = surprises.samples(model)
    templates = Environment(
        loader=PackageLoader("seqling.reporting", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": _figure, "visible": _visible}
    advice = learning.advice(training)
    page = templates.get_template("page.html").render(
        name=name or "Your model",
        info=model.info(),
        is_tested=data is not None,
        advice=advice,
        charts=learning.charts(training),
        frame=learning,
        meanings=_MEANINGS,
        **found,
    )
    storage.write_atomically(path, page.encode(errors="replace"))
    return {"advice": advice, "figures": {n: asdict(own) for n, own in found["figures"].items()}}


def _findings(
    model: Model, data: Any, targets: FilePath | None, given: dict[str, Any]
) -> dict[str, Any]:
    if isinstance(model, LanguageModel):
        if targets is not None:
            raise OptionError(f"--targets does not apply to {model.job}. Leave it out.")
        return surprises.language_findings(
            model, read_texts(data, FileOptions.pick(given).encoding)
        )
    assert isinstance(model, PairsModel | CoupletsModel)
    options = model.search_options(BeamOptions.among(given))
    pairs, skipped = model.read_examples(data, targets, FileOptions.pick(given))
    if isinstance(model, PairsModel):
        found = errors.findings(model, pairs, options)
    else:
        found = surprises.couplet_findings(model, pairs, options)
    found["figures"]["skipped"] = Estimate(skipped)
    return found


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
