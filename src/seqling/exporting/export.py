"""Build the file, check it against the model, and only then write it."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqling import storage
from seqling.errors import DataError, ModelError, OptionError
from seqling.exporting import check, metadata
from seqling.exporting.beam import add_search
from seqling.exporting.language import add_step
from seqling.exporting.rules import CoupletRules, PairRules
from seqling.models.base import Model
from seqling.models.couplets import CoupletsModel
from seqling.models.language import LanguageModel
from seqling.models.pairs import PairsModel
from seqling.models.seq2seq import Seq2SeqModel
from seqling.options import BeamOptions, FileOptions, SearchOptions, accept
from seqling.runtime.graph import OPENING, Graph

log = logging.getLogger(__name__)
_SCORE_TOLERANCE = 1e-3
# Two answers can be so close that rounding decides between them, but only seldom.
_CHANGED_BY_ROUNDING = 1.0


def build(model: Model, options: SearchOptions, int8: bool) -> bytes:
    g, facts = Graph(int8), metadata.describe(model)
    if isinstance(model, Seq2SeqModel):
        codec = model.codec
        rules = (
            PairRules(codec, options.max_length) if model.job == "pairs" else CoupletRules(codec)
        )
        add_search(g, model.contents, rules, options.beam, options.nbest)
    else:
        facts["state"] = add_step(g, model.contents, getattr(model, "ngram", None))
    return g.serialized({"seqling": json.dumps(facts, ensure_ascii=False)})


def export(
    model: Model, path: Path, int8: bool, data: Any, targets: Any, given: dict[str, Any]
) -> dict[str, Any]:
    storage.check_destination(path, "an ONNX export", lambda start: start.startswith(OPENING))
    nbest = {"nbest": given.pop("nbest", None)}
    given = accept(nbest, model.job, SearchOptions) | accept(
        given, model.job, BeamOptions, FileOptions
    )
    if data is None and targets is not None:
        raise OptionError("--targets needs --check, the file of sources.")
    options, pairs = SearchOptions(), None
    if isinstance(model, Seq2SeqModel):
        options = model.search_options(SearchOptions.among(given))
        options = replace(options, nbest=given.get("nbest", options.beam))
        if data is not None:
            pairs, _ = model.read_examples(data, targets, FileOptions.pick(given))
    elif data is not None:
        raise OptionError(f"--check does not apply to {model.job}. Leave it out.")

    content = exact = build(model, options, int8=False)
    figures = _compare(model, exact, options, pairs)
    if not figures["checked"]:
        raise DataError(
            "No line could be compared, so the export is not written. Give --check FILE, with "
            "short couplets that the model can answer and that have no rare readings."
        )
    if not (
        figures["answers_changed"] <= _CHANGED_BY_ROUNDING
        and figures["largest_score_change"] <= _SCORE_TOLERANCE
    ):
        raise ModelError(
            f"The export does not answer as the model does ({figures}), so it is not written. "
            "Please report this fault."
        )
    if int8:
        content = build(model, options, int8=True)
        figures = _compare(model, content, options, pairs)
        figures["share_of_full_size"] = 100 * len(content) / len(exact)
    storage.write_atomically(path, content)
    not_carried = metadata.describe(model)["not_carried"]
    for thing in not_carried:
        log.warning("Not in the export. %s", thing)
    checked_on = "made-up inputs" if pairs is None else "your examples"
    return {"bytes": len(content), "checked_on": checked_on, **figures, "not_carried": not_carried}


def _compare(
    model: Model, graph: bytes, options: SearchOptions, pairs: list[tuple[str, str]] | None
) -> dict[str, Any]:
    if isinstance(model, LanguageModel):
        return check.compare_language(model, graph)
    references = Seq2SeqModel.references(pairs or [])
    sources = list(references) or None
    best_only = replace(options, beam=max(options.beam, options.nbest), nbest=1)
    if isinstance(model, CoupletsModel):
        return check.compare_couplets(model, graph, best_only, sources)
    assert isinstance(model, PairsModel)
    figures, answers = check.compare_pairs(model, graph, best_only, sources)
    if sources:
        own = [outputs[0].text for outputs, _ in model.search(sources, best_only)]
        figures["model_wer"] = model.error_rates(own, references)["wer"]
        figures["wer"] = model.error_rates(answers, references)["wer"]
    return figures
